#pragma once

#include "analyze/merge.h"
#include "store/project.h"

/* The runs of one --repeat. IDS is a GArray of gint64, and is not empty. */

/* A CalRun for each id. */
GPtrArray *cal_load_runs (CalProject *project, const GArray *ids, GCancellable *cancel,
                          GError **error);

/* The mean per run of some CalRuns; of just one, that run. */
CalRun *cal_mean_run (const GPtrArray *runs, GError **error);

/* The same for stored runs, of which only one is in memory at a time. */
CalRun *cal_load_mean_run (CalProject *project, const GArray *ids, GCancellable *cancel,
                           GError **error);

/* Adds stored runs to a merge. */
gboolean cal_merger_add_stored (CalMerger *merger, CalProject *project, const GArray *ids,
                                GCancellable *cancel, GError **error);

/* The ids of some CalRunInfo. */
GArray *cal_run_ids (const GPtrArray *infos);

/* Splits CalRunInfo into their groups, each a GPtrArray that borrows them, in the order of their
 * first runs. */
GPtrArray *cal_group_runs (const GPtrArray *infos);

/* The wall time of some CalRunInfo, with its standard deviation if there are several:
 * "1.17 s ± 40.2 ms". */
char *cal_describe_wall_time (const GPtrArray *infos);
