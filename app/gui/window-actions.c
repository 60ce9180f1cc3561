#include "collect/command-line.h"
#include "collect/run-bar.h"
#include "console/console-view.h"
#include "projects/recent.h"
#include "settings.h"
#include "siblings.h"
#include "window-private.h"

#include <glib/gi18n.h>

static void
run (GSimpleAction *action, GVariant *unused, gpointer window)
{
  CalWindow *self = window;
  VteTerminal *terminal = cal_console_view_add_terminal (
      CAL_CONSOLE_VIEW (self->console), cal_form_get (self->form, CAL_FIELD_COMMAND));

  gtk_widget_hide (self->banner);
  cal_window_leave_welcome (self);
  cal_dock_present (self->dock, self->console);
  gtk_widget_grab_focus (GTK_WIDGET (terminal));
  gtk_container_check_resize (window); /* the program may ask for the terminal's size at once */

  /* Before the program starts, so that the writing does not disturb it. */
  cal_form_remember (self->form);
  g_settings_apply (cal_gui_settings ());
  g_free (self->run_project);
  self->run_project = g_strdup (cal_open_project_path (self->project));
  cal_runner_start (self->runner, self->form, self->run_project, terminal);
}

static void
run_example (GSimpleAction *action, GVariant *unused, gpointer window)
{
  g_autofree char *example = cal_sibling_path ("caliper-example");
  g_autofree char *command = cal_command_join (example, "");

  cal_form_set (CAL_WINDOW (window)->form, CAL_FIELD_COMMAND, command);
  g_action_group_activate_action (window, "run", NULL);
}

static void
stop (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_runner_stop (CAL_WINDOW (window)->runner);
}

static void
kill_program (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_runner_kill (CAL_WINDOW (window)->runner);
}

static void
edit_command (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_window_leave_welcome (window);
  cal_run_bar_focus (CAL_RUN_BAR (CAL_WINDOW (window)->run_bar));
}

static void
open_path (gpointer window, const char *path)
{
  gtk_widget_hide (CAL_WINDOW (window)->banner);
  cal_window_open_project (window, path, CAL_IF_MISSING_FAIL, CAL_NEWEST_RUN);
}

static void
create_path (gpointer window, const char *path)
{
  gtk_widget_hide (CAL_WINDOW (window)->banner);
  cal_window_open_project (window, path, CAL_IF_MISSING_CREATE, CAL_NEWEST_RUN);
}

static void
new_project (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_choose_project (window, TRUE, create_path);
}

static void
open_project (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_choose_project (window, FALSE, open_path);
}

static void
open_recent (GSimpleAction *action, GVariant *path, gpointer window)
{
  g_autofree char *scratch = cal_scratch_project ();

  if (g_str_equal (g_variant_get_string (path, NULL), scratch))
    create_path (window, scratch);
  else
    open_path (window, g_variant_get_string (path, NULL));
}

static void
show_view (GSimpleAction *action, GVariant *id, gpointer window)
{
  cal_window_leave_welcome (window);
  cal_dock_present (CAL_WINDOW (window)->dock,
                    cal_dock_find (CAL_WINDOW (window)->dock, g_variant_get_string (id, NULL)));
}

static void
show_menu (GSimpleAction *action, GVariant *unused, gpointer window)
{
  gtk_button_clicked (GTK_BUTTON (CAL_WINDOW (window)->menu_button));
}

static void
show_shortcuts (GSimpleAction *action, GVariant *unused, gpointer window)
{
  g_autoptr (GtkBuilder) ui
      = gtk_builder_new_from_resource ("/org/opencaliper/Caliper/ui/shortcuts.ui");
  GtkWindow *shortcuts = GTK_WINDOW (gtk_builder_get_object (ui, "shortcuts"));

  cal_window_add_run_shortcuts (GTK_CONTAINER (gtk_builder_get_object (ui, "section")));
  gtk_window_set_transient_for (shortcuts, window);
  gtk_window_present (shortcuts);
}

static void
show_about (GSimpleAction *action, GVariant *unused, gpointer window)
{
  gtk_show_about_dialog (window, "version", CAL_VERSION, "logo-icon-name", CAL_APP_ID, "comments",
                         _ ("See where a program’s time goes"), "license-type", GTK_LICENSE_GPL_3_0,
                         NULL);
}

static void
quit (GSimpleAction *action, GVariant *unused, gpointer window)
{
  gtk_window_close (window);
}

void
cal_window_update_actions (CalWindow *self)
{
  CalRunnerState state = cal_runner_state (self->runner);
  gboolean ready = state == CAL_RUNNER_IDLE && self->project;

  cal_action_set_enabled (self, "run", ready && cal_form_is_complete (self->form));
  cal_action_set_enabled (self, "run-example", ready);
  cal_action_set_enabled (self, "stop", state == CAL_RUNNER_MEASURING);
  cal_action_set_enabled (self, "kill", state == CAL_RUNNER_MEASURING);
}

void
cal_window_add_actions (CalWindow *self)
{
  static const GActionEntry entries[] = {
    { "run", run },
    { "run-example", run_example },
    { "stop", stop },
    { "kill", kill_program },
    { "edit-command", edit_command },
    { "new-project", new_project },
    { "open-project", open_project },
    { "open-recent", open_recent, "s" },
    { "show", show_view, "s" },
    { "menu", show_menu },
    { "shortcuts", show_shortcuts },
    { "about", show_about },
    { "quit", quit },
  };
  g_autoptr (GAction) scheme = g_settings_create_action (cal_gui_settings (), "color-scheme");

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_action_map_add_action (G_ACTION_MAP (self), scheme);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "dock", cal_dock_actions (self->dock));
  g_signal_connect_swapped (self->form, "changed", G_CALLBACK (cal_window_update_actions), self);
  g_signal_connect_swapped (self->runner, "changed", G_CALLBACK (cal_window_update_actions), self);
  cal_window_update_actions (self);
}
