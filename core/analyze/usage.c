#include "analyze/usage.h"

#include "model/language.h"

#include <glib/gi18n.h>
#include <math.h>

static const struct {
  const char *id, *title;
} sections[] = {
  { "events", N_ ("Event totals") },
  { "system", N_ ("System usage") },
  { "system_calls", N_ ("System calls") },
  { "memory", N_ ("Memory") },
};

gboolean
cal_run_has_usage (const CalRun *run)
{
  return run->figures->len > 0 || run->gauges->len > 0;
}

const CalFigure *
cal_run_peak_memory (const CalRun *run)
{
  for (guint i = 0; i < run->figures->len; i++) {
    const CalFigure *figure = CAL_AT (run->figures, CalFigure, i);

    if (g_str_equal (figure->name, "peak-resident") && figure->value != CAL_ABSENT)
      return figure;
  }
  return NULL;
}

static CalTable *
new_figures_table (CalRun *run, const char *section)
{
  for (guint i = 0; section && i < G_N_ELEMENTS (sections); i++)
    if (g_str_equal (sections[i].id, section))
      return cal_table_new (run, sections[i].id, _ (sections[i].title));
  return cal_table_new (run, "figures", _ ("Figures"));
}

char *
cal_format_figure (const CalFigure *figure)
{
  g_autofree char *value = cal_format_quantity (figure->unit, figure->value);

  return g_strconcat (figure->scaled_from > 0 ? "≈ " : "", value, NULL);
}

double
cal_figure_coverage (const CalFigure *figure)
{
  return figure->value == CAL_ABSENT ? NAN
         : figure->scaled_from > 0   ? figure->scaled_from / 1e4
                                     : 100;
}

CalTable *
cal_run_figures (CalRun *run, const char *section)
{
  CalTable *table = new_figures_table (run, section);
  const CalColumn columns[] = {
    { "title", _ ("What"), .audience = CAL_AUDIENCE_PEOPLE },
    { "section", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "name", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "unit", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "value", "", CAL_COLUMN_QUANTITY, .audience = CAL_AUDIENCE_SCRIPTS },
    { "value", _ ("Amount"), CAL_COLUMN_FIGURE, .audience = CAL_AUDIENCE_PEOPLE },
    { "count", _ ("Count"), CAL_COLUMN_QUANTITY },
    { "source", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "source", C_ ("of a figure", "Source"), .audience = CAL_AUDIENCE_PEOPLE },
    { "reason", _ ("Note") },
    { "coverage", "", CAL_COLUMN_REAL, .audience = CAL_AUDIENCE_SCRIPTS },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  for (guint i = 0; i < run->figures->len; i++) {
    const CalFigure *figure = CAL_AT (run->figures, CalFigure, i);
    const char *source = cal_metric_source_names[figure->source];

    if (section ? g_str_equal (figure->section, section) : !cal_unit_is_quotient (figure->unit))
      cal_table_add_cells (table,
                           (CalCell[]){ { cal_translate (figure->title) },
                                        { figure->section },
                                        { figure->name },
                                        { cal_unit_names[figure->unit] },
                                        { .number = figure->value },
                                        { cal_table_take (table, cal_format_figure (figure)) },
                                        { .number = figure->count },
                                        { source },
                                        { _ (source) },
                                        { cal_translate (figure->reason) },
                                        { .real = cal_figure_coverage (figure) } });
  }
  return table;
}

typedef struct {
  gint64 count;
  CalReading first, peak, last;
} Course;

static Course *
follow_gauges (const CalRun *run)
{
  Course *courses = g_new0 (Course, run->gauges->len);

  for (guint i = 0; i < run->readings->len; i++) {
    CalReading reading = *CAL_AT (run->readings, CalReading, i);
    Course *course = &courses[reading.gauge];

    if (course->count++ == 0)
      course->first = course->peak = course->last = reading;
    if (reading.value > course->peak.value)
      course->peak = reading;
    if (reading.time >= course->last.time)
      course->last = reading;
  }
  return courses;
}

CalTable *
cal_run_gauges (CalRun *run)
{
  CalTable *table = cal_table_new (run, "gauges", _ ("Memory over time"));
  g_autofree Course *courses = follow_gauges (run);
  const CalColumn columns[] = {
    { "title", _ ("What"), .audience = CAL_AUDIENCE_PEOPLE },
    { "name", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "unit", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "source", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "readings", _ ("Readings"), CAL_COLUMN_QUANTITY },
    { "first", _ ("First"), CAL_COLUMN_QUANTITY, .unit = CAL_UNIT_BYTES },
    { "peak", _ ("Highest"), CAL_COLUMN_QUANTITY,
      _ ("The highest reading; it may have been higher between two"), .unit = CAL_UNIT_BYTES },
    { "peak_time", _ ("At"), CAL_COLUMN_QUANTITY, .unit = CAL_UNIT_NANOSECONDS },
    { "last", _ ("Last"), CAL_COLUMN_QUANTITY, .unit = CAL_UNIT_BYTES },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  for (CalId id = 0; id < run->gauges->len; id++) {
    const CalGauge *gauge = CAL_AT (run->gauges, CalGauge, id);
    Course course = courses[id];

    if (cal_unit_is_quotient (gauge->unit))
      continue;
    if (course.count == 0)
      course.first = course.peak = course.last = (CalReading){ CAL_ABSENT, CAL_ABSENT };
    cal_table_add_cells (table, (CalCell[]){ { cal_translate (gauge->title) },
                                             { gauge->name },
                                             { cal_unit_names[gauge->unit] },
                                             { cal_metric_source_names[gauge->source] },
                                             { .number = course.count },
                                             { .number = course.first.value },
                                             { .number = course.peak.value },
                                             { .number = course.peak.time },
                                             { .number = course.last.value } });
  }
  return table;
}

CalTable *
cal_run_readings (CalRun *run)
{
  CalTable *table = cal_table_new (run, "readings", _ ("Readings"));
  const CalColumn columns[] = {
    { "time", _ ("Time"), CAL_COLUMN_QUANTITY, .unit = CAL_UNIT_NANOSECONDS },
    { "gauge", _ ("What") },
    { "value", _ ("Amount"), CAL_COLUMN_QUANTITY },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  for (guint i = 0; i < run->readings->len; i++) {
    const CalReading *reading = CAL_AT (run->readings, CalReading, i);

    if (!cal_unit_is_quotient (CAL_AT (run->gauges, CalGauge, reading->gauge)->unit))
      cal_table_add_cells (table,
                           (CalCell[]){ { .number = reading->time },
                                        { CAL_AT (run->gauges, CalGauge, reading->gauge)->name },
                                        { .number = reading->value } });
  }

  g_autoptr (GArray) order = cal_table_order (table, 0, FALSE);
  cal_table_reorder (table, (const guint *)order->data);
  return table;
}
