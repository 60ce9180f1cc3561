#include "store/database.h"

#include "model/error.h"

#include <glib/gi18n.h>

gboolean
cal_database_fail (CalProject *self, GError **error)
{
  int code = sqlite3_extended_errcode (self->db);
  int cause = sqlite3_system_errno (self->db);
  const char *reason = sqlite3_errmsg (self->db);

  switch (code & 0xff) {
  case SQLITE_NOTADB:
    return cal_fail (error, CAL_ERROR_FORMAT, _ ("“%s” is not an OpenCaliper project"), self->path);
  case SQLITE_CORRUPT:
  case SQLITE_ERROR:
    return cal_database_damaged (self, reason, error);
  case SQLITE_FULL:
    reason = _ ("the disk is full");
    break;
  case SQLITE_READONLY:
    reason = code == SQLITE_READONLY_DBMOVED     ? _ ("it was moved or deleted")
             : code == SQLITE_READONLY_DIRECTORY ? _ ("its folder is read-only")
                                                 : _ ("it is read-only");
    break;
  case SQLITE_BUSY:
    reason = _ ("another program keeps it locked");
    break;
  case SQLITE_IOERR:
  case SQLITE_CANTOPEN:
    reason = cause ? g_strerror (cause) : reason;
    break;
  default:
    break;
  }
  return cal_fail (error, CAL_ERROR_STORAGE, _ ("Cannot use the project “%s”: %s"), self->path,
                   reason);
}

gboolean
cal_database_damaged (CalProject *self, const char *what, GError **error)
{
  return cal_fail (error, CAL_ERROR_FORMAT, _ ("The project “%s” is damaged: %s"), self->path,
                   what);
}

static sqlite3_stmt *
prepare (CalProject *self, GError **error, const char *sql)
{
  sqlite3_stmt *statement;

  if (sqlite3_prepare_v2 (self->db, sql, -1, &statement, NULL) != SQLITE_OK)
    cal_database_fail (self, error);
  return statement;
}

static sqlite3_stmt *
bind_values (sqlite3_stmt *statement, const char *types, va_list values)
{
  for (int i = 0; statement && types[i]; i++) {
    if (types[i] == 'i') {
      gint64 number = va_arg (values, gint64);

      if (number != CAL_ABSENT)
        sqlite3_bind_int64 (statement, i + 1, number);
    } else if (types[i] == 's') {
      sqlite3_bind_text (statement, i + 1, va_arg (values, const char *), -1, SQLITE_STATIC);
    } else {
      GBytes *bytes = va_arg (values, GBytes *);

      sqlite3_bind_blob64 (statement, i + 1, g_bytes_get_data (bytes, NULL),
                           g_bytes_get_size (bytes), SQLITE_STATIC);
    }
  }
  return statement;
}

sqlite3_stmt *
cal_database_prepare (CalProject *self, GError **error, const char *sql, const char *types, ...)
{
  va_list values;

  va_start (values, types);
  sqlite3_stmt *statement = bind_values (prepare (self, error, sql), types, values);
  va_end (values);
  return statement;
}

sqlite3_stmt *
cal_database_kept (CalProject *self, GError **error, const char *sql, const char *types, ...)
{
  sqlite3_stmt *statement = g_hash_table_lookup (self->statements, sql);
  va_list values;

  if (!statement && (statement = prepare (self, error, sql)))
    g_hash_table_insert (self->statements, (gpointer)sql, statement);
  va_start (values, types);
  bind_values (statement, types, values);
  va_end (values);
  return statement;
}

gboolean
cal_database_run (CalProject *self, GError **error, const char *sql, const char *types, ...)
{
  va_list values;

  va_start (values, types);
  g_autoptr (sqlite3_stmt) statement = bind_values (prepare (self, error, sql), types, values);
  va_end (values);

  gboolean failed = statement == NULL;
  while (cal_database_next (self, statement, &failed, error))
    continue;
  return !failed;
}

gboolean
cal_database_next (CalProject *self, sqlite3_stmt *statement, gboolean *failed, GError **error)
{
  if (*failed || !statement) {
    *failed = TRUE;
    return FALSE;
  }

  int result = sqlite3_step (statement);
  if (result != SQLITE_ROW && result != SQLITE_DONE)
    *failed = !cal_database_fail (self, error);
  return result == SQLITE_ROW;
}

GBytes *
cal_database_bytes (sqlite3_stmt *statement, int column)
{
  const void *data = sqlite3_column_blob (statement, column);

  return g_bytes_new (data, sqlite3_column_bytes (statement, column));
}

gboolean
cal_database_begin_read (CalProject *self, GError **error)
{
  return cal_database_run (self, error, "BEGIN", "");
}

gboolean
cal_database_begin_write (CalProject *self, GError **error)
{
  return cal_database_run (self, error, "BEGIN IMMEDIATE", "");
}

gboolean
cal_database_end (CalProject *self, gboolean ok, GError **error)
{
  if (ok && cal_database_run (self, error, "COMMIT", ""))
    return TRUE;
  cal_database_run (self, NULL, "ROLLBACK", "");
  return FALSE;
}
