#pragma once

#include "analyze/view.h"

/* The ranks of a parallel job, side by side, in a merge of their runs. */

gboolean cal_run_has_ranks (const CalRun *run);

/* A row for each rank: rank, host, and self for each metric. Its key is that of its first process.
 */
CalTable *cal_view_ranks (CalView *view);

/* A row for each function that has a cost of its own: function, module, and for each metric mean,
 * minimum, maximum and maximum_rank. A rank that never ran it counts with 0. The rows are in the
 * order of how far the first metric's maximum is above its mean, and the note says which rank
 * stands out, if one does. */
CalTable *cal_view_rank_spread (CalView *view);
