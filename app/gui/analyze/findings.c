#include "analyze/findings.h"

#include "analyze/calls.h"
#include "analyze/costs.h"
#include "widgets/worker.h"

struct CalFindings {
  CalView *view;
  CalTable *functions, *calls;
};

CalFindings *
cal_findings_new (CalRun *run, const GArray *filter)
{
  CalFindings *self = g_atomic_rc_box_new0 (CalFindings);

  self->view = cal_view_new (run, filter);
  return self;
}

CalFindings *
cal_findings_ref (CalFindings *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
findings_clear (gpointer data)
{
  CalFindings *self = data;

  cal_release_later (self->view, (GDestroyNotify)cal_view_unref);
  cal_release_later (self->functions, (GDestroyNotify)cal_table_unref);
  cal_release_later (self->calls, (GDestroyNotify)cal_table_unref);
}

void
cal_findings_unref (CalFindings *self)
{
  g_atomic_rc_box_release_full (self, findings_clear);
}

CalView *
cal_findings_view (const CalFindings *self)
{
  return self->view;
}

CalTable *
cal_findings_functions (CalFindings *self)
{
  if (g_once_init_enter (&self->functions))
    g_once_init_leave (&self->functions, cal_view_costs (self->view, CAL_LEVEL_FUNCTION, 0));
  return self->functions;
}

CalTable *
cal_findings_calls (CalFindings *self)
{
  if (g_once_init_enter (&self->calls))
    g_once_init_leave (&self->calls, cal_view_calls (self->view));
  return self->calls;
}

CalId
cal_findings_function_or_hottest (CalFindings *self, CalId function, const CalMetric *metric)
{
  const CalTable *table = cal_findings_functions (self);
  const CalCell *costs = table->columns[cal_table_find_column (table, "self", metric)].cells;
  guint best = CAL_NONE;

  for (guint row = 0; row < table->n_rows; row++) {
    CalId id = CAL_KEY_ID (table->keys[row]);

    if (id == function)
      return function;
    if (best == CAL_NONE || CAL_KEY_ID (table->keys[best]) < CAL_N_PLACEHOLDERS
        || (id >= CAL_N_PLACEHOLDERS && costs[row].number > costs[best].number))
      best = row;
  }
  return best == CAL_NONE ? CAL_NONE : CAL_KEY_ID (table->keys[best]);
}
