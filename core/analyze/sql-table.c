#include "analyze/sql-table.h"

typedef struct {
  sqlite3_vtab base;
  CalTable *table;
  guint n_metrics; /* 0 if the table's columns have none */
  guint n_columns;
  guint *columns; /* at metric * n_columns + SQL column: the table's, or CAL_NONE for "metric" */
} Table;

typedef struct {
  sqlite3_vtab_cursor base;
  guint metric, row;
} Cursor;

static const CalMetric *
metric_at (const Table *self, guint metric)
{
  return CAL_AT (self->table->run->metrics, CalMetric, metric);
}

/* Chooses the columns, and returns their declaration. */
static char *
lay_out (Table *self)
{
  const CalTable *table = self->table;
  g_autoptr (GArray) chosen = g_array_new (FALSE, FALSE, sizeof (guint));
  GString *sql = g_string_new ("CREATE TABLE x (");

  for (guint i = 0; i < table->n_columns; i++) {
    const CalColumn *column = &table->columns[i];

    if (column->metric && self->n_metrics == 0) {
      self->n_metrics = table->run->metrics->len;
      g_array_prepend_vals (chosen, &(guint){ CAL_NONE }, 1);
    }
    if (cal_column_is_for_scripts (column)
        && (!column->metric || column->metric == metric_at (self, 0)))
      g_array_append_val (chosen, i);
  }

  self->n_columns = chosen->len;
  self->columns = g_new (guint, chosen->len * MAX (self->n_metrics, 1));
  for (guint i = 0; i < chosen->len; i++) {
    guint index = g_array_index (chosen, guint, i);
    const CalColumn *column = index == CAL_NONE ? NULL : &table->columns[index];

    g_string_append_printf (sql, "%s\"%s\" %s", i ? ", " : "", column ? column->id : "metric",
                            !column || cal_column_is_text (column) ? "TEXT" : "NUMERIC");
    for (guint metric = 0; metric < MAX (self->n_metrics, 1); metric++)
      self->columns[metric * chosen->len + i]
          = column && column->metric
                ? cal_table_find_column (table, column->id, metric_at (self, metric))
                : index;
  }
  return g_string_free (g_string_append_c (sql, ')'), FALSE);
}

static int
table_connect (sqlite3 *db, void *data, int argc, const char *const *argv, sqlite3_vtab **result,
               char **message)
{
  CalTableSource *source = data;
  g_autoptr (GError) error = NULL;
  CalTable *table = source->make (argv[0], source->data, &error);

  if (!table) {
    *message = sqlite3_mprintf ("%s", error->message);
    return SQLITE_ERROR;
  }

  Table *self = g_new0 (Table, 1);
  self->table = table;
  *result = &self->base;

  g_autofree char *declaration = lay_out (self);
  return sqlite3_declare_vtab (db, declaration);
}

static int
table_disconnect (sqlite3_vtab *base)
{
  Table *self = (Table *)base;

  cal_table_unref (self->table);
  g_free (self->columns);
  g_free (self);
  return SQLITE_OK;
}

static int
table_best_index (sqlite3_vtab *base, sqlite3_index_info *info)
{
  info->estimatedCost = info->estimatedRows = ((Table *)base)->table->n_rows + 1;
  return SQLITE_OK;
}

static int
cursor_open (sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
  *result = (sqlite3_vtab_cursor *)g_new0 (Cursor, 1);
  return SQLITE_OK;
}

static int
cursor_close (sqlite3_vtab_cursor *cursor)
{
  g_free (cursor);
  return SQLITE_OK;
}

static int
cursor_eof (sqlite3_vtab_cursor *base)
{
  const Table *self = (const Table *)base->pVtab;

  return self->table->n_rows == 0 || ((Cursor *)base)->metric >= MAX (self->n_metrics, 1);
}

static gboolean
is_shown (const Table *self, const Cursor *cursor)
{
  for (guint i = 0; self->n_metrics > 1 && i < self->n_columns; i++) {
    guint column = self->columns[cursor->metric * self->n_columns + i];

    if (column != CAL_NONE && self->table->columns[column].metric
        && cal_table_cell (self->table, cursor->row, column)->number
               >= (self->table->columns[column].metric->callers != CAL_CALLERS_REACHED))
      return TRUE;
  }
  return self->n_metrics <= 1;
}

static int
cursor_next (sqlite3_vtab_cursor *base)
{
  const Table *self = (const Table *)base->pVtab;
  Cursor *cursor = (Cursor *)base;

  do {
    if (++cursor->row >= self->table->n_rows) {
      cursor->row = 0;
      cursor->metric++;
    }
  } while (!cursor_eof (base) && !is_shown (self, cursor));
  return SQLITE_OK;
}

static int
cursor_filter (sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
               sqlite3_value **argv)
{
  Cursor *cursor = (Cursor *)base;

  cursor->metric = 0;
  cursor->row = G_MAXUINT; /* just before the first */
  return cursor_next (base);
}

static int
cursor_column (sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
  const Table *self = (const Table *)base->pVtab;
  const Cursor *cursor = (const Cursor *)base;
  guint column = self->columns[cursor->metric * self->n_columns + index];

  if (column == CAL_NONE) {
    sqlite3_result_text (context, metric_at (self, cursor->metric)->name, -1, SQLITE_STATIC);
    return SQLITE_OK;
  }

  const CalCell *cell = cal_table_cell (self->table, cursor->row, column);
  if (cal_table_is_absent (self->table, cursor->row, column))
    sqlite3_result_null (context);
  else if (cal_column_is_text (&self->table->columns[column]))
    sqlite3_result_text (context, cell->text, -1, SQLITE_STATIC);
  else if (cal_column_is_real (&self->table->columns[column]))
    sqlite3_result_double (context, cell->real);
  else
    sqlite3_result_int64 (context, cell->number);
  return SQLITE_OK;
}

static int
cursor_rowid (sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
  *id = cal_id_pair (((Cursor *)base)->metric, ((Cursor *)base)->row);
  return SQLITE_OK;
}

void
cal_sql_add_table (sqlite3 *db, const char *name, CalTableSource *source)
{
  /* With no xCreate, the module is itself a table, connected when a query names it. */
  static const sqlite3_module module = {
    .xConnect = table_connect,
    .xBestIndex = table_best_index,
    .xDisconnect = table_disconnect,
    .xOpen = cursor_open,
    .xClose = cursor_close,
    .xFilter = cursor_filter,
    .xNext = cursor_next,
    .xEof = cursor_eof,
    .xColumn = cursor_column,
    .xRowid = cursor_rowid,
  };

  sqlite3_create_module (db, name, &module, source);
}
