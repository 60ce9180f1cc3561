#include "analyze/costs.h"
#include "formats/report-parts.h"

#include <glib/gi18n.h>

/* The function summary, once for each thread or module. */

static CalTable *
cut (const CalReport *report, CalTable *functions)
{
  g_autoptr (GArray) rows = cal_report_cut (report, functions, cal_report_sort_column (report),
                                            CAL_OPTION_SUMMARY_CUTOFF);

  return cal_table_select (functions, (const guint *)rows->data, rows->len);
}

/* The cutoff applies to the thread's own total. */
static CalTable *
summarize_thread (const CalReport *whole, CalId thread)
{
  g_autoptr (GArray) filter = g_array_copy ((GArray *)cal_view_filter (whole->view));

  cal_filter_remove_kind (filter, CAL_TERM_THREAD);
  cal_filter_add (filter, (CalTerm){ CAL_TERM_THREAD, thread });

  g_autoptr (CalView) view = cal_view_new (cal_view_run (whole->view), filter);
  CalReport part = { view, whole->settings, whole->metric, whole->sort_key };
  g_autoptr (CalTable) functions = cal_report_functions (&part);

  return cut (&part, functions);
}

static CalTable *
summarize_module (CalReport *report, CalId module)
{
  CalTable *all = cal_report_functions (report);
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint row = 0; row < all->n_rows; row++)
    if (cal_names_function (all->run->names, CAL_KEY_ID (all->keys[row]))->module == module)
      g_array_append_val (rows, row);

  g_autoptr (CalTable) functions = cal_table_select (all, (const guint *)rows->data, rows->len);
  return cut (report, functions);
}

static void
append_part (CalTable *table, const CalTable *part, const char *heading, const CalCell *owner)
{
  for (guint source = 0; source < part->n_rows; source++) {
    guint row = cal_table_add_row (table, part->keys[source]);

    for (guint column = 0; column < part->n_columns; column++) {
      CalCell cell = *cal_table_cell (part, source, column);

      if (cal_column_is_text (&part->columns[column]))
        cell.text = cal_table_keep (table, cell.text);
      *cal_table_cell (table, row, column) = cell;
    }
    cal_table_cell (table, row, part->n_columns)->text = source == 0 ? heading : NULL;
    for (guint column = part->n_columns + 1; column < table->n_columns; column++)
      *cal_table_cell (table, row, column) = owner[column - part->n_columns - 1];
  }
}

CalTable *
cal_report_functions_by (CalReport *self, CalLevel level)
{
  gboolean by_thread = level == CAL_LEVEL_THREAD;
  g_autoptr (CalTable) parts = cal_view_costs (self->view, level, 0);
  g_autoptr (GArray) rows = cal_report_cut (
      self, parts, "self", by_thread ? CAL_OPTION_PROCESS_CUTOFF : CAL_OPTION_SUMMARY_CUTOFF);
  CalTable *table = cal_table_select (cal_report_functions (self), NULL, 0);

  table->id = by_thread ? "thread_functions" : "module_functions";
  table->title = by_thread ? _ ("Functions of each thread") : _ ("Functions of each module");
  cal_report_add_headings (table);
  if (by_thread) {
    cal_table_add_column (table, (CalColumn){ "thread", "", .audience = CAL_AUDIENCE_SCRIPTS });
    cal_table_add_column (
        table, (CalColumn){ "tid", "", CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_SCRIPTS });
  }

  for (guint i = 0; i < rows->len; i++) {
    CalTerm term = { by_thread ? CAL_TERM_THREAD : CAL_TERM_MODULE,
                     CAL_KEY_ID (parts->keys[g_array_index (rows, guint, i)]) };
    g_autoptr (CalTable) part
        = by_thread ? summarize_thread (self, term.id) : summarize_module (self, term.id);
    const CalThread *thread = by_thread ? CAL_AT (table->run->threads, CalThread, term.id) : NULL;

    append_part (
        table, part, cal_table_take (table, cal_term_describe (&term, table->run)),
        (CalCell[]){ { thread ? thread->name : NULL }, { .number = thread ? thread->tid : 0 } });
  }
  return table;
}
