#pragma once

#include "analyze/view.h"

/* The analyses as SQL tables. Queries run in a database of their own, in memory, and can only read.
 */

/* Called at most once, if the query reads a table of the run. Returns a new reference. */
typedef CalView *(*CalViewLoader) (gpointer data, GError **error);

/* RUNS is the CalRunInfo of every run in the project. */
CalTable *cal_query (const char *sql, GPtrArray *runs, CalViewLoader load_view, gpointer data,
                     GError **error);
