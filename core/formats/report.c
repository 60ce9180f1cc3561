#include "analyze/branches.h"
#include "analyze/costs.h"
#include "analyze/coverage.h"
#include "analyze/cpu-metrics.h"
#include "analyze/facts.h"
#include "analyze/latency.h"
#include "analyze/ranks.h"
#include "analyze/regions.h"
#include "analyze/trace.h"
#include "analyze/tree.h"
#include "analyze/usage.h"
#include "analyze/waits.h"
#include "collect/measurement.h"
#include "collect/module-choice.h"
#include "formats/advice-report.h"
#include "formats/flame-svg.h"
#include "formats/report-parts.h"
#include "model/error.h"
#include "symbols/demangle.h"

#include <glib/gi18n.h>

#define SHORT_LIST 20

guint
cal_report_column (const CalReport *self, const CalTable *table, const char *id)
{
  return cal_table_find_column (table, id, CAL_AT (table->run->metrics, CalMetric, self->metric));
}

CalTable *
cal_report_functions (CalReport *self)
{
  if (self->functions)
    return self->functions;

  g_autoptr (CalTable) all = cal_view_costs (self->view, CAL_LEVEL_FUNCTION, 0);
  const GArray *modules = all->run->modules;
  g_autofree guint8 *chosen = g_new (guint8, modules->len);
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));

  for (CalId id = 0; id < modules->len; id++)
    chosen[id] = cal_module_is_chosen (self->settings, CAL_AT (modules, CalModule, id));
  for (guint row = 0; row < all->n_rows; row++)
    if (chosen[cal_names_function (all->run->names, CAL_KEY_ID (all->keys[row]))->module])
      g_array_append_val (rows, row);
  return self->functions = rows->len == all->n_rows
                               ? g_steal_pointer (&all)
                               : cal_table_select (all, (const guint *)rows->data, rows->len);
}

const char *
cal_report_sort_column (const CalReport *self)
{
  return self->sort_key == CAL_SORT_TOTAL ? "total" : "self";
}

GArray *
cal_report_cut (const CalReport *self, const CalTable *table, const char *id, CalOptionId option)
{
  CalCutoff cutoff = cal_settings_cutoff (self->settings, option);
  guint column = cal_report_column (self, table, id);
  guint own = cal_report_column (self, table, "self");
  double percent = cal_view_total (self->view, self->metric) / 100.0;
  gint64 shown = 0;
  guint count = 0;

  if (column == CAL_NONE)
    column = own;

  GArray *rows = cal_table_order (table, column, TRUE);
  for (; count < rows->len; count++) {
    guint row = g_array_index (rows, guint, count);

    if (cal_table_is_absent (table, row, column)
        || (count >= cutoff.minimum
            && (cal_table_cell (table, row, column)->number < cutoff.percent * percent
                || (cutoff.cumulative < 100 && shown >= cutoff.cumulative * percent))))
      break;
    shown += cal_table_cell (table, row, own)->number;
  }
  return g_array_set_size (rows, count);
}

char *
cal_report_function_name (const CalReport *self, CalId function)
{
  const char *name = cal_names_function (cal_view_run (self->view)->names, function)->name;

  return cal_settings_flag (self->settings, CAL_OPTION_FULL_NAMES) ? g_strdup (name)
                                                                   : cal_shorten_name (name);
}

guint
cal_report_add_headings (CalTable *table)
{
  return cal_table_add_column (table,
                               (CalColumn){ "heading", "", .audience = CAL_AUDIENCE_INTERNAL });
}

/* Puts the running sum of the self column beside it. */
static void
add_cumulative (const CalReport *self, CalTable *table)
{
  guint own = cal_report_column (self, table, "self");
  CalColumn column = table->columns[own];
  gint64 sum = 0;

  column.id = "cumulative";
  column.title = _ ("Cumul.");
  column.audience = CAL_AUDIENCE_PEOPLE;
  column.share_only = TRUE;

  guint last = cal_table_add_column (table, column);
  for (guint row = 0; row < table->n_rows; row++)
    cal_table_cell (table, row, last)->number = sum += cal_table_cell (table, row, own)->number;
  column = table->columns[last];
  memmove (&table->columns[own + 2], &table->columns[own + 1], (last - own - 1) * sizeof column);
  table->columns[own + 1] = column;
}

static void
note_cutoff (const CalReport *self, CalTable *table, guint hidden, CalOptionId cutoff)
{
  if (hidden > 0)
    table->note = cal_table_take (
        table, g_strdup_printf (ngettext ("%'u more row is under the cutoff (--%s %s).",
                                          "%'u more rows are under the cutoff (--%s %s).", hidden),
                                hidden, cal_options[cutoff].name,
                                cal_settings_text (self->settings, cutoff)));
}

CalTable *
cal_report_summary (CalReport *self, CalTable *all, CalOptionId cutoff)
{
  g_autoptr (GArray) rows = cal_report_cut (self, all, cal_report_sort_column (self), cutoff);
  CalTable *table = cal_table_select (all, (const guint *)rows->data, rows->len);
  guint hidden = all->n_rows - rows->len;

  if (self->sort_key == CAL_SORT_NAME) {
    g_autoptr (GArray) order = cal_table_order (table, 0, FALSE);

    cal_table_reorder (table, (const guint *)order->data);
  } else if (self->sort_key == CAL_SORT_SELF && table->n_rows > 1) {
    add_cumulative (self, table);
  }
  note_cutoff (self, table, hidden, cutoff);
  return table;
}

static CalTable *
summary (CalReport *self, CalLevel level, CalOptionId cutoff)
{
  g_autoptr (CalTable) all = cal_view_costs (self->view, level, 0);

  return cal_report_summary (self, all, cutoff);
}

static void
add_functions (CalReport *self, GPtrArray *tables)
{
  g_ptr_array_add (
      tables, cal_report_summary (self, cal_report_functions (self), CAL_OPTION_SUMMARY_CUTOFF));
  if (cal_settings_has_choice (self->settings, CAL_OPTION_THREADS, "all"))
    g_ptr_array_add (tables, cal_report_functions_by (self, CAL_LEVEL_THREAD));
  if (cal_settings_flag (self->settings, CAL_OPTION_PER_MODULE_DATA))
    g_ptr_array_add (tables, cal_report_functions_by (self, CAL_LEVEL_MODULE));
}

static CalTable *
tree (CalReport *self, gboolean bottom_up)
{
  CalCutoff cutoff = cal_settings_cutoff (self->settings, CAL_OPTION_CALLPATH_CUTOFF);
  CalTreeRequest request = {
    .metric = self->metric,
    .bottom_up = bottom_up,
    .fold_recursion = cal_settings_flag (self->settings, CAL_OPTION_FOLD_RECURSION),
    .min_total = cal_view_total (self->view, self->metric) * cutoff.percent / 100,
  };

  return cal_view_tree (self->view, &request);
}

static void
add_details (CalReport *self, GPtrArray *tables)
{
  gboolean all = cal_settings_has_choice (self->settings, CAL_OPTION_REPORT_DETAILS, "all");

  if (all || cal_settings_has_choice (self->settings, CAL_OPTION_REPORT_DETAILS, "statement"))
    g_ptr_array_add (tables, cal_report_lines (self));
  if (all || cal_settings_has_choice (self->settings, CAL_OPTION_REPORT_DETAILS, "instruction"))
    g_ptr_array_add (tables, cal_report_instructions (self));
}

/* People get the first rows of a table that is in its own order already. Takes ALL. */
static CalTable *
shorten (const CalReport *self, CalTable *all)
{
  g_autoptr (CalTable) owned = all;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));
  guint most
      = MAX (cal_settings_cutoff (self->settings, CAL_OPTION_SUMMARY_CUTOFF).minimum, SHORT_LIST);

  if (self->for_scripts || all->n_rows <= most)
    return g_steal_pointer (&owned);
  for (guint row = 0; row < most; row++)
    g_array_append_val (rows, row);

  CalTable *table = cal_table_select (all, (const guint *)rows->data, rows->len);
  guint hidden = all->n_rows - most;
  table->note = cal_table_take (
      table, g_strdup_printf (ngettext ("%'u more row; CSV and JSON list all.",
                                        "%'u more rows; CSV and JSON list all.", hidden),
                              hidden));
  return table;
}

/* Idle waits come last however long they are, so each row is judged for itself. Takes ALL. */
static CalTable *
cut_waits (const CalReport *self, CalTable *all)
{
  g_autoptr (CalTable) owned = all;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));
  CalCutoff cutoff = cal_settings_cutoff (self->settings, CAL_OPTION_PRIM_CUTOFF);
  guint column = 0;
  gint64 shown = 0;

  if (self->for_scripts && !cal_settings_is_set (self->settings, CAL_OPTION_PRIM_CUTOFF))
    return g_steal_pointer (&owned);
  while (!g_str_equal (all->columns[column].id, "blocked"))
    column++;
  for (guint row = 0; row < all->n_rows; row++) {
    gint64 time = cal_table_cell (all, row, column)->number;
    double percent = all->columns[column].whole / 100.0;

    if (rows->len < cutoff.minimum
        || (time >= cutoff.percent * percent
            && (cutoff.cumulative >= 100 || shown < cutoff.cumulative * percent))) {
      g_array_append_val (rows, row);
      shown += time;
    }
  }

  CalTable *table = cal_table_select (all, (const guint *)rows->data, rows->len);
  note_cutoff (self, table, all->n_rows - rows->len, CAL_OPTION_PRIM_CUTOFF);
  return table;
}

static void
add_ranks (CalReport *self, GPtrArray *tables)
{
  CalTable *all = cal_view_rank_spread (self->view);
  const char *finding = all->note;
  CalTable *spread = shorten (self, all);

  spread->note = finding;
  g_ptr_array_add (tables, spread);
  g_ptr_array_add (tables, shorten (self, cal_view_ranks (self->view)));
}

/* Only what the run has, as any measurement can be given these. */
static void
add_usage (CalReport *self, GPtrArray *tables)
{
  static const char *const sections[] = { "events", "system", "system_calls", "memory" };
  CalRun *run = cal_view_run (self->view);

  if (cal_run_has_cpu_metrics (run))
    g_ptr_array_add (
        tables, cal_run_cpu_metrics (run, !cal_settings_has_choice (
                                              self->settings, CAL_OPTION_CPU_DETAILS, "means")));
  if (cal_settings_has_choice (self->settings, CAL_OPTION_CPU_DETAILS, "samples"))
    g_ptr_array_add (tables, cal_run_cpu_samples (run));
  for (guint i = 0; i <= G_N_ELEMENTS (sections); i++) {
    g_autoptr (CalTable) table = i < G_N_ELEMENTS (sections)
                                     ? shorten (self, cal_run_figures (run, sections[i]))
                                     : cal_run_gauges (run);

    if (table->n_rows > 0)
      g_ptr_array_add (tables, g_steal_pointer (&table));
  }
}

static void
add_latency (CalReport *self, GPtrArray *tables)
{
  static const CalLevel levels[] = { CAL_LEVEL_FUNCTION, CAL_LEVEL_LINE, CAL_LEVEL_OBJECT };
  guint first = tables->len;

  g_ptr_array_add (tables, cal_view_memory_levels (self->view));
  for (guint i = 0; i < G_N_ELEMENTS (levels); i++)
    if (levels[i] != CAL_LEVEL_LINE || cal_view_run (self->view)->names->files->len > 0)
      g_ptr_array_add (tables, shorten (self, cal_view_latency (self->view, levels[i])));
  for (guint i = first;
       i < tables->len && !cal_settings_flag (self->settings, CAL_OPTION_LATENCY_BUCKETS); i++) {
    CalTable *table = tables->pdata[i];

    for (CalColumn *column = table->columns; column < table->columns + table->n_columns; column++)
      if (g_str_has_prefix (column->id, "under_") || g_str_has_prefix (column->id, "from_"))
        column->audience = CAL_AUDIENCE_INTERNAL;
  }
}

/* A measurement lists some tables for the runs that have something to put in them. */
static gboolean
is_wanted (const CalReport *self, CalReportTable which)
{
  const CalRun *run = cal_view_run (self->view);

  return cal_settings_is_set (self->settings, CAL_OPTION_TABLES)
         || ((which != CAL_REPORT_LATENCY || cal_run_has_latency (run))
             && (which != CAL_REPORT_RANKS || cal_run_has_ranks (run))
             && (which != CAL_REPORT_DATA || cal_run_has_data_objects (run))
             && (which != CAL_REPORT_REGIONS || cal_run_has_regions (run))
             && (which != CAL_REPORT_NOT_COUNTED || cal_run_has_uncounted (run))
             && (which != CAL_REPORT_BRANCHES || run->branches->len > 0));
}

/* Every column of every metric would not fit a line. Beside the metric that sorts, people get the
 * others' self costs, and those only in summaries. */
static void
narrow (const CalReport *self, CalTable *table, gboolean is_summary)
{
  const CalMetric *chosen = CAL_AT (cal_view_run (self->view)->metrics, CalMetric, self->metric);

  for (guint i = 0; i < table->n_columns; i++) {
    CalColumn *column = &table->columns[i];

    if (column->metric && column->metric != chosen && !g_str_equal (column->id, "delta")) {
      column->whole = 0;
      if (!is_summary || !g_str_equal (column->id, "self"))
        column->audience = CAL_AUDIENCE_SCRIPTS;
    }
  }
}

static CalTable *
make_table (CalReport *self, CalReportTable which)
{
  switch (which) {
  case CAL_REPORT_FACTS:
    return cal_run_facts (cal_view_run (self->view));
  case CAL_REPORT_METRICS:
    return cal_view_metrics (self->view);
  case CAL_REPORT_PROCESS_TREE:
    return cal_view_process_tree (self->view);
  case CAL_REPORT_PROCESSES:
    return summary (self, CAL_LEVEL_PROCESS, CAL_OPTION_PROCESS_CUTOFF);
  case CAL_REPORT_THREADS:
    return summary (self, CAL_LEVEL_THREAD, CAL_OPTION_PROCESS_CUTOFF);
  case CAL_REPORT_MODULES:
    return summary (self, CAL_LEVEL_MODULE, CAL_OPTION_SUMMARY_CUTOFF);
  case CAL_REPORT_FILES:
    return summary (self, CAL_LEVEL_FILE, CAL_OPTION_SUMMARY_CUTOFF);
  case CAL_REPORT_HOT_PATHS:
    return cal_report_hot_paths (self);
  case CAL_REPORT_CALL_GRAPH:
    return cal_report_call_graph (self);
  case CAL_REPORT_CALL_TREE:
  case CAL_REPORT_CALLER_TREE:
    return tree (self, which == CAL_REPORT_CALLER_TREE);
  case CAL_REPORT_WAITS:
    return cut_waits (self, cal_view_waits (self->view));
  case CAL_REPORT_HOLDERS:
    return cut_waits (self, cal_view_wait_places (self->view, CAL_NONE));
  case CAL_REPORT_BRANCHES:
    return shorten (self, cal_view_branches (self->view));
  case CAL_REPORT_REGIONS:
    return shorten (self, cal_view_regions (self->view));
  case CAL_REPORT_COVERAGE:
    return cal_report_coverage (self);
  case CAL_REPORT_NOT_COUNTED:
    return shorten (self, cal_view_not_counted (self->view));
  case CAL_REPORT_ADVICE:
    return cal_advice_summary (self->view, self->settings,
                               cal_settings_number (self->settings, CAL_OPTION_FORMAT));
  case CAL_REPORT_TRACE:
    return shorten (self, cal_view_trace (self->view));
  case CAL_REPORT_DATA:
    return shorten (self, cal_view_data_objects (self->view));
  default:
    return cal_run_diagnostics (cal_view_run (self->view));
  }
}

static gboolean
choose_sorting (CalReport *self, const CalRun *run, GError **error)
{
  const char *name;

  cal_parse_sort_by (cal_settings_text (self->settings, CAL_OPTION_SORT_BY), &self->sort_key, &name,
                     NULL);
  self->metric = name ? cal_run_find_metric (run, name) : 0;
  return self->metric != CAL_NONE
         || cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("--sort-by: the run has no metric “%s”"),
                      name);
}

static const char *const *
table_names (const CalRun *run, const CalSettings *settings)
{
  static const char *const imported[] = {
    "facts", "metrics", "processes", "threads", "modules", "functions",   "hot-paths", "call-graph",
    "data",  "latency", "branches",  "details", "usage",   "diagnostics", NULL,
  };
  const CalMeasurement *measurement = cal_measurement_find (run->info->measurement);

  if (cal_settings_is_set (settings, CAL_OPTION_TABLES))
    return cal_settings_list (settings, CAL_OPTION_TABLES);
  if (!measurement && run->metrics->len > 0
      && CAL_AT (run->metrics, CalMetric, 0)->source == CAL_METRIC_IMPORTED)
    return imported;
  if (!measurement)
    measurement = cal_measurement_find (
        cal_run_coverage_metric (run) == 0 ? "fcover" : CAL_DEFAULT_MEASUREMENT);
  return (const char *const *)measurement->tables;
}

static char *
describe_view (CalView *view)
{
  const GArray *filter = cal_view_filter (view);
  g_autofree char *trust = cal_run_trust (cal_view_run (view), &(CalSeverity){ 0 });
  g_autoptr (GString) terms = g_string_new (NULL);

  for (guint i = 0; i < MIN (filter->len, 8); i++) {
    g_autofree char *term = cal_term_describe (CAL_AT (filter, CalTerm, i), cal_view_run (view));

    g_string_append_printf (terms, "%s%s", i ? "; " : "", term);
  }
  if (filter->len == 0)
    return g_steal_pointer (&trust);
  return g_strdup_printf (_ ("%s Filter: %s%s."), trust, terms->str, filter->len > 8 ? "; …" : "");
}

static char *
describe_run (const CalRun *run)
{
  const CalRunInfo *info = run->info;
  g_autofree char *number = run->mean_of > 1 ? g_strdup_printf (_ ("Mean of %u runs"), run->mean_of)
                                             : g_strdup_printf (_ ("Run %ld"), (long)info->id);

  return g_strconcat (number, info->name ? ", " : "", info->name ? info->name : "",
                      info->command ? ": " : "", info->command, NULL);
}

static CalDocument *
new_document (CalView *view)
{
  CalRunInfo *info = cal_view_run (view)->info;
  g_autoptr (GPtrArray) infos = g_ptr_array_new ();
  CalDocument *document = cal_document_new (describe_run (cal_view_run (view)));

  g_ptr_array_add (infos, info);
  document->header = cal_runs_table (infos);
  document->lead = describe_view (view);
  return document;
}

CalDocument *
cal_report (CalRun *run, const CalSettings *settings, GError **error)
{
  CalFormat format = cal_settings_number (settings, CAL_OPTION_FORMAT);
  CalReport report = { .settings = settings, .for_scripts = cal_format_is_for_scripts (format) };
  g_autoptr (GArray) filter = cal_filter_from_settings (settings, run, error);

  if (!filter || !choose_sorting (&report, run, error))
    return NULL;

  g_autoptr (CalView) view = report.view = cal_view_new (run, filter);
  CalDocument *document = new_document (view);

  for (const char *const *name = table_names (run, settings); *name; name++) {
    CalReportTable which = cal_parse_choice (*name, cal_report_table_names, NULL);
    guint first = document->tables->len;

    if (!is_wanted (&report, which))
      continue;
    if (which == CAL_REPORT_LATENCY)
      add_latency (&report, document->tables);
    else if (which == CAL_REPORT_DETAILS)
      add_details (&report, document->tables);
    else if (which == CAL_REPORT_RANKS)
      add_ranks (&report, document->tables);
    else if (which == CAL_REPORT_FUNCTIONS)
      add_functions (&report, document->tables);
    else if (which == CAL_REPORT_USAGE)
      add_usage (&report, document->tables);
    else
      g_ptr_array_add (document->tables, make_table (&report, which));
    for (guint i = first; i < document->tables->len; i++)
      narrow (&report, document->tables->pdata[i], which != CAL_REPORT_DETAILS);
  }
  if (format == CAL_FORMAT_HTML && cal_view_total (view, report.metric) > 0
      && !cal_metric_why_no_stacks (CAL_AT (run->metrics, CalMetric, report.metric)))
    document->picture = cal_flame_picture (cal_flame_new (view, report.metric, FALSE));
  g_clear_pointer (&report.functions, cal_table_unref);
  return document;
}
