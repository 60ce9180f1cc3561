#include "store/schema.h"

#include "core-resources.h"
#include "model/error.h"
#include "store/records.h"

#include <glib/gi18n.h>

#define APPLICATION_ID 0x4F43616C /* "OCal" */

typedef struct {
  int application, version, n_tables;
} Identity;

static gboolean
identify (CalProject *project, Identity *identity, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (
      project, error,
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
      " FROM pragma_application_id, pragma_user_version",
      "");
  gboolean failed = FALSE;

  *identity = (Identity){ 0 };
  if (cal_database_next (project, statement, &failed, error))
    *identity = (Identity){ sqlite3_column_int (statement, 0), sqlite3_column_int (statement, 1),
                            sqlite3_column_int (statement, 2) };
  return !failed;
}

static gboolean
is_empty (const Identity *identity)
{
  return identity->application == 0 && identity->n_tables == 0;
}

static gboolean
create_tables (CalProject *project, GError **error)
{
  g_autoptr (GBytes) schema = g_resource_lookup_data (
      cal_core_get_resource (), "/org/opencaliper/Caliper/schema.sql", 0, NULL);
  g_autofree char *sql = g_strdup_printf ("%s PRAGMA application_id = %d; PRAGMA user_version = %d",
                                          (const char *)g_bytes_get_data (schema, NULL),
                                          APPLICATION_ID, CAL_FORMAT_VERSION);

  return sqlite3_exec (project->db, sql, NULL, NULL, NULL) == SQLITE_OK
         || cal_database_fail (project, error);
}

static gboolean
create (CalProject *project, Identity *identity, GError **error)
{
  /* Deleting a run then gives its space back. This counts only before the first write. */
  if (!cal_database_run (project, error, "PRAGMA auto_vacuum = FULL", "")
      || !cal_database_begin_write (project, error))
    return FALSE;

  /* Another process may have been quicker. */
  gboolean ok = identify (project, identity, error)
                && (!is_empty (identity) || create_tables (project, error));
  return cal_database_end (project, ok, error) && identify (project, identity, error);
}

/* A reader can come upon a project just as its maker starts, and must not write to it. */
static gboolean
read_as_empty (CalProject *project, Identity *identity, GError **error)
{
  sqlite3_close (project->db);
  sqlite3_open (":memory:", &project->db);
  return create (project, identity, error);
}

gboolean
cal_schema_prepare (CalProject *project, CalProjectMode mode, GError **error)
{
  Identity identity;

  if (!identify (project, &identity, error))
    return FALSE;
  if (is_empty (&identity)
      && !(mode == CAL_PROJECT_READ ? read_as_empty : create) (project, &identity, error))
    return FALSE;
  if (identity.application != APPLICATION_ID)
    return cal_fail (error, CAL_ERROR_FORMAT, _ ("“%s” is not an OpenCaliper project"),
                     project->path);
  if (identity.version > CAL_FORMAT_VERSION)
    return cal_fail (error, CAL_ERROR_NEWER,
                     _ ("“%s” is from a newer version of OpenCaliper (format %d; this one reads up "
                        "to %d). Upgrade to open it."),
                     project->path, identity.version, CAL_FORMAT_VERSION);
  return TRUE;
}

static gboolean
delete_rows (CalProject *project, const char *table, gint64 run_id, GError **error)
{
  g_autofree char *sql = g_strdup_printf ("DELETE FROM %s WHERE run = ?", table);

  return cal_database_run (project, error, sql, "i", run_id);
}

gboolean
cal_schema_delete_run (CalProject *project, gint64 run_id, GError **error)
{
  gboolean ok = delete_rows (project, "chunks", run_id, error);

  for (guint i = 0; ok && i < CAL_N_RUN_RECORD_TYPES; i++)
    ok = delete_rows (project, cal_run_records[i].table, run_id, error);
  for (guint i = 0; ok && i < CAL_N_SNAPSHOT_RECORD_TYPES; i++)
    ok = delete_rows (project, cal_snapshot_records[i].table, run_id, error);
  return ok && cal_database_run (project, error, "DELETE FROM runs WHERE id = ?", "i", run_id);
}

gboolean
cal_schema_drop_unused_blobs (CalProject *project, GError **error)
{
  return cal_database_run (project, error,
                           "DELETE FROM blobs WHERE hash IN (SELECT hash FROM blobs"
                           " EXCEPT SELECT blob FROM sources EXCEPT SELECT blob FROM code)",
                           "");
}
