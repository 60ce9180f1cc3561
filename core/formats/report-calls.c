#include "analyze/calls.h"
#include "analyze/tree.h"
#include "formats/report-parts.h"

#include <glib/gi18n.h>

/* No cutoff lists more paths than this. */
#define MAX_PATHS 1000
/* People get this many callers of a path, unless they ask for everything in full. */
#define SHORT_PATH 12

static guint
count_paths (CalReport *self)
{
  CalCutoff cutoff = cal_settings_cutoff (self->settings, CAL_OPTION_CALLPATH_CUTOFF);
  double at_most = cutoff.percent > 0 ? 100 / cutoff.percent : MAX_PATHS;

  return MIN (MAX (at_most, cutoff.minimum), MAX_PATHS);
}

static guint
copy_row (CalTable *to, CalId parent, const CalTable *from, guint row)
{
  guint copy = cal_table_add_child (to, from->keys[row], parent);

  for (guint column = 0; column < from->n_columns; column++)
    *cal_table_cell (to, copy, column) = *cal_table_cell (from, row, column);
  return copy;
}

CalTable *
cal_report_hot_paths (CalReport *self)
{
  g_autoptr (CalTable) paths = cal_view_hot_paths (self->view, self->metric, count_paths (self));
  g_autoptr (GArray) leaves = cal_report_cut (self, paths, "self", CAL_OPTION_CALLPATH_CUTOFF);
  CalTable *table = cal_table_select (paths, NULL, 0);
  gboolean whole = self->for_scripts || cal_settings_flag (self->settings, CAL_OPTION_FULL_NAMES);

  table->note = paths->note;
  for (guint i = 0; i < leaves->len; i++) {
    guint leaf = g_array_index (leaves, guint, i);
    guint top = copy_row (table, CAL_NONE, paths, leaf);
    guint left_out = 0;

    for (guint row = leaf + 1; row < paths->n_rows && paths->parents[row] == leaf; row++)
      if (whole || row - leaf <= SHORT_PATH)
        copy_row (table, top, paths, row);
      else
        left_out++;
    if (left_out > 0) {
      guint row = cal_table_add_child (table, 0, top);

      cal_table_cell (table, row, 0)->text = cal_table_take (
          table,
          g_strdup_printf (ngettext ("… and %u more caller", "… and %u more callers", left_out),
                           left_out));
    }
  }
  return table;
}

enum {
  ENTRY,
  RELATION,
  FUNCTION,
  SHOWN_FUNCTION,
  TOTAL,
  SELF,
  CALLS,
  MODULE,
  HEADING,
};

/* The column with this id of the metric that counts calls, unless the report is about that. */
static guint
find_counts (const CalReport *self, const CalTable *table, const char *id)
{
  return cal_table_find_counts (table, id, CAL_AT (table->run->metrics, CalMetric, self->metric));
}

static gint64
count_at (const CalTable *table, guint row, guint column)
{
  return column == CAL_NONE ? CAL_ABSENT : cal_table_cell (table, row, column)->number;
}

static guint
add_graph_row (CalReport *self, CalTable *table, CalId entry, const char *relation,
               const char *mark, CalKey key)
{
  const CalFunction *function = cal_names_function (table->run->names, CAL_KEY_ID (key));
  g_autofree char *name = cal_report_function_name (self, CAL_KEY_ID (key));
  guint row = cal_table_add_row (table, key);

  cal_table_cell (table, row, ENTRY)->text = cal_names_function (table->run->names, entry)->name;
  cal_table_cell (table, row, RELATION)->text = relation;
  cal_table_cell (table, row, FUNCTION)->text = function->name;
  cal_table_cell (table, row, SHOWN_FUNCTION)->text
      = cal_table_take (table, g_strconcat (mark, name, NULL));
  cal_table_cell (table, row, MODULE)->text
      = CAL_AT (table->run->modules, CalModule, function->module)->name;
  return row;
}

static void
add_neighbours (CalReport *self, CalTable *table, CalId entry, CalTable *calls, gboolean callers)
{
  g_autoptr (CalTable) neighbours
      = (callers ? cal_calls_callers : cal_calls_callees) (calls, entry);
  guint value = cal_report_column (self, neighbours, "value");
  guint counts = find_counts (self, neighbours, "value");
  g_autoptr (GArray) order = cal_table_order (neighbours, value, TRUE);
  CalCutoff cutoff = cal_settings_cutoff (self->settings, CAL_OPTION_SUMMARY_CUTOFF);

  for (guint i = 0; i < order->len; i++) {
    guint call = g_array_index (order, guint, i);
    gint64 cost = cal_table_cell (neighbours, call, value)->number;
    gint64 n_calls = count_at (neighbours, call, counts);

    /* A call that was counted is listed, however little time it took. */
    if (n_calls <= 0
        && (cost <= 0
            || (i >= cutoff.minimum
                && cost < cutoff.percent / 100 * cal_view_total (self->view, self->metric))))
      continue;

    guint row = add_graph_row (self, table, entry, callers ? "caller" : "callee",
                               callers ? "  ← " : "  → ", neighbours->keys[call]);
    cal_table_cell (table, row, TOTAL)->number = cost;
    cal_table_cell (table, row, CALLS)->number = n_calls;
  }
}

CalTable *
cal_report_call_graph (CalReport *self)
{
  CalTable *functions = cal_report_functions (self);
  g_autoptr (CalTable) calls = cal_view_calls (self->view);
  g_autoptr (GArray) entries
      = cal_report_cut (self, functions, "total", CAL_OPTION_CALLPATH_CUTOFF);
  CalTable *table
      = cal_table_new (functions->run, "call_graph", _ ("Call graph (← caller, → callee)"));
  guint total = cal_report_column (self, functions, "total");
  guint own = cal_report_column (self, functions, "self");
  guint counts = find_counts (self, functions, "self");

  cal_table_add_column (table, (CalColumn){ "entry", "", .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ "relation", "", .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ "function", "", .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ "function", _ ("Function"), CAL_COLUMN_CODE,
                                            .audience = CAL_AUDIENCE_PEOPLE });
  cal_table_add_column (table, functions->columns[total]);
  cal_table_add_column (table, functions->columns[own]);
  cal_table_add_column (table, (CalColumn){ "calls", _ ("Calls"), CAL_COLUMN_QUANTITY,
                                            .audience = counts == CAL_NONE ? CAL_AUDIENCE_INTERNAL
                                                                           : CAL_AUDIENCE_ALL });
  cal_table_add_column (table, (CalColumn){ "module", _ ("Module") });
  cal_report_add_headings (table);

  for (guint i = 0; i < entries->len; i++) {
    guint source = g_array_index (entries, guint, i);
    CalId entry = CAL_KEY_ID (functions->keys[source]);
    guint first = table->n_rows;

    add_neighbours (self, table, entry, calls, TRUE);

    guint row = add_graph_row (self, table, entry, "function", "", functions->keys[source]);
    *cal_table_cell (table, row, TOTAL) = *cal_table_cell (functions, source, total);
    *cal_table_cell (table, row, SELF) = *cal_table_cell (functions, source, own);
    cal_table_cell (table, row, CALLS)->number = count_at (functions, source, counts);
    add_neighbours (self, table, entry, calls, FALSE);
    cal_table_cell (table, first, HEADING)->text = i > 0 ? "" : NULL;
  }
  return table;
}
