#include "collect/channel.h"
#include "collect/counters/plan.h"
#include "collect/scope.h"
#include "command.h"
#include "formats/report-stacks.h"
#include "model/error.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/wait.h>
#include <unistd.h>

int
cal_invocation_channel (const CalInvocation *invocation)
{
  gint64 fd = cal_settings_number (invocation->settings, CAL_OPTION_CONTROL_FD);

  return fd != CAL_ABSENT && fcntl (fd, F_SETFD, FD_CLOEXEC) == 0 ? fd : -1;
}

void
cal_series_failed (const CalRunSeries *series, const GError *error)
{
  cal_message_send (series->channel, &(CalMessage){ CAL_MESSAGE_FAILED, .text = error->message });
}

void
cal_series_finished (const CalRunSeries *series)
{
  const CalOutcome *last = &series->last;
  const GArray *ids = series->ids[CAL_SIDE_NEW];

  cal_message_send (
      series->channel,
      &(CalMessage){ CAL_MESSAGE_FINISHED,
                     last->rescue_cause ? last->run_id : g_array_index (ids, gint64, ids->len - 1),
                     MAX (last->left_running, 0), .text = last->project });
}

void
cal_series_leave (const CalRunSeries *series)
{
  if (series->last.rescue_cause)
    cal_say (_ ("%s. The run is safe in “%s”."), series->last.rescue_cause, series->last.project);

  /* In the Console this process leads the terminal's session, and its end would hang up on the
   * program. */
  if (series->last.left_running != CAL_ABSENT && series->channel >= 0)
    waitpid (series->last.left_running, NULL, 0);
}

static void
announce_run (guint index, guint count, gpointer data)
{
  cal_say (_ ("Run %u of %u"), index + 1, count);
}

gboolean
cal_is_pid (const char *word)
{
  return *word && word[strspn (word, G_CSET_DIGITS)] == '\0';
}

static gboolean
choose_target (const CalInvocation *invocation, CalSpec *spec, GError **error)
{
  spec->attaches = !spec->argv[0] || (!invocation->after_dashes && cal_is_pid (spec->argv[0]));
  for (char **word = spec->argv; spec->attaches && *word; word++)
    if (!cal_is_pid (*word))
      return cal_fail (error, CAL_ERROR_USAGE,
                       _ ("“%s” is not a PID. Options go before the PIDs; to run a program named "
                          "“%s”, put -- before it."),
                       *word, spec->argv[0]);
  return TRUE;
}

static gboolean
output_stacks (const CalInvocation *invocation, const CalOutcome *outcome, GError **error)
{
  g_autoptr (CalProject) project = cal_project_open (outcome->project, CAL_PROJECT_READ, error);
  g_autoptr (CalRun) run
      = project ? cal_project_load_run (project, outcome->run_id, NULL, error) : NULL;
  g_autoptr (GPtrArray) documents
      = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_document_free);

  if (!run)
    return FALSE;
  g_ptr_array_add (documents, cal_report_stacks (run));
  if (!cal_output_documents (invocation, documents, error))
    return FALSE;
  cal_say_diagnostics (run->diagnostics);
  return TRUE;
}

static int
fail (const CalRunSeries *series, const GError *error)
{
  cal_series_failed (series, error);
  return error->code == CAL_ERROR_NO_PROGRAM       ? 127
         : error->code == CAL_ERROR_NOT_EXECUTABLE ? 126
                                                   : CAL_EXIT_MEASUREMENT_ERROR;
}

/* Like pstack, it leaves nothing behind. */
static int
print_stacks (const CalInvocation *invocation, const CalSpec *spec, GError **error)
{
  g_autofree char *folder = g_dir_make_tmp ("caliper-XXXXXX", error);
  g_auto (CalOutcome) outcome = { 0 };

  if (!folder)
    return CAL_EXIT_MEASUREMENT_ERROR;

  g_autofree char *project = g_build_filename (folder, "stacks.caliper", NULL);
  gboolean printed = cal_collect (spec, &(CalPlacement){ project, CAL_ABSENT }, -1, &outcome, error)
                     && output_stacks (invocation, &outcome, error);

  unlink (project);
  rmdir (folder);
  return printed ? 0 : CAL_EXIT_MEASUREMENT_ERROR;
}

static void
say_how_to_control (const CalSpec *spec)
{
  if (cal_settings_flag (spec->settings, CAL_OPTION_START_PAUSED))
    cal_say (_ ("Paused. “kill -s RTMIN+1 %d” resumes, and “kill -s RTMIN %d” pauses again."),
             getpid (), getpid ());
  if (!spec->argv[0] && !cal_settings_text (spec->settings, CAL_OPTION_DURATION)
      && cal_scope_check (spec, NULL))
    cal_say (_ ("Measuring until Ctrl+C"));
}

static int
measure (CalInvocation *invocation, GError **error)
{
  CalSpec spec = { invocation->measurement, invocation->settings, invocation->operands };
  g_autofree char *project = cal_invocation_project (invocation);
  g_auto (CalRunSeries) series = { project, cal_invocation_channel (invocation), announce_run };

  if (!choose_target (invocation, &spec, error))
    return fail (&series, *error);
  if (cal_invocation_host (invocation) && cal_settings_flag (spec.settings, CAL_OPTION_JOIN)) {
    cal_fail (error, CAL_ERROR_USAGE, _ ("--join does not go with --host; use “caliper merge”"));
    return fail (&series, *error);
  }
  if (cal_invocation_host (invocation) && series.channel < 0
      && cal_settings_flag (spec.settings, CAL_OPTION_START_PAUSED)) {
    cal_fail (error, CAL_ERROR_USAGE,
              _ ("Signals do not reach another host, so nothing could resume the run. Use --delay, "
                 "or the window."));
    return CAL_EXIT_MEASUREMENT_ERROR;
  }
  if (cal_invocation_host (invocation))
    return cal_measure_remotely (invocation, &spec, error);

  g_autofree char *warning = cal_simulation_warning (&spec);
  if (warning)
    cal_say ("%s", warning);
  if (cal_spec_is_snapshot (&spec) && series.channel < 0)
    return print_stacks (invocation, &spec, error);
  if (series.channel < 0)
    say_how_to_control (&spec);
  if (!cal_collect_repeats (&series, &spec, error)
      || (cal_settings_flag (spec.settings, CAL_OPTION_JOIN) && !series.last.rescue_cause
          && !cal_join_runs (invocation, project, series.ids[CAL_SIDE_NEW], error)))
    return fail (&series, *error);
  cal_series_finished (&series);

  gboolean reported
      = cal_output_stored (invocation, series.last.project, series.ids[CAL_SIDE_NEW], error);
  if (series.channel < 0 && !series.last.rescue_cause)
    cal_say_stored (project, series.ids[CAL_SIDE_NEW]);
  if (series.channel < 0 && series.last.left_running != CAL_ABSENT)
    cal_say (_ ("The program was left running, as process %d"), (int)series.last.left_running);
  cal_series_leave (&series);
  return reported ? series.exit_status : CAL_EXIT_MEASUREMENT_ERROR;
}

const CalCommand cal_measure_command = {
  NULL,
  "[--] PROGRAM [ARGUMENT…] | PID… | -w",
  NULL,
  CAL_GROUP_HOST | CAL_GROUP_PROJECT | CAL_GROUP_TARGET | CAL_GROUP_SCOPE | CAL_GROUP_MEASURE
      | CAL_GROUP_SEARCH | CAL_GROUP_RESULT | CAL_GROUP_REPEAT | CAL_GROUP_SESSION
      | CAL_GROUP_OUTPUT | CAL_GROUP_ADVICE | CAL_GROUP_REPORT | CAL_GROUP_FILTER,
  1,
  G_MAXINT,
  measure,
};
