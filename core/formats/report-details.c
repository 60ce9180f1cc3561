#include "analyze/columns.h"
#include "analyze/costs.h"
#include "analyze/listing.h"
#include "analyze/source-text.h"
#include "formats/report-parts.h"

#include <glib/gi18n.h>

/* The lines and instructions of the hot functions. Both tables start with these columns. */
enum {
  HEADING,
  FUNCTION,
  FIRST_COST,
};

static CalTable *
new_table (CalReport *self, const char *id, const char *title)
{
  CalTable *table = cal_table_new (cal_view_run (self->view), id, title);

  cal_report_add_headings (table);
  cal_table_add_column (table, (CalColumn){ "function", "", .audience = CAL_AUDIENCE_SCRIPTS });
  cal_add_cost_columns (table, self->view);
  return table;
}

static GArray *
hot_functions (CalReport *self)
{
  CalTable *functions = cal_report_functions (self);
  GArray *hot
      = cal_report_cut (self, functions, cal_report_sort_column (self), CAL_OPTION_DETAIL_CUTOFF);

  for (guint i = 0; i < hot->len; i++)
    g_array_index (hot, guint, i) = CAL_KEY_ID (functions->keys[g_array_index (hot, guint, i)]);
  return hot;
}

static guint
context_lines (const CalReport *self)
{
  guint lines = 0;

  cal_parse_context_lines (cal_settings_text (self->settings, CAL_OPTION_CONTEXT_LINES), &lines,
                           NULL);
  return lines;
}

/* Adds a row for FUNCTION, with the costs of a row of COSTS unless that is CAL_NONE. */
static guint
add_row (CalTable *table, CalId function, const CalTable *costs, guint cost_row)
{
  guint row = cal_table_add_row (table, cost_row == CAL_NONE ? 0 : costs->keys[cost_row]);
  guint first = cal_table_find_column (costs, "self", NULL);

  cal_table_cell (table, row, FUNCTION)->text
      = cal_names_function (table->run->names, function)->name;
  for (guint i = 0; cost_row != CAL_NONE && i < 2 * table->run->metrics->len; i++)
    *cal_table_cell (table, row, FIRST_COST + i) = *cal_table_cell (costs, cost_row, first + i);
  return row;
}

static void
add_gap (const CalReport *self, CalTable *table, guint text_column)
{
  if (!self->for_scripts && context_lines (self) > 0)
    cal_table_cell (table, cal_table_add_row (table, 0), text_column)->text = "⋮";
}

static void
set_heading (CalReport *self, CalTable *table, guint row, CalId function, const char *place)
{
  g_autofree char *name = cal_report_function_name (self, function);

  cal_table_cell (table, row, HEADING)->text
      = cal_table_take (table, g_strdup_printf ("%s – %s", name, place));
}

static const CalLocation *
row_location (const CalTable *lines, guint row)
{
  return cal_names_location (lines->run->names, CAL_KEY_ID (lines->keys[row]));
}

static int
compare_positions (gconstpointer left, gconstpointer right, gpointer lines)
{
  const CalLocation *a = row_location (lines, *(const guint *)left);
  const CalLocation *b = row_location (lines, *(const guint *)right);
  guint64 first = cal_id_pair (a->file, a->line), second = cal_id_pair (b->file, b->line);

  return (first > second) - (first < second);
}

/* ROWS are rows of LINES in one function and file, by line. */
static void
add_file_lines (CalReport *self, CalTable *table, const CalTable *lines, const guint *rows,
                guint n_rows)
{
  const CalNames *names = table->run->names;
  const CalLocation *place = row_location (lines, rows[0]);
  const char *path = cal_names_file (names, place->file);
  g_autoptr (CalSourceText) source = cal_source_text_new (names, place->file);
  g_autofree char *caveat = cal_source_caveat (names, place->file);
  gint64 context = source->lines->len > 0 ? context_lines (self) : 0;
  guint text_column = table->n_columns - 1;
  guint first_row = table->n_rows;
  gint64 next = 1;

  for (guint i = 0; i < n_rows; i++) {
    gint64 line = row_location (lines, rows[i])->line;
    gint64 following = i + 1 < n_rows ? row_location (lines, rows[i + 1])->line : G_MAXUINT32;
    gint64 last = MAX (line, MIN (MIN (line + context, following - 1), source->lines->len));
    gint64 first = line > source->lines->len ? line : MAX (next, line - context);

    if (i > 0 && first > next)
      add_gap (self, table, text_column);
    for (next = first; next <= last; next++) {
      guint row = add_row (table, place->function, lines, next == line ? rows[i] : CAL_NONE);

      cal_table_cell (table, row, text_column - 2)->text = path;
      cal_table_cell (table, row, text_column - 1)->number = next;
      cal_table_cell (table, row, text_column)->text
          = cal_table_keep (table, cal_source_text_line (source, next));
    }
  }
  set_heading (self, table, first_row, place->function, caveat ? caveat : path);
}

CalTable *
cal_report_lines (CalReport *self)
{
  CalTable *table = new_table (self, "lines", _ ("Source lines of the hot functions"));
  g_autoptr (CalTable) lines = cal_view_costs (self->view, CAL_LEVEL_LINE, 0);
  g_autoptr (GArray) functions = hot_functions (self);

  cal_table_add_column (table, (CalColumn){ "file", "", .audience = CAL_AUDIENCE_SCRIPTS });
  cal_add_column (table, CAL_SHOW_LINE);
  cal_add_column (table, CAL_SHOW_SOURCE_TEXT);
  for (guint i = 0; i < functions->len; i++) {
    g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));

    for (guint row = 0; row < lines->n_rows; row++)
      if (row_location (lines, row)->function == g_array_index (functions, guint, i))
        g_array_append_val (rows, row);
    g_array_sort_with_data (rows, compare_positions, lines);

    const guint *sorted = (const guint *)rows->data;
    for (guint first = 0, end = 1; first < rows->len; end++)
      if (end == rows->len
          || row_location (lines, sorted[end])->file != row_location (lines, sorted[first])->file) {
        add_file_lines (self, table, lines, sorted + first, end - first);
        first = end;
      }
  }
  if (table->n_rows == 0 && functions->len > 0)
    table->note = cal_table_take (table, cal_source_caveat (table->run->names, CAL_NONE));
  return table;
}

/* For each row, whether one with a cost is within CONTEXT rows. */
static guint8 *
mark_context (const CalTable *code, guint context)
{
  guint8 *shown = g_new0 (guint8, code->n_rows);

  for (gint64 row = 0, next = 0; row < code->n_rows; row++)
    if (code->keys[row])
      for (next = MAX (next, row - context); next <= row + context && next < code->n_rows; next++)
        shown[next] = TRUE;
  return shown;
}

static void
add_instructions (CalReport *self, CalTable *table, CalId function)
{
  static const char *const copied[] = { "address", "instruction", "source" };
  g_autoptr (CalTable) code = cal_view_disassembly (self->view, function, CAL_NONE);
  g_autofree guint8 *shown = mark_context (code, context_lines (self));
  CalId module = cal_names_function (table->run->names, function)->module;
  guint is_target = cal_table_find_column (code, "is_jump_target", NULL);
  guint first_copy = table->n_columns - G_N_ELEMENTS (copied);
  guint first_row = table->n_rows;

  for (guint source = 0; source < code->n_rows; source++) {
    if (!shown[source])
      continue;
    if (table->n_rows > first_row && !shown[source - 1])
      add_gap (self, table, first_copy + 1);

    guint row = add_row (table, function, code, source);
    cal_table_cell (table, row, first_copy - 1)->text
        = cal_table_cell (code, source, is_target)->number ? ">" : NULL;
    for (guint i = 0; i < G_N_ELEMENTS (copied); i++) {
      CalCell cell = *cal_table_cell (code, source, cal_table_find_column (code, copied[i], NULL));

      *cal_table_cell (table, row, first_copy + i)
          = i == 0 ? cell : (CalCell){ cal_table_keep (table, cell.text) };
    }
  }
  if (table->n_rows > first_row)
    set_heading (self, table, first_row, function,
                 code->note ? code->note : CAL_AT (table->run->modules, CalModule, module)->name);
}

CalTable *
cal_report_instructions (CalReport *self)
{
  CalTable *table
      = new_table (self, "instructions", _ ("Instructions of the hot functions (> branch target)"));
  g_autoptr (GArray) functions = hot_functions (self);

  cal_table_add_column (table, (CalColumn){ "target", "", .audience = CAL_AUDIENCE_PEOPLE });
  cal_table_add_column (table, (CalColumn){ "address", _ ("Address"), CAL_COLUMN_ADDRESS });
  cal_table_add_column (table, (CalColumn){ "instruction", _ ("Instruction"), CAL_COLUMN_CODE });
  cal_table_add_column (table, (CalColumn){ "source", _ ("Compiled from") });
  for (guint i = 0; i < functions->len; i++)
    add_instructions (self, table, g_array_index (functions, guint, i));
  return table;
}
