#pragma once

#include "model/table.h"

/* The ratios and rates that a run derived from its event totals. No filter changes them. */

gboolean cal_run_has_cpu_metrics (const CalRun *run);

/* A row for each: name, unit (ratio, percent or per-second), source, value (over the whole run),
 * coverage (the percentage of the time that it was estimated from) and reason; and over the run's
 * intervals: intervals, mean, deviation, minimum, maximum, and low90 and high90, which bound the
 * mean with 90% confidence. People get the last four only WITH_EXTREMES. The internal column
 * "gauge" is the id of its readings. */
CalTable *cal_run_cpu_metrics (CalRun *run, gboolean with_extremes);

/* Each one's value in each interval: time, metric, value. */
CalTable *cal_run_cpu_samples (CalRun *run);
