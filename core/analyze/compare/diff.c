#include "analyze/compare/judge.h"
#include "analyze/merge.h"
#include "analyze/stacks.h"
#include "model/error.h"
#include "model/parallel.h"

#include <glib/gi18n.h>
#include <math.h>

/* Other work that takes more than this part of the machine's CPUs makes it busy. */
#define BUSY_SHARE 0.25

const char *const cal_verdict_names[] = { "unknown", "no-change", "faster", "slower", NULL };

const char *
cal_verdict_title (CalVerdict verdict)
{
  const char *const titles[] = { _ ("unknown"), _ ("no change"), _ ("faster"), _ ("slower") };

  return titles[verdict];
}

static const CalMetric *
find_metric (const CalRun *run, const char *name)
{
  CalId id = cal_run_find_metric (run, name);

  return id == CAL_NONE ? NULL : CAL_AT (run->metrics, CalMetric, id);
}

/* Sets ERROR only if every run has a metric of that name. */
static gboolean
all_have (const CalDiff *self, const CalMetric *metric, GError **error)
{
  for (guint pass = 0; pass < 2; pass++)
    for (CalSide side = 0; side < CAL_N_SIDES; side++)
      for (guint i = 0; i < self->runs[side]->len; i++) {
        const CalMetric *other = find_metric (self->runs[side]->pdata[i], metric->name);

        if (!other || (pass == 1 && !cal_metrics_are_alike (metric, other, error)))
          return FALSE;
      }
  return TRUE;
}

static char *
list_metrics (const CalRun *run)
{
  GString *names = g_string_new (NULL);

  for (CalId id = 0; id < run->metrics->len; id++)
    g_string_append_printf (names, "%s%s", id ? ", " : "",
                            CAL_AT (run->metrics, CalMetric, id)->name);
  return g_string_free (names, FALSE);
}

static gboolean
choose_metric (CalDiff *self, GError **error)
{
  const CalRun *base = self->runs[CAL_SIDE_BASE]->pdata[0];
  const char *wanted = cal_settings_text (self->settings, CAL_OPTION_METRIC);
  g_autoptr (GError) unlike = NULL;

  for (CalId id = 0; id < base->metrics->len; id++) {
    self->metric = CAL_AT (base->metrics, CalMetric, id);
    if ((!wanted || g_str_equal (wanted, self->metric->name))
        && all_have (self, self->metric, unlike ? NULL : &unlike))
      return TRUE;
  }
  if (unlike) {
    g_propagate_error (error, g_steal_pointer (&unlike));
    return FALSE;
  }

  g_autofree char *base_names = list_metrics (base);
  g_autofree char *new_names = list_metrics (self->runs[CAL_SIDE_NEW]->pdata[0]);
  if (wanted)
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("Not every run has the metric “%s”: the base has %s, and the new run %s"),
                     wanted, base_names, new_names);
  return cal_fail (error, CAL_ERROR_USAGE,
                   _ ("The runs have no metric in common: the base has %s, and the new run %s"),
                   base_names, new_names);
}

static const CalRunInfo *
info_at (const CalDiff *self, CalSide side, guint index)
{
  return ((const CalRun *)self->runs[side]->pdata[index])->info;
}

/* Keeps the runs that have their partner on the other side, in step. FALSE if there are none. */
static gboolean
take_pairs (CalDiff *self, const GPtrArray *base, const GPtrArray *new_runs)
{
  for (guint i = 0; i < base->len; i++)
    for (guint j = 0; j < new_runs->len; j++) {
      CalRun *a = base->pdata[i], *b = new_runs->pdata[j];

      if (a->info->pair && g_strcmp0 (a->info->pair, b->info->pair) == 0) {
        g_ptr_array_add (self->runs[CAL_SIDE_BASE], cal_run_ref (a));
        g_ptr_array_add (self->runs[CAL_SIDE_NEW], cal_run_ref (b));
        break;
      }
    }
  return self->runs[CAL_SIDE_BASE]->len > 0;
}

static void
note_conditions (CalDiff *self)
{
  gboolean has_wall = TRUE;

  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    double other_work = 0, capacity = 0;

    for (guint i = 0; i < self->runs[side]->len; i++) {
      const CalRunInfo *info = info_at (self, side, i);

      has_wall &= info->wall != CAL_ABSENT;
      if (info->other_work != CAL_ABSENT && info->wall != CAL_ABSENT && info->cpus != CAL_ABSENT) {
        other_work += info->other_work;
        capacity += (double)info->wall * info->cpus;
      }
    }
    self->busy |= other_work > BUSY_SHARE * capacity;
  }
  self->exact = self->metric->source == CAL_METRIC_INSTRUMENTED
                || self->metric->source == CAL_METRIC_SIMULATED;
  self->judges[CAL_TOTAL_METRIC] = TRUE;
  self->judges[CAL_TOTAL_WALL] = has_wall && g_str_equal (self->metric->name, "cpu");
}

CalView *
cal_diff_view (const CalDiff *self, CalRun *run)
{
  g_autoptr (GArray) filter = cal_filter_from_settings_leniently (self->settings, run);

  return cal_view_new (run, filter);
}

/* What one run adds to the diff. Runs are measured on several threads. */
typedef struct {
  CalDiff *diff;
  CalSide side;
  guint index;
  GCancellable *cancel;
  gboolean is_narrowed; /* a filter left samples out */
} Share;

static void
measure_run (guint index, gpointer shares)
{
  Share *share = (Share *)shares + index;
  CalDiff *self = share->diff;
  CalRun *run = self->runs[share->side]->pdata[share->index];
  gsize n_runs = self->runs[share->side]->len;

  if (g_cancellable_is_cancelled (share->cancel))
    return;

  g_autoptr (CalView) view = cal_diff_view (self, run);
  g_autofree CalId *pairs = cal_pairing_map (self->pairing, share->side, run);
  const CalStacks *stacks = view->stacks;
  CalId metric = cal_run_find_metric (run, self->metric->name);
  double total = cal_view_total (view, metric);

  /* A merge stands for one run of its kind, so that five runs are not five times as slow as one. */
  double scale = 1.0 / MAX (CAL_AT (run->metrics, CalMetric, metric)->merged, 1);
  self->totals[share->side][CAL_TOTAL_METRIC * n_runs + share->index] = total * scale;
  self->totals[share->side][CAL_TOTAL_WALL * n_runs + share->index]
      = (double)MAX (run->info->wall, 0) / MAX (run->info->turns, 1);
  if (cal_settings_flag (self->settings, CAL_OPTION_SHARES))
    scale = 1 / MAX (total, 1);

  for (CalId node = 0; node < stacks->n_nodes; node++) {
    gint64 weight = cal_stacks_self (stacks, metric, node);

    if (weight != 0) {
      CalId function = cal_stacks_step (stacks, cal_stacks_last_step (stacks, node))->function;

      self->costs[share->side][pairs[function] * n_runs + share->index] += weight * scale;
    }
  }
  for (CalId id = 0; view->obstacles && cal_metric_counts_entries (self->metric)
                     && id < run->names->functions->len;
       id++)
    if (view->obstacles[id])
      self->costs[share->side][pairs[id] * n_runs + share->index] = NAN;
  for (CalTermKind kind = 0; kind <= CAL_TERM_FOCUS; kind++)
    share->is_narrowed |= cal_filter_has (view->filter, kind);
}

/* A function that some run could not count has not gone, and cannot be compared. */
static void
drop_uncounted (CalDiff *self)
{
  for (gsize pair = 0; pair < self->n_pairs; pair++) {
    gboolean is_uncounted = FALSE;

    for (CalSide side = 0; side < CAL_N_SIDES; side++)
      for (guint i = 0; i < self->runs[side]->len; i++)
        is_uncounted |= isnan (self->costs[side][pair * self->runs[side]->len + i]) != 0;
    for (CalSide side = 0; is_uncounted && side < CAL_N_SIDES; side++)
      memset (&self->costs[side][pair * self->runs[side]->len], 0,
              self->runs[side]->len * sizeof (double));
  }
}

static void
measure_runs (CalDiff *self, GCancellable *cancel)
{
  guint n_shares = self->runs[CAL_SIDE_BASE]->len + self->runs[CAL_SIDE_NEW]->len;
  g_autofree Share *shares = g_new0 (Share, n_shares);
  Share *next = shares;

  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    gsize n_runs = self->runs[side]->len;

    self->costs[side] = g_new0 (double, self->n_pairs *n_runs);
    self->totals[side] = g_new0 (double, CAL_N_TOTALS *n_runs);
    for (guint i = 0; i < n_runs; i++)
      *next++ = (Share){ self, side, i, cancel };
  }
  cal_parallel_for (n_shares, measure_run, shares);
  drop_uncounted (self);
  for (guint i = 0; i < n_shares; i++)
    self->judges[CAL_TOTAL_WALL] &= !shares[i].is_narrowed;
}

/* A name may be on one side only, but one that is on neither is a mistake. */
static gboolean
check_filter (const CalDiff *self, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();

  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    g_ptr_array_extend (all, self->runs[side], NULL, NULL);
  return cal_filter_check_settings (self->settings, all, error);
}

CalDiff *
cal_diff_new (GPtrArray *base, GPtrArray *new_runs, const CalSettings *settings,
              GCancellable *cancel, GError **error)
{
  g_autoptr (CalDiff) self = g_atomic_rc_box_new0 (CalDiff);
  GPtrArray *sides[] = { base, new_runs };

  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    self->runs[side] = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_unref);
  self->paired = take_pairs (self, base, new_runs);
  for (CalSide side = 0; !self->paired && side < CAL_N_SIDES; side++)
    for (guint i = 0; i < sides[side]->len; i++)
      g_ptr_array_add (self->runs[side], cal_run_ref (sides[side]->pdata[i]));
  self->settings = cal_settings_copy (settings);
  if (!choose_metric (self, error) || !check_filter (self, error))
    return NULL;

  /* fmin() passes over a limit that is not set. */
  self->min_effect = fmin (cal_settings_fraction (settings, CAL_OPTION_MIN_EFFECT),
                           cal_settings_fraction (settings, CAL_OPTION_FAIL_ABOVE));
  self->pairing = cal_pairing_new (self->runs);
  self->n_pairs = cal_pairing_pairs (self->pairing)->len;
  note_conditions (self);
  measure_runs (self, cancel);
  if (g_cancellable_set_error_if_cancelled (cancel, error))
    return NULL;
  cal_diff_judge (self);
  return g_steal_pointer (&self);
}

CalDiff *
cal_diff_ref (CalDiff *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
diff_clear (gpointer data)
{
  CalDiff *self = data;

  g_clear_pointer (&self->pairing, cal_pairing_free);
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    g_ptr_array_unref (self->runs[side]);
    g_free (self->costs[side]);
    g_free (self->totals[side]);
  }
  cal_settings_free (self->settings);
  g_free (self->functions);
}

void
cal_diff_unref (CalDiff *self)
{
  g_atomic_rc_box_release_full (self, diff_clear);
}
