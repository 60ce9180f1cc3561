#include "collect/collect-view.h"
#include "collect/run-bar.h"
#include "collect/welcome.h"
#include "console/console-view.h"
#include "diagnostics/diagnostics-view.h"
#include "help/help-window.h"
#include "projects/import-bar.h"
#include "settings.h"
#include "widgets/helpers.h"
#include "window-private.h"

#include <glib/gi18n.h>

G_DEFINE_TYPE (CalWindow, cal_window, GTK_TYPE_APPLICATION_WINDOW)

void
cal_window_show_error (CalWindow *self, const char *message)
{
  g_autofree char *text = g_utf8_make_valid (message, -1);

  gtk_label_set_text (GTK_LABEL (self->banner_text), text);
  gtk_widget_show (self->banner);
}

static void
show_welcome (CalWindow *self)
{
  self->welcome = cal_welcome_new (self->form);
  gtk_container_add (GTK_CONTAINER (self->body), self->welcome);
  gtk_stack_set_visible_child (GTK_STACK (self->body), self->welcome);
  gtk_widget_child_focus (self->welcome, GTK_DIR_TAB_FORWARD);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "dock", NULL);
}

void
cal_window_leave_welcome (CalWindow *self)
{
  gtk_header_bar_set_custom_title (GTK_HEADER_BAR (self->header), self->run_bar);
  gtk_widget_show (self->share_button);
  if (!self->welcome)
    return;
  gtk_stack_set_visible_child (GTK_STACK (self->body), GTK_WIDGET (self->dock));
  gtk_widget_hide (g_steal_pointer (&self->welcome));
  gtk_widget_insert_action_group (GTK_WIDGET (self), "dock", cal_dock_actions (self->dock));
}

static void
run_finished (CalWindow *self, const char *project, gint64 id)
{
  if (!g_str_equal (project, self->run_project)) {
    g_autofree char *message = g_strdup_printf (
        _ ("The run could not be stored in “%s”, and is safe in “%s”. The Console has the cause."),
        self->run_project, project);

    cal_window_show_error (self, message);
    self->quitting = FALSE;
  }
  if (self->quitting)
    gtk_widget_destroy (GTK_WIDGET (self));
  else
    cal_window_open_new_run (self, project, id);
}

static void
run_failed (CalWindow *self, const char *message)
{
  self->quitting = FALSE;
  cal_window_show_error (self, message);
  cal_run_bar_focus (CAL_RUN_BAR (self->run_bar));
}

void
cal_window_quit (CalWindow *self)
{
  /* Asked twice, it leaves the collector to finish the run alone. */
  if (self->quitting || cal_runner_state (self->runner) == CAL_RUNNER_IDLE) {
    gtk_widget_destroy (GTK_WIDGET (self));
    return;
  }
  self->quitting = TRUE;
  cal_runner_stop (self->runner);
}

static void
close_answered (GtkWidget *dialog, int response, CalWindow *self)
{
  gtk_widget_destroy (dialog);
  if (response == GTK_RESPONSE_ACCEPT)
    cal_window_quit (self);
}

static gboolean
cal_window_delete_event (GtkWidget *widget, GdkEventAny *event)
{
  CalWindow *self = CAL_WINDOW (widget);
  GtkWidget *dialog;

  if (self->quitting || !cal_console_view_is_busy (CAL_CONSOLE_VIEW (self->console))) {
    cal_window_quit (self);
    return GDK_EVENT_STOP;
  }
  dialog = gtk_message_dialog_new (
      GTK_WINDOW (self), GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT, GTK_MESSAGE_QUESTION,
      GTK_BUTTONS_CANCEL, "%s", _ ("A Program Is Still Running"));
  gtk_message_dialog_format_secondary_text (
      GTK_MESSAGE_DIALOG (dialog), "%s",
      _ ("Closing the window hangs up its terminal, which ends most programs. What has been "
         "measured is kept."));
  cal_widget_add_class (
      gtk_dialog_add_button (GTK_DIALOG (dialog), _ ("Close _Window"), GTK_RESPONSE_ACCEPT),
      GTK_STYLE_CLASS_DESTRUCTIVE_ACTION);
  g_signal_connect (dialog, "response", G_CALLBACK (close_answered), self);
  gtk_widget_show (dialog);
  return GDK_EVENT_STOP;
}

/* A key goes to a program that reads it, the window's shortcuts, the focus, the run in front, and
 * last to what moves the focus. */
static gboolean
cal_window_key_press_event (GtkWidget *widget, GdkEventKey *event)
{
  GtkWindow *window = GTK_WINDOW (widget);
  GtkWidget *focus = gtk_window_get_focus (window);
  gboolean claimed
      = CAL_IS_TERMINAL (focus) && cal_terminal_claims_key (CAL_TERMINAL (focus), event);

  return (!claimed && gtk_window_activate_key (window, event))
         || gtk_window_propagate_key_event (window, event)
         || cal_window_offer_key_to_run (CAL_WINDOW (widget), event)
         || gtk_bindings_activate_event (G_OBJECT (widget), event);
}

static void
cal_window_size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  GdkWindow *surface = gtk_widget_get_window (widget);
  GdkWindowState forced
      = GDK_WINDOW_STATE_MAXIMIZED | GDK_WINDOW_STATE_FULLSCREEN | GDK_WINDOW_STATE_TILED;
  int width, height;

  GTK_WIDGET_CLASS (cal_window_parent_class)->size_allocate (widget, allocation);
  if (surface && !(gdk_window_get_state (surface) & forced)) {
    gtk_window_get_size (GTK_WINDOW (widget), &width, &height);
    g_settings_set (cal_gui_settings (), "window-size", "(ii)", width, height);
  }
}

static void
restore_size (GtkWindow *window)
{
  GdkMonitor *monitor = gdk_display_get_monitor (gdk_display_get_default (), 0);
  GdkRectangle screen = { .width = G_MAXINT, .height = G_MAXINT };
  int width, height;

  g_settings_get (cal_gui_settings (), "window-size", "(ii)", &width, &height);
  if (monitor)
    gdk_monitor_get_workarea (monitor, &screen);
  gtk_window_set_default_size (window, CLAMP (width, 1, screen.width),
                               CLAMP (height, 1, screen.height));
  if (g_settings_get_boolean (cal_gui_settings (), "window-maximized")
      || (width >= screen.width && height >= screen.height))
    gtk_window_maximize (window);
}

static void
add_views (CalWindow *self)
{
  g_autoptr (GVariant) layout = g_settings_get_value (cal_gui_settings (), "layout");

  self->projects = CAL_PROJECTS_VIEW (cal_projects_view_new (self->workspace));
  self->collect = cal_collect_view_new (self->form, self->runner);
  self->console = cal_console_view_new ();
  self->diagnostics = cal_diagnostics_view_new (self->form);
  cal_dock_add_view (self->dock, "projects", _ ("Projects"), GTK_WIDGET (self->projects),
                     CAL_AREA_LEFT);
  cal_dock_add_view (self->dock, "collect", _ ("Collect"), self->collect, CAL_AREA_CENTRE);
  cal_dock_add_view (self->dock, "console", _ ("Console"), self->console, CAL_AREA_BOTTOM);
  cal_dock_add_view (self->dock, "diagnostics", _ ("Diagnostics"), self->diagnostics,
                     CAL_AREA_BOTTOM);
  cal_window_add_advisor (self);
  cal_dock_restore_layout (self->dock, layout);
  cal_set_help_link (self->run_bar, "window.md#measuring");
  cal_set_help_link (self->collect, "window.md#measuring");
  cal_set_help_link (GTK_WIDGET (self->projects), "window.md#projects");
  cal_set_help_link (self->console, "window.md#views");
  cal_set_help_link (self->diagnostics, "window.md#diagnostics");
}

CalWindow *
cal_window_new (GtkApplication *application, const char *const *paths)
{
  CalWindow *self = g_object_new (CAL_TYPE_WINDOW, "application", application, NULL);
  g_autofree char *starting = cal_window_open_files (self, paths);

  add_views (self);
  cal_window_follow_tabs (self);
  cal_window_add_actions (self);
  cal_window_follow_workspace (self);
  restore_size (GTK_WINDOW (self));
  if (starting && !g_file_test (starting, G_FILE_TEST_EXISTS)
      && !*cal_form_get (self->form, CAL_FIELD_COMMAND)) {
    show_welcome (self);
  } else {
    cal_window_leave_welcome (self);
    cal_run_bar_focus (CAL_RUN_BAR (self->run_bar));
  }
  return self;
}

static void
cal_window_init (CalWindow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_menu_model (GTK_MENU_BUTTON (self->menu_button),
                                  G_MENU_MODEL (cal_menu ("primary-menu")));
  gtk_menu_button_set_menu_model (GTK_MENU_BUTTON (self->project_button),
                                  G_MENU_MODEL (cal_menu ("project-menu")));

  self->workspace = cal_workspace_new ();
  cal_window_accept_files (self);
  self->planner = cal_worker_new (self);
  self->form = cal_form_new ();
  self->runner = cal_runner_new ();
  self->run_bar = g_object_ref_sink (cal_run_bar_new (self->form, self->runner));
  g_signal_connect_swapped (self->runner, "finished", G_CALLBACK (run_finished), self);
  g_signal_connect_swapped (self->runner, "failed", G_CALLBACK (run_failed), self);
}

static void
release (CalWindow *self, gpointer field)
{
  g_autoptr (GObject) object = g_steal_pointer ((GObject **)field);

  if (object)
    g_signal_handlers_disconnect_by_data (object, self);
}

static void
cal_window_destroy (GtkWidget *widget)
{
  CalWindow *self = CAL_WINDOW (widget);

  if (self->form) {
    g_signal_handlers_disconnect_by_data (self->projects, self);
    cal_workspace_shut (self->workspace);
    cal_form_remember (self->form);
    g_settings_set_value (cal_gui_settings (), "layout", cal_dock_save_layout (self->dock));
    g_settings_set_boolean (cal_gui_settings (), "window-maximized",
                            gtk_window_is_maximized (GTK_WINDOW (self)));
  }
  g_clear_pointer (&self->planner, cal_worker_free);
  release (self, &self->workspace);
  release (self, &self->runner);
  release (self, &self->form);
  g_clear_object (&self->run_bar);
  g_clear_pointer (&self->run_project, g_free);
  GTK_WIDGET_CLASS (cal_window_parent_class)->destroy (widget);
}

static void
cal_window_class_init (CalWindowClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  widget->destroy = cal_window_destroy;
  widget->delete_event = cal_window_delete_event;
  widget->key_press_event = cal_window_key_press_event;
  widget->size_allocate = cal_window_size_allocate;

  g_type_ensure (CAL_TYPE_DOCK);
  g_type_ensure (CAL_TYPE_IMPORT_BAR);
  gtk_widget_class_set_template_from_resource (widget, "/org/opencaliper/Caliper/ui/window.ui");
  gtk_widget_class_bind_template_child (widget, CalWindow, header);
  gtk_widget_class_bind_template_child (widget, CalWindow, project_button);
  gtk_widget_class_bind_template_child (widget, CalWindow, project_label);
  gtk_widget_class_bind_template_child (widget, CalWindow, menu_button);
  gtk_widget_class_bind_template_child (widget, CalWindow, share_button);
  gtk_widget_class_bind_template_child (widget, CalWindow, banner);
  gtk_widget_class_bind_template_child (widget, CalWindow, banner_text);
  gtk_widget_class_bind_template_child (widget, CalWindow, import_bar);
  gtk_widget_class_bind_template_child (widget, CalWindow, body);
  gtk_widget_class_bind_template_child (widget, CalWindow, dock);
  gtk_widget_class_bind_template_callback (widget, gtk_widget_hide);
}
