#include "analyze/pane.h"
#include "analyze/usage.h"
#include "model/language.h"
#include "widgets/chart.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* Memory over time, and the figures of the run as a whole. No filter changes them. */

#define NAMED_IN_NOTE 2

static void
add_heading (GtkContainer *page, const char *text)
{
  GtkWidget *heading = cal_paragraph_new (text, "heading");

  gtk_widget_set_margin_top (heading, 8);
  gtk_container_add (page, heading);
}

static void
add_table (GtkContainer *page, CalTable *table, const char *columns)
{
  CalTableView *view = g_object_new (CAL_TYPE_TABLE_VIEW, NULL);

  cal_table_view_set_up (view, table->title, NULL);
  cal_table_view_fit_rows (view);
  gtk_container_add (page, GTK_WIDGET (view));
  cal_table_view_show (view, table, &(CalTableStyle){ columns, .wide = "title" });
}

/* Notes are too long for a column, and many rows share one, so each goes once below the table. */
static void
add_notes (GtkContainer *page, const CalTable *figures)
{
  const CalCell *titles = figures->columns[cal_table_find_column (figures, "title", NULL)].cells;
  const CalCell *notes = figures->columns[cal_table_find_column (figures, "reason", NULL)].cells;
  g_autoptr (GHashTable) told = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint row = 0; row < figures->n_rows; row++) {
    if (!notes[row].text || !g_hash_table_add (told, (gpointer)notes[row].text))
      continue;

    g_autoptr (GString) subjects = g_string_new (NULL);
    guint count = 0;

    for (guint other = row; other < figures->n_rows; other++)
      if (g_strcmp0 (notes[other].text, notes[row].text) == 0 && count++ < NAMED_IN_NOTE)
        g_string_append_printf (subjects, "%s%s", count > 1 ? ", " : "", titles[other].text);
    if (count > NAMED_IN_NOTE)
      g_string_append_printf (subjects,
                              ngettext (" and %u more", " and %u more", count - NAMED_IN_NOTE),
                              count - NAMED_IN_NOTE);

    g_autofree char *text = g_strdup_printf (_ ("%s: %s"), subjects->str, notes[row].text);
    gtk_container_add (page, cal_paragraph_new (text, "dim-label"));
  }
}

static void
add_figures (GtkContainer *page, CalRun *run, const char *section)
{
  g_autoptr (CalTable) table = cal_run_figures (run, section);
  guint counts = cal_table_find_column (table, "count", NULL);
  gboolean has_counts = FALSE;

  if (table->n_rows == 0)
    return;
  for (guint row = 0; row < table->n_rows; row++)
    has_counts |= !cal_table_is_absent (table, row, counts);
  add_heading (page, table->title);
  add_table (page, table, has_counts ? "value count title source" : "value title source");
  add_notes (page, table);
}

static void
fill_chart (CalChart *chart, CalRun *run)
{
  const CalFigure *peak = cal_run_peak_memory (run);

  cal_chart_reset (chart, CAL_UNIT_BYTES);
  for (CalId gauge = 0; gauge < run->gauges->len; gauge++) {
    g_autoptr (GArray) points = g_array_new (FALSE, FALSE, sizeof (CalChartPoint));

    for (guint i = 0; i < run->readings->len; i++) {
      const CalReading *reading = CAL_AT (run->readings, CalReading, i);

      if (reading->gauge == gauge)
        g_array_append_vals (points, &(CalChartPoint){ reading->time, reading->value }, 1);
    }
    if (points->len > 0 && CAL_AT (run->gauges, CalGauge, gauge)->unit == CAL_UNIT_BYTES)
      cal_chart_add_series (chart, cal_translate (CAL_AT (run->gauges, CalGauge, gauge)->title),
                            (const CalChartPoint *)points->data, points->len);
  }
  if (peak)
    cal_chart_set_level (chart, cal_translate (peak->title), peak->value);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  static const char *const sections[] = { "memory", "system", "system_calls", "events" };
  GtkContainer *page = CAL_OBJECT (builder, "page");
  CalRun *run = pane->analysis->run;
  g_autoptr (CalTable) gauges = cal_run_gauges (run);
  gboolean has_memory = run->readings->len > 0 && gauges->n_rows > 0;

  gtk_widget_set_visible (CAL_OBJECT (builder, "memory"), has_memory);
  if (has_memory) {
    cal_canvas_set_up (CAL_OBJECT (builder, "chart"), gauges->title, NULL);
    fill_chart (CAL_OBJECT (builder, "chart"), run);
    add_table (page, gauges, NULL);
    if (run->mean_of > 1)
      gtk_container_add (
          page,
          cal_paragraph_new (_ ("These readings are of the group’s first run."), "dim-label"));
  }
  for (guint i = 0; i < G_N_ELEMENTS (sections); i++)
    add_figures (page, run, sections[i]);
  *(GtkWidget **)pane->own = CAL_OBJECT (builder, "unfiltered");
}

static void
update (CalPane *pane, CalChange changes)
{
  gtk_widget_set_visible (*(GtkWidget **)pane->own, pane->analysis->filter->len > 0);
}

const CalPaneType cal_usage_pane
    = { CAL_ANALYZE_RESOURCE ("usage.ui"), "chart", sizeof (GtkWidget *), build, update };
