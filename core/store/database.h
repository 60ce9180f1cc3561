#pragma once

#include "store/project.h"

#include <sqlite3.h>

/* The connection behind a project, for the files of this folder. Errors name the project. */

struct CalProject {
  char *path;
  sqlite3 *db;
  GHashTable *statements; /* see cal_database_kept() */
  struct CalLockFile *lock_file;
  char *temporary_copy; /* the folder of the copy that is open in the project's place, or NULL */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)

/* Reports the connection's last error, and returns FALSE. */
gboolean cal_database_fail (CalProject *self, GError **error);

/* Reports that WHAT, a part of the project, makes no sense, and returns FALSE. */
gboolean cal_database_damaged (CalProject *self, const char *what, GError **error);

/* Prepares SQL and binds a value for each letter of TYPES: i for a gint64, s for a text and b for a
 * GBytes. CAL_ABSENT and NULL bind as null. */
sqlite3_stmt *cal_database_prepare (CalProject *self, GError **error, const char *sql,
                                    const char *types, ...);

/* The same, for SQL that is a literal and is used for many rows. The project keeps the statement,
 * and the caller resets it. */
sqlite3_stmt *cal_database_kept (CalProject *self, GError **error, const char *sql,
                                 const char *types, ...);

/* Prepares and runs SQL. */
gboolean cal_database_run (CalProject *self, GError **error, const char *sql, const char *types,
                           ...);

/* Whether there is a next row. When there is none because of an error, sets FAILED as well. */
gboolean cal_database_next (CalProject *self, sqlite3_stmt *statement, gboolean *failed,
                            GError **error);

GBytes *cal_database_bytes (sqlite3_stmt *statement, int column);

gboolean cal_database_begin_read (CalProject *self, GError **error);
gboolean cal_database_begin_write (CalProject *self, GError **error);

/* Commits if OK, and else rolls back. Returns whether it committed. */
gboolean cal_database_end (CalProject *self, gboolean ok, GError **error);
