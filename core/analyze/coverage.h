#pragma once

#include "analyze/view.h"

/* Which functions ran, and which could not be counted. */

typedef enum {
  CAL_COVERAGE_UNKNOWN, /* nothing watched it, or only its calls were counted and it had none */
  CAL_COVERAGE_UNREACHED,
  CAL_COVERAGE_NOT_COUNTED,
  CAL_COVERAGE_REACHED,
} CalCoverageState;

extern const char *const cal_coverage_state_names[]; /* marked for translation */

/* The metric that tells which functions ran, or CAL_NONE. */
CalId cal_run_coverage_metric (const CalRun *run);

CalCoverageState cal_view_coverage_state (const CalView *view, CalId function);

/* Modules, with their directories, files and functions under them, down to DEEPEST of those four
 * levels. Each row has how many of its functions were reached. */
CalTable *cal_view_coverage (CalView *view, guint deepest);

#define CAL_COVERAGE_DEPTHS 4

/* The functions that could not be counted, and why. */
CalTable *cal_view_not_counted (CalView *view);
gboolean cal_run_has_uncounted (const CalRun *run);

static inline gboolean
cal_run_has_coverage (const CalRun *run)
{
  return cal_run_coverage_metric (run) != CAL_NONE;
}
