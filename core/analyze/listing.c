#include "analyze/listing.h"

#include "analyze/columns.h"
#include "analyze/costs.h"
#include "analyze/coverage.h"
#include "analyze/scope.h"
#include "analyze/source-text.h"

#include <glib/gi18n.h>

GArray *
cal_view_function_files (CalView *view, CalId function)
{
  g_autoptr (CalTable) table
      = cal_view_costs (view, CAL_LEVEL_FILE, CAL_KEY (CAL_LEVEL_FUNCTION, function));
  g_autoptr (GArray) order
      = cal_table_order (table, cal_table_find_column (table, "total", NULL), TRUE);
  GArray *files = g_array_new (FALSE, FALSE, sizeof (CalId));

  for (guint i = 0; i < order->len; i++) {
    CalId file = CAL_KEY_ID (table->keys[g_array_index (order, guint, i)]);

    if (file != CAL_NONE)
      g_array_append_val (files, file);
  }

  /* A function that never ran has no cost in any file. */
  if (files->len == 0 && cal_names_function (view->run->names, function)->file != CAL_NONE
      && cal_view_coverage_state (view, function) != CAL_COVERAGE_UNKNOWN)
    g_array_append_vals (files, &cal_names_function (view->run->names, function)->file, 1);
  return files;
}

/* The lines of a file that steps are on. Line numbers come from debug information, and can be
 * anything, so they are no index. */
typedef struct {
  guint32 number;
  CalId location;
  gboolean in_function;
} Line;

static int
compare_lines (gconstpointer a, gconstpointer b, gpointer lines)
{
  guint32 left = ((const Line *)lines)[*(const CalId *)a].number;
  guint32 right = ((const Line *)lines)[*(const CalId *)b].number;

  return (left > right) - (left < right);
}

static CalCost *
sum_lines (CalView *view, CalId file, CalId function, GArray *lines)
{
  const CalStacks *stacks = view->stacks;
  g_autofree CalId *groups = g_new (CalId, stacks->steps->len);
  g_auto (CalIndexMap) ids = { 0 };

  for (CalId step = 0; step < stacks->steps->len; step++) {
    const CalLocation *location
        = cal_names_location (view->run->names, cal_stacks_step (stacks, step)->location);

    groups[step] = location->file == file && location->line
                       ? cal_index_map_intern (&ids, location->line, 0, lines->len)
                       : CAL_NONE;
    if (groups[step] == lines->len)
      g_array_append_vals (lines, &(Line){ location->line, CAL_NONE }, 1);
  }

  /* Steps exist whatever the filter; only those of a node or an arc have a cost. */
  for (guint i = 0; i < stacks->n_nodes + stacks->arcs->len; i++)
    for (CalId id = i < stacks->n_nodes ? stacks->nodes[i].step
                                        : CAL_AT (stacks->arcs, CalArc, i - stacks->n_nodes)->site,
               last = cal_stacks_step (stacks, id)->last;
         id <= last; id++) {
      Line *line = groups[id] == CAL_NONE ? NULL : CAL_AT (lines, Line, groups[id]);

      if (line && !line->in_function) {
        line->location = cal_step_id (view->run, cal_stacks_step (stacks, id), CAL_LEVEL_LINE);
        line->in_function = cal_stacks_step (stacks, id)->function == function;
      }
    }
  return cal_stacks_sum_places (stacks, groups, lines->len);
}

enum {
  NUMBER,
  TEXT,
  IN_FUNCTION,
  FIRST_COST,
};

static guint
add_line (CalTable *table, guint32 number, const CalSourceText *source)
{
  guint row = cal_table_add_row (table, 0);

  cal_table_cell (table, row, NUMBER)->number = number;
  cal_table_cell (table, row, TEXT)->text
      = cal_table_keep (table, cal_source_text_line (source, number));
  cal_table_cell (table, row, IN_FUNCTION)->number = FALSE;
  return row;
}

/* A line that declares several functions, as a template does, has the best of their states. */
static void
mark_coverage (CalView *view, CalTable *table, CalId file, CalId selected, guint n_lines)
{
  const CalNames *names = view->run->names;
  guint column = cal_add_internal_column (table, "coverage");

  for (CalId id = 0; view->coverage && id < names->functions->len; id++) {
    guint row = cal_names_function (names, id)->line - 1;

    if (cal_names_function (names, id)->file != file || row >= n_lines || !view->coverage[id])
      continue;

    CalCell *state = cal_table_cell (table, row, column);

    state->number = MAX (state->number, view->coverage[id]);
    cal_table_cell (table, row, IN_FUNCTION)->number |= id == selected;
    if (!table->keys[row])
      table->keys[row] = CAL_KEY (CAL_LEVEL_FUNCTION, id);
  }
}

CalTable *
cal_view_source (CalView *view, CalId file, CalId function)
{
  CalTable *table = cal_table_new (view->run, "source", _ ("Source"));
  g_autoptr (CalSourceText) source = cal_source_text_new (view->run->names, file);
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (Line));
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (CalId));
  g_autofree CalCost *costs = sum_lines (view, file, function, lines);

  table->note = cal_table_take (table, cal_source_caveat (view->run->names, file));
  cal_add_column (table, CAL_SHOW_LINE);
  cal_add_column (table, CAL_SHOW_SOURCE_TEXT);
  cal_add_internal_column (table, "in_function");
  cal_add_cost_columns (table, view);

  for (guint number = 1; number <= source->lines->len; number++)
    add_line (table, number, source);
  for (CalId id = 0; id < lines->len; id++)
    if (cal_has_cost (view, costs, lines->len, id))
      g_array_append_val (order, id);
  g_array_sort_with_data (order, compare_lines, lines->data);

  for (guint i = 0; i < order->len; i++) {
    CalId id = g_array_index (order, CalId, i);
    const Line *line = CAL_AT (lines, Line, id);
    guint row = line->number <= source->lines->len ? line->number - 1
                                                   : add_line (table, line->number, source);

    table->keys[row] = CAL_KEY (CAL_LEVEL_LINE, line->location);
    cal_table_cell (table, row, IN_FUNCTION)->number = line->in_function;
    cal_set_costs (table, row, FIRST_COST, costs, lines->len, id);
  }
  mark_coverage (view, table, file, function, source->lines->len);
  return table;
}

CalTable *
cal_view_disassembly (CalView *view, CalId function, CalId file)
{
  return cal_view_instructions (view, CAL_KEY (CAL_LEVEL_FUNCTION, function), file);
}
