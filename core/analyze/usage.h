#pragma once

#include "model/table.h"

/* A run's figures and gauges, which no filter changes. For the quotients among them, see
 * cpu-metrics.h. */

gboolean cal_run_has_usage (const CalRun *run);

/* NULL unless the peak of resident memory was measured. */
const CalFigure *cal_run_peak_memory (const CalRun *run);

/* The figures of SECTION, or of all if it is NULL. For scripts: section, name, unit, source, value,
 * count, reason and coverage; for people: title, value, count, source and reason. */
CalTable *cal_run_figures (CalRun *run, const char *section);

/* A row for each gauge, in the order of their ids: name, unit, source, readings, first, peak, the
 * time of the peak, and last. */
CalTable *cal_run_gauges (CalRun *run);

/* Every reading, by time: time, gauge, value. */
CalTable *cal_run_readings (CalRun *run);

/* A figure's value for people, with "≈" before it if it was scaled up. */
char *cal_format_figure (const CalFigure *figure);

/* The percentage of the time that a figure was counted for; NaN if it is absent. */
double cal_figure_coverage (const CalFigure *figure);
