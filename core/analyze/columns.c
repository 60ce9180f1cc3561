#include "analyze/columns.h"

#include <glib/gi18n.h>

static const CalColumn standard[] = {
  [CAL_SHOW_FUNCTION] = { "function", N_ ("Function"), CAL_COLUMN_FUNCTION },
  [CAL_SHOW_MODULE]
  = { "module", N_ ("Module"), CAL_COLUMN_TEXT, N_ ("The program or library that holds the code") },
  [CAL_SHOW_FILE] = { "file", N_ ("File"), CAL_COLUMN_PATH },
  [CAL_SHOW_LINE] = { "line", N_ ("Line"), CAL_COLUMN_INTEGER },
  [CAL_SHOW_SOURCE_TEXT] = { "text", N_ ("Source"), CAL_COLUMN_CODE,
                             N_ ("The line as it was when the program was measured") },
  [CAL_SHOW_PROCESS] = { "process", N_ ("Process"), CAL_COLUMN_TEXT },
  [CAL_SHOW_PID] = { "pid", N_ ("PID"), CAL_COLUMN_INTEGER },
  [CAL_SHOW_COMMAND] = { "command", N_ ("Command"), CAL_COLUMN_TEXT },
  [CAL_SHOW_SELF] = { "self", N_ ("Self"), CAL_COLUMN_QUANTITY,
                      N_ ("Spent here, without what is called from here") },
  [CAL_SHOW_TOTAL] = { "total", N_ ("Total"), CAL_COLUMN_QUANTITY,
                       N_ ("Spent here and in all that is called from here") },
  [CAL_SHOW_VALUE] = { "value", N_ ("Cost"), CAL_COLUMN_QUANTITY,
                       N_ ("Spent under this call, however often it was made") },
};

guint
cal_add_column (CalTable *table, CalStandardColumn which)
{
  CalColumn column = standard[which];

  column.title = _ (column.title);
  column.help = column.help ? _ (column.help) : NULL;
  return cal_table_add_column (table, column);
}

guint
cal_add_metric_column (CalTable *table, CalStandardColumn which, const CalView *view, CalId metric)
{
  guint index = cal_add_column (table, which);
  CalColumn *column = &table->columns[index];

  column->metric = CAL_AT (view->run->metrics, CalMetric, metric);
  if (which == CAL_SHOW_VALUE && column->metric->callers == CAL_CALLERS_COUNTS) {
    column->title = _ ("Count");
    column->help = _ ("How often this call was made");
  }
  if (which == CAL_SHOW_TOTAL && cal_metric_counts_entries (column->metric))
    column->audience = CAL_AUDIENCE_SCRIPTS; /* it is the same as the self count */
  column->unit = column->metric->unit;
  column->whole = which == CAL_SHOW_VALUE && column->metric->callers == CAL_CALLERS_COUNTS
                      ? 0
                      : cal_view_total (view, metric);
  return index;
}

guint
cal_add_internal_column (CalTable *table, const char *id)
{
  return cal_table_add_column (
      table, (CalColumn){ id, id, CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_INTERNAL });
}

guint
cal_add_cost_columns (CalTable *table, const CalView *view)
{
  guint first = table->n_columns;

  for (CalId metric = 0; metric < view->run->metrics->len; metric++) {
    cal_add_metric_column (table, CAL_SHOW_SELF, view, metric);
    cal_add_metric_column (table, CAL_SHOW_TOTAL, view, metric);
  }
  return first;
}

gboolean
cal_has_cost (const CalView *view, const CalCost *costs, guint n_groups, CalId group)
{
  for (gsize metric = 0; metric < view->run->metrics->len; metric++)
    if (costs[metric * n_groups + group].total != 0)
      return TRUE;
  return FALSE;
}

void
cal_set_costs (CalTable *table, guint row, guint first_column, const CalCost *costs, guint n_groups,
               CalId group)
{
  for (gsize metric = 0; metric < table->run->metrics->len; metric++) {
    const CalCost *cost = &costs[metric * n_groups + group];

    /* Inlined functions, and those of other modules, have no count, which is not a count of 0. */
    if (!cost->total && cal_metric_counts_entries (CAL_AT (table->run->metrics, CalMetric, metric)))
      continue;
    cal_table_cell (table, row, first_column + 2 * metric)->number = cost->self;
    cal_table_cell (table, row, first_column + 2 * metric + 1)->number = cost->total;
  }
}

void
cal_set_function (CalTable *table, guint row, guint name_column, guint module_column, CalId id)
{
  const CalFunction *function = cal_names_function (table->run->names, id);

  cal_table_cell (table, row, name_column)->text = function->name;
  cal_table_cell (table, row, module_column)->text
      = CAL_AT (table->run->modules, CalModule, function->module)->name;
}

CalTable *
cal_heaviest_first (CalTable *table, guint column)
{
  g_autoptr (GArray) order = cal_table_order (table, column, TRUE);

  cal_table_reorder (table, (const guint *)order->data);
  return table;
}
