#include "compare/comparison.h"

#include "advise/advisor.h"
#include "analyze/compare/findings.h"
#include "analyze/group.h"

static GStrv
common_metrics (const CalRun *base, const CalRun *changed)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (CalId id = 0; id < base->metrics->len; id++) {
    const CalMetric *metric = CAL_AT (base->metrics, CalMetric, id);
    CalId other = cal_run_find_metric (changed, metric->name);

    if (other != CAL_NONE
        && cal_metrics_are_alike (metric, CAL_AT (changed->metrics, CalMetric, other), NULL))
      g_strv_builder_add (names, metric->name);
  }
  return g_strv_builder_end (names);
}

CalComparison *
cal_comparison_new (CalDiff *diff)
{
  CalComparison *self = g_atomic_rc_box_new0 (CalComparison);

  self->diff = diff;
  self->functions = cal_diff_functions (diff);
  self->totals = cal_diff_totals (diff);
  self->conditions = cal_diff_conditions (diff);
  self->advice = cal_explain_regression (diff, NULL);
  self->metrics
      = common_metrics (diff->runs[CAL_SIDE_BASE]->pdata[0], diff->runs[CAL_SIDE_NEW]->pdata[0]);
  return self;
}

CalComparison *
cal_comparison_ref (CalComparison *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
comparison_clear (gpointer data)
{
  CalComparison *self = data;

  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    if (self->sides[side]) {
      cal_view_unref (self->sides[side]->view);
      g_free (self->sides[side]->pairs);
      g_free (self->sides[side]);
    }
  g_clear_pointer (&self->overlay, cal_view_unref);
  g_ptr_array_unref (self->advice);
  g_strfreev (self->metrics);
  cal_table_unref (self->functions);
  cal_table_unref (self->totals);
  cal_table_unref (self->conditions);
  cal_diff_unref (self->diff);
}

void
cal_comparison_unref (CalComparison *self)
{
  g_atomic_rc_box_release_full (self, comparison_clear);
}

CalView *
cal_comparison_overlay (CalComparison *self)
{
  if (g_once_init_enter (&self->overlay)) {
    g_autoptr (CalRun) overlay = cal_diff_overlay (self->diff);

    g_once_init_leave (&self->overlay, cal_view_new (overlay, NULL));
  }
  return self->overlay;
}

const CalComparedSide *
cal_comparison_side (CalComparison *self, CalSide side)
{
  if (g_once_init_enter (&self->sides[side])) {
    const GPtrArray *runs = self->diff->runs[side];
    g_autoptr (CalRun) mean = cal_mean_run (runs, NULL);
    CalRun *run
        = mean ? mean : runs->pdata[0]; /* runs may clash in a metric that is not compared */
    CalComparedSide made
        = { cal_diff_view (self->diff, run), cal_pairing_map (self->diff->pairing, side, run) };

    g_once_init_leave (&self->sides[side], g_memdup2 (&made, sizeof made));
  }
  return self->sides[side];
}
