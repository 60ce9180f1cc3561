#pragma once

#include <glib.h>

/* Tells a running run from a killed one: its collector locks a byte of the project file, far past
 * the data, and the kernel lets go when the collector dies.
 *
 * Closing any descriptor of a file drops the locks that SQLite holds on it in this process. So all
 * connections to one file share one descriptor, which closes after the last of them. Any thread. */
typedef struct CalLockFile CalLockFile;

/* Sets errno and returns NULL on failure. */
CalLockFile *cal_lock_file_open (const char *path);
void cal_lock_file_close (CalLockFile *self);

/* No run has this id. Its lock says that more runs are to come. */
#define CAL_SERIES_LOCK 0

void cal_lock_file_hold (CalLockFile *self, gint64 run_id, gboolean held);
gboolean cal_lock_file_is_held (CalLockFile *self, gint64 run_id);
