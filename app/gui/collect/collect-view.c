#include "collect/collect-view.h"

#include "collect/fields.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

/* Narrower than this, the sections go one above the other. */
#define TWO_COLUMN_WIDTH 720

struct _CalCollectView {
  GtkBox parent_instance;
  CalForm *form;
  CalRunner *runner;
  char *project;
  GtkWidget *sections, *target, *command_line, *copy; /* NULL until the view is first seen */
};

G_DEFINE_TYPE (CalCollectView, cal_collect_view, GTK_TYPE_BOX)

static void
show_command_line (CalCollectView *self)
{
  gboolean complete = cal_form_is_complete (self->form) && self->project;
  const char *hint = cal_form_error (self->form, NULL) ? _ ("Mend the marked field to start.")
                                                       : _ ("Enter a program to start.");
  g_auto (GStrv) arguments = complete ? cal_form_arguments (self->form, FALSE) : NULL;
  g_autofree char *command = complete ? cal_runner_command_line (arguments, self->project) : NULL;
  g_autofree char *text = g_utf8_make_valid (complete ? command : hint, -1);

  if (!self->command_line)
    return;
  g_object_set (self->command_line, "label", text, "tooltip-text", complete ? text : NULL, NULL);
  cal_widget_set_class (self->command_line, GTK_STYLE_CLASS_MONOSPACE, complete);
  cal_widget_set_class (self->command_line, GTK_STYLE_CLASS_DIM_LABEL, !complete);
  gtk_widget_set_sensitive (self->copy, complete);
}

static void
copy_command_line (CalCollectView *self)
{
  cal_set_clipboard (self->copy, gtk_label_get_text (GTK_LABEL (self->command_line)));
}

static void
build (CalCollectView *self)
{
  g_autoptr (GtkBuilder) ui
      = gtk_builder_new_from_resource ("/org/opencaliper/Caliper/ui/collect-view.ui");

  self->command_line = GTK_WIDGET (gtk_builder_get_object (ui, "command_line"));
  self->copy = GTK_WIDGET (gtk_builder_get_object (ui, "copy"));
  self->sections = GTK_WIDGET (gtk_builder_get_object (ui, "sections"));
  self->target = GTK_WIDGET (gtk_builder_get_object (ui, "target"));
  cal_add_target_fields (GTK_GRID (self->target), self->form);
  cal_add_measurement_fields (GTK_GRID (gtk_builder_get_object (ui, "measurement")), self->form);
  cal_runner_bind_pause_button (self->runner, GTK_BUTTON (gtk_builder_get_object (ui, "pause")));
  cal_add_pairs_fields (GTK_GRID (gtk_builder_get_object (ui, "pairs")), self->form);
  gtk_box_pack_start (GTK_BOX (gtk_builder_get_object (ui, "controls")),
                      cal_runner_status_label (self->runner), TRUE, TRUE, 0);
  gtk_box_pack_start (GTK_BOX (self), GTK_WIDGET (gtk_builder_get_object (ui, "content")), TRUE,
                      TRUE, 0);

  g_signal_connect_swapped (self->copy, "clicked", G_CALLBACK (copy_command_line), self);
  g_signal_connect_object (self->form, "changed", G_CALLBACK (show_command_line), self,
                           G_CONNECT_SWAPPED);
  show_command_line (self);
}

/* A window that opens on a run is usable sooner without the form. */
static void
cal_collect_view_map (GtkWidget *widget)
{
  if (!CAL_COLLECT_VIEW (widget)->command_line)
    build (CAL_COLLECT_VIEW (widget));
  GTK_WIDGET_CLASS (cal_collect_view_parent_class)->map (widget);
}

static void
cal_collect_view_size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  CalCollectView *self = CAL_COLLECT_VIEW (widget);

  if (self->sections)
    gtk_orientable_set_orientation (GTK_ORIENTABLE (self->sections),
                                    allocation->width < TWO_COLUMN_WIDTH
                                        ? GTK_ORIENTATION_VERTICAL
                                        : GTK_ORIENTATION_HORIZONTAL);
  GTK_WIDGET_CLASS (cal_collect_view_parent_class)->size_allocate (widget, allocation);
}

/* GTK orders the fields by position, which they lack when they have just been built. */
static gboolean
cal_collect_view_focus (GtkWidget *widget, GtkDirectionType direction)
{
  CalCollectView *self = CAL_COLLECT_VIEW (widget);

  if (self->target && direction == GTK_DIR_TAB_FORWARD
      && !gtk_container_get_focus_child (GTK_CONTAINER (self)))
    return cal_focus_first_field (GTK_GRID (self->target));
  return GTK_WIDGET_CLASS (cal_collect_view_parent_class)->focus (widget, direction);
}

void
cal_collect_view_set_project (CalCollectView *self, const char *path)
{
  g_free (self->project);
  self->project = g_strdup (path);
  show_command_line (self);
}

GtkWidget *
cal_collect_view_new (CalForm *form, CalRunner *runner)
{
  CalCollectView *self = g_object_new (CAL_TYPE_COLLECT_VIEW, "visible", TRUE, NULL);

  self->form = g_object_ref (form);
  self->runner = g_object_ref (runner);
  return GTK_WIDGET (self);
}

static void
cal_collect_view_init (CalCollectView *self)
{
}

static void
cal_collect_view_finalize (GObject *object)
{
  CalCollectView *self = CAL_COLLECT_VIEW (object);

  g_object_unref (self->form);
  g_object_unref (self->runner);
  g_free (self->project);
  G_OBJECT_CLASS (cal_collect_view_parent_class)->finalize (object);
}

static void
cal_collect_view_class_init (CalCollectViewClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cal_collect_view_finalize;
  GTK_WIDGET_CLASS (klass)->map = cal_collect_view_map;
  GTK_WIDGET_CLASS (klass)->size_allocate = cal_collect_view_size_allocate;
  GTK_WIDGET_CLASS (klass)->focus = cal_collect_view_focus;
}
