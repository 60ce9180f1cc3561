#include "analyze/timeline.h"

#include "analyze/stacks.h"

#include <glib/gi18n.h>
#include <math.h>

#define LIFETIME_TOLERANCE 0.03
#define ROUNDING 0.001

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
    lane->bins = g_array_new (FALSE, TRUE, lane->bin_size);
    lane->first_bin = first;
  }
  if (first < lane->first_bin) {
    g_autofree void *zeros = g_malloc0_n (lane->first_bin - first, lane->bin_size);

    g_array_prepend_vals (lane->bins, zeros, lane->first_bin - first);
    lane->first_bin = first;
  }
  if (last - lane->first_bin >= lane->bins->len)
    g_array_set_size (lane->bins, last - lane->first_bin + 1);
}

/* Spreads WEIGHT evenly from FROM to TO, which count in bins and may lie outside them. */
static inline void
lane_add (CalLane *lane, guint n_bins, guint part, double from, double to, double weight)
{
  if (to < 0 || from >= n_bins)
    return;

  guint first = MAX (from, 0), last = MIN (to, n_bins - 1);

  if (!lane->bins || first < lane->first_bin || last - lane->first_bin >= lane->bins->len)
    lane_cover (lane, first, last);

  if (from >= first && to < first + 1)
    cal_lane_bin (lane, first - lane->first_bin)[part] += weight;
  else
    for (guint i = first; i <= last; i++)
      cal_lane_bin (lane, i - lane->first_bin)[part]
          += weight * (MIN (to, i + 1) - MAX (from, i)) / (to - from);
}

static gint64
run_duration (const CalRun *run)
{
  const gint64 *times = (const gint64 *)run->samples.time->data;
  gint64 duration = MAX (run->info->wall, 1);

  for (guint i = 0, n_samples = run->samples.time->len; i < n_samples; i++)
    if (times[i] >= duration && times[i] < G_MAXINT64)
      duration = times[i] + 1;
  return duration;
}

static void
add_samples (const CalTimeline *self, gboolean is_time, CalLane *threads)
{
  const CalView *view = self->view;
  const CalSamples *samples = &view->run->samples;
  const gint64 *times = (const gint64 *)samples->time->data;
  const gint64 *weights = (const gint64 *)samples->weight->data;
  const CalId *stacks = (const CalId *)samples->stack->data;
  const CalId *owners = (const CalId *)samples->thread->data;
  const guint16 *metrics = (const guint16 *)samples->metric->data;
  g_autofree CalThreadState *states = self->n_parts > 1 ? cal_run_metric_states (view->run) : NULL;
  double scale = (double)self->n_bins / (self->end - self->start), start = self->start;
  double reach = scale * view->run->mean_of; /* a mean divides weights, but not lengths of time */

  for (guint i = 0, n_samples = samples->time->len; i < n_samples; i++) {
    guint part = states ? cal_view_sample_state (view, states, i) : metrics[i] != self->metric;
    CalLane *lane = &threads[owners[i]];
    double weight = weights[i], to = (times[i] - start) * scale;

    if (part >= self->n_parts)
      continue;
    lane->totals[part] += weights[i];
    if (times[i] == CAL_ABSENT)
      continue;
    lane->is_timed = TRUE;
    if (weight > 0 && (!view->kept_stacks || view->kept_stacks[stacks[i]])
        && (!view->kept_subjects
            || cal_view_keeps_subject (view, g_array_index (samples->subject, CalId, i),
                                       owners[i])))
      lane_add (lane, self->n_bins, part, is_time ? to - weight * reach : to, to, weight);
  }
}

/* Short waits are recorded in a lump after they happened, where they overlap the samples of a
 * running thread. What a bin has no room for goes back to the bins before it. */
static void
level_states (CalLane *lane, double room)
{
  double carried[CAL_N_STATES] = { 0 };

  for (guint i = lane->bins ? lane->bins->len : 0; i-- > 0;) {
    float *bin = cal_lane_bin (lane, i);
    double left = MAX (room - bin[CAL_STATE_RUNNING], 0), own = 0, owed = 0;

    for (guint state = CAL_STATE_PREEMPTED; state < CAL_N_STATES; state++) {
      own += bin[state];
      owed += carried[state];
    }
    for (guint state = CAL_STATE_PREEMPTED; state < CAL_N_STATES; state++) {
      double change = own > left ? bin[state] * (left / own - 1)
                      : owed > 0 ? carried[state] * MIN ((left - own) / owed, 1)
                                 : 0;

      bin[state] += change;
      carried[state] -= change;
    }
  }
}

static gint64
busy_total (const CalLane *lane)
{
  return lane->totals[CAL_STATE_RUNNING] + lane->totals[CAL_STATE_PREEMPTED]
         + lane->totals[CAL_STATE_BLOCKED];
}

/* Time in the kernel is often not sampled, but a thread that is neither blocked nor preempted runs.
 * That holds only if the thread was watched all its life, which its totals tell. */
static void
fill_in_running (const CalTimeline *self, CalLane *lane)
{
  const CalRun *run = cal_view_run (self->view);
  const CalThread *thread = CAL_AT (run->threads, CalThread, lane->thread);

  if (thread->start == CAL_ABSENT || thread->end == CAL_ABSENT || run->mean_of > 1
      || run->info->merged != CAL_ABSENT)
    return;

  double life = (double)thread->end - thread->start;
  double room = (double)(self->end - self->start) / self->n_bins;
  double from = ((double)thread->start - self->start) / room, to = from + life / room;

  if (life - busy_total (lane) - lane->totals[CAL_STATE_IDLE] > life * LIFETIME_TOLERANCE || to < 0
      || from >= self->n_bins)
    return;

  guint first = MAX (from, 0), last = MIN (to, self->n_bins - 1);

  lane_cover (lane, first, last);
  for (guint i = first; i <= last; i++) {
    float *bin = cal_lane_bin (lane, i - lane->first_bin);
    double alive = (MIN (to, i + 1) - MAX (from, i)) * room;
    double rest = alive - bin[CAL_STATE_PREEMPTED] - bin[CAL_STATE_BLOCKED] - bin[CAL_STATE_IDLE];

    if (rest > room * ROUNDING)
      bin[CAL_STATE_RUNNING] = rest;
  }
}

/* Whether the filter leaves every sample of a thread in its lane. */
static gboolean
keeps_whole_lanes (const GArray *filter)
{
  static const CalTermKind thinning[]
      = { CAL_TERM_OBJECT, CAL_TERM_REGION, CAL_TERM_MODULE, CAL_TERM_FOCUS, CAL_TERM_NO_IDLE };

  for (guint i = 0; i < G_N_ELEMENTS (thinning); i++)
    if (cal_filter_has (filter, thinning[i]))
      return FALSE;
  return TRUE;
}

static int
compare_lanes (gconstpointer left, gconstpointer right)
{
  gint64 a = busy_total (left), b = busy_total (right);

  return (a < b) - (a > b);
}

static double
lane_peak (const CalTimeline *self, const CalLane *lane)
{
  double peak = 0;

  for (guint i = 0; lane->bins && i < lane->bins->len; i++) {
    double weight = 0;

    for (guint part = 0; part < self->n_parts; part++)
      weight += cal_lane_bin (lane, i)[part];
    peak = MAX (peak, weight);
  }
  return peak;
}

static CalLane
empty_lane (const CalTimeline *self, CalId thread)
{
  return (CalLane){ .thread = thread, .bin_size = self->n_parts * sizeof (float) };
}

static void
add_sum (CalTimeline *self, gboolean is_time)
{
  CalLane sum = empty_lane (self, CAL_NONE);
  double peak = 0;

  lane_cover (&sum, 0, self->n_bins - 1);
  for (guint i = 0; i < self->lanes->len; i++) {
    const CalLane *lane = CAL_AT (self->lanes, CalLane, i);

    peak = MAX (peak, lane_peak (self, lane));
    if (!cal_view_keeps_thread (self->view, lane->thread))
      continue;
    for (guint part = 0; part < self->n_parts; part++) {
      sum.totals[part] += lane->totals[part];
      for (guint bin = 0; lane->bins && part != CAL_STATE_IDLE && bin < lane->bins->len; bin++)
        cal_lane_bin (&sum, lane->first_bin + bin)[part] += cal_lane_bin (lane, bin)[part];
    }
  }
  g_array_prepend_val (self->lanes, sum);

  /* A thread can spend no more time in a bin than the bin lasts. */
  self->thread_top = is_time ? (double)(self->end - self->start) / self->n_bins : MAX (peak, 1);
  self->sum_top = MAX (lane_peak (self, &sum), self->thread_top);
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
  self->n_parts = cal_metric_is_state (run, metric) ? CAL_N_STATES : 1;
  self->lanes = g_array_new (FALSE, FALSE, sizeof (CalLane));
  g_array_set_clear_func (self->lanes, lane_clear);

  for (CalId thread = 0; thread < run->threads->len; thread++)
    threads[thread] = empty_lane (self, thread);
  add_samples (self, is_time, threads);
  for (CalLane *lane = threads; lane < threads + run->threads->len; lane++) {
    if (self->n_parts > 1)
      level_states (lane, (double)(self->end - self->start) / self->n_bins);
    if (self->n_parts > 1 && lane->is_timed && keeps_whole_lanes (cal_view_filter (view)))
      fill_in_running (self, lane);
    if (lane->is_timed)
      g_array_append_vals (self->lanes, lane, 1);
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
