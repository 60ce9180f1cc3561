#include "store/run-writer.h"

#include "model/error.h"
#include "store/chunk.h"
#include "store/records.h"
#include "store/run-lock.h"
#include "store/schema.h"

#include <glib/gi18n.h>
#include <unistd.h>

typedef struct {
  CalSection section;
  GBytes *data;
  gboolean is_packed;
} Chunk;

struct CalRunWriter {
  CalProject *project;
  GError *rescue_cause;

  CalRun *facts; /* the run's plain rows as last taken; it has no bulk data */
  GArray *changed_rows[CAL_N_RUN_RECORD_TYPES];
  GArray *chunks;                   /* Chunk: not stored yet */
  guint rows_taken[CAL_N_SECTIONS]; /* into chunks */
  gint64 chunks_stored;
  guint snapshots_stored[CAL_N_SNAPSHOT_RECORD_TYPES];
};

static void
chunk_clear (gpointer chunk)
{
  g_bytes_unref (((Chunk *)chunk)->data);
}

static GArray *
row_range (guint first, guint end)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint row = first; row < end; row++)
    g_array_append_val (rows, row);
  return rows;
}

static void
take_section (CalRunWriter *self, CalSection section, gconstpointer owner)
{
  guint length = cal_section_length (section, owner);

  while (self->rows_taken[section] < length) {
    guint n_rows = MIN (length - self->rows_taken[section], CAL_MAX_CHUNK_ROWS);
    Chunk chunk = { section, cal_chunk_encode (section, owner, self->rows_taken[section], n_rows) };

    g_array_append_val (self->chunks, chunk);
    self->rows_taken[section] += n_rows;
  }
}

static void
take_records (CalRunWriter *self, guint type_index, const CalRun *run)
{
  const CalRecordType *type = &cal_run_records[type_index];
  GArray *rows = cal_record_array (type, run);
  GArray *copies = cal_record_array (type, self->facts);
  gsize size = g_array_get_element_size (rows);
  guint known = copies->len;

  g_array_set_size (copies, rows->len);
  for (guint row = 0; row < rows->len; row++)
    if (cal_record_update (type, copies->data + row * size, rows->data + row * size)
        || row >= known)
      g_array_append_val (self->changed_rows[type_index], row);
}

void
cal_run_writer_take (CalRunWriter *self, CalRun *run)
{
  CalRunInfo *info = self->facts->info;
  gint64 id = info->id, group_id = info->group_id;

  cal_record_update (&cal_info_record, info, run->info);
  if (id != CAL_ABSENT) {
    info->id = id;
    info->group_id = group_id;
  }
  for (guint i = 0; i < CAL_N_RUN_RECORD_TYPES; i++)
    take_records (self, i, run);
  for (CalSection section = 0; section < CAL_SECTION_FILES; section++)
    take_section (self, section, run);
  cal_run_drop_samples (run);
  self->rows_taken[CAL_SECTION_SAMPLES] = self->rows_taken[CAL_SECTION_REGIONS] = 0;
  self->rows_taken[CAL_SECTION_ARCS] = self->rows_taken[CAL_SECTION_BRANCHES] = 0;
}

static void
pack_chunks (CalRunWriter *self, const CalNames *names)
{
  for (CalSection section = CAL_SECTION_FILES; section < CAL_N_SECTIONS; section++)
    take_section (self, section, names);
  for (guint i = 0; i < self->chunks->len; i++) {
    Chunk *chunk = CAL_AT (self->chunks, Chunk, i);

    if (!chunk->is_packed) {
      g_autoptr (GBytes) plain = chunk->data;

      chunk->data = cal_pack (g_bytes_get_data (plain, NULL), g_bytes_get_size (plain));
      chunk->is_packed = TRUE;
    }
  }
}

static gboolean
write_chunk (CalProject *project, gint64 run_id, gint64 id, const char *section, GBytes *data,
             GError **error)
{
  return cal_database_run (project, error, "INSERT INTO chunks VALUES (?, ?, ?, ?)", "iisb", run_id,
                           id, section, data);
}

static gboolean
copy_stored_chunks (CalProject *from, gint64 from_id, CalProject *to, gint64 to_id, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (
      from, error, "SELECT id, section, data FROM chunks WHERE run = ?", "i", from_id);
  gboolean failed = FALSE;

  while (cal_database_next (from, statement, &failed, error)) {
    g_autoptr (GBytes) data = cal_database_bytes (statement, 2);

    failed = !write_chunk (to, to_id, sqlite3_column_int64 (statement, 0),
                           (const char *)sqlite3_column_text (statement, 1), data, error);
  }
  return !failed;
}

/* Writes what is pending, or with EVERYTHING all that the writer has. */
static gboolean
write_rows (CalRunWriter *self, CalProject *project, const CalNames *names, gboolean everything,
            GError **error)
{
  gboolean ok = cal_info_write (project, self->facts->info, error);
  gint64 id = self->facts->info->id;

  for (guint i = 0; ok && i < CAL_N_RUN_RECORD_TYPES; i++) {
    GArray *array = cal_record_array (&cal_run_records[i], self->facts);
    g_autoptr (GArray) rows
        = everything ? row_range (0, array->len) : g_array_ref (self->changed_rows[i]);

    ok = cal_records_write (project, &cal_run_records[i], id, array, rows, error);
  }
  for (guint i = 0; ok && i < CAL_N_SNAPSHOT_RECORD_TYPES; i++) {
    GArray *array = cal_record_array (&cal_snapshot_records[i], names);
    g_autoptr (GArray) rows = row_range (everything ? 0 : self->snapshots_stored[i], array->len);

    ok = cal_records_write (project, &cal_snapshot_records[i], id, array, rows, error);
  }
  for (guint i = 0; ok && i < self->chunks->len; i++) {
    const Chunk *chunk = CAL_AT (self->chunks, Chunk, i);

    ok = write_chunk (project, id, self->chunks_stored + i, cal_section_name (chunk->section),
                      chunk->data, error);
  }
  return ok;
}

static void
mark_stored (CalRunWriter *self, const CalNames *names)
{
  for (guint i = 0; i < CAL_N_RUN_RECORD_TYPES; i++)
    g_array_set_size (self->changed_rows[i], 0);
  for (guint i = 0; i < CAL_N_SNAPSHOT_RECORD_TYPES; i++)
    self->snapshots_stored[i] = cal_record_array (&cal_snapshot_records[i], names)->len;
  self->chunks_stored += self->chunks->len;
  g_array_set_size (self->chunks, 0);
}

/* Enters the run in PROJECT under a new id, with the chunks that it has in the present project. */
static gboolean
enter (CalRunWriter *self, CalProject *project, const CalNames *names, GError **error)
{
  CalRunInfo *info = self->facts->info;
  gint64 old_id = info->id, old_group = info->group_id;

  if (!cal_database_begin_write (project, error))
    return FALSE;
  info->id = CAL_ABSENT;
  if (self->project)
    info->group_id = CAL_ABSENT;

  gboolean ok
      = write_rows (self, project, names, TRUE, error)
        && (!self->project || copy_stored_chunks (self->project, old_id, project, info->id, error));

  /* Before the commit, so that no reader sees the run without its lock. */
  cal_lock_file_hold (project->lock_file, info->id, ok);
  if (cal_database_end (project, ok, error)) {
    mark_stored (self, names);
    return TRUE;
  }
  cal_lock_file_hold (project->lock_file, info->id, FALSE);
  info->id = old_id;
  info->group_id = old_group;
  return FALSE;
}

CalRunWriter *
cal_run_writer_new (const char *path, CalRun *run, GError **error)
{
  g_autoptr (CalProject) project = cal_project_open (path, CAL_PROJECT_CREATE, error);
  g_autoptr (CalRunWriter) self = g_new0 (CalRunWriter, 1);

  self->facts = cal_run_new_empty ();
  self->chunks = g_array_new (FALSE, FALSE, sizeof (Chunk));
  g_array_set_clear_func (self->chunks, chunk_clear);
  for (guint i = 0; i < CAL_N_RUN_RECORD_TYPES; i++)
    self->changed_rows[i] = row_range (0, 0);
  if (!project)
    return NULL;

  cal_run_writer_take (self, run);
  pack_chunks (self, run->names);
  if (!enter (self, project, run->names, error))
    return NULL;
  self->project = g_steal_pointer (&project);
  run->info->id = self->facts->info->id;
  run->info->group_id = self->facts->info->group_id;
  return g_steal_pointer (&self);
}

static void
leave (CalProject *project, gint64 id, gboolean delete_run)
{
  if (delete_run && cal_database_begin_write (project, NULL))
    cal_database_end (project,
                      cal_schema_delete_run (project, id, NULL)
                          && cal_schema_drop_unused_blobs (project, NULL),
                      NULL);
  cal_lock_file_hold (project->lock_file, id, FALSE);
  cal_project_close (project);
}

void
cal_run_writer_free (CalRunWriter *self)
{
  if (self->project)
    leave (self->project, self->facts->info->id, FALSE);
  for (guint i = 0; i < CAL_N_RUN_RECORD_TYPES; i++)
    g_array_unref (self->changed_rows[i]);
  g_array_unref (self->chunks);
  g_clear_error (&self->rescue_cause);
  cal_run_unref (self->facts);
  g_free (self);
}

void
cal_run_writer_abandon (CalRunWriter *self)
{
  leave (g_steal_pointer (&self->project), self->facts->info->id, TRUE);
}

static gboolean
rescue_to (CalRunWriter *self, const char *folder, const CalNames *names)
{
  g_autofree char *path
      = g_strdup_printf ("%s/rescued-%s.caliper", folder, self->facts->info->uuid);
  g_autoptr (CalProject) project = NULL;
  gint64 old_id = self->facts->info->id;

  if (g_file_test (path, G_FILE_TEST_EXISTS) || g_mkdir_with_parents (folder, 0700) < 0)
    return FALSE;
  project = cal_project_open (path, CAL_PROJECT_CREATE, NULL);
  if (!project || !enter (self, project, names, NULL)) {
    unlink (path);
    return FALSE;
  }
  leave (self->project, old_id, TRUE);
  self->project = g_steal_pointer (&project);
  return TRUE;
}

/* Whether the file was written over, as by restoring a backup. The run's id may then be another's.
 */
static gboolean
was_overwritten (CalRunWriter *self)
{
  const CalRunInfo *info = self->facts->info;
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (
      self->project, NULL,
      "SELECT count(*) FROM runs, chunks WHERE runs.id = ?1 AND uuid = ?2 AND run = ?1", "is",
      info->id, info->uuid);
  gboolean failed = FALSE;

  return cal_database_next (self->project, statement, &failed, NULL)
         && sqlite3_column_int64 (statement, 0) != self->chunks_stored;
}

gboolean
cal_run_writer_commit (CalRunWriter *self, const CalNames *names, GError **error)
{
  g_autofree char *state = g_build_filename (g_get_user_state_dir (), "opencaliper", NULL);
  g_autoptr (GError) cause = NULL;

  pack_chunks (self, names);

  gboolean has_begun = cal_database_begin_write (self->project, &cause);
  if (has_begun && was_overwritten (self)) {
    cal_database_end (self->project, FALSE, NULL);
    return cal_fail (error, CAL_ERROR_STORAGE,
                     _ ("The project “%s” was overwritten while the run was being stored in it"),
                     self->project->path);
  }
  if (has_begun
      && cal_database_end (self->project, write_rows (self, self->project, names, FALSE, &cause),
                           &cause)) {
    mark_stored (self, names);
    return TRUE;
  }

  /* The last place is in memory, and so has room when the disk has none. */
  if (rescue_to (self, state, names) || rescue_to (self, g_get_tmp_dir (), names)
      || rescue_to (self, "/dev/shm", names)) {
    if (!self->rescue_cause)
      self->rescue_cause = g_steal_pointer (&cause);
    return TRUE;
  }
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

const char *
cal_run_writer_path (const CalRunWriter *self)
{
  return self->project->path;
}

gint64
cal_run_writer_id (const CalRunWriter *self)
{
  return self->facts->info->id;
}

const GError *
cal_run_writer_rescue_cause (const CalRunWriter *self)
{
  return self->rescue_cause;
}

gint64
cal_run_store (CalRun *run, const char *path, GError **error)
{
  g_autoptr (CalRunWriter) writer = cal_run_writer_new (path, run, error);

  return writer ? cal_run_writer_id (writer) : CAL_ABSENT;
}

static gboolean
replace_rows (CalProject *project, const CalRecordType *type, gint64 id, const GArray *array,
              GError **error)
{
  g_autofree char *sql = g_strdup_printf ("DELETE FROM %s WHERE run = ?", type->table);
  g_autoptr (GArray) rows = row_range (0, array->len);

  return cal_database_run (project, error, sql, "i", id)
         && cal_records_write (project, type, id, array, rows, error);
}

/* A reader takes a gap in the ids for a lost chunk. They go by way of negative ones, since no two
 * may be equal at any time. */
static gboolean
close_gaps (CalProject *project, gint64 id, GError **error)
{
  return cal_database_run (project, error,
                           "UPDATE chunks SET id = -place FROM (SELECT id AS was, row_number()"
                           " OVER (ORDER BY id) AS place FROM chunks WHERE run = ?1)"
                           " WHERE run = ?1 AND id = was",
                           "i", id)
         && cal_database_run (project, error, "UPDATE chunks SET id = -id - 1 WHERE run = ?", "i",
                              id);
}

static gboolean
replace_names (CalProject *project, const CalRun *run, const GArray *chunks, GError **error)
{
  gint64 id = run->info->id;
  g_autoptr (CalRunInfo) info = cal_info_read (project, id, error);
  gboolean ok
      = info
        && (info->status != CAL_RUN_RUNNING
            || cal_fail (error, CAL_ERROR_USAGE, _ ("Run %ld is still being measured"), (long)id));

  for (guint i = 0; ok && i < CAL_N_RUN_RECORD_TYPES; i++)
    if (cal_record_array (&cal_run_records[i], run) == run->diagnostics)
      ok = replace_rows (project, &cal_run_records[i], id, run->diagnostics, error);
  for (guint i = 0; ok && i < CAL_N_SNAPSHOT_RECORD_TYPES; i++)
    ok = replace_rows (project, &cal_snapshot_records[i], id,
                       cal_record_array (&cal_snapshot_records[i], run->names), error);
  for (CalSection section = CAL_SECTION_FILES; ok && section < CAL_N_SECTIONS; section++)
    ok = cal_database_run (project, error, "DELETE FROM chunks WHERE run = ? AND section = ?", "is",
                           id, cal_section_name (section));
  ok = ok && close_gaps (project, id, error);
  for (guint i = 0; ok && i < chunks->len; i++)
    ok = cal_database_run (
        project, error,
        "INSERT INTO chunks SELECT ?1, max(id) + 1, ?2, ?3 FROM chunks WHERE run = ?1", "isb", id,
        cal_section_name (CAL_AT (chunks, Chunk, i)->section), CAL_AT (chunks, Chunk, i)->data);
  return ok && cal_schema_drop_unused_blobs (project, error);
}

gboolean
cal_project_replace_names (CalProject *project, const CalRun *run, GError **error)
{
  g_autoptr (GArray) chunks = g_array_new (FALSE, FALSE, sizeof (Chunk));

  g_array_set_clear_func (chunks, chunk_clear);
  pack_chunks (&(CalRunWriter){ .chunks = chunks }, run->names);
  return cal_database_begin_write (project, error)
         && cal_database_end (project, replace_names (project, run, chunks, error), error);
}
