#include "analyze/coverage.h"

#include "analyze/columns.h"
#include "model/language.h"

#include <glib/gi18n.h>

const char *const cal_coverage_state_names[]
    = { "", N_ ("not reached"), N_ ("not counted"), N_ ("reached"), NULL };

enum {
  NAME,
  LEVEL,
  FULL_NAME,
  STATE,
  REACHED,
  UNREACHED,
  NOT_COUNTED,
  SHARE,
  LINE,
};

enum {
  MODULE,
  DIRECTORY,
  SOURCE_FILE,
  FUNCTION,
};

CalId
cal_run_coverage_metric (const CalRun *run)
{
  for (CalId metric = 0; metric < run->metrics->len; metric++)
    if (CAL_AT (run->metrics, CalMetric, metric)->callers == CAL_CALLERS_REACHED)
      return metric;
  return CAL_NONE;
}

CalCoverageState
cal_view_coverage_state (const CalView *view, CalId function)
{
  return view->coverage ? view->coverage[function] : CAL_COVERAGE_UNKNOWN;
}

static gsize
directory_length (const char *path)
{
  const char *slash = strrchr (path, '/');

  return slash ? MAX (slash - path, 1) : 0;
}

/* Sorts the files of one directory together, and what has no file last. */
static int
compare_files (const CalNames *names, CalId a, CalId b, guint *shared_depth)
{
  if (a == b || a == CAL_NONE || b == CAL_NONE) {
    *shared_depth = a == b ? FUNCTION : DIRECTORY;
    return (a > b) - (a < b);
  }

  const char *left = cal_names_file (names, a), *right = cal_names_file (names, b);
  gsize left_length = directory_length (left), right_length = directory_length (right);
  int order = strncmp (left, right, MIN (left_length, right_length));

  if (order == 0)
    order = (left_length > right_length) - (left_length < right_length);
  *shared_depth = order ? DIRECTORY : SOURCE_FILE;
  return order ? order : strcmp (left, right);
}

/* SHARED_DEPTH gets the first level at which the two differ. */
static int
compare (const CalRun *run, CalId a, CalId b, guint *shared_depth)
{
  const CalFunction *left = cal_names_function (run->names, a);
  const CalFunction *right = cal_names_function (run->names, b);

  *shared_depth = MODULE;
  if (left->module != right->module)
    return left->module < right->module ? -1 : 1;

  int order = compare_files (run->names, left->file, right->file, shared_depth);

  if (order == 0)
    order = (left->line > right->line) - (left->line < right->line);
  return order ? order : strcmp (left->name, right->name);
}

static int
compare_functions (gconstpointer a, gconstpointer b, gpointer run)
{
  return compare (run, *(const CalId *)a, *(const CalId *)b, &(guint){ 0 });
}

static void
describe_row (CalTable *table, guint row, guint depth, CalId id)
{
  static const char *const levels[] = { "module", "directory", "file", "function" };
  const CalFunction *function = cal_names_function (table->run->names, id);
  const char *path = cal_names_file (table->run->names, function->file);
  const char *name = function->name, *full_name = NULL;

  if (depth == MODULE) {
    table->keys[row] = CAL_KEY (CAL_LEVEL_MODULE, function->module);
    name = CAL_AT (table->run->modules, CalModule, function->module)->name;
  } else if (depth == FUNCTION) {
    table->keys[row] = CAL_KEY (CAL_LEVEL_FUNCTION, id);
    cal_table_cell (table, row, LINE)->number = cal_line_cell (function->line);
  } else if (!path) {
    name = "[no source file]";
  } else if (depth == DIRECTORY) {
    name = cal_table_take (table, g_path_get_dirname (path));
  } else {
    table->keys[row] = CAL_KEY (CAL_LEVEL_FILE, function->file);
    name = cal_table_take (table, g_path_get_basename (path));
    full_name = path;
  }
  cal_table_cell (table, row, LEVEL)->text = levels[depth];
  cal_table_cell (table, row, NAME)->text = name;
  cal_table_cell (table, row, FULL_NAME)->text = full_name ? full_name : name;
}

static CalTable *
coverage_table_new (CalRun *run)
{
  CalTable *table = cal_table_new (run, "coverage", _ ("Functions reached"));
  const CalColumn columns[] = {
    [LEVEL] = { "level", "", .audience = CAL_AUDIENCE_SCRIPTS },
    [NAME] = { "name", _ ("Name"), CAL_COLUMN_FUNCTION, .audience = CAL_AUDIENCE_PEOPLE },
    [FULL_NAME] = { "name", "", .audience = CAL_AUDIENCE_SCRIPTS },
    [STATE] = { "state", _ ("Ran"), .audience = CAL_AUDIENCE_PEOPLE },
    [REACHED] = { "reached", _ ("Reached"), CAL_COLUMN_QUANTITY, _ ("Functions that ran") },
    [UNREACHED] = { "unreached", _ ("Unreached"), CAL_COLUMN_QUANTITY,
                    _ ("Functions that were never called, though inlined copies may have run") },
    [NOT_COUNTED] = { "not_counted", _ ("Not counted"), CAL_COLUMN_QUANTITY,
                      _ ("Functions that could not be watched") },
    [SHARE] = { "percent", _ ("Coverage"), CAL_COLUMN_PERCENT,
                _ ("The share of the counted functions that ran") },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  cal_add_column (table, CAL_SHOW_LINE);
  return table;
}

static void
count (CalTable *table, guint row, CalCoverageState state)
{
  gint64 *reached = &cal_table_cell (table, row, REACHED)->number;
  gint64 *unreached = &cal_table_cell (table, row, UNREACHED)->number;
  gint64 *not_counted = &cal_table_cell (table, row, NOT_COUNTED)->number;

  if (state == CAL_COVERAGE_NOT_COUNTED) {
    *not_counted = MAX (*not_counted, 0) + 1;
    return;
  }
  *reached = MAX (*reached, 0) + (state == CAL_COVERAGE_REACHED);
  *unreached = MAX (*unreached, 0) + (state == CAL_COVERAGE_UNREACHED);
  cal_table_cell (table, row, SHARE)->real = 100.0 * *reached / (*reached + *unreached);
}

CalTable *
cal_view_coverage (CalView *view, guint deepest)
{
  static const char *const answers[] = { NULL, N_ ("no"), N_ ("unknown"), N_ ("yes") };
  CalRun *run = view->run;
  CalTable *table = coverage_table_new (run);
  g_autoptr (GArray) functions = g_array_new (FALSE, FALSE, sizeof (CalId));
  CalId rows[CAL_COVERAGE_DEPTHS] = { 0 };

  if (cal_run_coverage_metric (run) == CAL_NONE) {
    table->note = _ ("The measurement fcover tells which functions ran.");
    return table;
  }
  for (CalId id = 0; id < run->names->functions->len; id++)
    if (view->coverage[id] != CAL_COVERAGE_UNKNOWN)
      g_array_append_val (functions, id);
  g_array_sort_with_data (functions, compare_functions, run);

  for (guint i = 0; i < functions->len; i++) {
    CalId id = g_array_index (functions, CalId, i);
    gboolean has_file = cal_names_function (run->names, id)->file != CAL_NONE;
    guint first_new = MODULE;

    if (i > 0)
      compare (run, g_array_index (functions, CalId, i - 1), id, &first_new);
    for (guint depth = 0; depth < deepest; depth++) {
      if (depth == SOURCE_FILE && !has_file) {
        rows[depth] = rows[DIRECTORY];
        continue;
      }
      if (depth >= first_new) {
        rows[depth] = cal_table_add_child (table, 0, depth ? rows[depth - 1] : CAL_NONE);
        describe_row (table, rows[depth], depth, id);
      }
      count (table, rows[depth], view->coverage[id]);
    }
    if (deepest > FUNCTION)
      cal_table_cell (table, rows[FUNCTION], STATE)->text = _ (answers[view->coverage[id]]);
  }
  return table;
}

CalTable *
cal_view_not_counted (CalView *view)
{
  CalRun *run = view->run;
  CalTable *table = cal_table_new (run, "not_counted", _ ("Functions that are not counted"));
  guint name = cal_add_column (table, CAL_SHOW_FUNCTION);
  guint module = cal_add_column (table, CAL_SHOW_MODULE);
  guint reason = cal_table_add_column (table, (CalColumn){ "reason", _ ("Reason") });

  for (CalId id = 0; view->obstacles && id < run->names->functions->len; id++) {
    if (view->coverage[id] != CAL_COVERAGE_NOT_COUNTED)
      continue;

    guint row = cal_table_add_row (table, CAL_KEY (CAL_LEVEL_FUNCTION, id));
    CalId object = CAL_AT (run->subjects, CalSubject, view->obstacles[id])->object;

    cal_set_function (table, row, name, module, id);
    cal_table_cell (table, row, reason)->text
        = cal_translate (CAL_AT (run->objects, CalObject, object)->name);
  }
  return table;
}

gboolean
cal_run_has_uncounted (const CalRun *run)
{
  for (CalId id = 0; id < run->objects->len; id++)
    if (CAL_AT (run->objects, CalObject, id)->kind == CAL_OBJECT_NOT_COUNTED)
      return TRUE;
  return FALSE;
}
