#include "projects/dialogs.h"
#include "projects/projects-private.h"
#include "projects/recent.h"
#include "store/edit.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

#define NAMED (CAL_ITEM_PROJECT | CAL_ITEM_FOLDER | CAL_ITEM_SPEC)
#define ANY (~0)

/* An edit of the selected runs. */
static CalEdit *
new_edit (CalProjectsView *self, CalEditFunc apply, const char *project)
{
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self, FALSE);
  CalEdit *edit = cal_edit_new (self->workspace, apply, sets, project);

  edit->data = self;
  return edit;
}

/* That of the selected row, or else the current one. May be NULL. */
static CalOpenProject *
chosen_project (CalProjectsView *self)
{
  const CalItem *item = cal_projects_view_item (self, ANY);

  return item ? cal_workspace_find (self->workspace, item->project)
              : cal_workspace_current (self->workspace);
}

static void
ask_for_label (CalProjectsView *self, CalLabel label, CalQuestion question)
{
  g_autoptr (CalEdit) edit = new_edit (self, cal_edit_label, NULL);
  const CalRunInfo *first = cal_run_set_first (edit->sets->pdata[0]);

  edit->option = label;
  edit->text = g_strdup (label == CAL_LABEL_NAME ? first->name : first->note);
  cal_ask_for_text (self, question, edit);
}

static void
reopened (gpointer workspace, CalOpenProject *project, gint64 was_current)
{
  if (project && was_current)
    cal_workspace_set_current (workspace, project);
}

static void
project_renamed (CalEdit *edit)
{
  CalOpenProject *old = cal_workspace_find (edit->workspace, edit->project);

  if (!edit->succeeded || !old || g_str_equal (edit->name, edit->project))
    return;
  cal_workspace_open (edit->workspace, edit->name, CAL_IF_MISSING_FAIL, reopened, edit->workspace,
                      old == cal_workspace_current (edit->workspace));
  cal_workspace_close (edit->workspace, old);
}

static void
rename_selected (GSimpleAction *action, GVariant *unused, gpointer self)
{
  const CalItem *item = cal_projects_view_item (self, NAMED);
  CalQuestion question = { _ ("Rename"), _ ("Name"), _ ("_Rename"), .may_be_empty = !item };
  g_autoptr (CalEdit) edit = NULL;

  if (!item) {
    ask_for_label (self, CAL_LABEL_NAME, question);
    return;
  }
  if (item->kind == CAL_ITEM_PROJECT) {
    cal_projects_view_dismiss (self); /* a deletion needs the old name */
    edit = new_edit (self, cal_edit_rename_project, item->project);
    edit->done = project_renamed;
  } else {
    edit = new_edit (self, item->spec ? cal_edit_spec : cal_edit_folder, item->project);
    edit->name = g_strdup (item->name);
  }
  edit->text = g_strdup (item->title);
  cal_ask_for_text (self, question, edit);
}

static void
edit_note (GSimpleAction *action, GVariant *unused, gpointer self)
{
  ask_for_label (self, CAL_LABEL_NOTE, (CalQuestion){ _ ("Note"), _ ("Note"), _ ("_Save"), TRUE });
}

static void
switch_baseline (GSimpleAction *action, GVariant *state, gpointer self)
{
  g_autoptr (CalEdit) edit = new_edit (self, cal_edit_baseline, NULL);

  edit->option = g_variant_get_boolean (state);
  cal_edit_start (edit);
}

static void
new_folder (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CalProjectsView *self = data;
  g_autoptr (CalEdit) edit = cal_edit_new (self->workspace, cal_edit_folder, NULL,
                                           cal_open_project_path (chosen_project (self)));

  cal_ask_for_text (self, (CalQuestion){ _ ("New Folder"), _ ("Name"), _ ("C_reate") }, edit);
}

static void
spec_saved (CalEdit *edit)
{
  if (!edit->succeeded || !edit->name)
    return;

  CalEdit *undoing = cal_edit_new (edit->workspace, cal_edit_save_spec, NULL, edit->project);
  g_autofree char *text = g_strdup_printf (_ ("Replaced “%s”"), edit->text);

  undoing->name = g_strdup (edit->name);
  undoing->text = g_strdup (edit->text);
  cal_projects_view_offer_undo (edit->data, text, NULL, undoing);
}

void
cal_projects_view_save_spec (CalProjectsView *self, const char *text)
{
  g_autoptr (CalEdit) edit = new_edit (
      self, cal_edit_save_spec, cal_open_project_path (cal_workspace_current (self->workspace)));

  edit->name = g_strdup (text);
  edit->done = spec_saved;
  cal_ask_for_text (self, (CalQuestion){ _ ("Save Specification"), _ ("Name"), _ ("_Save") }, edit);
}

static void
delete_named (CalProjectsView *self, const CalItem *item)
{
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self, TRUE);
  g_autoptr (CalEdit) edit
      = new_edit (self, item->spec ? cal_edit_spec : cal_edit_folder, item->project);
  CalEdit *undoing = cal_edit_new (
      self->workspace, item->spec ? cal_edit_save_spec : cal_edit_folder, sets, item->project);
  g_autofree char *text = sets->len
                              ? g_strdup_printf (_ ("Deleted “%s”, and kept its runs"), item->name)
                              : g_strdup_printf (_ ("Deleted “%s”"), item->name);

  edit->name = g_strdup (item->name);
  undoing->name = g_strdup (item->spec);
  undoing->text = g_strdup (item->name);
  cal_edit_start (edit);
  cal_projects_view_offer_undo (self, text, NULL, undoing);
}

static void
delete_selected (GSimpleAction *action, GVariant *unused, gpointer self)
{
  const CalItem *item = cal_projects_view_item (self, NAMED);

  if (item) {
    delete_named (self, item);
    return;
  }

  CalEdit *edit = new_edit (self, cal_edit_delete, NULL);
  guint count = cal_run_sets_count (edit->sets);
  g_autofree char *text
      = g_strdup_printf (ngettext ("Deleted %u run", "Deleted %u runs", count), count);

  cal_projects_view_offer_undo (self, text, edit, NULL);
}

static void
undo (GSimpleAction *action, GVariant *unused, gpointer self)
{
  cal_projects_view_undo (self);
}

void
cal_projects_view_transfer (CalProjectsView *self, const char *project, const char *folder,
                            gboolean copy)
{
  g_autoptr (CalEdit) edit = new_edit (self, cal_edit_transfer, project);

  edit->text = g_strdup (folder);
  edit->option = copy;
  cal_edit_start_watched (self, copy ? _ ("Copying") : _ ("Moving"), edit);
}

/* PLACE is a project's path, and a folder or nothing. */
static void
transfer (GSimpleAction *action, GVariant *place, gpointer self)
{
  const char *project, *folder;

  g_variant_get (place, "(^&ay&s)", &project, &folder);
  cal_projects_view_transfer (self, project, folder,
                              g_str_equal (g_action_get_name (G_ACTION (action)), "copy-to"));
}

static void
copy_command (GSimpleAction *action, GVariant *unused, gpointer self)
{
  cal_set_clipboard (self, cal_run_set_first (cal_projects_view_item (self, ANY)->set)->command);
}

static void
make_current (GSimpleAction *action, GVariant *unused, gpointer self)
{
  cal_workspace_set_current (CAL_PROJECTS_VIEW (self)->workspace, chosen_project (self));
}

static void
close_project (GSimpleAction *action, GVariant *unused, gpointer self)
{
  cal_workspace_close (CAL_PROJECTS_VIEW (self)->workspace, chosen_project (self));
}

static void
open_trash (GSimpleAction *action, GVariant *unused, gpointer self)
{
  g_autofree char *trash = cal_trash_project ();

  cal_workspace_open (CAL_PROJECTS_VIEW (self)->workspace, trash, CAL_IF_MISSING_WAIT, NULL, NULL,
                      0);
}

static void
show_menu (GSimpleAction *action, GVariant *unused, gpointer self)
{
  cal_projects_view_show_menu (self);
}

static void
add_place (GMenu *menu, const char *action, const char *project, const char *folder)
{
  g_autofree char *name = cal_project_title (project);
  g_autofree char *text = g_strjoin (" › ", name, folder, NULL);

  cal_menu_add (menu, text, action, g_variant_new ("(^ays)", project, folder ? folder : ""));
}

/* A project holds a run only once, so there is no copying within one. */
static void
fill_places (CalProjectsView *self, GMenu *menu, gboolean copy)
{
  const char *action = copy ? "projects.copy-to" : "projects.move-to";
  g_autoptr (GPtrArray) projects = cal_workspace_projects (self->workspace);
  CalOpenProject *own = cal_projects_view_item (self, ANY) ? chosen_project (self) : NULL;

  g_menu_remove_all (menu);
  for (guint i = 0; i < projects->len; i++) {
    const char *path = cal_open_project_path (projects->pdata[i]);

    if (copy && projects->pdata[i] == own)
      continue;
    add_place (menu, action, path, NULL);
    for (const char *const *folder = cal_open_project_folders (projects->pdata[i]); *folder;
         folder++)
      add_place (menu, action, path, *folder);
  }
  if (!g_menu_model_get_n_items (G_MENU_MODEL (menu)))
    g_menu_append (menu, _ ("Open Another Project…"), "win.open-project");
}

void
cal_projects_view_show_menu (CalProjectsView *self)
{
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self, FALSE);
  const char *menu = sets->len                                         ? "runs-menu"
                     : cal_projects_view_item (self, CAL_ITEM_SPEC)    ? "specification-menu"
                     : cal_projects_view_item (self, CAL_ITEM_FOLDER)  ? "folder-menu"
                     : cal_projects_view_item (self, CAL_ITEM_PROJECT) ? "open-project-menu"
                                                                       : "workspace-menu";

  fill_places (self, cal_menu ("move-places"), FALSE);
  fill_places (self, cal_menu ("copy-places"), TRUE);
  cal_show_menu (GTK_WIDGET (self->tree), menu);
}

void
cal_projects_view_update_actions (CalProjectsView *self)
{
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self, FALSE);
  const CalItem *item = cal_projects_view_item (self, ANY);
  CalItemKind kind = item ? item->kind : 0;
  CalOpenProject *project = chosen_project (self);
  gboolean has_runs = sets->len > 0 && kind != CAL_ITEM_DATASET;

  for (guint i = 0; i < sets->len; i++)
    has_runs &= !cal_run_set_is_running (sets->pdata[i]);
  cal_action_set_enabled (self->actions, "rename", has_runs || kind & NAMED);
  cal_action_set_enabled (self->actions, "delete",
                          has_runs || kind & (CAL_ITEM_FOLDER | CAL_ITEM_SPEC));
  cal_action_set_enabled (self->actions, "note", has_runs);
  cal_action_set_enabled (self->actions, "move-to", has_runs);
  cal_action_set_enabled (self->actions, "copy-to", has_runs);
  cal_action_set_enabled (self->actions, "baseline", has_runs && item);
  cal_action_set_enabled (self->actions, "copy-command",
                          item && item->set && cal_run_set_first (item->set)->command);
  cal_action_set_enabled (self->actions, "new-folder", project != NULL);
  cal_action_set_enabled (self->actions, "close", project != NULL);
  cal_action_set_enabled (self->actions, "make-current",
                          project && project != cal_workspace_current (self->workspace));
  g_simple_action_set_state (
      G_SIMPLE_ACTION (g_action_map_lookup_action (self->actions, "baseline")),
      g_variant_new_boolean (item && item->set && cal_run_set_is_baseline (item->set)));
}

void
cal_projects_view_add_actions (CalProjectsView *self)
{
  static const GActionEntry entries[] = {
    { "rename", rename_selected },
    { "note", edit_note },
    { "baseline", NULL, NULL, "false", switch_baseline },
    { "new-folder", new_folder },
    { "delete", delete_selected },
    { "undo", undo },
    { "move-to", transfer, "(ays)" },
    { "copy-to", transfer, "(ays)" },
    { "copy-command", copy_command },
    { "make-current", make_current },
    { "close", close_project },
    { "trash", open_trash },
    { "menu", show_menu },
  };

  self->actions = cal_widget_add_actions (self, "projects", entries, G_N_ELEMENTS (entries), self);
}
