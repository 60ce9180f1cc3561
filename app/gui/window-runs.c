#include "analyze/analyze-view.h"
#include "collect/collect-view.h"
#include "diagnostics/diagnostics-view.h"
#include "projects/projects-view.h"
#include "projects/recent.h"
#include "projects/run-title.h"
#include "window-private.h"

#include <glib/gi18n.h>

static CalRun *
run_of (GtkWidget *view)
{
  return view ? cal_analyze_view_get_run (CAL_ANALYZE_VIEW (view)) : NULL;
}

static void
update_diagnostics (CalWindow *self)
{
  CalRun *run = run_of (self->analyze);
  guint count = run ? run->diagnostics->len : 0;
  g_autofree char *title = g_strdup_printf (_ ("Diagnostics (%u)"), count);

  cal_diagnostics_view_set_run (CAL_DIAGNOSTICS_VIEW (self->diagnostics), run);
  cal_dock_set_title (self->dock, self->diagnostics, count ? title : _ ("Diagnostics"), NULL);
}

static void
set_current (CalWindow *self, GtkWidget *view)
{
  self->analyze = view;
  gtk_widget_insert_action_group (GTK_WIDGET (self->menu_button), "analyze",
                                  view ? gtk_widget_get_action_group (view, "analyze") : NULL);
  update_diagnostics (self);
}

static void
front_changed (CalWindow *self, GtkWidget *view)
{
  if (CAL_IS_ANALYZE_VIEW (view) && view != self->analyze)
    set_current (self, view);
}

static void
tab_closed (CalWindow *self, GtkWidget *view)
{
  if (view == self->analyze && !gtk_widget_in_destruction (GTK_WIDGET (self)))
    set_current (self, NULL);
}

static void
set_tab_title (CalWindow *self, GtkWidget *view, const CalRunInfo *info)
{
  g_autofree char *name = cal_run_title (info);
  g_autofree char *title = g_strdup_printf (_ ("Analyze: %s"), name);

  cal_dock_set_title (self->dock, view, title, info->command);
}

static void
run_loaded (CalWindow *self, GtkWidget *view)
{
  set_tab_title (self, view, run_of (view)->info);
  update_diagnostics (self);
}

static void
show_diagnostics (CalWindow *self)
{
  cal_dock_present (self->dock, self->diagnostics);
}

void
cal_window_open_run (CalWindow *self, gint64 id)
{
  g_autofree char *key = g_strdup_printf ("run-%" G_GINT64_FORMAT, id);
  const CalRunInfo *info = cal_open_project_find_run (self->project, id);
  GtkWidget *view = cal_dock_find (self->dock, key);

  /* A run that was opened while it was being made has more to show by now. */
  if (run_of (view) && run_of (view)->info->status == CAL_RUN_RUNNING) {
    cal_dock_close (self->dock, view);
    view = NULL;
  }
  if (!view) {
    view = cal_analyze_view_new (cal_open_project_path (self->project), &id, 1);
    g_signal_connect_swapped (view, "loaded", G_CALLBACK (run_loaded), self);
    g_signal_connect_swapped (view, "show-diagnostics", G_CALLBACK (show_diagnostics), self);
    g_signal_connect_swapped (view, "destroy", G_CALLBACK (tab_closed), self);
    cal_dock_add_document (self->dock, key, _ ("Analyze"), view);
    if (info)
      set_tab_title (self, view, info);
  }
  cal_window_leave_welcome (self);
  cal_dock_make_room (self->dock, view);
  cal_dock_present (self->dock, view);
  cal_projects_view_select (CAL_PROJECTS_VIEW (self->projects), id);
}

static void
switch_project (CalWindow *self, CalOpenProject *project)
{
  const char *path = cal_open_project_path (project);
  g_autofree char *name = cal_project_title (path), *place = cal_display_path (path);
  g_autofree char *title = g_strdup_printf (_ ("%s – OpenCaliper"), name);
  g_autoptr (GList) tabs = cal_dock_documents (self->dock);

  for (GList *tab = tabs; tab; tab = tab->next)
    cal_dock_close (self->dock, tab->data);
  g_set_object (&self->project, project);
  cal_projects_view_set_project (CAL_PROJECTS_VIEW (self->projects), project);
  cal_collect_view_set_project (CAL_COLLECT_VIEW (self->collect), path);

  gtk_window_set_title (GTK_WINDOW (self), title);
  gtk_label_set_text (GTK_LABEL (self->project_label), name);
  gtk_widget_set_tooltip_text (self->project_button, place);
  cal_recent_add (path);
  cal_recent_fill_menu (cal_menu ("recent-projects"));
  cal_window_update_actions (self);
}

static void
project_read (CalWindow *self, CalOpenProject *source)
{
  g_autoptr (CalOpenProject) project = g_steal_pointer (&self->opening);
  const char *path = cal_open_project_path (project);
  const GError *error = cal_open_project_error (project);
  GPtrArray *runs = cal_open_project_runs (project);
  g_autofree char *scratch = NULL;

  g_signal_handlers_disconnect_by_data (project, self);
  if (error) {
    cal_window_show_error (self, error->message);
    if (!self->project && !g_str_equal (path, (scratch = cal_scratch_project ())))
      cal_window_open_project (self, scratch, CAL_IF_MISSING_WAIT, 0);
    return;
  }
  if (!self->project || !g_str_equal (path, cal_open_project_path (self->project)))
    switch_project (self, project);
  if (self->run_to_open > 0)
    cal_window_open_run (self, self->run_to_open);
  else if (self->run_to_open == CAL_NEWEST_RUN && runs->len)
    cal_window_open_run (self, ((CalRunInfo *)runs->pdata[runs->len - 1])->id);
}

void
cal_window_open_project (CalWindow *self, const char *path, CalIfMissing if_missing,
                         gint64 run_to_open)
{
  if (self->opening)
    g_signal_handlers_disconnect_by_data (self->opening, self);
  g_clear_object (&self->opening);
  self->opening = cal_open_project_new (path, if_missing);
  self->run_to_open = run_to_open;
  g_signal_connect_swapped (self->opening, "changed", G_CALLBACK (project_read), self);
}

void
cal_window_follow_tabs (CalWindow *self)
{
  g_menu_append_submenu (cal_menu ("run-section"), _ ("_Analyze"), cal_analyze_view_menu ());
  g_signal_connect_swapped (self->dock, "front-changed", G_CALLBACK (front_changed), self);
  g_signal_connect_swapped (self->projects, "run-activated", G_CALLBACK (cal_window_open_run),
                            self);
}

gboolean
cal_window_offer_key_to_run (CalWindow *self, GdkEventKey *event)
{
  return self->analyze && gtk_widget_get_mapped (self->analyze)
         && cal_analyze_view_handle_key (CAL_ANALYZE_VIEW (self->analyze), event);
}

void
cal_window_add_run_shortcuts (GtkContainer *section)
{
  cal_analyze_view_add_shortcuts (section);
}
