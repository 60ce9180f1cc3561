#include "model/table.h"

#include <math.h>

CalTable *
cal_table_new (CalRun *run, const char *id, const char *title)
{
  CalTable *self = g_atomic_rc_box_new0 (CalTable);

  self->id = id;
  self->title = title;
  self->run = run ? cal_run_ref (run) : NULL;
  self->strings = g_string_chunk_new (4096);
  return self;
}

CalTable *
cal_table_ref (CalTable *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
table_clear (gpointer data)
{
  CalTable *self = data;

  for (guint i = 0; i < self->n_columns; i++)
    g_free (self->columns[i].cells);
  g_free (self->columns);
  g_free (self->keys);
  g_free (self->parents);
  g_string_chunk_free (self->strings);
  g_clear_pointer (&self->origin, cal_table_unref);
  g_clear_pointer (&self->run, cal_run_unref);
}

void
cal_table_unref (CalTable *self)
{
  g_atomic_rc_box_release_full (self, table_clear);
}

const char *
cal_table_keep (CalTable *self, const char *text)
{
  return text ? g_string_chunk_insert (self->strings, text) : NULL;
}

const char *
cal_table_take (CalTable *self, char *text)
{
  const char *kept = cal_table_keep (self, text);

  g_free (text);
  return kept;
}

static CalCell
absent_cell (const CalColumn *column)
{
  if (cal_column_is_text (column))
    return (CalCell){ .text = NULL };
  if (cal_column_is_real (column))
    return (CalCell){ .real = NAN };
  return (CalCell){ .number = CAL_ABSENT };
}

guint
cal_table_add_column (CalTable *self, CalColumn column)
{
  column.cells = g_new (CalCell, self->capacity);
  for (guint row = 0; row < self->n_rows; row++)
    column.cells[row] = absent_cell (&column);
  self->columns = g_renew (CalColumn, self->columns, self->n_columns + 1);
  self->columns[self->n_columns] = column;
  return self->n_columns++;
}

static void
grow (CalTable *self)
{
  self->capacity = MAX (self->capacity * 2, 16);
  self->keys = g_renew (CalKey, self->keys, self->capacity);
  if (self->parents)
    self->parents = g_renew (CalId, self->parents, self->capacity);
  for (guint i = 0; i < self->n_columns; i++)
    self->columns[i].cells = g_renew (CalCell, self->columns[i].cells, self->capacity);
}

guint
cal_table_add_row (CalTable *self, CalKey key)
{
  guint row = self->n_rows;

  if (row == self->capacity)
    grow (self);
  self->keys[row] = key;
  if (self->parents)
    self->parents[row] = CAL_NONE;
  for (guint i = 0; i < self->n_columns; i++)
    self->columns[i].cells[row] = absent_cell (&self->columns[i]);
  return self->n_rows++;
}

guint
cal_table_add_child (CalTable *self, CalKey key, CalId parent)
{
  guint row = cal_table_add_row (self, key);

  if (!self->parents) {
    self->parents = g_new (CalId, self->capacity);
    for (guint i = 0; i < row; i++)
      self->parents[i] = CAL_NONE;
  }
  self->parents[row] = parent;
  return row;
}

void
cal_table_add_columns (CalTable *self, const CalColumn *columns, guint n_columns)
{
  for (guint i = 0; i < n_columns; i++)
    cal_table_add_column (self, columns[i]);
}

void
cal_table_add_cells (CalTable *self, const CalCell *cells)
{
  guint row = cal_table_add_row (self, 0);

  for (guint column = 0; column < self->n_columns; column++)
    *cal_table_cell (self, row, column) = cells[column];
}

guint
cal_table_find_column (const CalTable *self, const char *id, const CalMetric *metric)
{
  for (guint i = 0; i < self->n_columns; i++)
    if (g_str_equal (self->columns[i].id, id) && (!metric || self->columns[i].metric == metric))
      return i;
  return CAL_NONE;
}

guint
cal_table_find_row (const CalTable *self, CalKey key)
{
  for (guint row = 0; row < self->n_rows; row++)
    if (self->keys[row] == key)
      return row;
  return CAL_NONE;
}

guint
cal_table_depth (const CalTable *self, guint row)
{
  guint depth = 0;

  while (self->parents && (row = self->parents[row]) != CAL_NONE)
    depth++;
  return depth;
}

gboolean
cal_table_is_absent (const CalTable *self, guint row, guint column)
{
  const CalCell *cell = cal_table_cell (self, row, column);

  if (cal_column_is_text (&self->columns[column]))
    return cell->text == NULL;
  if (cal_column_is_real (&self->columns[column]))
    return isnan (cell->real);
  return cell->number == CAL_ABSENT;
}

char *
cal_table_format (const CalTable *self, guint row, guint column)
{
  const CalColumn *format = &self->columns[column];
  const CalCell *cell = &format->cells[row];

  if (format->type == CAL_COLUMN_QUANTITY)
    return (format->is_change ? cal_format_difference : cal_format_quantity) (format->unit,
                                                                              cell->number);
  if (cal_table_is_absent (self, row, column))
    return g_strdup ("");

  switch (format->type) {
  case CAL_COLUMN_INTEGER:
    return g_strdup_printf ("%" G_GINT64_FORMAT, cell->number);
  case CAL_COLUMN_ADDRESS:
    return g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", cell->number);
  case CAL_COLUMN_DATE:
    return cal_format_date (cell->number);
  case CAL_COLUMN_REAL:
    return g_strdup_printf ("%.6g", cell->real);
  case CAL_COLUMN_PERCENT:
    return format->is_change ? cal_format_change (cell->real / 100)
                             : g_strdup_printf ("%.1f%%", cell->real);
  default:
    return g_strdup (cell->text);
  }
}

typedef struct {
  const CalColumn *column;
  int direction;
} Ordering;

static int
compare_rows (gconstpointer left, gconstpointer right, gpointer data)
{
  const Ordering *ordering = data;
  CalCell a = ordering->column->cells[*(const guint *)left];
  CalCell b = ordering->column->cells[*(const guint *)right];

  if (cal_column_is_text (ordering->column))
    return ordering->direction > 0 ? strcasecmp (a.text, b.text) : strcasecmp (b.text, a.text);
  if (cal_column_is_real (ordering->column))
    return ordering->direction * ((a.real > b.real) - (a.real < b.real));
  return ordering->direction * ((a.number > b.number) - (a.number < b.number));
}

GArray *
cal_table_order (const CalTable *self, guint column, gboolean descending)
{
  GArray *rows = g_array_sized_new (FALSE, FALSE, sizeof (guint), self->n_rows);
  Ordering ordering = { &self->columns[column], descending ? -1 : 1 };

  for (guint row = 0; row < self->n_rows; row++)
    if (!cal_table_is_absent (self, row, column))
      g_array_append_val (rows, row);
  g_array_sort_with_data (rows, compare_rows, &ordering);
  for (guint row = 0; row < self->n_rows; row++)
    if (cal_table_is_absent (self, row, column))
      g_array_append_val (rows, row);
  return rows;
}

void
cal_table_reorder (CalTable *self, const guint *rows)
{
  g_autofree CalKey *keys = self->keys;

  self->capacity = self->n_rows;
  self->keys = g_new (CalKey, self->n_rows);
  for (guint i = 0; i < self->n_rows; i++)
    self->keys[i] = keys[rows[i]];
  for (guint column = 0; column < self->n_columns; column++) {
    g_autofree CalCell *cells = self->columns[column].cells;

    self->columns[column].cells = g_new (CalCell, self->n_rows);
    for (guint i = 0; i < self->n_rows; i++)
      self->columns[column].cells[i] = cells[rows[i]];
  }
}

CalTable *
cal_table_select (CalTable *self, const guint *rows, guint n_rows)
{
  CalTable *selection = cal_table_new (self->run, self->id, self->title);

  selection->origin = cal_table_ref (self);
  selection->note = self->note;
  selection->capacity = n_rows;
  selection->keys = g_new (CalKey, n_rows);
  for (guint column = 0; column < self->n_columns; column++) {
    cal_table_add_column (selection, self->columns[column]);
    for (guint i = 0; i < n_rows; i++)
      *cal_table_cell (selection, i, column) = *cal_table_cell (self, rows[i], column);
  }
  for (guint i = 0; i < n_rows; i++)
    selection->keys[i] = self->keys[rows[i]];
  selection->n_rows = n_rows;
  return selection;
}
