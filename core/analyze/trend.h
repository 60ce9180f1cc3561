#pragma once

#include "model/table.h"
#include "store/project.h"

/* How a cost has gone over a project's runs: a row for each group, oldest first, keyed by its
 * newest run. Merges, unfinished runs and runs without the metric are left out. Columns: run (its
 * first), name, started, git_commit, runs, mean, minimum, maximum and command.
 *
 * The cost is wall time if METRIC is NULL. Otherwise it is the metric's total or, if FUNCTION is
 * not NULL, its total in and under the functions that --focus would choose. INFOS are the
 * CalRunInfo of the runs to look at. */
CalTable *cal_trend (CalProject *project, const GPtrArray *infos, const char *metric,
                     const char *function, GCancellable *cancel, GError **error);
