#include "analyze/states.h"

#include <glib/gi18n.h>

static const struct {
  const char *metric, *title, *help;
} all_states[] = {
  { "cpu", N_ ("Running"), N_ ("On a CPU") },
  { "preempted", N_ ("Preempted"), N_ ("Ready to run, but kept from a CPU by other work") },
  { "blocked", N_ ("Blocked"), N_ ("Waiting for a lock, for input or output, or asleep") },
  { "blocked", N_ ("Idle"),
    N_ ("Blocked as a worker with nothing to do, or until another thread or process ends") },
};

const char *
cal_state_title (CalThreadState state)
{
  return _ (all_states[state].title);
}

const char *
cal_state_help (CalThreadState state)
{
  return _ (all_states[state].help);
}

gboolean
cal_metric_has_waits (const CalRun *run, CalId metric)
{
  CalId blocked = cal_run_find_metric (run, "blocked");

  return blocked != CAL_NONE
         && (metric == blocked || metric == CAL_AT (run->metrics, CalMetric, blocked)->part_of);
}

gboolean
cal_metric_is_state (const CalRun *run, CalId metric)
{
  CalId whole = CAL_AT (run->metrics, CalMetric, metric)->part_of;

  return cal_metric_has_waits (run, whole == CAL_NONE ? metric : whole);
}

CalThreadState *
cal_run_metric_states (const CalRun *run)
{
  CalThreadState *states = g_new (CalThreadState, run->metrics->len);

  for (CalId metric = 0; metric < run->metrics->len; metric++) {
    const char *name = CAL_AT (run->metrics, CalMetric, metric)->name;
    CalThreadState state = 0;

    while (state < CAL_N_STATES && !g_str_equal (name, all_states[state].metric))
      state++;
    states[metric] = state;
  }
  return states;
}

CalThreadState
cal_view_sample_state (const CalView *view, const CalThreadState *states, guint index)
{
  const CalRun *run = cal_view_run (view);
  CalThreadState state = states[g_array_index (run->samples.metric, guint16, index)];

  if (state != CAL_STATE_BLOCKED)
    return state;

  CalId subject = g_array_index (run->samples.subject, CalId, index);
  return subject != CAL_NO_SUBJECT
                 && cal_view_is_idle (view, CAL_AT (run->subjects, CalSubject, subject)->object,
                                      g_array_index (run->samples.thread, CalId, index))
             ? CAL_STATE_IDLE
             : state;
}

void
cal_view_state_times (const CalView *view, gint64 times[CAL_N_STATES])
{
  const CalRun *run = cal_view_run (view);
  g_autofree CalThreadState *states = cal_run_metric_states (run);

  memset (times, 0, CAL_N_STATES * sizeof *times);
  for (guint i = 0; i < run->samples.time->len; i++)
    if (cal_view_sample_state (view, states, i) == CAL_STATE_IDLE) {
      CalSample sample = cal_run_sample (run, i);

      times[CAL_STATE_IDLE] += cal_view_admits (view, &sample) ? sample.weight : 0;
    }
  for (CalId metric = 0; metric < run->metrics->len; metric++)
    if (states[metric] != CAL_N_STATES)
      times[states[metric]] = cal_view_total (view, metric);
  times[CAL_STATE_BLOCKED] -= times[CAL_STATE_IDLE];
}
