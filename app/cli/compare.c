#include "analyze/compare/findings.h"
#include "analyze/group.h"
#include "collect/command-line.h"
#include "command.h"
#include "formats/report.h"
#include "model/error.h"
#include "model/parallel.h"
#include "store/run-writer.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

/* The commands that put runs together: merge, diff and compare. */

static int
merge (CalInvocation *invocation, GError **error)
{
  g_autoptr (CalMerger) merger = cal_merger_new (
      CAL_MERGE_SUM, cal_settings_number (invocation->settings, CAL_OPTION_GROUP_BY));
  g_autofree char *project = cal_invocation_project (invocation);

  for (int i = 0; i < invocation->n_operands; i++) {
    g_autoptr (CalSelection) selection
        = cal_invocation_select (invocation, i, CAL_PROJECT_READ, error);

    if (!selection || !cal_selection_check (selection, error)
        || !cal_merger_add_stored (merger, selection->project, selection->ids, NULL, error))
      return CAL_EXIT_ERROR;
    if (i == 0 && !cal_settings_is_set (invocation->settings, CAL_OPTION_DATABASE)) {
      g_free (project);
      project = g_strdup (cal_project_path (selection->project));
    }
  }

  g_autoptr (CalRun) merged = cal_merger_finish (merger);
  cal_set_text (&merged->info->name, cal_settings_text (invocation->settings, CAL_OPTION_NAME));

  gint64 id = cal_run_store (merged, project, error);
  g_autoptr (GArray) ids = g_array_append_val (g_array_new (FALSE, FALSE, sizeof (gint64)), id);
  g_clear_pointer (&merged, cal_run_unref);
  if (id == CAL_ABSENT || !cal_output_stored (invocation, project, ids, error))
    return CAL_EXIT_ERROR;
  cal_say_stored (project, ids);
  return 0;
}

const CalCommand cal_merge_command = {
  "merge",
  "RUN…",
  N_ ("Add runs up, and store the result in the first one’s project or that of -d"),
  CAL_GROUP_PROJECT | CAL_GROUP_RESULT | CAL_GROUP_MERGE | CAL_GROUP_OUTPUT | CAL_GROUP_REPORT
      | CAL_GROUP_FILTER,
  1,
  G_MAXINT,
  merge,
};

static int
conclude (const CalInvocation *invocation, CalDiff *diff, GError **error)
{
  g_autoptr (GPtrArray) documents
      = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_document_free);
  g_autoptr (GArray) notes = cal_diff_notes (diff);
  const char *limit = cal_settings_text (invocation->settings, CAL_OPTION_FAIL_ABOVE);
  int digits = limit ? strcspn (limit, "%") : 0;

  g_ptr_array_add (documents, cal_report_diff (diff, cal_settings_number (invocation->settings,
                                                                          CAL_OPTION_FORMAT)));
  if (!cal_output_documents (invocation, documents, error))
    return CAL_EXIT_ERROR;
  cal_say_diagnostics (notes);

  switch (cal_diff_gate (diff)) {
  case CAL_GATE_TRIPPED:
    cal_say (_ ("The new side is more than %.*s%% slower"), digits, limit);
    return CAL_EXIT_GATE_TRIPPED;
  case CAL_GATE_UNDECIDED:
    cal_say (_ ("These runs cannot tell whether the new side is more than %.*s%% slower"), digits,
             limit);
    return CAL_EXIT_ERROR;
  default:
    return 0;
  }
}

typedef struct {
  CalSelection *selection;
  GPtrArray *runs;
  GError *error;
} Side;

static void
load_side (guint index, gpointer sides)
{
  Side *side = (Side *)sides + index;

  if (side->selection && cal_selection_check (side->selection, &side->error))
    side->runs = cal_load_runs (side->selection->project, side->selection->ids, NULL, &side->error);
}

static int
diff (CalInvocation *invocation, GError **error)
{
  g_autoptr (CalSelection) changed = cal_invocation_select (invocation, 0, CAL_PROJECT_READ, error);

  if (!changed)
    return CAL_EXIT_ERROR;

  g_autoptr (CalSelection) base
      = invocation->n_operands > 1
            ? cal_invocation_select (invocation, 1, CAL_PROJECT_READ, error)
            : cal_select_baseline (cal_project_path (changed->project), error);
  Side sides[CAL_N_SIDES] = { { base }, { changed } };
  if (!base)
    return CAL_EXIT_ERROR;
  cal_parallel_for (CAL_N_SIDES, load_side, sides);

  g_autoptr (GPtrArray) base_runs = sides[CAL_SIDE_BASE].runs;
  g_autoptr (GPtrArray) new_runs = sides[CAL_SIDE_NEW].runs;
  g_autoptr (GError) base_error = sides[CAL_SIDE_BASE].error;
  g_autoptr (GError) new_error = sides[CAL_SIDE_NEW].error;
  if (base_error || new_error) {
    g_propagate_error (error, g_error_copy (new_error ? new_error : base_error));
    return CAL_EXIT_ERROR;
  }

  g_autoptr (CalDiff) result
      = cal_diff_new (base_runs, new_runs, invocation->settings, NULL, error);
  return result ? conclude (invocation, result, error) : CAL_EXIT_ERROR;
}

const CalCommand cal_diff_command = {
  "diff",
  "NEW [BASE]",
  N_ ("Compare runs or groups; BASE is the project’s baseline by default"),
  CAL_GROUP_PROJECT | CAL_GROUP_METRIC | CAL_GROUP_DIFF | CAL_GROUP_ADVICE | CAL_GROUP_OUTPUT
      | CAL_GROUP_FILTER,
  1,
  2,
  diff,
};

static CalSpec *
make_spec (const CalInvocation *invocation, CalSide side, GError **error)
{
  static const char *const words[] = { "base", "new" };
  const char *measurement = cal_settings_text (invocation->settings, CAL_OPTION_MEASUREMENT);
  const char *stem = cal_settings_text (invocation->settings, CAL_OPTION_NAME);
  g_autofree char *name
      = stem ? g_strconcat (stem, "-", words[side], NULL) : g_strdup (words[side]);
  g_autoptr (CalSpec) spec = cal_spec_new (cal_measurement_open (measurement, NULL));

  cal_settings_overlay (spec->settings, invocation->settings);
  cal_settings_set (spec->settings, CAL_OPTION_NAME, name, NULL);
  spec->argv = cal_command_to_argv (invocation->operands[side], error);
  if (!spec->argv)
    g_prefix_error (error, _ ("“%s” is not a command: "), invocation->operands[side]);
  if (spec->argv && !spec->argv[0]) {
    cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not a command"), invocation->operands[side]);
    return NULL;
  }
  return spec->argv ? g_steal_pointer (&spec) : NULL;
}

static void
announce_pair (guint index, guint most, gpointer data)
{
  cal_say (_ ("Pair %u of at most %u"), index + 1, most);
}

/* Dozens of copies of the commands' output would bury the result, and spoil it for scripts. */
static CalDiff *
collect_quietly (CalRunSeries *series, CalSpec *const *specs, const CalSettings *settings,
                 GError **error)
{
  int output = fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  int nowhere = open ("/dev/null", O_WRONLY | O_CLOEXEC);

  dup2 (nowhere, STDOUT_FILENO);
  close (nowhere);

  CalDiff *result = cal_collect_pairs (series, specs, settings, error);
  dup2 (output, STDOUT_FILENO);
  close (output);
  return result;
}

static int
compare (CalInvocation *invocation, GError **error)
{
  g_autofree char *project = cal_invocation_project (invocation);
  g_auto (CalRunSeries) series = { project, cal_invocation_channel (invocation), announce_pair };
  g_autoptr (CalSpec) base = make_spec (invocation, CAL_SIDE_BASE, error);
  g_autoptr (CalSpec) changed = base ? make_spec (invocation, CAL_SIDE_NEW, error) : NULL;
  g_autoptr (CalDiff) result = changed ? collect_quietly (&series, (CalSpec *[]){ base, changed },
                                                          invocation->settings, error)
                                       : NULL;

  if (!result) {
    cal_series_failed (&series, *error);
    return CAL_EXIT_ERROR;
  }
  cal_series_finished (&series);

  int status = cal_settings_flag (invocation->settings, CAL_OPTION_NO_REPORT)
                   ? 0
                   : conclude (invocation, result, error);
  if (series.channel < 0)
    cal_say (_ ("Stored as “%s” and “%s” in %s"),
             cal_settings_text (base->settings, CAL_OPTION_NAME),
             cal_settings_text (changed->settings, CAL_OPTION_NAME), project);
  cal_series_leave (&series);
  return status;
}

const CalCommand cal_compare_command = {
  "compare",
  "'BASE COMMAND' 'NEW COMMAND'",
  N_ ("Measure two commands in pairs until it is clear which is faster"),
  CAL_GROUP_PROJECT | CAL_GROUP_TARGET | CAL_GROUP_MEASURE | CAL_GROUP_SEARCH | CAL_GROUP_RESULT
      | CAL_GROUP_SESSION | CAL_GROUP_PAIRS | CAL_GROUP_METRIC | CAL_GROUP_DIFF | CAL_GROUP_ADVICE
      | CAL_GROUP_OUTPUT | CAL_GROUP_FILTER,
  2,
  2,
  compare,
};
