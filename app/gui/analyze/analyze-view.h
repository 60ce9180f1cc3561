#pragma once

#include "advise/advice.h"

#include <gtk/gtk.h>

/* Everything about one run, in panes that share a selection and a filter. It has the action group
 * "analyze", and emits "loaded" once the run is read, and "show-diagnostics" when the user asks for
 * them. */
#define CAL_TYPE_ANALYZE_VIEW (cal_analyze_view_get_type ())
G_DECLARE_FINAL_TYPE (CalAnalyzeView, cal_analyze_view, CAL, ANALYZE_VIEW, GtkBin)

/* Reads a run, or the mean of several, off the main thread until the widget is destroyed. Errors
 * are shown in place. */
GtkWidget *cal_analyze_view_new (const char *project_path, const gint64 *ids, guint n_ids);

/* Brings a pane to the front, now or once the run is loaded: "summary", "costs", "flame", "tree",
 * "graph", "waits", "data" or "usage". One that the run has nothing for is ignored. */
void cal_analyze_view_show_pane (CalAnalyzeView *self, const char *id);

/* Selects the line of a piece of advice and shows its source, now or once the run is loaded.
 * WITH_PANE also brings up the pane that has its figures. */
void cal_analyze_view_show_evidence (CalAnalyzeView *self, CalAdvice *advice, gboolean with_pane);

/* Borrowed; NULL until the run is loaded. */
CalRun *cal_analyze_view_get_run (CalAnalyzeView *self);

/* The view's commands, for a menu that can reach a view's "analyze" actions; not a new reference.
 */
GMenuModel *cal_analyze_view_menu (void);

/* Adds groups to a GtkShortcutsSection. */
void cal_analyze_view_add_shortcuts (GtkContainer *section);

/* Returns whether the key was one of the view's shortcuts. */
gboolean cal_analyze_view_handle_key (CalAnalyzeView *self, GdkEventKey *event);
