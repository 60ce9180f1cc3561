#pragma once

#include "analyze/view.h"

/* What threads waited for, and what data they touched. Rows are keyed by object. A "place" is three
 * columns, function, file and line: the innermost line of the user's own code on a stack, or its
 * innermost line if it has none. The internal column "place" has that line's location. */

/* Whether the run knows what its threads waited for. */
gboolean cal_run_has_waits (const CalRun *run);

/* Whether it knows what data its samples touched. */
gboolean cal_run_has_data_objects (const CalRun *run);

/* A row for each object that was waited for: kind, object, blocked, threads (how many waited), idle
 * (1 or 0; for scripts), and the place that waited longest. The longest come first, but those that
 * are mostly idle waits come last. */
CalTable *cal_view_waits (CalView *view);

/* The first LIMIT of that table's idle rows, or of its others. BLOCKED, which may be NULL, gets the
 * sum of all such rows. */
CalTable *cal_waits_select (CalTable *waits, gboolean idle, guint limit, gint64 *blocked);

/* The waits for OBJECT, or for all locks that had a known holder if that is CAL_NONE, by the place
 * that waited and by the holder: object, blocked, the place, holder (a thread), the holder's place
 * as holder_function, holder_file, holder_line and holder_place, and the internal "stack" and
 * "holder_stack", which are those of the longest waits, for cal_run_stack(). */
CalTable *cal_view_wait_places (CalView *view, CalId object);

/* A row for each variable or region that samples touched: kind, object, and "self" for each metric.
 */
CalTable *cal_view_data_objects (CalView *view);

/* One stack, innermost first: function, file, line, module, and the internal "emphasis" for the
 * user's own code. Rows have line keys. */
CalTable *cal_run_stack (CalRun *run, CalId stack);

/* "worker (4711)", or just the name for a thread that stands for several. */
char *cal_thread_title (const CalThread *thread);

/* "mutex@queue_lock", or just the kind if the object has no name. */
char *cal_object_title (const CalObject *object);
