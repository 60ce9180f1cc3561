#pragma once

#include "analyze/view.h"

/* What a thread is doing at a moment, in a run that has waits. */
typedef enum {
  CAL_STATE_RUNNING,
  CAL_STATE_PREEMPTED,
  CAL_STATE_BLOCKED,
  CAL_STATE_IDLE, /* blocked too; see cal_view_is_idle() */
  CAL_N_STATES,
} CalThreadState;

/* These are translated. */
const char *cal_state_title (CalThreadState state);
const char *cal_state_help (CalThreadState state);

/* Whether METRIC is the wall time of threads, or a part of it. */
gboolean cal_metric_is_state (const CalRun *run, CalId metric);

/* Whether METRIC holds blocked time. */
gboolean cal_metric_has_waits (const CalRun *run, CalId metric);

/* The state that each metric's samples are of, or CAL_N_STATES. Idle samples are among the blocked.
 */
CalThreadState *cal_run_metric_states (const CalRun *run);

/* The state of the run's sample INDEX, given the result of cal_run_metric_states(). */
CalThreadState cal_view_sample_state (const CalView *view, const CalThreadState *states,
                                      guint index);

/* The time in each state that passes the filter. */
void cal_view_state_times (const CalView *view, gint64 times[CAL_N_STATES]);
