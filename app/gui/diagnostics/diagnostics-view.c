#include "diagnostics/diagnostics-view.h"

#include "analyze/facts.h"
#include "collect/link.h"
#include "collect/machine.h"
#include "diagnostics/permit.h"
#include "model/language.h"
#include "projects/run-set.h"
#include "symbols/rename.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

struct _CalDiagnosticsView {
  GtkScrolledWindow parent_instance;
  GtkWidget *run_heading, *fetch_button, *run_notes, *machine_notes;
  GtkWidget *host_section, *host_heading, *host_button, *host_notes;
  CalForm *form;
  CalRun *run;
  gboolean run_is_shown;
  GCancellable *cancel; /* NULL until the machine is probed */
};

G_DEFINE_TYPE (CalDiagnosticsView, cal_diagnostics_view, GTK_TYPE_SCROLLED_WINDOW)

typedef struct {
  const char *icon, *style, *name;
} Mark;

static const Mark fine = { "object-select-symbolic", "fine", N_ ("Fine") };
static const Mark absent = { "action-unavailable-symbolic", "caution", N_ ("Not available") };
static const Mark severities[] = {
  [CAL_SEVERITY_NOTE] = { "dialog-information-symbolic", GTK_STYLE_CLASS_DIM_LABEL, N_ ("Notice") },
  [CAL_SEVERITY_WARNING] = { "dialog-warning-symbolic", "caution", N_ ("Warning") },
  [CAL_SEVERITY_ERROR] = { "dialog-error-symbolic", "problem", N_ ("Error") },
};

static void
add_text (GtkWidget *box, const char *text, const char *style)
{
  GtkWidget *label;

  if (!text || !*text)
    return;
  label = cal_paragraph_new (text, style);
  gtk_label_set_selectable (GTK_LABEL (label), TRUE);
  gtk_container_add (GTK_CONTAINER (box), label);
}

/* DETAIL and REMEDY may be NULL. Returns the row. */
static GtkWidget *
add_note (GtkWidget *list, const Mark *mark, const char *message, const char *detail,
          const char *remedy)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 10);
  GtkWidget *texts = gtk_box_new (GTK_ORIENTATION_VERTICAL, 2);
  GtkWidget *icon = g_object_new (GTK_TYPE_IMAGE, "icon-name", mark->icon, "valign",
                                  GTK_ALIGN_START, "margin-top", 2, NULL);
  g_autofree char *advice = remedy && *remedy ? g_strdup_printf (_ ("Remedy: %s"), remedy) : NULL;

  cal_widget_add_class (icon, mark->style);
  cal_set_accessible_name (icon, _ (mark->name));
  add_text (texts, message, NULL);
  add_text (texts, detail, GTK_STYLE_CLASS_DIM_LABEL);
  add_text (texts, advice, GTK_STYLE_CLASS_DIM_LABEL);
  gtk_container_add (GTK_CONTAINER (row), icon);
  gtk_box_pack_start (GTK_BOX (row), texts, TRUE, TRUE, 0);
  gtk_container_add (GTK_CONTAINER (list), row);
  gtk_widget_show_all (row);
  return row;
}

static CalCell *
cell (const CalTable *table, guint row, const char *column)
{
  return cal_table_cell (table, row, cal_table_find_column (table, column, NULL));
}

static void
remove_note (GtkWidget *note, gpointer unused)
{
  gtk_widget_destroy (note);
}

static void
show_run (CalDiagnosticsView *self)
{
  g_autofree char *title = self->run ? cal_run_title (self->run) : NULL;
  g_autofree char *trust = NULL;
  g_autoptr (GArray) bare = self->run ? cal_run_bare_modules (self->run) : NULL;
  CalSeverity severity;

  gtk_widget_set_visible (self->fetch_button, bare && bare->len > 0);
  self->run_is_shown = TRUE;
  gtk_container_foreach (GTK_CONTAINER (self->run_notes), remove_note, NULL);
  gtk_label_set_text (GTK_LABEL (self->run_heading), title ? title : _ ("No Run Is Open"));
  if (!self->run) {
    add_text (self->run_notes,
              _ ("Open a run to see its lost samples, cut stacks and missing symbols."),
              GTK_STYLE_CLASS_DIM_LABEL);
    return;
  }

  trust = cal_run_trust (self->run, &severity);
  add_note (self->run_notes, severity == CAL_SEVERITY_NOTE ? &fine : &severities[severity], trust,
            NULL, NULL);
  for (int level = CAL_SEVERITY_ERROR; level >= CAL_SEVERITY_NOTE; level--)
    for (guint i = 0; i < self->run->diagnostics->len; i++) {
      const CalDiagnostic *diagnostic = CAL_AT (self->run->diagnostics, CalDiagnostic, i);

      if ((int)diagnostic->severity == level)
        add_note (self->run_notes, &severities[level], cal_translate (diagnostic->message), NULL,
                  cal_translate (diagnostic->remedy));
    }
}

void
cal_diagnostics_view_set_run (CalDiagnosticsView *self, CalRun *run)
{
  if (run == self->run)
    return;
  g_clear_pointer (&self->run, cal_run_unref);
  self->run = run ? cal_run_ref (run) : NULL;
  self->run_is_shown = FALSE;
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    show_run (self);
}

static void
probe_machine (GTask *task, gpointer view, gpointer unused, GCancellable *cancel)
{
  g_task_return_pointer (task, cal_machine_capabilities (), (GDestroyNotify)cal_table_unref);
}

static void probe (gpointer view);

/* A remedy can be carried out only on this machine. */
static void
show_capabilities (CalDiagnosticsView *self, GtkWidget *notes, const CalTable *table)
{
  gtk_container_foreach (GTK_CONTAINER (notes), remove_note, NULL);
  for (guint row = 0; row < table->n_rows; row++) {
    g_autofree char *message = g_strdup_printf (_ ("%s: %s"), cell (table, row, "capability")->text,
                                                cell (table, row, "state")->text);
    const char *remedy = cell (table, row, "remedy")->text;
    GtkWidget *note = add_note (notes, cell (table, row, "available")->number ? &fine : &absent,
                                message, cell (table, row, "detail")->text, remedy);
    GtkWidget *button
        = notes == self->machine_notes ? cal_permit_button_new (remedy, probe, self) : NULL;

    if (button) {
      gtk_container_add (GTK_CONTAINER (note), button);
      gtk_widget_show (button);
    }
  }
}

static void
machine_probed (GObject *view, GAsyncResult *result, gpointer unused)
{
  g_autoptr (CalTable) table = g_task_propagate_pointer (G_TASK (result), NULL);
  CalDiagnosticsView *self = CAL_DIAGNOSTICS_VIEW (view);

  if (table)
    show_capabilities (self, self->machine_notes, table);
}

static const char *
chosen_host (CalDiagnosticsView *self)
{
  return cal_settings_text (cal_form_spec (self->form)->settings, CAL_OPTION_HOST);
}

static void
probe_host (GTask *task, gpointer view, gpointer settings, GCancellable *cancel)
{
  GError *error = NULL;
  g_autoptr (CalLink) link = cal_link_open (settings, &error);
  CalTable *table = link ? cal_link_capabilities (link, &error) : NULL;

  if (table)
    g_task_return_pointer (task, table, (GDestroyNotify)cal_table_unref);
  else
    g_task_return_error (task, error);
}

static void
host_probed (GObject *view, GAsyncResult *result, gpointer unused)
{
  const CalSettings *settings = g_task_get_task_data (G_TASK (result));
  g_autoptr (GError) error = NULL;
  g_autoptr (CalTable) table = g_task_propagate_pointer (G_TASK (result), &error);
  CalDiagnosticsView *self = CAL_DIAGNOSTICS_VIEW (view);

  if (!self->form)
    return;
  gtk_widget_set_sensitive (self->host_button, TRUE);
  if (g_strcmp0 (cal_settings_text (settings, CAL_OPTION_HOST), chosen_host (self)) != 0)
    return;
  if (table)
    show_capabilities (self, self->host_notes, table);
  else
    add_note (self->host_notes, &severities[CAL_SEVERITY_ERROR], error->message, NULL, NULL);
}

static void
check_host (CalDiagnosticsView *self)
{
  g_autoptr (GTask) task = g_task_new (self, NULL, host_probed, NULL);

  gtk_widget_set_sensitive (self->host_button, FALSE);
  gtk_container_foreach (GTK_CONTAINER (self->host_notes), remove_note, NULL);
  g_task_set_task_data (task, cal_settings_copy (cal_form_spec (self->form)->settings),
                        (GDestroyNotify)cal_settings_free);
  g_task_run_in_thread (task, probe_host);
}

static void
show_host (CalDiagnosticsView *self)
{
  const char *host = self->form ? chosen_host (self) : NULL;
  g_autofree char *title = g_strdup_printf (_ ("Host %s"), host ? host : "");

  if (!self->form || g_str_equal (title, gtk_label_get_text (GTK_LABEL (self->host_heading))))
    return;
  gtk_widget_set_visible (self->host_section, host != NULL);
  gtk_label_set_text (GTK_LABEL (self->host_heading), title);
  gtk_container_foreach (GTK_CONTAINER (self->host_notes), remove_note, NULL);
}

static void
probe (gpointer view)
{
  g_autoptr (GTask) task
      = g_task_new (view, CAL_DIAGNOSTICS_VIEW (view)->cancel, machine_probed, NULL);

  g_task_run_in_thread (task, probe_machine);
}

static void
cal_diagnostics_view_map (GtkWidget *widget)
{
  CalDiagnosticsView *self = CAL_DIAGNOSTICS_VIEW (widget);

  if (!self->cancel) {
    self->cancel = g_cancellable_new ();
    probe (self);
  }
  if (!self->run_is_shown)
    show_run (self);
  GTK_WIDGET_CLASS (cal_diagnostics_view_parent_class)->map (widget);
}

GtkWidget *
cal_diagnostics_view_new (CalForm *form)
{
  CalDiagnosticsView *self = g_object_new (CAL_TYPE_DIAGNOSTICS_VIEW, NULL);

  self->form = g_object_ref (form);
  show_host (self);
  g_signal_connect_object (form, "changed", G_CALLBACK (show_host), self, G_CONNECT_SWAPPED);
  g_signal_connect_swapped (self->host_button, "clicked", G_CALLBACK (check_host), self);
  return GTK_WIDGET (self);
}

static void
cal_diagnostics_view_init (CalDiagnosticsView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
cal_diagnostics_view_destroy (GtkWidget *widget)
{
  CalDiagnosticsView *self = CAL_DIAGNOSTICS_VIEW (widget);

  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  g_clear_object (&self->form);
  g_clear_pointer (&self->run, cal_run_unref);
  GTK_WIDGET_CLASS (cal_diagnostics_view_parent_class)->destroy (widget);
}

static void
cal_diagnostics_view_class_init (CalDiagnosticsViewClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  widget->map = cal_diagnostics_view_map;
  widget->destroy = cal_diagnostics_view_destroy;
  gtk_widget_class_set_template_from_resource (widget,
                                               "/org/opencaliper/Caliper/ui/diagnostics-view.ui");
  gtk_widget_class_bind_template_child (widget, CalDiagnosticsView, run_heading);
  gtk_widget_class_bind_template_child (widget, CalDiagnosticsView, fetch_button);
  gtk_widget_class_bind_template_child (widget, CalDiagnosticsView, run_notes);
  gtk_widget_class_bind_template_child (widget, CalDiagnosticsView, machine_notes);
  gtk_widget_class_bind_template_child (widget, CalDiagnosticsView, host_section);
  gtk_widget_class_bind_template_child (widget, CalDiagnosticsView, host_heading);
  gtk_widget_class_bind_template_child (widget, CalDiagnosticsView, host_button);
  gtk_widget_class_bind_template_child (widget, CalDiagnosticsView, host_notes);
}
