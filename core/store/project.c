#include "model/error.h"
#include "store/records.h"
#include "store/run-lock.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

#define BUSY_TIMEOUT_MS 60000
#define COPY_NAME "project"

char *
cal_project_default_path (void)
{
  const char *folder = g_getenv ("CALIPER_DATABASES");

  return g_build_filename (folder ? folder : "", "profile.caliper", NULL);
}

static gboolean
fail_with_errno (const char *path, GError **error)
{
  return cal_fail (error, errno == ENOENT ? CAL_ERROR_NOT_FOUND : CAL_ERROR_STORAGE,
                   _ ("Cannot open the project “%s”: %s"), path, g_strerror (errno));
}

static gboolean
find_file (const char *path, CalProjectMode mode, GError **error)
{
  struct stat status;

  if (mode == CAL_PROJECT_CREATE) {
    /* Projects hold source code, so only their owner may read them. */
    int fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd >= 0)
      close (fd);
    else if (errno != EEXIST)
      return cal_fail (error, CAL_ERROR_STORAGE, _ ("Cannot create the project “%s”: %s"), path,
                       g_strerror (errno));
  }
  if (stat (path, &status) < 0)
    return fail_with_errno (path, error);
  return S_ISREG (status.st_mode)
         || cal_fail (error, CAL_ERROR_FORMAT, _ ("“%s” is not an OpenCaliper project"), path);
}

static gboolean
connect_to (CalProject *self, const char *path, CalProjectMode mode, GError **error)
{
  /* SQLite gives names such as ":memory:" and "file:x" a meaning of their own. */
  g_autofree char *plain = g_strconcat (g_path_is_absolute (path) ? "" : "./", path, NULL);

  /* Readers ask for writing too: it lets them roll back what a killed writer left. */
  if (sqlite3_open_v2 (plain, &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
    return cal_database_fail (self, error);
  sqlite3_busy_timeout (self->db, BUSY_TIMEOUT_MS);

  /* Opening a project runs nothing that the file brings along. */
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
  return cal_schema_prepare (self, mode, error);
}

static char *
copy_path (const CalProject *self, const char *suffix)
{
  return g_strconcat (self->temporary_copy, "/" COPY_NAME, suffix, NULL);
}

static gboolean
copy_file (CalProject *self, const char *suffix, GError **error)
{
  g_autofree char *from = g_strconcat (self->path, suffix, NULL);
  g_autofree char *to = copy_path (self, suffix);
  g_autoptr (GFile) source = g_file_new_for_path (from);
  g_autoptr (GFile) target = g_file_new_for_path (to);

  return g_file_copy (source, target, G_FILE_COPY_TARGET_DEFAULT_PERMS, NULL, NULL, NULL, error);
}

/* A killed writer's journal cannot be rolled back in a read-only place. */
static gboolean
recover_in_copy (CalProject *self, GError **error)
{
  g_clear_pointer (&self->db, sqlite3_close);
  self->temporary_copy = g_dir_make_tmp ("caliper-XXXXXX", error);
  if (!self->temporary_copy || !copy_file (self, "", error) || !copy_file (self, "-journal", error))
    return FALSE;

  g_autofree char *copy = copy_path (self, "");
  return connect_to (self, copy, CAL_PROJECT_READ, error);
}

static void
finalize (gpointer statement)
{
  sqlite3_finalize (statement);
}

CalProject *
cal_project_open (const char *path, CalProjectMode mode, GError **error)
{
  g_autoptr (CalProject) self = g_new0 (CalProject, 1);
  g_autofree char *journal = g_strconcat (path, "-journal", NULL);
  g_autoptr (GError) cause = NULL;

  self->path = g_strdup (path);
  self->statements = g_hash_table_new_full (NULL, NULL, NULL, finalize);
  if (!find_file (path, mode, error))
    return NULL;
  self->lock_file = cal_lock_file_open (path);
  if (!self->lock_file) {
    fail_with_errno (path, error);
    return NULL;
  }
  if (connect_to (self, path, mode, &cause))
    return g_steal_pointer (&self);
  if (mode == CAL_PROJECT_READ && cause->code == CAL_ERROR_STORAGE
      && g_file_test (journal, G_FILE_TEST_EXISTS))
    return recover_in_copy (self, error) ? g_steal_pointer (&self) : NULL;
  g_propagate_error (error, g_steal_pointer (&cause));
  return NULL;
}

void
cal_project_close (CalProject *self)
{
  g_hash_table_unref (self->statements);
  sqlite3_close (self->db);
  g_clear_pointer (&self->lock_file, cal_lock_file_close);
  if (self->temporary_copy) {
    g_autofree char *copy = copy_path (self, "");
    g_autofree char *journal = copy_path (self, "-journal");

    g_unlink (copy);
    g_unlink (journal);
    g_rmdir (self->temporary_copy);
  }
  g_free (self->temporary_copy);
  g_free (self->path);
  g_free (self);
}

gboolean
cal_is_project (const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CalProject) project = cal_project_open (path, CAL_PROJECT_READ, &error);

  /* An empty file opens too, as a database in memory, which has no name. */
  return project ? *sqlite3_db_filename (project->db, "main") != '\0'
                 : g_error_matches (error, CAL_ERROR, CAL_ERROR_NEWER);
}

const char *
cal_project_path (const CalProject *self)
{
  return self->path;
}

GPtrArray *
cal_project_list_runs (CalProject *self, GError **error)
{
  return cal_infos_read (self, CAL_ABSENT, error);
}

gboolean
cal_project_is_in_use (CalProject *self, const GPtrArray *runs)
{
  for (guint i = 0; i < runs->len; i++)
    if (((CalRunInfo *)runs->pdata[i])->status == CAL_RUN_RUNNING)
      return TRUE;
  return cal_lock_file_is_held (self->lock_file, CAL_SERIES_LOCK);
}
