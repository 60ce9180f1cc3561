#pragma once

#include "analyze/stacks.h"

/* The columns that several analyses share. */

typedef enum {
  CAL_SHOW_FUNCTION,
  CAL_SHOW_MODULE,
  CAL_SHOW_FILE,
  CAL_SHOW_LINE,
  CAL_SHOW_SOURCE_TEXT,
  CAL_SHOW_PROCESS,
  CAL_SHOW_PID,
  CAL_SHOW_COMMAND,
  CAL_SHOW_SELF, /* these need a metric */
  CAL_SHOW_TOTAL,
  CAL_SHOW_VALUE,
} CalStandardColumn;

guint cal_add_column (CalTable *table, CalStandardColumn which);
guint cal_add_metric_column (CalTable *table, CalStandardColumn which, const CalView *view,
                             CalId metric);

/* A number that only the code that shows the table reads. */
guint cal_add_internal_column (CalTable *table, const char *id);

/* Self and total for each metric. Returns the first. */
guint cal_add_cost_columns (CalTable *table, const CalView *view);

/* Whether GROUP has a cost in a result of cal_stacks_sum(). */
gboolean cal_has_cost (const CalView *view, const CalCost *costs, guint n_groups, CalId group);

/* Fills the columns from cal_add_cost_columns() with the cost of GROUP. */
void cal_set_costs (CalTable *table, guint row, guint first_column, const CalCost *costs,
                    guint n_groups, CalId group);

/* Fills the column for a function's name, and the one for its module. */
void cal_set_function (CalTable *table, guint row, guint name_column, guint module_column,
                       CalId function);

/* Line 0 is absent. */
static inline gint64
cal_line_cell (guint32 line)
{
  return line ? (gint64)line : CAL_ABSENT;
}

/* Takes TABLE, and returns it in descending order of a column. */
CalTable *cal_heaviest_first (CalTable *table, guint column);
