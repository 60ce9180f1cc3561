#include "analyze/sql.h"

#include "analyze/branches.h"
#include "analyze/calls.h"
#include "analyze/costs.h"
#include "analyze/coverage.h"
#include "analyze/cpu-metrics.h"
#include "analyze/evidence/evidence.h"
#include "analyze/facts.h"
#include "analyze/latency.h"
#include "analyze/ranks.h"
#include "analyze/regions.h"
#include "analyze/sql-table.h"
#include "analyze/trace.h"
#include "analyze/usage.h"
#include "analyze/waits.h"
#include "model/error.h"
#include "model/language.h"

#include <glib/gi18n.h>
#include <time.h>

#define STEPS_BETWEEN_CHECKS 1000
#define MAX_LIMITED_TEXT (1024 * 1024)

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

static CalTable *
cpu_metrics (CalRun *run)
{
  return cal_run_cpu_metrics (run, TRUE);
}

static const struct {
  const char *name;
  CalLevel level;
  CalTable *(*make) (CalView *view);
  CalTable *(*make_of_run) (CalRun *run);
  CalTable *(*make_at_level) (CalView *view, CalLevel level);
  CalTable *(*make_of_evidence) (CalEvidence *evidence);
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
  { "regions", .make = cal_view_regions },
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
  { "cpu_metrics", .make_of_run = cpu_metrics },
  { "cpu_samples", .make_of_run = cal_run_cpu_samples },
  { "trace", .make = cal_view_trace },
  { "gauges", .make_of_run = cal_run_gauges },
  { "readings", .make_of_run = cal_run_readings },
  { "quality", .make_of_run = cal_run_quality },
  { "diagnostics", .make_of_run = cal_run_diagnostics },
  { "run", .make_of_evidence = cal_evidence_run },
  { "tasks", .make_of_evidence = cal_evidence_tasks },
  { "activity", .make_of_evidence = cal_evidence_activity },
  { "own_lines", .make_of_evidence = cal_evidence_own_lines },
  { "library_calls", .make_of_evidence = cal_evidence_library_calls },
  { "wait_sites", .make_of_evidence = cal_evidence_wait_sites },
  { "routines", .make_of_evidence = cal_evidence_routines },
  { "loops", .make_of_evidence = cal_evidence_loops },
  { "instructions", .make_of_evidence = cal_evidence_instructions },
};

struct CalQueries {
  GPtrArray *runs;
  CalViewLoader load_view;
  gpointer data;
  CalView *view;
  GError *load_error;
  CalEvidence *evidence;
  CalTableSource source;
  sqlite3 *db;
  gint64 time_limit, deadline; /* 0 for none */
  guint row_limit;
};

static CalTable *
make_table (const char *name, gpointer data, GError **error)
{
  CalQueries *subject = data;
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
  if (tables[i].make_of_evidence) {
    if (!subject->evidence)
      subject->evidence = cal_evidence_new (subject->view);
    return tables[i].make_of_evidence (subject->evidence);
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

/* NULL if the statement fails. Stops after the first row beyond the limit. */
static CalTable *
read_result (sqlite3_stmt *statement, guint row_limit)
{
  g_autoptr (CalTable) table = cal_table_new (NULL, "query", _ ("Query"));
  g_autoptr (GPtrArray) values
      = g_ptr_array_new_with_free_func ((GDestroyNotify)sqlite3_value_free);
  int n_columns = sqlite3_column_count (statement);
  int status = SQLITE_DONE;

  while (table->n_rows <= row_limit && (status = sqlite3_step (statement)) == SQLITE_ROW) {
    cal_table_add_row (table, 0);
    for (int i = 0; i < n_columns; i++)
      g_ptr_array_add (values, sqlite3_value_dup (sqlite3_column_value (statement, i)));
  }
  if (status != SQLITE_DONE && status != SQLITE_ROW)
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

static gint64
cpu_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * CAL_SECOND + now.tv_nsec;
}

static int
is_overdue (void *data)
{
  const CalQueries *self = data;

  return self->deadline && cpu_time () > self->deadline;
}

static CalTable *
run_query (CalQueries *self, const char *sql, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = NULL;
  g_autoptr (sqlite3_stmt) second = NULL;
  g_autoptr (CalTable) result = NULL;

  if (sqlite3_prepare_v2 (self->db, sql, -1, &statement, &sql) == SQLITE_OK
      && sqlite3_prepare_v2 (self->db, sql, -1, &second, NULL) == SQLITE_OK) {
    if (!statement || second || !sqlite3_stmt_readonly (statement)) {
      cal_fail (error, CAL_ERROR_USAGE, _ ("A query is one SELECT statement"));
      return NULL;
    }
    self->deadline = self->time_limit ? cpu_time () + self->time_limit : 0;
    result = read_result (statement, self->row_limit);
    self->deadline = 0;
  }

  g_autofree char *time = cal_format_quantity (CAL_UNIT_NANOSECONDS, self->time_limit);
  if (result && result->n_rows <= self->row_limit)
    return g_steal_pointer (&result);
  if (result)
    cal_fail (error, CAL_ERROR_USAGE, _ ("The query gives more than %'u rows"), self->row_limit);
  else if (sqlite3_errcode (self->db) == SQLITE_INTERRUPT)
    cal_fail (error, CAL_ERROR_USAGE, _ ("The query was stopped after %s"), time);
  else
    explain_failure (self->db, error);
  return NULL;
}

CalQueries *
cal_queries_new (GPtrArray *runs, CalViewLoader load_view, gpointer data)
{
  CalQueries *self = g_new (CalQueries, 1);

  *self = (CalQueries){ runs, load_view, data, .source = { make_table, self },
                        .row_limit = G_MAXUINT };
  sqlite3_open (":memory:", &self->db);
  sqlite3_exec (self->db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
  sqlite3_set_authorizer (self->db, allow_reading, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
    cal_sql_add_table (self->db, tables[i].name, &self->source);
  return self;
}

void
cal_queries_free (CalQueries *self)
{
  sqlite3_close_v2 (self->db);
  g_clear_pointer (&self->evidence, cal_evidence_free);
  g_clear_pointer (&self->view, cal_view_unref);
  g_clear_error (&self->load_error);
  g_free (self);
}

void
cal_queries_limit (CalQueries *self, gint64 time, guint rows)
{
  self->time_limit = time;
  self->row_limit = rows;
  sqlite3_progress_handler (self->db, STEPS_BETWEEN_CHECKS, is_overdue, self);
  /* One step on a huge text could outlast any limit. */
  sqlite3_limit (self->db, SQLITE_LIMIT_LENGTH, MAX_LIMITED_TEXT);
}

CalTable *
cal_queries_run (CalQueries *self, const char *sql, GError **error)
{
  g_auto (CalEnglish) english = cal_write_english (error);
  CalTable *result = run_query (self, sql, error);

  if (!result && self->load_error) {
    g_clear_error (error);
    g_propagate_error (error, g_error_copy (self->load_error));
  }
  return result;
}

CalTable *
cal_query (const char *sql, GPtrArray *runs, CalViewLoader load_view, gpointer data, GError **error)
{
  g_autoptr (CalQueries) queries = cal_queries_new (runs, load_view, data);

  return cal_queries_run (queries, sql, error);
}
