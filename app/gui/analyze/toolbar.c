#include "analyze/toolbar.h"

#include "analyze/states.h"
#include "model/glossary.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* Work that ends sooner would only make the spinner flicker. */
#define SPINNER_DELAY_MS 200

/* In characters. */
#define CHIP_WIDTH 36
#define SEARCH_WIDTH 24

struct _CalToolbar {
  GtkBox parent;
  GtkComboBoxText *metric;
  GtkLabel *total;
  GtkSpinner *spinner;
  GtkEntry *search;
  GtkMenuButton *menu;
  GtkWidget *filter_bar, *no_idle;
  GtkContainer *object_chip, *chips;

  CalAnalysis *analysis;
  guint spinner_timer;
};

G_DEFINE_FINAL_TYPE (CalToolbar, cal_toolbar, GTK_TYPE_BOX)

static void
on_chip_clicked (GObject *chip, CalToolbar *self)
{
  CalTerm term = *(const CalTerm *)g_object_get_data (chip, "cal-term");

  cal_analysis_remove_term (self->analysis, &term);
}

static GtkWidget *
chip_new (const CalTerm *term, const CalRun *run)
{
  g_autofree char *text = cal_term_describe (term, run);
  g_autofree char *name = g_strdup_printf (_ ("Remove filter: %s"), text);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 4);
  GtkWidget *chip = g_object_new (GTK_TYPE_BUTTON, "child", box, "tooltip-text", name,
                                  "focus-on-click", FALSE, NULL);

  gtk_container_add (GTK_CONTAINER (box),
                     g_object_new (GTK_TYPE_LABEL, "label", text, "ellipsize",
                                   PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", CHIP_WIDTH, NULL));
  gtk_container_add (GTK_CONTAINER (box),
                     gtk_image_new_from_icon_name ("window-close-symbolic", GTK_ICON_SIZE_MENU));
  cal_widget_add_class (chip, "chip");
  cal_set_accessible_name (chip, name);
  gtk_widget_show_all (chip);
  return chip;
}

/* One click on a row filters by an object. Its chip stays in the toolbar, because a new bar would
 * move the rows under the pointer. */
static void
show_chips (CalToolbar *self)
{
  const GArray *filter = self->analysis->filter;
  gboolean has_object = cal_filter_has (filter, CAL_TERM_OBJECT);

  gtk_container_foreach (self->object_chip, (GtkCallback)(GCallback)gtk_widget_destroy, NULL);
  gtk_container_foreach (self->chips, (GtkCallback)(GCallback)gtk_widget_destroy, NULL);
  for (guint i = 0; i < filter->len; i++) {
    const CalTerm *term = CAL_AT (filter, CalTerm, i);
    GtkWidget *chip = chip_new (term, self->analysis->run);

    g_object_set_data_full (G_OBJECT (chip), "cal-term", g_memdup2 (term, sizeof *term), g_free);
    g_signal_connect (chip, "clicked", G_CALLBACK (on_chip_clicked), self);
    gtk_container_add (term->kind == CAL_TERM_OBJECT ? self->object_chip : self->chips, chip);
  }
  gtk_widget_set_visible (self->filter_bar, filter->len > (has_object ? 1 : 0));
  gtk_entry_set_max_width_chars (self->search, has_object ? gtk_entry_get_width_chars (self->search)
                                                          : SEARCH_WIDTH);
}

static void
show_total (CalToolbar *self)
{
  const CalView *view = cal_findings_view (self->analysis->findings);
  CalId metric = self->analysis->place.metric;
  CalUnit unit = cal_analysis_metric (self->analysis)->unit;
  gint64 total = cal_view_total (view, metric);
  gint64 unfiltered = cal_view_total (cal_findings_view (self->analysis->unfiltered), metric);
  g_autofree char *part = cal_format_quantity (unit, total);
  g_autofree char *whole = cal_format_quantity (unit, unfiltered);
  g_autofree char *share = cal_format_share (total, unfiltered);
  g_autofree char *text = g_strdup_printf (_ ("%s of %s (%s)"), part, whole, share);
  gint64 count = cal_view_n_samples (view, metric);
  g_autofree char *samples = cal_format_quantity (CAL_UNIT_COUNT, count);
  g_autofree char *tooltip = g_strdup_printf (ngettext ("%s sample", "%s samples", count), samples);

  gtk_label_set_text (self->total, total == unfiltered ? whole : text);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->total), tooltip);
  gtk_combo_box_set_active (GTK_COMBO_BOX (self->metric), metric);

  g_autofree char *meaning = cal_metric_explain (cal_analysis_metric (self->analysis));
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->metric), meaning);
}

static void
update (CalToolbar *self, CalChange changes)
{
  if (changes & CAL_CHANGE_FILTER)
    show_chips (self);
  if (changes & CAL_CHANGE_FIGURES)
    show_total (self);
  gtk_widget_set_visible (self->no_idle,
                          cal_metric_has_waits (self->analysis->run, self->analysis->place.metric));
}

static gboolean
start_spinner (gpointer data)
{
  CalToolbar *self = data;

  self->spinner_timer = 0;
  gtk_spinner_start (self->spinner);
  return G_SOURCE_REMOVE;
}

static void
on_busy_changed (CalToolbar *self)
{
  if (self->analysis->n_jobs == 0) {
    g_clear_handle_id (&self->spinner_timer, g_source_remove);
    gtk_spinner_stop (self->spinner);
  } else if (!self->spinner_timer) {
    self->spinner_timer = g_timeout_add (SPINNER_DELAY_MS, start_spinner, self);
  }
}

static void
on_metric_chosen (GtkComboBox *chooser, CalAnalysis *analysis)
{
  if (gtk_combo_box_get_active (chooser) >= 0)
    cal_analysis_set_metric (analysis, gtk_combo_box_get_active (chooser));
}

static void
on_search_changed (GtkEntry *entry, CalAnalysis *analysis)
{
  cal_analysis_set_search (analysis, gtk_entry_get_text (entry));
}

static void
on_search_stopped (GtkEntry *entry)
{
  gtk_entry_set_text (entry, "");
}

void
cal_toolbar_focus_search (CalToolbar *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
}

GtkWidget *
cal_toolbar_new (CalAnalysis *analysis)
{
  CalToolbar *self = g_object_new (CAL_TYPE_TOOLBAR, NULL);
  const GArray *metrics = analysis->run->metrics;

  self->analysis = g_object_ref (analysis);
  for (CalId id = 0; id < metrics->len; id++) {
    const CalMetric *metric = CAL_AT (metrics, CalMetric, id);
    g_autofree char *title
        = g_strdup_printf ("%s (%s)", metric->name, _ (cal_metric_source_names[metric->source]));

    gtk_combo_box_text_append_text (self->metric, title);
  }
  update (self, CAL_CHANGE_ALL);
  g_signal_connect_swapped (analysis, "changed", G_CALLBACK (update), self);
  g_signal_connect_swapped (analysis, "busy-changed", G_CALLBACK (on_busy_changed), self);
  g_signal_connect (self->metric, "changed", G_CALLBACK (on_metric_chosen), analysis);
  g_signal_connect_object (self->search, "search-changed", G_CALLBACK (on_search_changed), analysis,
                           0);
  g_signal_connect (self->search, "stop-search", G_CALLBACK (on_search_stopped), NULL);
  return GTK_WIDGET (self);
}

static void
destroy (GtkWidget *widget)
{
  CalToolbar *self = CAL_TOOLBAR (widget);

  if (self->analysis)
    g_signal_handlers_disconnect_by_data (self->analysis, self);
  g_clear_handle_id (&self->spinner_timer, g_source_remove);
  GTK_WIDGET_CLASS (cal_toolbar_parent_class)->destroy (widget);
  g_clear_object (&self->analysis);
}

static void
cal_toolbar_class_init (CalToolbarClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  widget_class->destroy = destroy;
  gtk_widget_class_set_template_from_resource (widget_class, CAL_ANALYZE_RESOURCE ("toolbar.ui"));
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, metric);
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, total);
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, spinner);
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, search);
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, menu);
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, filter_bar);
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, chips);
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, object_chip);
  gtk_widget_class_bind_template_child (widget_class, CalToolbar, no_idle);
}

static void
cal_toolbar_init (CalToolbar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_widget_show_all (GTK_WIDGET (self));
  gtk_widget_set_no_show_all (GTK_WIDGET (self), TRUE);
  gtk_menu_button_set_menu_model (self->menu, cal_analyze_menu ("view"));
  cal_set_accessible_name (GTK_WIDGET (self->metric), _ ("Metric"));
  cal_set_accessible_name (GTK_WIDGET (self->search), _ ("Search"));
  cal_widget_set_accessible_description (self->total, _ ("Total"));
  cal_name_icon_buttons (GTK_WIDGET (self));
}
