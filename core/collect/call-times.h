#pragma once

#include "collect/recording.h"

/* The "system_calls" figures of the "system-usage" source: traced where tracepoints are allowed,
 * and otherwise sampled. The calls are those of a CalSourceType. */
typedef struct CalCallTimes CalCallTimes;

/* Tracing slows the program, so it has to be asked for. MAY_SAMPLE is FALSE if another source tells
 * how long each call blocked. */
CalCallTimes *cal_call_times_open (CalRecording *recording, gboolean may_trace,
                                   gboolean may_sample);
void cal_call_times_collect (CalCallTimes *self);
void cal_call_times_stop (CalCallTimes *self);
void cal_call_times_finish (CalCallTimes *self);
void cal_call_times_free (CalCallTimes *self);
