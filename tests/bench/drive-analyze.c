/* drive-analyze PROJECT: opens run 1 in a real Analyze view, works it, and prints a line of
 * "name<TAB>milliseconds" for each step. A step ends when its result has been painted. */

#include "analyze/analyze-view.h"
#include "widgets/flame-graph.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define REDRAWS 20
#define QUIET_MS 150
#define GIVE_UP_SECONDS 120

static GtkWidget *window, *view;
static gint64 frame_started, frame_ended;
static gint64 poll_ended, worst_stall;

/* The main loop is stalled for as long as it stays away from poll(). */
static int
timed_poll (GPollFD *fds, guint n_fds, int timeout)
{
  if (poll_ended)
    worst_stall = MAX (worst_stall, g_get_monotonic_time () - poll_ended);

  int result = g_poll (fds, n_fds, timeout);
  poll_ended = g_get_monotonic_time ();
  return result;
}

static void
on_frame_started (GdkFrameClock *clock)
{
  frame_started = g_get_monotonic_time ();
}

static void
on_frame_ended (GdkFrameClock *clock)
{
  gdk_display_sync (gtk_widget_get_display (window));
  frame_ended = g_get_monotonic_time ();
}

static gboolean
set_flag (gpointer flag)
{
  *(gboolean *)flag = TRUE;
  return G_SOURCE_REMOVE;
}

static void
wait_for_flag (const gboolean *flag)
{
  while (!*flag)
    g_main_context_iteration (NULL, TRUE);
}

static void
wait_for_frame (void)
{
  for (gint64 last = frame_ended; frame_ended == last;)
    g_main_context_iteration (NULL, TRUE);
}

/* Waits until the program is idle, so that one step's background work is not charged to the next.
 */
static void
settle (void)
{
  clock_t before;

  do {
    gboolean is_over = FALSE;

    before = clock ();
    g_timeout_add (QUIET_MS, set_flag, &is_over);
    wait_for_flag (&is_over);
  } while (clock () - before > CLOCKS_PER_SEC / 1000 * QUIET_MS / 20);
}

static void
report (const char *name, gint64 microseconds)
{
  settle ();
  printf ("%s\t%.2f\n", name, microseconds / 1000.0);
  printf ("stall: %s\t%.2f\n", name, worst_stall / 1000.0);
  worst_stall = 0;
}

static gpointer
find (GtkWidget *widget, GType type, const char *name)
{
  if (G_TYPE_CHECK_INSTANCE_TYPE (widget, type)
      && g_strcmp0 (atk_object_get_name (gtk_widget_get_accessible (widget)), name) == 0)
    return widget;

  g_autoptr (GList) children
      = GTK_IS_CONTAINER (widget) ? gtk_container_get_children (GTK_CONTAINER (widget)) : NULL;
  gpointer found = NULL;

  for (GList *child = children; child && !found; child = child->next)
    found = find (child->data, type, name);
  return found;
}

/* Waits for a signal, and then for the frame that shows what it announced. */
static void
finish (const char *name, gint64 started, gpointer widget, const char *signal)
{
  gboolean is_emitted = FALSE;
  gulong handler = g_signal_connect_swapped (widget, signal, G_CALLBACK (set_flag), &is_emitted);

  wait_for_flag (&is_emitted);
  g_signal_handler_disconnect (widget, handler);
  wait_for_frame ();
  report (name, frame_ended - started);
}

/* Returns when it began. */
static gint64
act (const char *action, const char *target)
{
  gint64 started = g_get_monotonic_time ();

  g_action_group_activate_action (gtk_widget_get_action_group (view, "analyze"), action,
                                  target ? g_variant_new_string (target) : NULL);
  return started;
}

static void
open_run (const char *project)
{
  gint64 started = g_get_monotonic_time ();
  gboolean is_loaded = FALSE;

  view = cal_analyze_view_new (project, &(gint64){ 1 }, 1);
  g_signal_connect_swapped (view, "loaded", G_CALLBACK (set_flag), &is_loaded);
  gtk_container_add (GTK_CONTAINER (window), view);
  wait_for_flag (&is_loaded);
  finish ("open", started, find (view, GTK_TYPE_TREE_VIEW, "Top functions"), "notify::model");
}

static void
work_table (void)
{
  static const char *const filters[] = { "focus", "skip", "my-code" };
  gint64 started = act ("page", "costs");
  GtkTreeView *table = find (view, GTK_TYPE_TREE_VIEW, "Costs");

  finish ("pane: functions", started, table, "notify::model");
  for (guint i = 0; i < G_N_ELEMENTS (filters); i++) {
    g_autofree char *name = g_strconcat ("filter: ", filters[i], NULL);

    finish (name, act (filters[i], NULL), table, "notify::model");
    finish ("filter: back", act ("back", NULL), table, "notify::model");
  }

  gint64 wall = cal_analyze_view_get_run (CAL_ANALYZE_VIEW (view))->info->wall;
  started = g_get_monotonic_time ();
  g_signal_emit_by_name (find (view, CAL_TYPE_CANVAS, "Timeline"), "range-selected", wall / 4,
                         wall * 3 / 4);
  finish ("filter: time", started, table, "notify::model");
  finish ("filter: back", act ("back", NULL), table, "notify::model");

  for (int i = 1; i <= 2; i++) {
    GtkTreeViewColumn *column = gtk_tree_view_get_column (table, i);
    g_autofree char *name = g_strconcat ("sort: ", gtk_tree_view_column_get_title (column), NULL);
    g_autoptr (GtkTreeModel) unsorted = g_object_ref (gtk_tree_view_get_model (table));

    started = g_get_monotonic_time ();
    gtk_tree_view_column_clicked (column);
    while (gtk_tree_view_get_model (table) == unsorted)
      g_main_context_iteration (NULL, TRUE);
    wait_for_frame ();
    report (name, frame_ended - started);
  }
}

static void
work_flame (void)
{
  gint64 started = act ("page", "flame"), spent = 0;
  GtkWidget *flame = find (view, CAL_TYPE_FLAME_GRAPH, "Flame graph");

  finish ("pane: flame graph", started, flame, "zoomed");
  for (int i = 0; i < REDRAWS; i++) {
    cal_canvas_repaint (flame);
    wait_for_frame ();
    spent += frame_ended - frame_started;
  }
  report ("redraw", spent / REDRAWS);
}

static void
work_trees (void)
{
  gint64 started = act ("page", "tree");

  finish ("pane: call tree", started, find (view, GTK_TYPE_TREE_VIEW, "Call tree"),
          "notify::model");
  started = act ("page", "graph");

  AtkObject *graph = gtk_widget_get_accessible (find (view, CAL_TYPE_CANVAS, "Call graph"));
  atk_object_set_description (graph, ""); /* the first description is never announced */
  finish ("pane: call graph", started, graph, "notify::accessible-description");
}

int
main (int argc, char **argv)
{
  g_setenv ("GDK_GL", "disable", TRUE); /* as caliper-gui does */
  gtk_init (&argc, &argv);
  if (argc != 2) {
    fputs ("Usage: drive-analyze PROJECT\n", stderr);
    return 2;
  }
  alarm (GIVE_UP_SECONDS); /* a run that does not open never gives the signals waited for */
  window = g_object_new (GTK_TYPE_WINDOW, "default-width", 1680, "default-height", 950, "title",
                         "Analyze", NULL);
  gtk_window_set_titlebar (GTK_WINDOW (window),
                           g_object_new (GTK_TYPE_HEADER_BAR, "visible", TRUE, "title", argv[1],
                                         "show-close-button", TRUE, NULL));
  gtk_widget_show (window);
  g_signal_connect (gtk_widget_get_frame_clock (window), "before-paint",
                    G_CALLBACK (on_frame_started), NULL);
  g_signal_connect (gtk_widget_get_frame_clock (window), "after-paint", G_CALLBACK (on_frame_ended),
                    NULL);
  settle ();
  g_main_context_set_poll_func (NULL, timed_poll);

  open_run (argv[1]);
  work_table ();
  work_flame ();
  work_trees ();
  gtk_widget_destroy (window);
  return 0;
}
