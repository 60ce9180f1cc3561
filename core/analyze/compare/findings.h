#pragma once

#include "analyze/compare/diff.h"
#include "analyze/tree.h"

/* A diff in words and tables. */

/* The verdict in a sentence: "Faster: wall time went from 2.08 s to 1.21 s, −41.8% (…)." */
char *cal_diff_sentence (const CalDiff *diff);

/* The function that changed most, in a sentence. NULL if none is known to have changed. */
char *cal_diff_culprit (const CalDiff *diff);

/* CalDiagnostic: what limits or may mislead the comparison, and what to do about it. The code
 * "needs-repeats" or "needs-pairs" says that measuring again could settle it. */
GArray *cal_diff_notes (const CalDiff *diff);

/* A row for each function with a cost on either side, keyed as the function of that pair id; those
 * that changed first, and by the size of the change. Columns: function, base, new, change, percent,
 * the interval (low and high for scripts), verdict, presence ("new" or "gone"), module and file,
 * and the internal "emphasis", 1 for a change. Costs are self costs: means per run, or with
 * --shares percentages.
 */
CalTable *cal_diff_functions (CalDiff *diff);

/* The same columns up to the verdict, for the metric's total and for wall time. */
CalTable *cal_diff_totals (CalDiff *diff);

/* A tree of a view of the diff's overlay, as cal_view_tree() gives it, with "base" and "total" for
 * the sides, and "change" and "percent". The request's metrics are not read. */
CalTable *cal_diff_tree (CalView *overlay, CalTreeRequest request);

/* How the sides were measured: condition, base, new, and "differs" (1 or 0; for scripts). */
CalTable *cal_diff_conditions (CalDiff *diff);

/* A side's name, or which runs it has: "before ×5", "run 3". */
char *cal_diff_side_title (const CalDiff *diff, CalSide side);
