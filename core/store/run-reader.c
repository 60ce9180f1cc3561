#include "model/bulk.h"
#include "store/chunk.h"
#include "store/records.h"

#include <glib/gi18n.h>

typedef struct {
  CalSection section;
  GBytes *packed;
} Chunk;

static void
chunk_clear (gpointer chunk)
{
  g_clear_pointer (&((Chunk *)chunk)->packed, g_bytes_unref);
}

static gboolean
read_info (CalProject *project, gint64 id, CalRun *run, GError **error)
{
  g_autoptr (CalRunInfo) info = cal_info_read (project, id, error);

  if (info)
    cal_record_update (&cal_info_record, run->info, info);
  return info != NULL;
}

static gboolean
read_chunks (CalProject *project, gint64 id, GArray *chunks, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (
      project, error, "SELECT section, data, id FROM chunks WHERE run = ? ORDER BY id", "i", id);
  gboolean failed = FALSE;

  while (cal_database_next (project, statement, &failed, error)) {
    Chunk chunk = { cal_section_find ((const char *)sqlite3_column_text (statement, 0)),
                    cal_database_bytes (statement, 1) };

    failed = !cal_check_row_id (project, statement, chunks->len, error);
    g_array_append_val (chunks, chunk);
  }
  return !failed;
}

/* Copies everything out in one short transaction, so that writers are not kept waiting. */
static gboolean
read_rows (CalProject *project, gint64 id, CalRun *run, GArray *chunks, GError **error)
{
  if (!cal_database_begin_read (project, error))
    return FALSE;

  gboolean ok = read_info (project, id, run, error) && read_chunks (project, id, chunks, error);
  for (guint i = 0; ok && i < CAL_N_RUN_RECORD_TYPES; i++)
    ok = cal_records_read (project, &cal_run_records[i], id,
                           cal_record_array (&cal_run_records[i], run), error);
  for (guint i = 0; ok && i < CAL_N_SNAPSHOT_RECORD_TYPES; i++)
    ok = cal_records_read (project, &cal_snapshot_records[i], id,
                           cal_record_array (&cal_snapshot_records[i], run->names), error);
  return cal_database_end (project, ok, error);
}

CalRun *
cal_project_load_run (CalProject *self, gint64 id, GCancellable *cancel, GError **error)
{
  g_autoptr (CalRun) run = cal_run_new_empty ();
  g_autoptr (GArray) chunks = g_array_new (FALSE, FALSE, sizeof (Chunk));
  gboolean whole = TRUE;

  g_array_set_clear_func (chunks, chunk_clear);
  if (!read_rows (self, id, run, chunks, error))
    return NULL;
  for (guint i = 0; whole && i < chunks->len; i++) {
    Chunk *chunk = CAL_AT (chunks, Chunk, i);
    g_autoptr (GBytes) content = cal_unpack (chunk->packed, NULL);

    if (g_cancellable_set_error_if_cancelled (cancel, error))
      return NULL;
    whole = content && chunk->section < CAL_N_SECTIONS
            && cal_chunk_decode (chunk->section, run, content);
    chunk_clear (chunk);
  }
  if (!whole || !cal_run_is_consistent (run)) {
    g_autofree char *what = g_strdup_printf (_ ("the data of run %ld cannot be read"), (long)id);

    cal_database_damaged (self, what, error);
    return NULL;
  }
  cal_run_order_stacks (run);
  return g_steal_pointer (&run);
}
