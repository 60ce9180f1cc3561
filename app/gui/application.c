#include "application.h"

#include "settings.h"
#include "theme.h"
#include "window.h"

#include <glib-unix.h>
#include <glib/gi18n.h>

/* ui/shortcuts.ui lists these for the user. */
static const struct {
  const char *action, *keys[3];
} shortcuts[] = {
  { "win.run", { "F5", "<Primary>Return" } },
  { "win.run-again::1", { "<Primary>r" } },
  { "win.run-again::5", { "<Primary><Shift>r" } },
  { "win.compare", { "<Primary>k" } },
  { "win.pause", { "<Primary>F5" } },
  { "win.stop", { "<Shift>F5" } },
  { "win.kill", { "<Primary><Shift>F5" } },
  { "win.edit-command", { "<Primary>l" } },
  { "win.new-project", { "<Primary>n" } },
  { "win.open-project", { "<Primary>o" } },
  { "win.show::projects", { "<Primary><Shift>p" } },
  { "win.show::collect", { "<Primary><Shift>l" } },
  { "win.show::console", { "<Primary><Shift>t" } },
  { "win.show::advisor", { "<Primary><Shift>y" } },
  { "win.show::diagnostics", { "<Primary><Shift>d" } },
  { "win.help", { "F1" } },
  { "win.menu", { "F10" } },
  { "win.shortcuts", { "<Primary>question" } },
  { "win.quit", { "<Primary>q" } },
  { "dock.close", { "<Primary>w" } },
  { "dock.left", { "F9" } },
  { "dock.right", { "<Shift>F9" } },
  { "dock.bottom", { "<Primary>F9" } },
};

static gboolean
quit_on_signal (gpointer application)
{
  GtkWindow *window = gtk_application_get_active_window (application);

  if (window)
    cal_window_quit (CAL_WINDOW (window));
  return G_SOURCE_CONTINUE;
}

static gboolean
present (gpointer application)
{
  GtkWindow *window = gtk_application_get_active_window (application);

  if (window)
    gtk_window_present (window);
  return G_SOURCE_REMOVE;
}

static void
show_window (GApplication *application, const char *const *projects)
{
  cal_window_new (GTK_APPLICATION (application), projects);

  /* The project has mostly been read by then, so that the first picture is of its run. */
  g_idle_add (present, application);
}

static void
activate (GApplication *application)
{
  show_window (application, (const char *[]){ NULL });
}

static void
open_files (GApplication *application, GFile **files, int n_files, const char *hint)
{
  g_auto (GStrv) paths = g_new0 (char *, n_files + 1);

  for (int i = 0; i < n_files; i++)
    paths[i] = g_file_peek_path (files[i]) ? g_file_get_path (files[i])
                                           : g_file_get_parse_name (files[i]);
  show_window (application, (const char *const *)paths);
}

static void
startup (GtkApplication *application)
{
  cal_theme_init ();
  g_object_set (gtk_settings_get_default (), "gtk-label-select-on-focus", FALSE, NULL);
  gtk_window_set_default_icon_name (CAL_APP_ID);
  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    gtk_application_set_accels_for_action (application, shortcuts[i].action, shortcuts[i].keys);
  g_unix_signal_add (SIGTERM, quit_on_signal, application);
  g_unix_signal_add (SIGINT, quit_on_signal, application);
}

static void
save_settings (GApplication *application)
{
  g_settings_apply (cal_gui_settings ());
}

GtkApplication *
cal_application_new (void)
{
  /* Not unique, so that programs get the directory and environment of the shell that started it. */
  GtkApplication *application
      = gtk_application_new (CAL_APP_ID, G_APPLICATION_NON_UNIQUE | G_APPLICATION_HANDLES_OPEN);

  g_set_application_name (_ ("OpenCaliper"));
  g_application_set_option_context_parameter_string (G_APPLICATION (application),
                                                     _ ("[PROJECT|FILE…]"));
  g_signal_connect (application, "startup", G_CALLBACK (startup), NULL);
  g_signal_connect (application, "activate", G_CALLBACK (activate), NULL);
  g_signal_connect (application, "open", G_CALLBACK (open_files), NULL);
  g_signal_connect (application, "shutdown", G_CALLBACK (save_settings), NULL);
  return application;
}
