#pragma once

#include "analyze/view.h"

/* The analyses as SQL tables. Queries run in a database of their own, in memory, and can only read.
 */

/* Called at most once, if the query reads a table of the run. Returns a new reference. */
typedef CalView *(*CalViewLoader) (gpointer data, GError **error);

/* Answers several queries, and makes each table once. For one thread at a time. */
typedef struct CalQueries CalQueries;

/* RUNS is the CalRunInfo of every run in the project, and is borrowed. */
CalQueries *cal_queries_new (GPtrArray *runs, CalViewLoader load_view, gpointer data);
void cal_queries_free (CalQueries *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalQueries, cal_queries_free)

/* From now on a query fails once it has used this much CPU time, not counting the tables that it
 * waits for, or gives more rows than this. */
void cal_queries_limit (CalQueries *self, gint64 time, guint rows);

CalTable *cal_queries_run (CalQueries *self, const char *sql, GError **error);

/* Just one query. */
CalTable *cal_query (const char *sql, GPtrArray *runs, CalViewLoader load_view, gpointer data,
                     GError **error);
