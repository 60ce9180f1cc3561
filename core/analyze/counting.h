#pragma once

#include "analyze/reshape.h"

/* What a view does for the metrics that count functions' entries. Private to this folder. */

/* A byte for each frame: 1 if a count is at it. NULL if the run has no such metric. */
guint8 *cal_run_mark_entries (const CalRun *run);

/* Sets the view's coverage and obstacles. WEIGHTS is by node and metric; it is changed so that a
 * function is reached once, however many threads and runs reached it. */
void cal_view_take_counts (CalView *view, const CalShape *shape, gint64 *weights);

/* Gives a table of functions' costs the rows that have none, but say so; and takes out the counts
 * that lack a part. FIRST_COLUMN is from cal_add_cost_columns(). */
void cal_view_add_uncounted_rows (CalView *view, CalTable *table, guint first_column,
                                  CalKey within);
