#pragma once

#include "analyze/view.h"

/* Who calls whom. The value of a call is the weight of the samples whose stack holds it, once for
 * each sample; for a metric with arcs, it is the sum of theirs. Rows come heaviest first by the
 * first metric, and each metric has a "value" column.
 */

/* Every call: caller, callee, and the internal caller_id and callee_id. Keys are the callees. */
CalTable *cal_view_calls (CalView *view);

/* The rows of CALLS that lead to or from a function, as function, module and value. */
CalTable *cal_calls_callers (CalTable *calls, CalId function);
CalTable *cal_calls_callees (CalTable *calls, CalId function);

/* The column with this id of a metric that counts calls, unless that is BESIDE; or CAL_NONE. */
guint cal_table_find_counts (const CalTable *table, const char *id, const CalMetric *beside);
