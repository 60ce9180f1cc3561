#pragma once

#include "analyze/view.h"

/* A row for each pair of a branch and its target in the processor's branch records, the most
 * mispredicted first: function, taken, mispredicted, rate (a percentage), cycles (the mean since
 * the branch before), file, line, address, module, and target, target_line and target_address. The
 * counts are of records, which are a sample of all branches. Keys are the branch instructions.
 * Of the filter, processes, threads and modules apply. */
CalTable *cal_view_branches (CalView *view);

static inline gboolean
cal_run_has_branches (const CalRun *run)
{
  return run->branches->len > 0;
}
