#pragma once

#include "analyze/view.h"

/* A view, with the analyses of it that several panes want, each made when it is first asked for.
 * Threads share it by reference. The tables are borrowed; asking for one may take a while. */
typedef struct CalFindings CalFindings;

CalFindings *cal_findings_new (CalRun *run, const GArray *filter);
CalFindings *cal_findings_ref (CalFindings *self);
void cal_findings_unref (CalFindings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalFindings, cal_findings_unref)

CalView *cal_findings_view (const CalFindings *self);
CalTable *cal_findings_functions (CalFindings *self);
CalTable *cal_findings_calls (CalFindings *self);

/* FUNCTION if it has a cost in the view; or else the function with the most self cost in METRIC,
 * preferring real code to placeholders; or else CAL_NONE. */
CalId cal_findings_function_or_hottest (CalFindings *self, CalId function, const CalMetric *metric);
