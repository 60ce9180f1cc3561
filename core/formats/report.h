#pragma once

#include "analyze/compare/diff.h"
#include "formats/writers.h"

/* The report of a run: the tables that its measurement names, filtered, sorted and cut as SETTINGS
 * say. Fails if a setting names something that the run does not have. */
CalDocument *cal_report (CalRun *run, const CalSettings *settings, GError **error);

CalDocument *cal_report_diff (CalDiff *diff, CalFormat format);
