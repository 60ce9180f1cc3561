#include "analyze/sql.h"

#include "analyze/branches.h"
#include "analyze/calls.h"
#include "analyze/costs.h"
#include "analyze/coverage.h"
#include "analyze/facts.h"
#include "analyze/latency.h"
#include "analyze/ranks.h"
#include "analyze/sql-table.h"
#include "analyze/usage.h"
#include "analyze/waits.h"
#include "model/error.h"

#include <glib/gi18n.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)

static CalTable *
holders (CalView *view)
{
  return cal_view_wait_places (view, CAL_NONE);
}

static CalTable *
coverage (CalView *view)
{
  return cal_view_coverage (view, CAL_COVERAGE_DEPTHS);
}

static CalTable *
figures (CalRun *run)
{
  return cal_run_figures (run, NULL);
}

static const struct {
  const char *name;
  CalLevel level;
  CalTable *(*make) (CalView *view);
  CalTable *(*make_of_run) (CalRun *run);
  CalTable *(*make_at_level) (CalView *view, CalLevel level);
} tables[] = {
  { "runs", CAL_LEVEL_RUN },
  { "metrics", .make = cal_view_metrics },
  { "processes", CAL_LEVEL_PROCESS },
  { "process_tree", .make = cal_view_process_tree },
  { "threads", CAL_LEVEL_THREAD },
  { "modules", CAL_LEVEL_MODULE },
  { "files", CAL_LEVEL_FILE },
  { "functions", CAL_LEVEL_FUNCTION },
  { "lines", CAL_LEVEL_LINE },
  { "calls", .make = cal_view_calls },
  { "coverage", .make = coverage },
  { "not_counted", .make = cal_view_not_counted },
  { "waits", .make = cal_view_waits },
  { "holders", .make = holders },
  { "data_objects", .make = cal_view_data_objects },
  { "latency", CAL_LEVEL_FUNCTION, .make_at_level = cal_view_latency },
  { "line_latency", CAL_LEVEL_LINE, .make_at_level = cal_view_latency },
  { "instruction_latency", CAL_LEVEL_INSTRUCTION, .make_at_level = cal_view_latency },
  { "data_latency", CAL_LEVEL_OBJECT, .make_at_level = cal_view_latency },
  { "memory_levels", .make = cal_view_memory_levels },
  { "branches", .make = cal_view_branches },
  { "ranks", .make = cal_view_ranks },
  { "rank_spread", .make = cal_view_rank_spread },
  { "figures", .make_of_run = figures },
  { "gauges", .make_of_run = cal_run_gauges },
  { "readings", .make_of_run = cal_run_readings },
  { "quality", .make_of_run = cal_run_quality },
  { "diagnostics", .make_of_run = cal_run_diagnostics },
};

typedef struct {
  GPtrArray *runs;
  CalViewLoader load_view;
  gpointer data;
  CalView *view;
  GError *load_error;
} Subject;

static CalTable *
make_table (const char *name, gpointer data, GError **error)
{
  Subject *subject = data;
  guint i = 0;

  while (!g_str_equal (tables[i].name, name))
    i++;
  if (tables[i].level == CAL_LEVEL_RUN)
    return cal_runs_table (subject->runs);
  if (!subject->view && !subject->load_error)
    subject->view = subject->load_view (subject->data, &subject->load_error);
  if (!subject->view) {
    g_propagate_error (error, g_error_copy (subject->load_error));
    return NULL;
  }
  if (tables[i].make_at_level)
    return tables[i].make_at_level (subject->view, tables[i].level);
  if (tables[i].make_of_run)
    return tables[i].make_of_run (cal_view_run (subject->view));
  return tables[i].make ? tables[i].make (subject->view)
                        : cal_view_costs (subject->view, tables[i].level, 0);
}

static int
allow_reading (void *data, int action, const char *table, const char *column, const char *database,
               const char *trigger)
{
  /* Connecting a virtual table asks to update the schema, though it changes nothing. */
  return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION
                 || action == SQLITE_RECURSIVE
                 || (action == SQLITE_UPDATE && g_str_equal (table, "sqlite_master"))
             ? SQLITE_OK
             : SQLITE_DENY;
}

/* SQLite types values, not columns, so a column gets the type that holds all of its values. */
static void
add_result_column (CalTable *table, const char *name, GPtrArray *values, guint n_columns)
{
  guint index = table->n_columns;
  CalColumnType type = CAL_COLUMN_INTEGER;

  for (guint i = index; i < values->len; i += n_columns) {
    int value_type = sqlite3_value_type (values->pdata[i]);

    if (value_type == SQLITE_TEXT || value_type == SQLITE_BLOB)
      type = CAL_COLUMN_TEXT;
    else if (value_type == SQLITE_FLOAT && type == CAL_COLUMN_INTEGER)
      type = CAL_COLUMN_REAL;
  }

  name = cal_table_take (table, g_utf8_make_valid (name, -1));
  cal_table_add_column (table, (CalColumn){ name, name, type });
  for (guint row = 0; row < table->n_rows; row++) {
    sqlite3_value *value = values->pdata[row * n_columns + index];
    CalCell *cell = cal_table_cell (table, row, index);

    if (sqlite3_value_type (value) == SQLITE_NULL)
      continue;
    if (type == CAL_COLUMN_INTEGER)
      cell->number = sqlite3_value_int64 (value);
    else if (type == CAL_COLUMN_REAL)
      cell->real = sqlite3_value_double (value);
    else
      cell->text = cal_table_take (
          table, g_utf8_make_valid ((const char *)sqlite3_value_text (value), -1));
  }
}

/* NULL if the statement fails. */
static CalTable *
read_result (sqlite3_stmt *statement)
{
  g_autoptr (CalTable) table = cal_table_new (NULL, "query", _ ("Query"));
  g_autoptr (GPtrArray) values
      = g_ptr_array_new_with_free_func ((GDestroyNotify)sqlite3_value_free);
  int n_columns = sqlite3_column_count (statement);
  int status;

  while ((status = sqlite3_step (statement)) == SQLITE_ROW) {
    cal_table_add_row (table, 0);
    for (int i = 0; i < n_columns; i++)
      g_ptr_array_add (values, sqlite3_value_dup (sqlite3_column_value (statement, i)));
  }
  if (status != SQLITE_DONE)
    return NULL;
  table->shows_blank_columns = TRUE;
  for (int i = 0; i < n_columns; i++)
    add_result_column (table, sqlite3_column_name (statement, i), values, n_columns);
  return g_steal_pointer (&table);
}

static void
explain_failure (sqlite3 *db, GError **error)
{
  const char *message = sqlite3_errmsg (db);
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
    g_string_append_printf (names, "%s%s", i ? ", " : "", tables[i].name);
  if (sqlite3_errcode (db) == SQLITE_AUTH)
    cal_fail (error, CAL_ERROR_USAGE, _ ("A query can only read: use SELECT"));
  else if (g_str_has_prefix (message, "no such table"))
    cal_fail (error, CAL_ERROR_USAGE, _ ("The query failed: %s. The tables are: %s"), message,
              names->str);
  else
    cal_fail (error, CAL_ERROR_USAGE, _ ("The query failed: %s"), message);
}

static CalTable *
run_query (sqlite3 *db, const char *sql, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = NULL;
  g_autoptr (sqlite3_stmt) second = NULL;
  CalTable *result = NULL;

  if (sqlite3_prepare_v2 (db, sql, -1, &statement, &sql) == SQLITE_OK
      && sqlite3_prepare_v2 (db, sql, -1, &second, NULL) == SQLITE_OK) {
    if (!statement || second || !sqlite3_stmt_readonly (statement)) {
      cal_fail (error, CAL_ERROR_USAGE, _ ("A query is one SELECT statement"));
      return NULL;
    }
    result = read_result (statement);
  }
  if (!result)
    explain_failure (db, error);
  return result;
}

CalTable *
cal_query (const char *sql, GPtrArray *runs, CalViewLoader load_view, gpointer data, GError **error)
{
  Subject subject = { runs, load_view, data };
  CalTableSource source = { make_table, &subject };
  g_autoptr (sqlite3) db = NULL;

  sqlite3_open (":memory:", &db);
  sqlite3_db_config (db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
  sqlite3_set_authorizer (db, allow_reading, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
    cal_sql_add_table (db, tables[i].name, &source);

  CalTable *result = run_query (db, sql, error);
  if (subject.load_error) {
    g_clear_error (error);
    g_propagate_error (error, subject.load_error);
  }
  g_clear_pointer (&subject.view, cal_view_unref);
  return result;
}
