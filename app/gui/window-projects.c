#include "collect/collect-view.h"
#include "projects/edits.h"
#include "projects/recent.h"
#include "window-private.h"

#include <glib/gi18n.h>

/* The window's side of the workspace: which project is current, and what opens with one. */

#define LEAST_NAME_CHARS 12

static void
show_current (CalWindow *self, const char *path)
{
  g_autofree char *name = cal_project_title (path), *place = cal_display_path (path);
  g_autofree char *title = g_strdup_printf (_ ("%s – OpenCaliper"), name);

  cal_collect_view_set_project (CAL_COLLECT_VIEW (self->collect), path);
  gtk_window_set_title (GTK_WINDOW (self), title);
  gtk_label_set_text (GTK_LABEL (self->project_label), name);
  gtk_label_set_width_chars (GTK_LABEL (self->project_label),
                             MIN (g_utf8_strlen (name, -1), LEAST_NAME_CHARS));
  gtk_widget_set_tooltip_text (self->project_button, place);
  cal_recent_fill_menu (cal_menu ("recent-projects"));
}

static void
workspace_changed (CalWindow *self, CalOpenProject *project)
{
  CalOpenProject *current = cal_workspace_current (self->workspace);

  if (!project && current)
    show_current (self, cal_open_project_path (current));
  cal_window_renew_tabs (self);
  cal_window_update_actions (self);
}

void
cal_window_follow_workspace (CalWindow *self)
{
  g_signal_connect_swapped (self->workspace, "changed", G_CALLBACK (workspace_changed), self);
  g_signal_connect_swapped (self->workspace, "failed", G_CALLBACK (cal_window_show_error), self);
}

static void
fall_back (gpointer window, CalOpenProject *project, gint64 unused)
{
  if (project && !cal_workspace_current (CAL_WINDOW (window)->workspace))
    cal_workspace_set_current (CAL_WINDOW (window)->workspace, project);
}

static void
project_opened (gpointer window, CalOpenProject *project, gint64 shows_newest)
{
  CalWindow *self = window;
  const GPtrArray *runs = project ? cal_open_project_runs (project) : NULL;

  if (project) {
    cal_workspace_set_current (self->workspace, project);
  } else if (!cal_workspace_current (self->workspace)) {
    g_autofree char *scratch = cal_scratch_project ();

    cal_workspace_open (self->workspace, scratch, CAL_IF_MISSING_WAIT, fall_back, self, 0);
  }
  if (runs && runs->len && shows_newest)
    cal_window_show_result (self, project, ((CalRunInfo *)runs->pdata[runs->len - 1])->id);
}

void
cal_window_open_project (CalWindow *self, const char *path, CalIfMissing if_missing,
                         gboolean shows_newest)
{
  cal_workspace_open (self->workspace, path, if_missing, project_opened, self, shows_newest);
}

void
cal_window_show_result (gpointer window, CalOpenProject *project, gint64 id)
{
  g_autoptr (CalRunSet) set = project ? cal_open_project_find_group (project, id) : NULL;
  g_autoptr (CalRunSet) partner = set ? cal_open_project_partner (project, set) : NULL;

  if (partner)
    cal_window_compare (window, partner, set);
  else if (set)
    cal_window_analyze (window, set, NULL);
  if (set)
    cal_projects_view_select (CAL_WINDOW (window)->projects, set);
}

static void
run_listed (gpointer window, CalOpenProject *project, gint64 id)
{
  CalRunSet *set = project ? cal_open_project_find_group (project, id) : NULL;
  g_autoptr (GPtrArray) sets = cal_run_sets_new ();
  g_autoptr (CalEdit) edit = NULL;

  if (!set)
    return;
  g_ptr_array_add (sets, set);
  edit = cal_edit_new (CAL_WINDOW (window)->workspace, cal_edit_keep_build, sets, NULL);
  cal_edit_start (edit);
  cal_window_show_result (window, project, id);
}

void
cal_window_open_new_run (CalWindow *self, const char *project, gint64 id)
{
  cal_workspace_open (self->workspace, project, CAL_IF_MISSING_FAIL, run_listed, self, id);
}
