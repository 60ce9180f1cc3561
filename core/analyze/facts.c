#include "analyze/facts.h"

#include "analyze/columns.h"
#include "analyze/scope.h"
#include "model/language.h"

#include <glib/gi18n.h>
#include <math.h>

char *
cal_format_exit (gint64 exit_code, gint64 exit_signal)
{
  if (exit_signal != CAL_ABSENT)
    return g_strdup_printf (_ ("signal %d (%s)"), (int)exit_signal, g_strsignal (exit_signal));
  return exit_code == CAL_ABSENT ? NULL : g_strdup_printf (_ ("exit %d"), (int)exit_code);
}

/* Takes VALUE, and leaves the fact out if it is NULL. */
static void
add_fact (CalTable *table, const char *key, const char *fact, char *value)
{
  if (value) {
    guint row = cal_table_add_row (table, 0);

    cal_table_cell (table, row, 0)->text = key;
    cal_table_cell (table, row, 1)->text = fact;
    cal_table_cell (table, row, 2)->text = cal_table_take (table, value);
  }
}

static char *
format_time (gint64 time)
{
  return time == CAL_ABSENT ? NULL : cal_format_quantity (CAL_UNIT_NANOSECONDS, time);
}

static char *
describe_processor (const CalRunInfo *info)
{
  if (!info->processor || info->cpus == CAL_ABSENT)
    return g_strdup (info->processor);
  return g_strdup_printf (ngettext ("%s, %d CPU", "%s, %d CPUs", info->cpus), info->processor,
                          (int)info->cpus);
}

static char *
describe_sampling (const CalRun *run)
{
  GString *text = g_string_new (NULL);

  for (CalId id = 0; id < run->metrics->len; id++) {
    const CalMetric *metric = CAL_AT (run->metrics, CalMetric, id);
    g_autofree char *period = cal_format_quantity (metric->unit, metric->period);

    if (metric->period <= 0)
      continue;
    g_string_append (text, text->len ? "; " : "");
    /* Translators: as in "cpu every 1.00 ms (timer)" */
    g_string_append_printf (text, _ ("%s every %s (%s)"), metric->name, period,
                            _ (cal_metric_source_names[metric->source]));
  }
  return g_string_free (text, text->len == 0);
}

static char *
describe_runs (const CalRun *run)
{
  if (run->mean_of > 1)
    return g_strdup_printf (_ ("%u; figures are means per run"), run->mean_of);
  return run->info->merged > 0 ? g_strdup_printf (_ ("%ld, added up"), (long)run->info->merged)
                               : NULL;
}

static gint64
per_run (const CalRun *run, gint64 count)
{
  return count == CAL_ABSENT ? count : (count + run->mean_of / 2) / run->mean_of;
}

CalTable *
cal_run_facts (CalRun *run)
{
  const CalRunInfo *info = run->info;
  CalTable *table = cal_table_new (run, "facts", _ ("Run"));

  cal_table_add_column (table, (CalColumn){ "key", "", .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ "fact", "" });
  cal_table_add_column (table, (CalColumn){ "value", "" });

  add_fact (table, "name", _ ("Name"), g_strdup (info->name));
  add_fact (table, "note", _ ("Note"), g_strdup (info->note));
  add_fact (table, "runs", _ ("Runs"), describe_runs (run));
  add_fact (table, "command", _ ("Command"), g_strdup (info->command));
  add_fact (table, "directory", _ ("Directory"), g_strdup (info->directory));
  add_fact (table, "git_commit", _ ("Commit"), g_strdup (info->git_commit));
  add_fact (table, "measurement", _ ("Measurement"), g_strdup (info->measurement));
  add_fact (table, "sampling", _ ("Sampling"), describe_sampling (run));
  add_fact (table, "started", _ ("Started"),
            info->started == CAL_ABSENT ? NULL : cal_format_date (info->started));
  if (info->status != CAL_RUN_COMPLETE)
    add_fact (table, "status", _ ("Status"), g_strdup (_ (cal_run_status_names[info->status])));
  add_fact (table, "exit", _ ("Ended with"), cal_format_exit (info->exit_code, info->exit_signal));
  add_fact (table, "wall", _ ("Wall time"), format_time (info->wall));
  add_fact (table, "user", _ ("User time"), format_time (info->user));
  add_fact (table, "system", _ ("System time"), format_time (info->system));
  add_fact (table, "host", _ ("Host"), g_strdup (info->host));
  add_fact (table, "rank", _ ("Rank"),
            info->rank == CAL_ABSENT ? NULL : g_strdup_printf ("%ld", (long)info->rank));
  add_fact (table, "processor", _ ("Processor"), describe_processor (info));
  add_fact (table, "kernel", _ ("Kernel"),
            info->kernel ? g_strjoin (", ", info->kernel, info->architecture, NULL) : NULL);
  return table;
}

CalTable *
cal_run_quality (CalRun *run)
{
  CalTable *table = cal_table_new (run, "quality", _ ("Quality"));
  const struct {
    const char *id, *title, *help;
    gint64 value;
  } figures[] = {
    { "samples", _ ("Samples"), _ ("Samples taken"), run->info->samples },
    { "lost", _ ("Lost"), _ ("Samples that the kernel had to drop"), run->info->lost },
    { "truncated", _ ("Cut stacks"), _ ("Samples whose stack does not reach its root"),
      run->info->truncated },
  };

  cal_table_add_row (table, 0);
  for (guint i = 0; i < G_N_ELEMENTS (figures); i++) {
    cal_table_add_column (table, (CalColumn){ figures[i].id, figures[i].title, CAL_COLUMN_QUANTITY,
                                              figures[i].help });
    cal_table_cell (table, 0, i)->number = per_run (run, figures[i].value);
  }
  return table;
}

/* Under this many samples, shares are more than 7 points uncertain. */
#define FEW_SAMPLES 200

static gboolean
is_imported (const CalRun *run)
{
  return run->metrics->len > 0
         && CAL_AT (run->metrics, CalMetric, 0)->source == CAL_METRIC_IMPORTED;
}

static void
describe_flaws (GString *text, const CalRun *run, CalSeverity *severity)
{
  const CalRunInfo *info = run->info;
  g_autofree char *whole = cal_format_share (info->samples - info->truncated, info->samples);
  g_autofree char *lost = cal_format_share (info->lost, info->samples + info->lost);

  /* A recording may have no stacks, and does not tell where a chain of frame pointers broke. */
  if (info->truncated > 0)
    g_string_append_printf (g_string_append_c (text, ' '), _ ("%s of the stacks are whole."),
                            whole);
  else if (!is_imported (run))
    g_string_append (g_string_append_c (text, ' '), _ ("Every stack is whole."));
  if (info->lost > 0) {
    g_string_append_c (text, ' ');
    g_string_append_printf (text, _ ("%s of the samples were lost."), lost);
  }
  if (info->truncated > info->samples / 20 || info->lost > info->samples / 100)
    *severity = CAL_SEVERITY_WARNING;
}

static gboolean
is_counted (const CalRun *run)
{
  const CalMetric *first = CAL_AT (run->metrics, CalMetric, 0);

  return run->metrics->len > 0 && first->unit == CAL_UNIT_COUNT
         && (first->period == 1 || (first->source == CAL_METRIC_KERNEL && first->period == 0));
}

gboolean
cal_run_has_only_totals (const CalRun *run)
{
  const CalMetric *first = CAL_AT (run->metrics, CalMetric, 0);

  return run->metrics->len > 0 && run->info->samples <= 0 && run->figures->len > 0
         && first->source == CAL_METRIC_TIMER && first->period == 0;
}

/* Whether the run has its waits, and they took nine tenths of its time. */
static gboolean
is_about_waits (const CalRun *run)
{
  const CalRunInfo *info = run->info;

  return cal_run_find_metric (run, "blocked") != CAL_NONE && info->user != CAL_ABSENT
         && (info->user + info->system) * 10 < info->wall;
}

static void
describe_counts (GString *text, const CalRun *run, CalSeverity *severity)
{
  for (guint i = 0; i < run->diagnostics->len; i++) {
    const CalDiagnostic *diagnostic = CAL_AT (run->diagnostics, CalDiagnostic, i);

    if (diagnostic->severity > CAL_SEVERITY_NOTE && strstr (diagnostic->code, "count"))
      *severity = CAL_SEVERITY_WARNING;
  }
  g_string_append (text, *severity == CAL_SEVERITY_NOTE
                             ? _ ("Counted exactly, at the entries of functions.")
                             : _ ("Some of the run was not counted; the diagnostics say what."));
}

char *
cal_run_trust (CalRun *run, CalSeverity *severity)
{
  const CalRunInfo *info = run->info;
  g_autofree char *count = cal_format_quantity (CAL_UNIT_COUNT, info->samples);
  GString *text = g_string_new (NULL);

  *severity = CAL_SEVERITY_NOTE;
  if (info->samples < FEW_SAMPLES && is_about_waits (run)) {
    g_string_append_printf (text,
                            ngettext ("Waits are timed by the kernel. The program ran little, and "
                                      "gave %s CPU sample.",
                                      "Waits are timed by the kernel. The program ran little, and "
                                      "gave %s CPU samples.",
                                      info->samples),
                            count);
  } else if (is_imported (run) && CAL_AT (run->metrics, CalMetric, 0)->period == CAL_ABSENT
             && info->samples > 0) {
    g_string_append (text,
                     _ ("Imported figures, which are as precise as the tool that took them."));
  } else if (run->metrics->len > 0
             && cal_metric_counts_entries (CAL_AT (run->metrics, CalMetric, 0))) {
    describe_counts (text, run, severity);
  } else if (info->samples > 0
             && CAL_AT (run->metrics, CalMetric, 0)->source == CAL_METRIC_SIMULATED) {
    g_string_append (
        text, _ ("Simulated: the counts are a model’s, and the times are the simulation’s."));
  } else if (cal_run_has_only_totals (run)) {
    g_string_append (text, _ ("Totals for the whole run; nothing was sampled."));
  } else if (info->samples <= 0) {
    *severity = CAL_SEVERITY_WARNING;
    g_string_append (text, _ ("No samples were taken. Give the program more work, or shorten the "
                              "sampling period."));
  } else if (is_counted (run)) {
    g_string_append_printf (
        text,
        ngettext ("%s event, counted exactly.", "%s events, counted one by one.", info->samples),
        count);
    describe_flaws (text, run, severity);
  } else {
    if (info->samples < FEW_SAMPLES)
      *severity = CAL_SEVERITY_WARNING;

    /* The 95% interval of a proportion, at its widest. */
    g_string_append_printf (text,
                            ngettext ("%s sample, so shares are right to about ±%.1f points.",
                                      "%s samples, so shares are right to about ±%.1f points.",
                                      info->samples),
                            count, 98 / sqrt (info->samples));
    describe_flaws (text, run, severity);
  }
  for (guint i = 0; i < run->diagnostics->len; i++)
    if (g_str_equal (CAL_AT (run->diagnostics, CalDiagnostic, i)->code, CAL_TIMERS_DIAGNOSTIC)) {
      g_string_append_c (text, ' ');
      g_string_append (text,
                       _ ("Perf events are denied, so timers in the program took the samples."));
      break;
    }
  if (info->status != CAL_RUN_COMPLETE) {
    *severity = CAL_SEVERITY_WARNING;
    g_string_append_c (text, ' ');
    g_string_append (text, info->status == CAL_RUN_RUNNING
                               ? _ ("The run is still going on.")
                               : _ ("The run was interrupted, so its last seconds are missing."));
  }
  return g_string_free (text, FALSE);
}

/* An enumeration's name: as it is for scripts, and translated for people. */
static void
add_name_columns (CalTable *table, const char *id, const char *title)
{
  cal_table_add_column (table, (CalColumn){ id, title, .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ id, title, .audience = CAL_AUDIENCE_PEOPLE });
}

CalTable *
cal_diagnostics_table (const GArray *diagnostics)
{
  CalTable *table = cal_table_new (NULL, "diagnostics", _ ("Diagnostics"));

  cal_table_add_column (table, (CalColumn){ "code", _ ("Code"), .audience = CAL_AUDIENCE_SCRIPTS });
  add_name_columns (table, "severity", _ ("Severity"));
  cal_table_add_column (table, (CalColumn){ "message", _ ("Cause") });
  cal_table_add_column (table, (CalColumn){ "remedy", _ ("Remedy") });
  for (int severity = CAL_SEVERITY_ERROR; severity >= CAL_SEVERITY_NOTE; severity--)
    for (guint i = 0; i < diagnostics->len; i++) {
      const CalDiagnostic *diagnostic = CAL_AT (diagnostics, CalDiagnostic, i);
      const char *name = cal_severity_names[severity];

      if ((int)diagnostic->severity == severity)
        cal_table_add_cells (
            table, (CalCell[]){ { cal_table_keep (table, diagnostic->code) },
                                { name },
                                { _ (name) },
                                { cal_table_keep (table, cal_translate (diagnostic->message)) },
                                { cal_table_keep (table, cal_translate (diagnostic->remedy)) } });
    }
  return table;
}

CalTable *
cal_run_diagnostics (CalRun *run)
{
  return cal_diagnostics_table (run->diagnostics);
}

CalTable *
cal_view_metrics (CalView *view)
{
  CalTable *table = cal_table_new (view->run, "metrics", _ ("Metrics"));

  cal_table_add_column (table, (CalColumn){ "metric", _ ("Metric") });
  cal_table_add_column (table, (CalColumn){ "unit", _ ("Unit"), .audience = CAL_AUDIENCE_SCRIPTS });
  add_name_columns (table, "source", C_ ("of a figure", "Source"));
  /* Rows differ in unit, so people get the total as text. */
  cal_table_add_column (table, (CalColumn){ "total", _ ("Total"), CAL_COLUMN_QUANTITY,
                                            .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ "total", _ ("Total"), CAL_COLUMN_FIGURE,
                                            .audience = CAL_AUDIENCE_PEOPLE });
  cal_table_add_column (table, (CalColumn){ "samples", _ ("Samples"), CAL_COLUMN_QUANTITY });
  for (CalId id = 0; id < view->run->metrics->len; id++) {
    const CalMetric *metric = CAL_AT (view->run->metrics, CalMetric, id);
    const char *source = cal_metric_source_names[metric->source];
    gint64 total = cal_view_total (view, id);

    cal_table_add_cells (table,
                         (CalCell[]){
                             { metric->name },
                             { cal_unit_names[metric->unit] },
                             { source },
                             { _ (source) },
                             { .number = total },
                             { cal_table_take (table, cal_format_quantity (metric->unit, total)) },
                             { .number = cal_metric_counts_entries (metric)
                                             ? CAL_ABSENT
                                             : per_run (view->run, cal_view_n_samples (view, id)) },
                         });
  }
  return table;
}

/* The processes in preorder. */
static CalId *
order_processes (const CalRun *run)
{
  guint count = run->processes->len;
  g_autofree CalNode *tree = g_new (CalNode, count);
  CalId *order = g_new (CalId, count);

  for (CalId id = 0; id < count; id++)
    tree[id] = (CalNode){ CAL_AT (run->processes, CalProcess, id)->parent };

  g_autofree CalId *places = cal_preorder_places (tree, count);
  for (CalId id = 0; id < count; id++)
    order[places[id]] = id;
  return order;
}

CalTable *
cal_view_process_tree (CalView *view)
{
  CalRun *run = view->run;
  CalTable *table = cal_table_new (run, "process_tree", _ ("Process tree"));
  g_autofree gint64 *weights = cal_view_process_weights (view);
  g_autofree CalId *order = order_processes (run);
  g_autofree CalId *rows = g_new (CalId, run->processes->len);
  guint name = cal_add_column (table, CAL_SHOW_PROCESS);
  guint pid = cal_add_column (table, CAL_SHOW_PID);
  guint origin = cal_table_add_column (table, (CalColumn){ "origin", _ ("Origin") });
  guint status = cal_table_add_column (
      table, (CalColumn){ "status", _ ("Ended with"), CAL_COLUMN_TEXT,
                          _ ("Empty where the kernel told only the process’s parent") });

  for (CalId metric = 0; metric < run->metrics->len; metric++)
    cal_add_metric_column (table, CAL_SHOW_SELF, view, metric);

  guint command = cal_add_column (table, CAL_SHOW_COMMAND);
  for (guint row = 0; row < run->processes->len; row++) {
    const CalProcess *process = CAL_AT (run->processes, CalProcess, order[row]);
    CalId parent = process->parent == CAL_NONE ? CAL_NONE : rows[process->parent];

    rows[order[row]] = cal_table_add_child (table, CAL_KEY (CAL_LEVEL_PROCESS, order[row]), parent);
    cal_table_cell (table, row, name)->text = process->name;
    cal_table_cell (table, row, pid)->number = process->pid;
    cal_table_cell (table, row, origin)->text = cal_origin_names[process->origin];
    cal_table_cell (table, row, status)->text
        = cal_table_take (table, cal_format_exit (process->exit_code, process->exit_signal));
    cal_table_cell (table, row, command)->text = process->command;
    for (CalId metric = 0; metric < run->metrics->len; metric++)
      cal_table_cell (table, row, status + 1 + metric)->number
          = weights[order[row] * run->metrics->len + metric];
    if (process->origin == CAL_ORIGIN_EXEC && parent != CAL_NONE)
      cal_table_cell (table, parent, status)->text = "exec";
  }
  return table;
}
