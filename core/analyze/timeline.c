#include "analyze/timeline.h"

#include <glib/gi18n.h>
#include <math.h>

static void
lane_clear (gpointer lane)
{
  g_clear_pointer (&((CalLane *)lane)->bins, g_array_unref);
}

/* Makes the lane hold the bins from FIRST to LAST. */
static void
lane_cover (CalLane *lane, guint first, guint last)
{
  if (!lane->bins) {
    lane->bins = g_array_new (FALSE, TRUE, sizeof (float));
    lane->first_bin = first;
  }
  if (first < lane->first_bin) {
    g_autofree float *zeros = g_new0 (float, lane->first_bin - first);

    g_array_prepend_vals (lane->bins, zeros, lane->first_bin - first);
    lane->first_bin = first;
  }
  if (last - lane->first_bin >= lane->bins->len)
    g_array_set_size (lane->bins, last - lane->first_bin + 1);
}

/* Spreads WEIGHT evenly from FROM to TO, which count in bins and may lie outside them. */
static inline void
lane_add (CalLane *lane, guint n_bins, double from, double to, double weight)
{
  if (to < 0 || from >= n_bins)
    return;

  guint first = MAX (from, 0), last = MIN (to, n_bins - 1);

  if (!lane->bins || first < lane->first_bin || last - lane->first_bin >= lane->bins->len)
    lane_cover (lane, first, last);

  float *bin = CAL_AT (lane->bins, float, first - lane->first_bin);

  if (from >= first && to < first + 1)
    *bin += weight;
  else
    for (guint i = first; i <= last; i++)
      *bin++ += weight * (MIN (to, i + 1) - MAX (from, i)) / (to - from);
}

static gint64
run_duration (const CalRun *run)
{
  const gint64 *times = (const gint64 *)run->samples.time->data;
  gint64 duration = MAX (run->info->wall, 1);

  for (guint i = 0; i < run->samples.time->len; i++)
    if (times[i] >= duration && times[i] < G_MAXINT64)
      duration = times[i] + 1;
  return duration;
}

/* A byte for each stack: whether the view keeps it. Samples are many, and come in no stack order.
 */
static guint8 *
kept_stacks (const CalView *view)
{
  guint n_stacks = cal_view_run (view)->nodes->len;
  guint8 *kept = g_new (guint8, n_stacks);

  for (CalId stack = 0; stack < n_stacks; stack++)
    kept[stack] = cal_view_keeps_stack (view, stack);
  return kept;
}

static void
add_samples (const CalTimeline *self, gboolean is_time, CalLane *threads)
{
  const CalSamples *samples = &cal_view_run (self->view)->samples;
  g_autofree guint8 *kept = kept_stacks (self->view);
  double scale = (double)self->n_bins / (self->end - self->start);

  for (guint i = 0; i < samples->time->len; i++) {
    gint64 time = g_array_index (samples->time, gint64, i);
    gint64 weight = g_array_index (samples->weight, gint64, i);

    if (time == CAL_ABSENT || g_array_index (samples->metric, guint16, i) != self->metric)
      continue;

    CalLane *lane = &threads[g_array_index (samples->thread, CalId, i)];
    double to = ((double)time - self->start) * scale;

    lane->total += weight;
    if (weight > 0 && kept[g_array_index (samples->stack, CalId, i)])
      lane_add (lane, self->n_bins, is_time ? to - weight * scale : to, to, weight);
  }
}

static int
compare_lanes (gconstpointer left, gconstpointer right)
{
  const CalLane *a = left, *b = right;

  return (a->total < b->total) - (a->total > b->total);
}

static double
lane_peak (const CalLane *lane)
{
  double peak = 0;

  for (guint i = 0; lane->bins && i < lane->bins->len; i++)
    peak = MAX (peak, g_array_index (lane->bins, float, i));
  return peak;
}

static void
add_sum (CalTimeline *self, gboolean is_time)
{
  CalLane sum = { .thread = CAL_NONE };
  double peak = 0;

  lane_cover (&sum, 0, self->n_bins - 1);
  for (guint i = 0; i < self->lanes->len; i++) {
    const CalLane *lane = CAL_AT (self->lanes, CalLane, i);

    peak = MAX (peak, lane_peak (lane));
    if (!cal_view_keeps_thread (self->view, lane->thread))
      continue;
    sum.total += lane->total;
    for (guint bin = 0; lane->bins && bin < lane->bins->len; bin++)
      g_array_index (sum.bins, float, lane->first_bin + bin)
          += g_array_index (lane->bins, float, bin);
  }
  g_array_prepend_val (self->lanes, sum);

  /* A thread can spend no more time in a bin than the bin lasts. */
  self->thread_top = is_time ? (double)(self->end - self->start) / self->n_bins : MAX (peak, 1);
  self->sum_top = MAX (lane_peak (&sum), self->thread_top);
}

CalTimeline *
cal_timeline_new (CalView *view, CalId metric, gint64 start, gint64 end, guint n_bins)
{
  const CalRun *run = cal_view_run (view);
  gboolean is_time = CAL_AT (run->metrics, CalMetric, metric)->unit == CAL_UNIT_NANOSECONDS;
  g_autofree CalLane *threads = g_new0 (CalLane, run->threads->len);
  CalTimeline *self = g_new0 (CalTimeline, 1);

  self->view = cal_view_ref (view);
  self->metric = metric;
  self->duration = run_duration (run);
  self->start = start < end ? start : 0;
  self->end = start < end ? end : self->duration;
  self->n_bins = MAX (n_bins, 1);
  self->lanes = g_array_new (FALSE, FALSE, sizeof (CalLane));
  g_array_set_clear_func (self->lanes, lane_clear);

  add_samples (self, is_time, threads);
  for (CalId thread = 0; thread < run->threads->len; thread++) {
    threads[thread].thread = thread;
    if (threads[thread].total != 0 || threads[thread].bins)
      g_array_append_val (self->lanes, threads[thread]);
  }
  g_array_sort (self->lanes, compare_lanes);
  add_sum (self, is_time);
  return self;
}

void
cal_timeline_free (CalTimeline *self)
{
  cal_view_unref (self->view);
  g_array_unref (self->lanes);
  g_free (self);
}

gint64
cal_timeline_tick (double at_least)
{
  double power = pow (10, floor (log10 (CLAMP (at_least, 1, 1e17))));
  double factor = at_least / power;

  return llround (power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10));
}

char *
cal_format_moment (gint64 time, gint64 step)
{
  int decimals = 0;

  for (gint64 precision = CAL_SECOND; precision > MAX (step, 1); precision /= 10)
    decimals++;
  return g_strdup_printf (_ ("%.*f s"), decimals, (double)time / CAL_SECOND);
}
