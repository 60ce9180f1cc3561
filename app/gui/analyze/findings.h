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
CalTable *cal_findings_waits (CalFindings *self);

/* The CalAdvice on the view, best first. */
GPtrArray *cal_findings_advice (CalFindings *self);

/* New references, to the view and its waits as they would be with no filter by object. */
CalView *cal_findings_all_objects (CalFindings *self);
CalTable *cal_findings_all_waits (CalFindings *self);

/* In METRIC, or in any metric if that is NULL. */
gboolean cal_findings_has_cost (CalFindings *self, CalId function, const CalMetric *metric);

/* FUNCTION if it has a cost in METRIC; or else the function with the most self cost,
 * preferring real code to placeholders; or else CAL_NONE. */
CalId cal_findings_function_or_hottest (CalFindings *self, CalId function, const CalMetric *metric);
