#include "collect/channel.h"
#include "command.h"
#include "model/error.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/wait.h>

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

static gboolean
check_program (const CalInvocation *invocation, GError **error)
{
  const char *program = invocation->operands[0];

  return invocation->after_dashes || !*program || program[strspn (program, G_CSET_DIGITS)] != '\0'
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("Attaching to a running process is not available. To run a program named "
                         "“%s”, put -- before it."),
                      program);
}

static int
measure (CalInvocation *invocation, GError **error)
{
  CalSpec spec = { invocation->measurement, invocation->settings, invocation->operands };
  g_autofree char *project = cal_invocation_project (invocation);
  g_auto (CalRunSeries) series = { project, cal_invocation_channel (invocation), announce_run };

  if (!check_program (invocation, error) || !cal_collect_repeats (&series, &spec, error)) {
    cal_series_failed (&series, *error);
    return (*error)->code == CAL_ERROR_NO_PROGRAM       ? 127
           : (*error)->code == CAL_ERROR_NOT_EXECUTABLE ? 126
                                                        : CAL_EXIT_MEASUREMENT_ERROR;
  }
  cal_series_finished (&series);

  gboolean reported
      = cal_output_stored (invocation, series.last.project, series.ids[CAL_SIDE_NEW], error);
  if (series.channel < 0 && !series.last.rescue_cause)
    cal_say_stored (project, series.ids[CAL_SIDE_NEW]);
  cal_series_leave (&series);
  return reported ? series.exit_status : CAL_EXIT_MEASUREMENT_ERROR;
}

const CalCommand cal_measure_command = {
  NULL,
  "[--] PROGRAM [ARGUMENT…]",
  NULL,
  CAL_GROUP_PROJECT | CAL_GROUP_TARGET | CAL_GROUP_MEASURE | CAL_GROUP_SEARCH | CAL_GROUP_RESULT
      | CAL_GROUP_REPEAT | CAL_GROUP_SESSION | CAL_GROUP_OUTPUT | CAL_GROUP_REPORT
      | CAL_GROUP_FILTER,
  1,
  G_MAXINT,
  measure,
};
