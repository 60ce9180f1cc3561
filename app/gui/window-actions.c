#include "collect/run-bar.h"
#include "help/help-window.h"
#include "projects/recent.h"
#include "settings.h"
#include "window-private.h"

#include <glib/gi18n.h>

static void
stop (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_runner_stop (CAL_WINDOW (window)->runner);
}

static void
pause_or_resume (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_runner_toggle_pause (CAL_WINDOW (window)->runner);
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
  cal_window_open_project (window, path, CAL_IF_MISSING_FAIL, TRUE);
}

static void
create_path (gpointer window, const char *path)
{
  gtk_widget_hide (CAL_WINDOW (window)->banner);
  cal_window_open_project (window, path, CAL_IF_MISSING_CREATE, TRUE);
}

static void
new_project (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_choose_project (window, TRUE, create_path);
}

static void
open_project (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_choose_project (window, FALSE, cal_window_open_file);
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
show_help (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_show_help (window);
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
  cal_action_set_enabled (self, "stop", cal_runner_can_stop (self->runner));
  cal_action_set_enabled (self, "kill", cal_runner_can_stop (self->runner));
  cal_action_set_enabled (self, "pause", cal_runner_can_pause (self->runner));
  cal_window_update_measure_actions (self);
  cal_window_update_selection_actions (self);
}

void
cal_window_add_actions (CalWindow *self)
{
  static const GActionEntry entries[] = {
    { "stop", stop },
    { "kill", kill_program },
    { "pause", pause_or_resume },
    { "edit-command", edit_command },
    { "new-project", new_project },
    { "open-project", open_project },
    { "open-recent", open_recent, "s" },
    { "show", show_view, "s" },
    { "menu", show_menu },
    { "help", show_help },
    { "shortcuts", show_shortcuts },
    { "about", show_about },
    { "quit", quit },
  };
  g_autoptr (GAction) scheme = g_settings_create_action (cal_gui_settings (), "color-scheme");

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_action_map_add_action (G_ACTION_MAP (self), scheme);
  cal_window_add_measure_actions (self);
  cal_window_add_selection_actions (self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "dock", cal_dock_actions (self->dock));
  g_signal_connect_swapped (self->form, "changed", G_CALLBACK (cal_window_update_actions), self);
  g_signal_connect_swapped (self->runner, "changed", G_CALLBACK (cal_window_update_actions), self);
  cal_window_update_actions (self);
}
