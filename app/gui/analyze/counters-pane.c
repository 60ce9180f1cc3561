#include "analyze/cpu-metrics.h"
#include "analyze/pane.h"
#include "model/language.h"
#include "widgets/chart.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* The ratios from the counters, below a chart of the chosen one over time. */

typedef struct {
  CalChart *chart;
  GtkLabel *subject, *note;
  CalTable *table; /* kept by the pane */
} Counters;

static const CalCell *
cell (const CalTable *table, guint row, const char *id)
{
  return cal_table_cell (table, row, cal_table_find_column (table, id, NULL));
}

static void
fill_chart (CalChart *chart, const CalRun *run, CalId id)
{
  const CalGauge *gauge = CAL_AT (run->gauges, CalGauge, id);
  g_autoptr (GArray) points = g_array_new (FALSE, FALSE, sizeof (CalChartPoint));

  for (guint i = 0; i < run->readings->len; i++) {
    const CalReading *reading = CAL_AT (run->readings, CalReading, i);

    if (reading->gauge == id)
      g_array_append_vals (points, &(CalChartPoint){ reading->time, reading->value }, 1);
  }
  cal_chart_reset (chart, gauge->unit);
  cal_chart_add_series (chart, cal_translate (gauge->title), (const CalChartPoint *)points->data,
                        points->len);
}

static void
show_metric (CalPane *pane, CalKey key)
{
  const Counters *self = pane->own;
  guint row = cal_table_find_row (self->table, key);

  if (row == CAL_NONE)
    return;

  const char *reason = cell (self->table, row, "reason")->text;
  gint64 gauge = cell (self->table, row, "gauge")->number;
  g_autofree char *note = g_strjoin (" ", reason ? reason : "", self->table->note, NULL);

  g_object_set (self->note, "label", g_strstrip (note), "visible", *note != '\0', NULL);
  gtk_label_set_text (self->subject, cell (self->table, row, "title")->text);
  if (gauge == CAL_ABSENT)
    cal_chart_reset (self->chart, CAL_UNIT_COUNT);
  else
    fill_chart (self->chart, pane->analysis->run, gauge);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  Counters *self = pane->own;
  CalTableView *view = CAL_OBJECT (builder, "metrics");
  CalTable *table = cal_run_cpu_metrics (pane->analysis->run, TRUE);
  gboolean has_intervals = FALSE;

  *self = (Counters){ CAL_OBJECT (builder, "chart"), CAL_OBJECT (builder, "subject"),
                      CAL_OBJECT (builder, "note"), table };
  g_object_set_data_full (G_OBJECT (pane), "cal-table", table, (GDestroyNotify)cal_table_unref);
  for (guint row = 0; row < table->n_rows; row++) {
    table->keys[row] = CAL_KEY (CAL_LEVEL_NONE, row + 1);
    has_intervals |= cell (table, row, "intervals")->number > 1;
  }
  gtk_widget_set_visible (CAL_OBJECT (builder, "course"), has_intervals);
  cal_canvas_set_up (CAL_OBJECT (builder, "chart"), _ ("CPU metric over time"), NULL);
  cal_table_view_set_up (view, table->title, NULL);
  g_signal_connect_swapped (view, "key-selected", G_CALLBACK (show_metric), pane);
  cal_table_view_show (
      view, table,
      &(CalTableStyle){ has_intervals
                            ? "value title mean deviation low90 high90 minimum maximum source"
                            : "value title source",
                        .wide = "title" });
  if (table->n_rows > 0) {
    cal_table_view_select (view, table->keys[0]);
    show_metric (pane, table->keys[0]);
  }
}

static void
update (CalPane *pane, CalChange changes)
{
}

const CalPaneType cal_counters_pane
    = { CAL_ANALYZE_RESOURCE ("counters.ui"), "metrics", sizeof (Counters), build, update };
