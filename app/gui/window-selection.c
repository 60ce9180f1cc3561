#include "analyze/group.h"
#include "formats/report.h"
#include "projects/dialogs.h"
#include "widgets/support.h"
#include "window-private.h"

#include <glib/gi18n.h>

/* The commands that show or write what is selected in Projects. */

static void
item_activated (CalWindow *self, CalItem *item)
{
  if (item->set)
    cal_window_analyze (self, item->set, item->kind == CAL_ITEM_DATASET ? item->name : NULL);
  else
    g_action_group_activate_action (G_ACTION_GROUP (self), "edit-in-collect", NULL);
}

static void
open_selected (GSimpleAction *action, GVariant *unused, gpointer window)
{
  CalWindow *self = window;
  CalItem *dataset = cal_projects_view_item (self->projects, CAL_ITEM_DATASET);
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self->projects, FALSE);

  for (guint i = sets->len; i-- > 0;)
    cal_window_analyze (self, sets->pdata[i], dataset ? dataset->name : NULL);
}

/* What one selected set is compared with: its partner in pairs, else the baseline, else the last
 * earlier group of the same command. */
static CalRunSet *
counterpart (CalWindow *self, const CalRunSet *set)
{
  CalOpenProject *project = cal_workspace_find (self->workspace, set->project);
  CalRunSet *found = project ? cal_open_project_partner (project, set) : NULL;
  const CalRunInfo *first = cal_run_set_first (set);

  if (found || !project || cal_run_set_is_baseline (set)
      || (found = cal_open_project_baseline (project)))
    return found;

  const GPtrArray *runs = cal_open_project_runs (project);
  for (guint i = runs->len; i-- > 0;) {
    const CalRunInfo *info = runs->pdata[i];

    if (info->id < first->id && info->group_id != first->group_id
        && info->status == CAL_RUN_COMPLETE && g_strcmp0 (info->command, first->command) == 0)
      return cal_open_project_find_group (project, info->id);
  }
  return NULL;
}

static void
compare (GSimpleAction *action, GVariant *unused, gpointer window)
{
  CalWindow *self = window;
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self->projects, FALSE);
  g_autoptr (CalRunSet) other
      = sets->len == 2 ? cal_run_set_ref (sets->pdata[1]) : counterpart (self, sets->pdata[0]);

  if (other)
    cal_window_compare (self, other, sets->pdata[0]);
  else
    cal_projects_view_notify (self->projects,
                              _ ("Ctrl-click a second run to compare this one with."));
}

static void
merged (CalEdit *edit)
{
  if (edit->succeeded)
    cal_workspace_open (edit->workspace, edit->project, CAL_IF_MISSING_FAIL, cal_window_show_result,
                        edit->data, edit->new_id);
}

static void
merge (GSimpleAction *action, GVariant *unused, gpointer window)
{
  CalWindow *self = window;
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self->projects, TRUE);
  const CalRunSet *first = sets->pdata[0], *last = sets->pdata[sets->len - 1];
  g_autoptr (CalEdit) edit
      = cal_edit_new (self->workspace, cal_edit_merge, sets,
                      g_str_equal (first->project, last->project)
                          ? first->project
                          : cal_open_project_path (cal_workspace_current (self->workspace)));

  edit->done = merged;
  edit->data = self;
  cal_ask_to_merge (self, edit);
}

static void
shared (CalEdit *edit)
{
  g_autofree char *name = g_filename_display_basename (edit->project);
  g_autofree char *text = g_strdup_printf (_ ("Saved “%s”"), name);

  if (edit->succeeded)
    cal_projects_view_notify (edit->data, text);
}

static void
share (GSimpleAction *action, GVariant *unused, gpointer window)
{
  CalWindow *self = window;
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self->projects, TRUE);
  g_autoptr (CalEdit) edit = cal_edit_new (self->workspace, cal_edit_share, sets, NULL);

  edit->done = shared;
  edit->data = self->projects;
  cal_ask_to_share (self, edit);
}

static GBytes *
export_report (gpointer data, GError **error)
{
  const CalRunSet *set = data;
  g_autoptr (GArray) ids = cal_run_set_counted_ids (set);
  g_autoptr (CalProject) project = cal_project_open (set->project, CAL_PROJECT_READ, error);
  g_autoptr (CalRun) run = project ? cal_load_mean_run (project, ids, NULL, error) : NULL;
  g_autoptr (CalSettings) settings = cal_settings_new ();

  cal_settings_set (settings, CAL_OPTION_FORMAT, "html", NULL);

  CalDocument *document = run ? cal_report (run, settings, error) : NULL;
  return document ? cal_document_to_page (document) : NULL;
}

static void
save_report (GSimpleAction *action, GVariant *unused, gpointer window)
{
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (CAL_WINDOW (window)->projects, FALSE);
  g_autofree char *name = cal_run_set_name (sets->pdata[0]);
  g_autofree char *file = g_strconcat (g_strdelimit (name, "/", '-'), ".html", NULL);

  cal_save_as (window, file, export_report, cal_run_set_ref (sets->pdata[0]),
               (GDestroyNotify)cal_run_set_unref);
}

static void
show_trend (GSimpleAction *action, GVariant *unused, gpointer window)
{
  CalWindow *self = window;
  const CalItem *item = cal_projects_view_item (self->projects, ~0);
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self->projects, TRUE);
  const CalRunSet *set = sets->len ? sets->pdata[0] : NULL;
  const char *path = item ? item->project : set ? set->project : NULL;

  cal_window_show_trend (self,
                         path ? cal_workspace_find (self->workspace, path)
                              : cal_workspace_current (self->workspace),
                         set ? cal_run_set_last (set)->command : NULL);
}

void
cal_window_update_selection_actions (CalWindow *self)
{
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self->projects, FALSE);
  g_autoptr (GPtrArray) all = cal_projects_view_sets (self->projects, TRUE);
  gboolean ready = cal_workspace_current (self->workspace) != NULL;

  cal_action_set_enabled (self, "open-selected", sets->len > 0);
  cal_action_set_enabled (self, "trend", ready);
  for (guint i = 0; i < all->len; i++)
    ready &= !cal_run_set_is_running (all->pdata[i]);
  cal_action_set_enabled (self, "compare", ready && (sets->len == 1 || sets->len == 2));
  cal_action_set_enabled (self, "merge", ready && cal_run_sets_count (all) > 1);
  cal_action_set_enabled (self, "share", ready && all->len > 0);
  cal_action_set_enabled (self, "save-report", ready && sets->len == 1);
}

void
cal_window_add_selection_actions (CalWindow *self)
{
  static const GActionEntry entries[] = {
    { "open-selected", open_selected },
    { "compare", compare },
    { "merge", merge },
    { "share", share },
    { "save-report", save_report },
    { "trend", show_trend },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_signal_connect_swapped (self->projects, "activated", G_CALLBACK (item_activated), self);
  g_signal_connect_swapped (self->projects, "selection-changed",
                            G_CALLBACK (cal_window_update_actions), self);
}
