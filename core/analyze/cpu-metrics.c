#include "analyze/cpu-metrics.h"

#include "analyze/usage.h"
#include "model/language.h"

#include <glib/gi18n.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

typedef enum {
  MEAN,
  DEVIATION,
  LOW,
  HIGH,
  MINIMUM,
  MAXIMUM,
  N_STATISTICS,
} Statistic;

enum {
  TITLE,
  NAME,
  UNIT,
  VALUE,
  SHOWN_VALUE,
  FIRST_STATISTIC, /* each for scripts, and then for people */
  INTERVALS = FIRST_STATISTIC + 2 * N_STATISTICS,
  SOURCE,
  SHOWN_SOURCE,
  COVERAGE,
  REASON,
  GAUGE,
};

gboolean
cal_run_has_cpu_metrics (const CalRun *run)
{
  for (guint i = 0; i < run->figures->len; i++)
    if (cal_unit_is_quotient (CAL_AT (run->figures, CalFigure, i)->unit))
      return TRUE;
  return FALSE;
}

static double
for_scripts (CalUnit unit, double value)
{
  return value / (unit == CAL_UNIT_MILLIONTHS ? 1e6 : unit == CAL_UNIT_PPM ? 1e4 : 1);
}

static void
add_columns (CalTable *table, gboolean with_extremes)
{
  const struct {
    const char *id, *title, *help;
  } statistics[N_STATISTICS] = {
    { "mean", _ ("Mean"), _ ("Of the intervals, each of which counts alike") },
    { "deviation", _ ("Deviation"), _ ("The standard deviation of the intervals") },
    { "low90", _ ("Low 90"),
      /* xgettext:no-c-format */
      _ ("The lower end of the mean’s 90% confidence interval") },
    { "high90", _ ("High 90"),
      /* xgettext:no-c-format */
      _ ("The upper end of the mean’s 90% confidence interval") },
    { "minimum", _ ("Lowest") },
    { "maximum", _ ("Highest") },
  };
  const CalColumn before[] = {
    { "title", _ ("What"), .audience = CAL_AUDIENCE_PEOPLE },
    { "name", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "unit", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "value", "", CAL_COLUMN_REAL, .audience = CAL_AUDIENCE_SCRIPTS },
    { "value", _ ("Whole run"), CAL_COLUMN_FIGURE,
      _ ("≈ marks an estimate from a part of the time"), CAL_AUDIENCE_PEOPLE },
  };
  const CalColumn after[] = {
    { "intervals", "", CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_SCRIPTS },
    { "source", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "source", C_ ("of a figure", "Source"), .audience = CAL_AUDIENCE_PEOPLE },
    { "coverage", "", CAL_COLUMN_REAL, .audience = CAL_AUDIENCE_SCRIPTS },
    { "reason", _ ("Note") },
    { "gauge", "", CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_INTERNAL },
  };

  cal_table_add_columns (table, before, G_N_ELEMENTS (before));
  for (Statistic i = 0; i < N_STATISTICS; i++) {
    cal_table_add_column (table, (CalColumn){ statistics[i].id, "", CAL_COLUMN_REAL,
                                              .audience = CAL_AUDIENCE_SCRIPTS });
    cal_table_add_column (
        table,
        (CalColumn){ statistics[i].id, statistics[i].title, CAL_COLUMN_FIGURE, statistics[i].help,
                     with_extremes || i < LOW ? CAL_AUDIENCE_PEOPLE : CAL_AUDIENCE_INTERNAL });
  }
  cal_table_add_columns (table, after, G_N_ELEMENTS (after));
}

static void
set_statistics (CalTable *table, guint row, CalId gauge)
{
  const CalRun *run = table->run;
  CalUnit unit = CAL_AT (run->gauges, CalGauge, gauge)->unit;
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < run->readings->len; i++)
    if (CAL_AT (run->readings, CalReading, i)->gauge == gauge)
      g_array_append_vals (values, &(double){ CAL_AT (run->readings, CalReading, i)->value }, 1);
  cal_table_cell (table, row, GAUGE)->number = gauge;
  cal_table_cell (table, row, INTERVALS)->number = values->len;
  if (values->len < 2)
    return;

  const double *data = (const double *)values->data;
  double of[N_STATISTICS]
      = { gsl_stats_mean (data, 1, values->len), gsl_stats_sd (data, 1, values->len) };
  double margin = gsl_cdf_tdist_Pinv (0.95, values->len - 1) * of[DEVIATION] / sqrt (values->len);

  of[LOW] = MAX (of[MEAN] - margin, 0);
  of[HIGH] = of[MEAN] + margin;
  gsl_stats_minmax (&of[MINIMUM], &of[MAXIMUM], data, 1, values->len);
  for (Statistic i = 0; i < N_STATISTICS; i++) {
    cal_table_cell (table, row, FIRST_STATISTIC + 2 * i)->real = for_scripts (unit, of[i]);
    cal_table_cell (table, row, FIRST_STATISTIC + 2 * i + 1)->text
        = cal_table_take (table, cal_format_quantity (unit, llround (of[i])));
  }
}

static void
add_row (CalTable *table, const CalFigure *figure)
{
  const GArray *gauges = table->run->gauges;
  const char *source = cal_metric_source_names[figure->source];
  guint row = cal_table_add_row (table, 0);

  cal_table_cell (table, row, TITLE)->text = cal_translate (figure->title);
  cal_table_cell (table, row, NAME)->text = figure->name;
  cal_table_cell (table, row, UNIT)->text = figure->unit == CAL_UNIT_MILLIONTHS ? "ratio"
                                            : figure->unit == CAL_UNIT_PPM      ? "percent"
                                                                                : "per-second";
  cal_table_cell (table, row, SHOWN_VALUE)->text
      = cal_table_take (table, cal_format_figure (figure));
  cal_table_cell (table, row, SOURCE)->text = source;
  cal_table_cell (table, row, SHOWN_SOURCE)->text = _ (source);
  cal_table_cell (table, row, REASON)->text = cal_translate (figure->reason);
  cal_table_cell (table, row, COVERAGE)->real = cal_figure_coverage (figure);
  if (figure->value != CAL_ABSENT)
    cal_table_cell (table, row, VALUE)->real = for_scripts (figure->unit, figure->value);
  for (CalId id = 0; id < gauges->len; id++)
    if (g_str_equal (CAL_AT (gauges, CalGauge, id)->name, figure->name))
      set_statistics (table, row, id);
}

CalTable *
cal_run_cpu_metrics (CalRun *run, gboolean with_extremes)
{
  CalTable *table = cal_table_new (run, "cpu_metrics", _ ("CPU metrics"));

  add_columns (table, with_extremes);
  for (guint i = 0; i < run->figures->len; i++)
    if (cal_unit_is_quotient (CAL_AT (run->figures, CalFigure, i)->unit))
      add_row (table, CAL_AT (run->figures, CalFigure, i));
  if (run->mean_of > 1 && run->readings->len > 0)
    table->note = _ ("The intervals are those of the first run.");
  return table;
}

CalTable *
cal_run_cpu_samples (CalRun *run)
{
  CalTable *table = cal_table_new (run, "cpu_samples", _ ("CPU metrics over time"));
  const CalColumn columns[] = {
    { "time", _ ("Until"), CAL_COLUMN_QUANTITY, .unit = CAL_UNIT_NANOSECONDS },
    { "metric", _ ("What") },
    { "value", "", CAL_COLUMN_REAL, .audience = CAL_AUDIENCE_SCRIPTS },
    { "value", _ ("Value"), CAL_COLUMN_FIGURE, .audience = CAL_AUDIENCE_PEOPLE },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  for (guint i = 0; i < run->readings->len; i++) {
    const CalReading *reading = CAL_AT (run->readings, CalReading, i);
    const CalGauge *gauge = CAL_AT (run->gauges, CalGauge, reading->gauge);

    if (cal_unit_is_quotient (gauge->unit))
      cal_table_add_cells (
          table, (CalCell[]){ { .number = reading->time },
                              { gauge->name },
                              { .real = for_scripts (gauge->unit, reading->value) },
                              { cal_table_take (
                                  table, cal_format_quantity (gauge->unit, reading->value)) } });
  }
  return table;
}
