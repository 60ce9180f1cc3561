#include "store/transfer.h"

#include "model/error.h"
#include "store/database.h"
#include "store/edit.h"
#include "store/run-writer.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>

typedef struct {
  CalProject *project;
  GHashTable *present; /* the UUID of each run there, to its CalRunInfo */
  GHashTable *groups;  /* the id of a group here, to its id there */
} Destination;

/* A copy of the file that was made during the run has only its beginning. */
static gboolean
has_as_much (const CalRunInfo *twin, const CalRunInfo *info)
{
  return twin->status == CAL_RUN_COMPLETE
         || (info->status != CAL_RUN_COMPLETE && twin->samples >= info->samples);
}

static gboolean
has_lines (const char *text, const char *lines)
{
  g_autofree char *all = g_strconcat ("\n", text, "\n", NULL);
  g_autofree char *part = g_strconcat ("\n", lines, "\n", NULL);

  return !lines || strstr (all, part);
}

/* Gives the twin what was written on the run since the two parted. */
static gboolean
pass_labels (CalProject *project, const CalRunInfo *twin, const CalRunInfo *info, GError **error)
{
  g_autofree char *note = has_lines (twin->note, info->note) ? g_strdup (twin->note)
                          : has_lines (info->note, twin->note)
                              ? g_strdup (info->note)
                              : g_strjoin ("\n", twin->note, info->note, NULL);

  return cal_database_run (project, error,
                           "UPDATE runs SET name = coalesce(name, ?), note = ? WHERE id = ?", "ssi",
                           info->name, note, twin->id);
}

static gint64
copy_run (Destination *to, CalRun *run, GError **error)
{
  const CalRunInfo *twin = g_hash_table_lookup (to->present, run->info->uuid);
  gpointer old_group = GSIZE_TO_POINTER (run->info->group_id);
  gpointer new_group = g_hash_table_lookup (to->groups, old_group);

  if (run->info->status == CAL_RUN_RUNNING) {
    cal_fail (error, CAL_ERROR_USAGE, _ ("Run %ld is still being measured"), (long)run->info->id);
    return CAL_ABSENT;
  }
  if (twin && !has_as_much (twin, run->info)) {
    twin = NULL;
    g_free (run->info->uuid);
    run->info->uuid = g_uuid_string_random ();
  }
  if (twin && !pass_labels (to->project, twin, run->info, error))
    return CAL_ABSENT;
  run->info->baseline = FALSE;
  run->info->group_id = new_group ? (gint64)GPOINTER_TO_SIZE (new_group) : CAL_ABSENT;

  gint64 id = twin ? twin->id : cal_run_store (run, to->project->path, error);
  g_hash_table_insert (to->groups, old_group,
                       GSIZE_TO_POINTER ((twin ? twin : run->info)->group_id));
  return id;
}

gboolean
cal_project_copy_runs (CalProject *self, const GArray *ids, const char *path, CalOmission omit,
                       GArray *new_ids, GCancellable *cancel, GError **error)
{
  g_autoptr (CalProject) other = cal_project_open (path, CAL_PROJECT_CREATE, error);
  g_autoptr (GPtrArray) infos = other ? cal_project_list_runs (other, error) : NULL;
  g_autoptr (GHashTable) present = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) groups = g_hash_table_new (NULL, NULL);
  Destination destination = { other, present, groups };

  if (!infos)
    return FALSE;
  if (other->lock_file == self->lock_file)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("The runs are in “%s” already"), path);
  for (guint i = 0; i < infos->len; i++)
    g_hash_table_insert (present, ((CalRunInfo *)infos->pdata[i])->uuid, infos->pdata[i]);

  for (guint i = 0; i < ids->len; i++) {
    g_autoptr (CalRun) run
        = cal_project_load_run (self, g_array_index (ids, gint64, i), cancel, error);

    if (!run)
      return FALSE;
    cal_run_redact (run, omit);

    gint64 id = copy_run (&destination, run, error);
    if (id == CAL_ABSENT)
      return FALSE;
    if (new_ids)
      g_array_append_val (new_ids, id);
  }
  return TRUE;
}

gboolean
cal_project_move_runs (CalProject *self, const GArray *ids, const char *path, GArray *new_ids,
                       GCancellable *cancel, GError **error)
{
  return cal_project_copy_runs (self, ids, path, CAL_OMIT_NOTHING, new_ids, cancel, error)
         && cal_project_delete_runs (self, ids, error);
}

gboolean
cal_project_share_runs (CalProject *self, const GArray *ids, const char *path, CalOmission omit,
                        GCancellable *cancel, GError **error)
{
  g_autofree char *draft = g_strconcat (path, ".XXXXXX", NULL);

  if (g_file_test (path, G_FILE_TEST_EXISTS))
    return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” exists; sharing makes a new file"), path);

  int fd = g_mkstemp (draft);
  gboolean copied = fd >= 0 && g_close (fd, NULL)
                    && cal_project_copy_runs (self, ids, draft, omit, NULL, cancel, error);
  if (copied && g_rename (draft, path) == 0)
    return TRUE;
  if (fd < 0 || copied)
    cal_fail (error, CAL_ERROR_STORAGE, _ ("Cannot create the project “%s”: %s"), path,
              g_strerror (errno));
  if (fd >= 0)
    g_unlink (draft);
  return FALSE;
}
