#include "window.h"

#include "widgets/empty-state.h"

#include <glib/gi18n.h>

static GtkWidget *
view_of_run (const char *project, gint64 run_id)
{
  return cal_empty_state_new ("document-open-symbolic", project, NULL);
}

GtkWidget *
cal_window_new (GtkApplication *application, const char *project)
{
  GtkWidget *window = gtk_application_window_new (application);
  GtkWidget *view
      = project ? view_of_run (project, 1) : cal_empty_state_new (NULL, _("No Runs"), NULL);

  gtk_window_maximize (GTK_WINDOW (window));
  gtk_widget_show (view);
  gtk_container_add (GTK_CONTAINER (window), view);
  return window;
}
