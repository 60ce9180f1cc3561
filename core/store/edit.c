#include "store/edit.h"

#include "model/error.h"
#include "store/records.h"
#include "store/schema.h"

#include <glib/gi18n.h>

static gboolean
check_editable (CalProject *self, gint64 id, GError **error)
{
  g_autoptr (CalRunInfo) info = cal_info_read (self, id, error);

  return info
         && (info->status != CAL_RUN_RUNNING
             || cal_fail (error, CAL_ERROR_USAGE, _ ("Run %ld is still being measured"), (long)id));
}

/* Runs SQL for each run, with TEXT as ?1 and the id as ?2. */
static gboolean
update_runs (CalProject *self, const GArray *ids, const char *sql, const char *text, GError **error)
{
  for (guint i = 0; i < ids->len; i++)
    if (!check_editable (self, g_array_index (ids, gint64, i), error)
        || !cal_database_run (self, error, sql, "si", text, g_array_index (ids, gint64, i)))
      return FALSE;
  return TRUE;
}

gboolean
cal_project_label_runs (CalProject *self, const GArray *ids, CalLabel label, const char *text,
                        GError **error)
{
  static const char *const statements[] = {
    [CAL_LABEL_NAME] = "UPDATE runs SET name = nullif(?1, '') WHERE id = ?2",
    [CAL_LABEL_NOTE] = "UPDATE runs SET note = nullif(?1, '') WHERE id = ?2",
    [CAL_LABEL_FOLDER] = "UPDATE runs SET folder = nullif(?1, '') WHERE id = ?2",
  };

  return cal_database_begin_write (self, error)
         && cal_database_end (self,
                              update_runs (self, ids, statements[label], text, error)
                                  && (label != CAL_LABEL_FOLDER || !text || !*text
                                      || cal_project_add_folder (self, text, error)),
                              error);
}

gboolean
cal_project_set_baseline (CalProject *self, const GArray *ids, GError **error)
{
  return cal_database_begin_write (self, error)
         && cal_database_end (
             self,
             cal_database_run (self, error, "UPDATE runs SET baseline = 0 WHERE baseline", "")
                 && update_runs (self, ids, "UPDATE runs SET baseline = 1 WHERE id = ?2", NULL,
                                 error),
             error);
}

gboolean
cal_project_delete_runs (CalProject *self, const GArray *ids, GError **error)
{
  if (!cal_database_begin_write (self, error))
    return FALSE;

  gboolean ok = TRUE;
  for (guint i = 0; ok && i < ids->len; i++)
    ok = check_editable (self, g_array_index (ids, gint64, i), error)
         && cal_schema_delete_run (self, g_array_index (ids, gint64, i), error);
  return cal_database_end (self, ok && cal_schema_drop_unused_blobs (self, error), error);
}

gboolean
cal_project_set_run_apart (CalProject *self, gint64 id, GError **error)
{
  return cal_database_run (self, error,
                           "UPDATE runs SET group_id = id, pair = NULL, "
                           "name = coalesce(name || ?1, trim(?1)) WHERE id = ?2",
                           "si", " (cut short)", id);
}

/* Every column of every row, in a row. */
static GStrv
list_texts (CalProject *self, const char *sql, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (self, error, sql, "");
  g_autoptr (GStrvBuilder) texts = g_strv_builder_new ();
  gboolean failed = FALSE;

  while (cal_database_next (self, statement, &failed, error))
    for (int i = 0; i < sqlite3_column_count (statement); i++) {
      const char *text = (const char *)sqlite3_column_text (statement, i);
      g_autofree char *valid = g_utf8_make_valid (text ? text : "", -1);

      g_strv_builder_add (texts, valid);
    }
  return failed ? NULL : g_strv_builder_end (texts);
}

GStrv
cal_project_list_folders (CalProject *self, GError **error)
{
  return list_texts (self,
                     "SELECT name FROM folders UNION SELECT folder FROM runs WHERE folder NOT NULL"
                     " ORDER BY 1 COLLATE NOCASE",
                     error);
}

gboolean
cal_project_add_folder (CalProject *self, const char *name, GError **error)
{
  return cal_database_run (self, error, "INSERT OR IGNORE INTO folders VALUES (?)", "s", name);
}

gboolean
cal_project_rename_folder (CalProject *self, const char *name, const char *new_name, GError **error)
{
  if (!cal_database_begin_write (self, error))
    return FALSE;

  gboolean ok = cal_database_run (self, error, "DELETE FROM folders WHERE name = ?", "s", name)
                && cal_database_run (self, error, "UPDATE runs SET folder = ? WHERE folder = ?",
                                     "ss", new_name, name)
                && (!new_name || cal_project_add_folder (self, new_name, error));
  return cal_database_end (self, ok, error);
}

GStrv
cal_project_list_specs (CalProject *self, GError **error)
{
  return list_texts (self, "SELECT name, text FROM specifications ORDER BY name COLLATE NOCASE",
                     error);
}

gboolean
cal_project_save_spec (CalProject *self, const char *name, const char *text, GError **error)
{
  return text ? cal_database_run (self, error, "REPLACE INTO specifications VALUES (?, ?)", "ss",
                                  name, text)
              : cal_database_run (self, error, "DELETE FROM specifications WHERE name = ?", "s",
                                  name);
}
