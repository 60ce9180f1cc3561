#include "application.h"

#include "settings.h"
#include "window.h"

#include <glib-unix.h>
#include <glib/gi18n.h>

static gboolean
close_on_signal (gpointer window)
{
  gtk_window_close (window);
  return G_SOURCE_CONTINUE;
}

static void
show_window (GApplication *application, const char *project)
{
  GtkWidget *window = cal_window_new (GTK_APPLICATION (application), project);

  g_unix_signal_add (SIGTERM, close_on_signal, window);
  gtk_window_present (GTK_WINDOW (window));
}

static void
activate (GApplication *application)
{
  show_window (application, NULL);
}

static void
open_files (GApplication *application, GFile **files, int n_files, const char *hint)
{
  show_window (application, g_file_peek_path (files[0]));
}

static void
startup (GApplication *application)
{
  g_autoptr (GtkCssProvider) style = gtk_css_provider_new ();

  gtk_css_provider_load_from_resource (style, "/org/opencaliper/Caliper/ui/style.css");
  gtk_style_context_add_provider_for_screen (gdk_screen_get_default (), GTK_STYLE_PROVIDER (style),
                                             GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static void
save_settings (GApplication *application)
{
  g_settings_apply (cal_gui_settings ());
}

GtkApplication *
cal_application_new (void)
{
  GtkApplication *application
      = gtk_application_new (CAL_APP_ID, G_APPLICATION_NON_UNIQUE | G_APPLICATION_HANDLES_OPEN);

  g_set_application_name (_("OpenCaliper"));
  g_signal_connect (application, "startup", G_CALLBACK (startup), NULL);
  g_signal_connect (application, "activate", G_CALLBACK (activate), NULL);
  g_signal_connect (application, "open", G_CALLBACK (open_files), NULL);
  g_signal_connect (application, "shutdown", G_CALLBACK (save_settings), NULL);
  return application;
}
