#include "analyze/analyze-view.h"
#include "compare/compare-view.h"
#include "diagnostics/diagnostics-view.h"
#include "diagnostics/fetch-dialog.h"
#include "help/help-window.h"
#include "trend/trend-view.h"
#include "widgets/helpers.h"
#include "window-private.h"

#include <glib/gi18n.h>

#define TAB "cal-tab"

/* What a tab shows: the new side alone in Analyze, and both in Compare. */
typedef struct {
  CalRunSet *sides[CAL_N_SIDES];
  gboolean is_unfinished; /* it was opened while the run was being made */
} Tab;

static void
tab_free (gpointer data)
{
  Tab *tab = data;

  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    g_clear_pointer (&tab->sides[side], cal_run_set_unref);
  g_free (tab);
}

static Tab *
tab_of (GtkWidget *view)
{
  return g_object_get_data (G_OBJECT (view), TAB);
}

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

/* Run Again and Share act on the selection, which must then include the run in front. */
static void
select_in_projects (CalWindow *self, const CalRunSet *set)
{
  g_autoptr (GPtrArray) selected = cal_projects_view_sets (self->projects, FALSE);
  g_autofree char *key = cal_run_set_key (set);

  for (guint i = 0; i < selected->len; i++) {
    g_autofree char *other = cal_run_set_key (selected->pdata[i]);

    if (g_str_equal (key, other))
      return;
  }
  cal_projects_view_select (self->projects, set);
}

static void
front_changed (CalWindow *self, GtkWidget *view)
{
  if (!CAL_IS_ANALYZE_VIEW (view) || view == self->analyze || !self->workspace)
    return;
  set_current (self, view);
  select_in_projects (self, tab_of (view)->sides[CAL_SIDE_NEW]);
}

static void
tab_closed (CalWindow *self, GtkWidget *view)
{
  if (view == self->analyze && !gtk_widget_in_destruction (GTK_WIDGET (self)))
    set_current (self, NULL);
}

static void
update_title (CalWindow *self, GtkWidget *view)
{
  const CalRunSet *base = tab_of (view)->sides[CAL_SIDE_BASE],
                  *set = tab_of (view)->sides[CAL_SIDE_NEW];
  g_autofree char *name = cal_run_set_title (set), *other = base ? cal_run_set_title (base) : NULL;
  g_autofree char *title = base ? g_strdup_printf (_ ("Compare: %s / %s"), name, other)
                                : g_strdup_printf (_ ("Analyze: %s"), name);

  cal_dock_set_title (self->dock, view, title, base ? title : cal_run_set_first (set)->command);
}

static void
show_diagnostics (CalWindow *self)
{
  cal_dock_present (self->dock, self->diagnostics);
}

static void
add_tab (CalWindow *self, const char *key, GtkWidget *view, CalRunSet *base, CalRunSet *set)
{
  Tab tab = { { base ? cal_run_set_ref (base) : NULL, cal_run_set_ref (set) },
              cal_run_set_is_running (set) };

  g_object_set_data_full (G_OBJECT (view), TAB, g_memdup2 (&tab, sizeof tab), tab_free);
  cal_dock_add_document (self->dock, key, "", view);
  update_title (self, view);
}

static void
present (CalWindow *self, GtkWidget *view)
{
  cal_window_leave_welcome (self);
  cal_dock_make_room (self->dock, view);
  cal_dock_present (self->dock, view);
}

void
cal_window_analyze (CalWindow *self, CalRunSet *set, const char *pane)
{
  g_autofree char *key = cal_run_set_key (set);
  GtkWidget *view = cal_dock_find (self->dock, key);

  /* It has more to show by now. */
  if (view && tab_of (view)->is_unfinished) {
    cal_dock_close (self->dock, view);
    view = NULL;
  }
  if (!view) {
    g_autoptr (GArray) ids = cal_run_set_counted_ids (set);

    view = cal_analyze_view_new (set->project, &g_array_index (ids, gint64, 0), ids->len);
    cal_set_help_link (view, "analyze.md");
    g_signal_connect_swapped (view, "loaded", G_CALLBACK (update_diagnostics), self);
    g_signal_connect_swapped (view, "loaded", G_CALLBACK (cal_window_update_advice), self);
    g_signal_connect_swapped (view, "show-diagnostics", G_CALLBACK (show_diagnostics), self);
    g_signal_connect_swapped (view, "destroy", G_CALLBACK (tab_closed), self);
    add_tab (self, key, view, NULL, set);
  }
  present (self, view);
  if (pane)
    cal_analyze_view_show_pane (CAL_ANALYZE_VIEW (view), pane);
}

static void
measure_again (CalWindow *self, gboolean until_clear, GtkWidget *view)
{
  cal_window_measure_pairs (self, tab_of (view)->sides, until_clear ? NULL : "5");
}

static void
sides_swapped (CalWindow *self, GtkWidget *view)
{
  CalRunSet **sides = tab_of (view)->sides, *base = sides[CAL_SIDE_BASE];

  sides[CAL_SIDE_BASE] = sides[CAL_SIDE_NEW];
  sides[CAL_SIDE_NEW] = base;
  update_title (self, view);
}

void
cal_window_compare (CalWindow *self, CalRunSet *one, CalRunSet *other)
{
  CalRunSet *base = cal_run_set_is_base_of (one, other) ? one : other,
            *set = base == one ? other : one;
  g_autofree char *base_key = cal_run_set_key (base), *new_key = cal_run_set_key (set);
  g_autofree char *key = g_strjoin ("\n", base_key, new_key, NULL);
  GtkWidget *view = cal_dock_find (self->dock, key);

  if (!view) {
    g_autoptr (GArray) base_ids = cal_run_set_counted_ids (base),
                       new_ids = cal_run_set_counted_ids (set);

    view = cal_compare_view_new (base->project, base_ids, set->project, new_ids);
    cal_set_help_link (view, "comparing.md#in-the-window");
    g_signal_connect_swapped (view, "measure-again", G_CALLBACK (measure_again), self);
    g_signal_connect_swapped (view, "swapped", G_CALLBACK (sides_swapped), self);
    add_tab (self, key, view, base, set);
  }
  present (self, view);
}

static void
point_activated (CalWindow *self, gint64 id, CalTrendView *view)
{
  g_autoptr (CalRunSet) set = cal_open_project_find_group (cal_trend_view_project (view), id);

  if (set)
    cal_window_analyze (self, set, NULL);
}

void
cal_window_show_trend (CalWindow *self, CalOpenProject *project, const char *command)
{
  g_autofree char *key = g_strconcat ("trend ", cal_open_project_path (project), NULL);
  g_autofree char *name = cal_project_title (cal_open_project_path (project));
  g_autofree char *title = g_strdup_printf (_ ("Trend: %s"), name);
  GtkWidget *view = cal_dock_find (self->dock, key);

  if (!view) {
    view = cal_trend_view_new (project);
    cal_set_help_link (view, "comparing.md#trend");
    g_signal_connect_swapped (view, "run-activated", G_CALLBACK (point_activated), self);
    cal_dock_add_document (self->dock, key, title, view);
  }
  if (command)
    cal_trend_view_choose_command (CAL_TREND_VIEW (view), command);
  present (self, view);
}

/* Returns whether the tab still shows what the project has. */
static gboolean
renew (CalWindow *self, GtkWidget *view)
{
  if (CAL_IS_TREND_VIEW (view)) {
    CalOpenProject *project = cal_trend_view_project (CAL_TREND_VIEW (view));

    return cal_workspace_find (self->workspace, cal_open_project_path (project)) == project;
  }
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    CalRunSet **set = &tab_of (view)->sides[side];

    if (!*set)
      continue;

    CalOpenProject *project = cal_workspace_find (self->workspace, (*set)->project);
    g_autoptr (CalRunSet) now = project ? cal_open_project_renew (project, *set) : NULL;
    if (!now || now->infos->len != (*set)->infos->len)
      return FALSE;
    cal_run_set_unref (*set);
    *set = g_steal_pointer (&now);
  }
  update_title (self, view);
  return TRUE;
}

void
cal_window_renew_tabs (CalWindow *self)
{
  g_autoptr (GList) views = cal_dock_documents (self->dock);

  for (GList *view = views; view; view = view->next)
    if (!renew (self, view->data))
      cal_dock_close (self->dock, view->data);
}

static void
symbols_fetched (CalWindow *self, GObject *dialog)
{
  CalRunSet *set = g_object_get_data (dialog, "cal-runs");
  g_autofree char *key = cal_run_set_key (set);
  GtkWidget *view = cal_dock_find (self->dock, key);

  if (view) {
    cal_dock_close (self->dock, view);
    cal_window_analyze (self, set, NULL);
  }
}

static void
fetch_symbols (GSimpleAction *action, GVariant *unused, gpointer window)
{
  GtkWidget *view = CAL_WINDOW (window)->analyze;

  if (!view)
    return;

  CalRunSet *set = tab_of (view)->sides[CAL_SIDE_NEW];
  g_autoptr (GArray) ids = cal_run_set_counted_ids (set);
  GtkWidget *dialog = cal_fetch_dialog_new (window, set->project, ids);

  g_object_set_data_full (G_OBJECT (dialog), "cal-runs", cal_run_set_ref (set),
                          (GDestroyNotify)cal_run_set_unref);
  g_signal_connect_object (dialog, "fetched", G_CALLBACK (symbols_fetched), window,
                           G_CONNECT_SWAPPED);
  gtk_widget_show (dialog);
}

void
cal_window_follow_tabs (CalWindow *self)
{
  g_action_map_add_action_entries (G_ACTION_MAP (self),
                                   &(GActionEntry){ "fetch-symbols", fetch_symbols }, 1, self);
  g_menu_append_submenu (cal_menu ("run-section"), _ ("_Analyze"), cal_analyze_view_menu ());
  g_signal_connect_swapped (self->dock, "front-changed", G_CALLBACK (front_changed), self);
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
