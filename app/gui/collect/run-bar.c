#include "collect/run-bar.h"

#include "widgets/support.h"

struct _CalRunBar {
  GtkStack parent_instance;
  GtkWidget *command, *fields, *progress, *again, *repeats, *pause, *light;
};

G_DEFINE_TYPE (CalRunBar, cal_run_bar, GTK_TYPE_STACK)

void
cal_activate_run (GtkWidget *widget)
{
  GtkWidget *window = gtk_widget_get_toplevel (widget);

  if (GTK_IS_DIALOG (window))
    gtk_window_activate_default (GTK_WINDOW (window));
  else
    g_action_group_activate_action (G_ACTION_GROUP (window), "run", NULL);
}

static void
show_error (GtkWidget *entry, CalForm *form)
{
  const char *error = cal_form_error (form, NULL);

  g_object_set (entry, "secondary-icon-name", error ? "dialog-warning-symbolic" : NULL,
                "secondary-icon-tooltip-text", error, NULL);
}

void
cal_bind_command_entry (GtkEntry *entry, CalForm *form)
{
  cal_form_bind (form, CAL_FIELD_COMMAND, GTK_WIDGET (entry));
  show_error (GTK_WIDGET (entry), form);
  g_signal_connect_object (form, "changed", G_CALLBACK (show_error), entry, G_CONNECT_SWAPPED);
  g_signal_connect (entry, "activate", G_CALLBACK (cal_activate_run), NULL);
}

static void
follow_runner (CalRunBar *self, CalRunner *runner)
{
  gboolean busy = cal_runner_state (runner) != CAL_RUNNER_IDLE;

  gtk_stack_set_visible_child_name (GTK_STACK (self), busy ? "busy" : "idle");
  gtk_image_set_from_icon_name (GTK_IMAGE (self->light),
                                cal_runner_is_paused (runner) ? "media-playback-pause-symbolic"
                                                              : "media-record-symbolic",
                                GTK_ICON_SIZE_BUTTON);
  cal_widget_set_class (self->light, "problem", !cal_runner_is_paused (runner));
}

GtkWidget *
cal_run_bar_new (CalForm *form, CalRunner *runner)
{
  CalRunBar *self = g_object_new (CAL_TYPE_RUN_BAR, NULL);

  cal_bind_command_entry (GTK_ENTRY (self->command), form);
  cal_runner_bind_pause_button (runner, GTK_BUTTON (self->pause));
  gtk_container_add (GTK_CONTAINER (self->fields), cal_form_measurement_chooser (form));
  gtk_box_pack_start (GTK_BOX (self->progress), cal_runner_status_label (runner), TRUE, TRUE, 0);
  g_signal_connect_object (runner, "changed", G_CALLBACK (follow_runner), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

void
cal_run_bar_focus (CalRunBar *self)
{
  gtk_widget_grab_focus (self->command);
}

void
cal_run_bar_explain_again (CalRunBar *self, const char *hint)
{
  g_autofree char *valid = g_utf8_make_valid (hint, -1);

  gtk_widget_set_tooltip_text (self->again, valid);
}

static void
cal_run_bar_init (CalRunBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_menu_model (GTK_MENU_BUTTON (self->repeats),
                                  G_MENU_MODEL (cal_menu ("repeats-menu")));
  cal_name_icon_buttons (self->repeats);
}

static void
cal_run_bar_class_init (CalRunBarClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget, "/org/opencaliper/Caliper/ui/run-bar.ui");
  gtk_widget_class_bind_template_child (widget, CalRunBar, command);
  gtk_widget_class_bind_template_child (widget, CalRunBar, fields);
  gtk_widget_class_bind_template_child (widget, CalRunBar, progress);
  gtk_widget_class_bind_template_child (widget, CalRunBar, again);
  gtk_widget_class_bind_template_child (widget, CalRunBar, repeats);
  gtk_widget_class_bind_template_child (widget, CalRunBar, pause);
  gtk_widget_class_bind_template_child (widget, CalRunBar, light);
}
