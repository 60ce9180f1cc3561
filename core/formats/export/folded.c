#include "analyze/costs.h"
#include "analyze/tree.h"
#include "formats/export/exporters.h"

static void
append_function (GString *out, const CalRun *run, CalId id)
{
  const CalFunction *function = cal_names_function (run->names, id);
  gsize start = out->len;

  cal_append_one_line (out, function->name);
  g_strdelimit (out->str + start, ";", ',');

  /* A line that starts with this would be a comment. */
  if (out->str[start] == '#')
    out->str[start] = '_';
  if (id >= CAL_N_PLACEHOLDERS
      && CAL_AT (run->modules, CalModule, function->module)->kind == CAL_MODULE_KERNEL)
    g_string_append (out, "_[k]");
}

static void
write_functions (GString *out, CalView *view, CalId metric)
{
  g_autoptr (CalTable) table = cal_view_costs (view, CAL_LEVEL_FUNCTION, 0);
  guint own = cal_table_find_column (table, "self", CAL_AT (view->run->metrics, CalMetric, metric));

  for (guint row = 0; row < table->n_rows; row++)
    if (cal_table_cell (table, row, own)->number > 0) {
      append_function (out, view->run, CAL_KEY_ID (table->keys[row]));
      g_string_append_printf (out, " %" G_GINT64_FORMAT "\n",
                              cal_table_cell (table, row, own)->number);
    }
}

static void
write_stacks (GString *out, CalView *view, CalId metric)
{
  g_autoptr (CalTable) tree = cal_view_tree (view, &(CalTreeRequest){ metric, .min_total = 1 });
  g_autoptr (GString) path = g_string_new (NULL);
  g_autofree gsize *ends = g_new (gsize, tree->n_rows); /* of each row's path */
  guint own = cal_table_find_column (tree, "self", NULL);

  for (guint row = 0; row < tree->n_rows; row++) {
    CalId parent = tree->parents ? tree->parents[row] : CAL_NONE;

    g_string_truncate (path, parent == CAL_NONE ? 0 : ends[parent]);
    if (parent != CAL_NONE)
      g_string_append_c (path, ';');
    append_function (path, view->run, CAL_KEY_ID (tree->keys[row]));
    ends[row] = path->len;
    if (cal_table_cell (tree, row, own)->number > 0) {
      g_string_append_len (out, path->str, path->len);
      g_string_append_printf (out, " %" G_GINT64_FORMAT "\n",
                              cal_table_cell (tree, row, own)->number);
    }
  }
}

void
cal_write_folded (GString *out, CalView *view, CalId metric)
{
  if (cal_metric_why_no_stacks (CAL_AT (view->run->metrics, CalMetric, metric)))
    write_functions (out, view, metric);
  else
    write_stacks (out, view, metric);
}
