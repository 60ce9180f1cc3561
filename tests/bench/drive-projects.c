/* drive-projects PROJECT: opens a project beside a real Projects view, and prints the milliseconds
 * until its runs have been painted. */

#include "projects/projects-view.h"

#include <stdio.h>

static gint64 started;

static void
painted (GdkFrameClock *clock)
{
  gdk_display_sync (gdk_display_get_default ());
  printf ("%.2f\n", (double)(g_get_monotonic_time () - started) / 1000);
  gtk_main_quit ();
}

static void
listed (gpointer window, CalOpenProject *project, gint64 unused)
{
  if (!project)
    g_error ("The project cannot be read");
  g_signal_connect (gtk_widget_get_frame_clock (window), "after-paint", G_CALLBACK (painted), NULL);
  gtk_widget_queue_draw (window);
}

int
main (int argc, char **argv)
{
  gtk_init (&argc, &argv);
  g_return_val_if_fail (argc == 2, 2);

  g_autoptr (CalWorkspace) workspace = cal_workspace_new ();
  GtkWidget *window = gtk_window_new (GTK_WINDOW_TOPLEVEL);

  gtk_window_set_default_size (GTK_WINDOW (window), 256, 900);
  gtk_container_add (GTK_CONTAINER (window), cal_projects_view_new (workspace));
  gtk_widget_show_now (window);
  gtk_test_widget_wait_for_draw (window);

  started = g_get_monotonic_time ();
  cal_workspace_open (workspace, argv[1], CAL_IF_MISSING_FAIL, listed, window, 0);
  gtk_main ();
  return 0;
}
