#include "projects/edits.h"

#include "analyze/group.h"
#include "collect/kept-build.h"
#include "model/error.h"
#include "projects/recent.h"
#include "store/edit.h"
#include "store/run-writer.h"
#include "store/transfer.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#define DAYS_IN_TRASH 30

CalEdit *
cal_edit_new (CalWorkspace *workspace, CalEditFunc apply, GPtrArray *sets, const char *project)
{
  CalEdit *self = g_atomic_rc_box_new (CalEdit);

  *self = (CalEdit){ g_object_ref (workspace), apply,
                     .sets = sets ? g_ptr_array_ref (sets) : cal_run_sets_new (),
                     .project = g_strdup (project), .cancel = g_cancellable_new () };
  return self;
}

CalEdit *
cal_edit_ref (CalEdit *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  CalEdit *self = data;

  g_object_unref (self->workspace);
  g_object_unref (self->cancel);
  g_ptr_array_unref (self->sets);
  g_free (self->project);
  g_free (self->name);
  g_free (self->text);
}

void
cal_edit_unref (CalEdit *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

static void
apply (gpointer data, gpointer unused)
{
  g_autoptr (GTask) task = data;
  CalEdit *self = g_task_get_task_data (task);
  GError *error = NULL;

  if (self->apply (self, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
applied (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (CalEdit) self = data;
  g_autoptr (GError) error = NULL;

  self->succeeded = g_task_propagate_boolean (G_TASK (result), &error);
  self->has_ended = TRUE;
  if (error && !g_cancellable_is_cancelled (self->cancel))
    cal_workspace_report (self->workspace, error->message);
  if (self->done && !cal_workspace_is_shut (self->workspace))
    self->done (self);
  cal_workspace_refresh (self->workspace); /* not every file system tells of changes */
  g_application_release (g_application_get_default ());
}

void
cal_edit_start (CalEdit *self)
{
  static GThreadPool *queue;
  GTask *task = g_task_new (NULL, NULL, applied, cal_edit_ref (self));

  if (!queue)
    queue = g_thread_pool_new (apply, NULL, 1, FALSE, NULL);
  g_application_hold (g_application_get_default ());
  g_task_set_task_data (task, self, NULL);
  g_thread_pool_push (queue, task, NULL);
}

typedef gboolean (*RunsFunc) (CalEdit *edit, CalProject *project, const GArray *ids,
                              GError **error);

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

/* Adds the ids of those runs of SET that are still in PRESENT, which maps ids to UUIDs. A deletion
 * waits for its undo, and in a file that was replaced meanwhile the ids are other runs'. */
static void
add_ids (GArray *ids, const CalRunSet *set, GHashTable *present)
{
  for (guint i = 0; i < set->infos->len; i++) {
    const CalRunInfo *info = set->infos->pdata[i];

    if (g_strcmp0 (g_hash_table_lookup (present, &info->id), info->uuid) == 0)
      g_array_append_val (ids, info->id);
  }
}

/* Calls FUNC for each project that has some of the sets, with their runs oldest first. A project's
 * sets are next to each other. */
static gboolean
for_each_project (CalEdit *edit, CalProjectMode mode, RunsFunc func, GError **error)
{
  CalRunSet **sets = (CalRunSet **)edit->sets->pdata;

  for (guint next = 0; next < edit->sets->len;) {
    const char *path = sets[next]->project;
    g_autoptr (CalProject) project = cal_project_open (path, mode, error);
    g_autoptr (GPtrArray) infos = project ? cal_project_list_runs (project, error) : NULL;
    g_autoptr (GHashTable) present = g_hash_table_new (g_int64_hash, g_int64_equal);
    g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));

    if (!infos)
      return FALSE;
    for (guint i = 0; i < infos->len; i++) {
      CalRunInfo *info = infos->pdata[i];

      g_hash_table_insert (present, &info->id, info->uuid);
    }
    for (; next < edit->sets->len && g_str_equal (sets[next]->project, path); next++)
      add_ids (ids, sets[next], present);
    g_array_sort (ids, compare_ids);
    if (!func (edit, project, ids, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
label (CalEdit *edit, CalProject *project, const GArray *ids, GError **error)
{
  return cal_project_label_runs (project, ids, edit->option, edit->text, error);
}

gboolean
cal_edit_label (CalEdit *edit, GError **error)
{
  return for_each_project (edit, CAL_PROJECT_WRITE, label, error);
}

gboolean
cal_edit_keep_build (CalEdit *edit, GError **error)
{
  const CalRunSet *set = edit->sets->pdata[0];
  g_autoptr (CalProject) project = cal_project_open (set->project, CAL_PROJECT_READ, NULL);
  g_autoptr (CalRun) run
      = project ? cal_project_load_run (project, cal_run_set_last (set)->id, NULL, NULL) : NULL;

  if (run)
    cal_keep_build (set->project, run);
  cal_sweep_kept_builds ();
  return TRUE;
}

static gboolean
set_baseline (CalEdit *edit, CalProject *project, const GArray *ids, GError **error)
{
  g_autoptr (GArray) none = g_array_new (FALSE, FALSE, sizeof (gint64));

  return cal_project_set_baseline (project, edit->option ? ids : none, error);
}

gboolean
cal_edit_baseline (CalEdit *edit, GError **error)
{
  return for_each_project (edit, CAL_PROJECT_WRITE, set_baseline, error)
         && cal_edit_keep_build (edit, error);
}

gboolean
cal_edit_folder (CalEdit *edit, GError **error)
{
  g_autoptr (CalProject) project = cal_project_open (edit->project, CAL_PROJECT_CREATE, error);

  if (project && edit->name)
    return cal_project_rename_folder (project, edit->name, edit->text, error);
  edit->option = CAL_LABEL_FOLDER;
  return project && cal_project_add_folder (project, edit->text, error)
         && cal_edit_label (edit, error);
}

static const char *
find_spec (GStrv specs, const char *name)
{
  for (; name && *specs; specs += 2)
    if (g_str_equal (specs[0], name))
      return specs[1];
  return NULL;
}

gboolean
cal_edit_spec (CalEdit *edit, GError **error)
{
  g_autoptr (CalProject) project = cal_project_open (edit->project, CAL_PROJECT_WRITE, error);
  g_auto (GStrv) specs = project ? cal_project_list_specs (project, error) : NULL;

  if (!specs || g_strcmp0 (edit->name, edit->text) == 0)
    return specs != NULL;
  if (find_spec (specs, edit->text))
    return cal_fail (error, CAL_ERROR_USAGE, _ ("There is a specification “%s” already"),
                     edit->text);
  return (!edit->text
          || cal_project_save_spec (project, edit->text, find_spec (specs, edit->name), error))
         && cal_project_save_spec (project, edit->name, NULL, error);
}

gboolean
cal_edit_save_spec (CalEdit *edit, GError **error)
{
  g_autoptr (CalProject) project = cal_project_open (edit->project, CAL_PROJECT_CREATE, error);
  g_auto (GStrv) specs = project ? cal_project_list_specs (project, error) : NULL;

  if (!specs || !cal_project_save_spec (project, edit->text, edit->name, error))
    return FALSE;
  cal_set_text (&edit->name, find_spec (specs, edit->text));
  return TRUE;
}

gboolean
cal_edit_rename_project (CalEdit *edit, GError **error)
{
  g_autofree char *name = g_strconcat (edit->text, ".caliper", NULL);
  g_autoptr (GFile) file = g_file_new_for_path (edit->project);
  g_autoptr (CalProject) project = cal_project_open (edit->project, CAL_PROJECT_CREATE, error);
  g_autoptr (GPtrArray) infos = project ? cal_project_list_runs (project, error) : NULL;
  g_autoptr (GFile) renamed = NULL;

  /* A collector finds its journal by the file's name. */
  if (infos && cal_project_is_in_use (project, infos))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("A project cannot be renamed while a run is being stored in it"));
  if (!infos || !(renamed = g_file_set_display_name (file, name, NULL, error)))
    return FALSE;
  edit->name = g_file_get_path (renamed);
  cal_kept_builds_follow (edit->project, edit->name);
  return TRUE;
}

/* Copies runs to the top or a folder of the project at PATH. */
static gboolean
copy_to (CalEdit *edit, CalProject *project, const GArray *ids, const char *path,
         const char *folder, GError **error)
{
  g_autoptr (GArray) new_ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (CalProject) other = NULL;

  return cal_project_copy_runs (project, ids, path, CAL_OMIT_NOTHING, new_ids, edit->cancel, error)
         && (other = cal_project_open (path, CAL_PROJECT_WRITE, error))
         && cal_project_label_runs (other, new_ids, CAL_LABEL_FOLDER, folder, error);
}

static gboolean
transfer (CalEdit *edit, CalProject *project, const GArray *ids, GError **error)
{
  if (g_str_equal (cal_project_path (project), edit->project))
    return cal_project_label_runs (project, ids, CAL_LABEL_FOLDER, edit->text, error);
  return copy_to (edit, project, ids, edit->project, edit->text, error)
         && (edit->option || cal_project_delete_runs (project, ids, error));
}

gboolean
cal_edit_transfer (CalEdit *edit, GError **error)
{
  return for_each_project (edit, edit->option ? CAL_PROJECT_READ : CAL_PROJECT_WRITE, transfer,
                           error);
}

/* The trash has a folder for each day. */
static char *
trash_folder (int days_ago)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autoptr (GDateTime) then = g_date_time_add_days (now, -days_ago);

  return g_date_time_format (then, "%F");
}

static gboolean
is_expired (const char *folder, const char *oldest)
{
  return folder && g_pattern_match_simple ("2??\?-?\?-??", folder) && strcmp (folder, oldest) < 0;
}

static gboolean
drop_old_trash (const char *path, GError **error)
{
  g_autofree char *oldest = trash_folder (DAYS_IN_TRASH);
  g_autoptr (CalProject) trash = cal_project_open (path, CAL_PROJECT_CREATE, error);
  g_autoptr (GPtrArray) infos = trash ? cal_project_list_runs (trash, error) : NULL;
  g_auto (GStrv) folders = infos ? cal_project_list_folders (trash, error) : NULL;
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  gboolean ok = folders != NULL;

  for (guint i = 0; ok && i < infos->len; i++)
    if (is_expired (((CalRunInfo *)infos->pdata[i])->folder, oldest))
      g_array_append_val (ids, ((CalRunInfo *)infos->pdata[i])->id);
  ok = ok && (!ids->len || cal_project_delete_runs (trash, ids, error));
  for (guint i = 0; ok && folders[i]; i++)
    if (is_expired (folders[i], oldest))
      ok = cal_project_rename_folder (trash, folders[i], NULL, error);
  return ok;
}

static gboolean
throw_away (CalEdit *edit, CalProject *project, const GArray *ids, GError **error)
{
  g_autofree char *trash = cal_trash_project (), *today = trash_folder (0);

  return (g_str_equal (cal_project_path (project), trash)
          || (drop_old_trash (trash, error) && copy_to (edit, project, ids, trash, today, error)))
         && cal_project_delete_runs (project, ids, error);
}

gboolean
cal_edit_delete (CalEdit *edit, GError **error)
{
  gboolean deleted = for_each_project (edit, CAL_PROJECT_WRITE, throw_away, error);

  cal_sweep_kept_builds ();
  return deleted;
}

static gboolean
add_to_draft (CalEdit *edit, CalProject *project, const GArray *ids, GError **error)
{
  return cal_project_copy_runs (project, ids, edit->name, edit->option, NULL, edit->cancel, error);
}

gboolean
cal_edit_share (CalEdit *edit, GError **error)
{
  g_autofree char *suffix = g_uuid_string_random ();
  g_autoptr (GFile) file = g_file_new_for_path (edit->project), draft = NULL;

  /* The file appears whole or not at all, and replaces none. */
  edit->name = g_strdup_printf ("%s.%.8s", edit->project, suffix);
  draft = g_file_new_for_path (edit->name);
  if (g_file_test (edit->project, G_FILE_TEST_EXISTS))
    return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” exists; sharing makes a new file"),
                     edit->project);
  if (for_each_project (edit, CAL_PROJECT_READ, add_to_draft, error)
      && g_file_move (draft, file, G_FILE_COPY_NONE, NULL, NULL, NULL, error))
    return TRUE;
  g_unlink (edit->name);
  return FALSE;
}

gboolean
cal_edit_merge (CalEdit *edit, GError **error)
{
  g_autoptr (CalMerger) merger = cal_merger_new (CAL_MERGE_SUM, edit->option);
  g_autoptr (CalRun) merged = NULL;

  /* The list has the newest first, and the timeline should have it last. */
  for (guint i = edit->sets->len; i-- > 0;) {
    const CalRunSet *set = edit->sets->pdata[i];
    g_autoptr (GArray) ids = cal_run_set_counted_ids (set);
    g_autoptr (CalProject) project = cal_project_open (set->project, CAL_PROJECT_READ, error);

    if (!project || !cal_merger_add_stored (merger, project, ids, edit->cancel, error))
      return FALSE;
  }
  merged = cal_merger_finish (merger);
  cal_set_text (&merged->info->name, *edit->text ? edit->text : NULL);
  if (g_cancellable_set_error_if_cancelled (edit->cancel, error))
    return FALSE;
  edit->new_id = cal_run_store (merged, edit->project, error);
  return edit->new_id != CAL_ABSENT;
}
