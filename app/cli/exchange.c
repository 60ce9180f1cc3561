#include "analyze/group.h"
#include "collect/option-values.h"
#include "command.h"
#include "formats/export/export.h"
#include "formats/import/import.h"
#include "model/error.h"
#include "store/run-writer.h"

#include <glib/gi18n.h>
#include <unistd.h>

/* "caliper import" and "caliper export". A run is stored in one transaction, once its file has been
 * read, so ending the process cancels. */

#define PROGRESS_INTERVAL (G_USEC_PER_SEC / 5)

static void
show_progress (gint64 done, gint64 size, gpointer due)
{
  gint64 now = g_get_monotonic_time ();

  if (now < *(gint64 *)due)
    return;
  *(gint64 *)due = now + PROGRESS_INTERVAL;

  g_autofree char *amount = cal_format_quantity (CAL_UNIT_BYTES, size > 0 ? size : done);
  if (size > 0)
    fprintf (stderr, _ ("%3ld%% of %s"), (long)(100 * MIN (done, size) / size), amount);
  else
    fputs (amount, stderr);
  fputs ("\033[K\r", stderr);
}

static CalRun *
read_run (const CalInvocation *invocation, GError **error)
{
  g_autoptr (CalSearch) search = cal_settings_search (invocation->settings);
  gint64 due = g_get_monotonic_time () + PROGRESS_INTERVAL;
  CalImportOptions options = {
    search,
    cal_settings_flag (invocation->settings, CAL_OPTION_KEEP_SOURCE),
    .progress = isatty (STDERR_FILENO) ? show_progress : NULL,
    .progress_data = &due,
  };
  CalRun *run = cal_import (invocation->operands[0], &options, error);

  if (options.progress)
    fputs ("\033[K", stderr);
  if (run && cal_settings_is_set (invocation->settings, CAL_OPTION_NAME))
    cal_set_text (&run->info->name, cal_settings_text (invocation->settings, CAL_OPTION_NAME));
  return run;
}

static int
import (CalInvocation *invocation, GError **error)
{
  g_autofree char *project = cal_invocation_project (invocation);
  g_autoptr (CalRun) run = read_run (invocation, error);
  gint64 id = run ? cal_run_store (run, project, error) : CAL_ABSENT;
  g_autoptr (GArray) ids = g_array_append_val (g_array_new (FALSE, FALSE, sizeof (gint64)), id);

  if (id == CAL_ABSENT)
    return CAL_EXIT_ERROR;
  if (cal_settings_flag (invocation->settings, CAL_OPTION_NO_REPORT))
    cal_say_diagnostics (run->diagnostics);
  g_clear_pointer (&run, cal_run_unref);

  gboolean is_reported = cal_output_stored (invocation, project, ids, error);
  cal_say_stored (project, ids);
  return is_reported ? 0 : CAL_EXIT_ERROR;
}

const CalCommand cal_import_command = {
  "import",
  "FILE",
  N_ ("Store a perf.data, Callgrind, Cachegrind, pprof or folded-stack file as a run"),
  CAL_GROUP_PROJECT | CAL_GROUP_RESULT | CAL_GROUP_SEARCH | CAL_GROUP_IMPORT | CAL_GROUP_OUTPUT
      | CAL_GROUP_REPORT | CAL_GROUP_FILTER,
  1,
  1,
  import,
};

static gboolean
choose_format (const CalSettings *settings, CalExportFormat *format, GError **error)
{
  const char *path = cal_settings_text (settings, CAL_OPTION_OUTPUT_FILE);
  g_autofree char *names = g_strjoinv (", ", (GStrv)cal_export_format_names);

  *format = cal_settings_is_set (settings, CAL_OPTION_EXPORT_FORMAT)
                ? (CalExportFormat)cal_settings_number (settings, CAL_OPTION_EXPORT_FORMAT)
                : cal_export_format_of (path ? path : "");
  if (*format == CAL_N_EXPORT_FORMATS)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("Choose a --format: %s"), names);
  return path || *format != CAL_EXPORT_PPROF || !isatty (STDOUT_FILENO)
         || cal_fail (error, CAL_ERROR_USAGE, _ ("A pprof file is not text; name one with -o"));
}

static GBytes *
export_run (const CalSettings *settings, CalRun *run, CalExportFormat format, GError **error)
{
  const char *name = cal_settings_text (settings, CAL_OPTION_METRIC);
  CalId metric = name ? cal_run_find_metric (run, name) : CAL_NONE;

  if (name && metric == CAL_NONE) {
    cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("--metric: the run has no metric “%s”"), name);
    return NULL;
  }

  g_autoptr (GArray) filter = cal_filter_from_settings (settings, run, error);
  g_autoptr (CalView) view = filter ? cal_view_new (run, filter) : NULL;
  GBytes *bytes = view ? cal_export (view, format, metric, error) : NULL;
  const CalMetric *first = CAL_AT (run->metrics, CalMetric, name ? metric : 0);

  if (bytes && format != CAL_EXPORT_CALLGRIND && cal_metric_why_no_stacks (first))
    cal_say (_ ("“%s” has no stacks, so the file has only each function's own cost. The callgrind "
                "format keeps the calls."),
             first->name);
  return bytes;
}

static int export(CalInvocation *invocation, GError **error)
{
  CalExportFormat format;

  if (!choose_format (invocation->settings, &format, error))
    return CAL_EXIT_ERROR;

  g_autoptr (CalSelection) selection
      = cal_invocation_select (invocation, 0, CAL_PROJECT_READ, error);
  g_autoptr (CalRun) run = selection && cal_selection_check (selection, error)
                               ? cal_load_mean_run (selection->project, selection->ids, NULL, error)
                               : NULL;
  g_autoptr (GBytes) bytes = run ? export_run (invocation->settings, run, format, error) : NULL;

  return bytes
                 && cal_output_bytes (invocation, g_bytes_get_data (bytes, NULL),
                                      g_bytes_get_size (bytes), error)
             ? 0
             : CAL_EXIT_ERROR;
}

const CalCommand cal_export_command = {
  "export",
  "[RUN]",
  N_ ("Write a run for another tool: folded stacks, pprof, Callgrind, speedscope, SVG or LCOV"),
  CAL_GROUP_PROJECT | CAL_GROUP_EXPORT | CAL_GROUP_METRIC | CAL_GROUP_FILTER,
  0,
  1,
  export,
};
