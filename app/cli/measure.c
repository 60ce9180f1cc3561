#include "collect/channel.h"
#include "collect/collector.h"
#include "command.h"
#include "model/error.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/wait.h>

static int
control_socket (const CalInvocation *invocation)
{
  gint64 fd = cal_settings_number (invocation->settings, CAL_OPTION_CONTROL_FD);

  return fd != CAL_ABSENT && fcntl (fd, F_SETFD, FD_CLOEXEC) == 0 ? fd : -1;
}

static gboolean
report (const CalInvocation *invocation, const CalOutcome *outcome, GError **error)
{
  g_autoptr (CalProject) project = cal_project_open (outcome->project, CAL_PROJECT_READ, error);
  g_autoptr (CalRun) run
      = project ? cal_project_load_run (project, outcome->run_id, NULL, error) : NULL;
  g_autoptr (GPtrArray) runs = g_ptr_array_new ();

  g_ptr_array_add (runs, run);
  return run && cal_output_report (invocation, runs, error);
}

static gboolean
check_program (const CalInvocation *invocation, GError **error)
{
  const char *program = invocation->operands[0];

  return invocation->after_dashes || !*program || program[strspn (program, G_CSET_DIGITS)] != '\0'
         || cal_fail (error, CAL_ERROR_USAGE,
                      _("Attaching to a running process is not available. To run a program named "
                        "“%s”, put -- before it."),
                         program);
}

static int
measure (CalInvocation *invocation, GError **error)
{
  CalSpec spec = { invocation->measurement, invocation->settings, invocation->operands };
  g_autofree char *project = cal_invocation_project (invocation);
  g_auto (CalOutcome) outcome = { 0 };
  int channel = control_socket (invocation);

  if (!check_program (invocation, error)
      || !cal_collect (&spec, project, channel, &outcome, error)) {
    cal_message_send (channel, &(CalMessage){ CAL_MESSAGE_FAILED, .text = (*error)->message });
    return (*error)->code == CAL_ERROR_NO_PROGRAM       ? 127
           : (*error)->code == CAL_ERROR_NOT_EXECUTABLE ? 126
                                                        : CAL_EXIT_MEASUREMENT_ERROR;
  }

  gboolean left_running = outcome.left_running != CAL_ABSENT;
  cal_message_send (channel, &(CalMessage){ CAL_MESSAGE_FINISHED, outcome.run_id,
                                            left_running ? outcome.left_running : 0,
                                            .text = outcome.project });

  gboolean reported = cal_settings_flag (invocation->settings, CAL_OPTION_NO_REPORT)
                      || report (invocation, &outcome, error);
  if (outcome.rescue_cause)
    cal_say (_("%s. The run is safe in “%s”."), outcome.rescue_cause, outcome.project);
  else if (channel < 0)
    cal_say (_("Stored as run %ld of %s"), (long)outcome.run_id, outcome.project);

  /* In the Console this process leads the terminal's session, and its end would hang up on the
   * program. */
  if (left_running && channel >= 0)
    waitpid (outcome.left_running, NULL, 0);
  return reported ? outcome.exit_status : CAL_EXIT_MEASUREMENT_ERROR;
}

const CalCommand cal_measure_command = {
  NULL,
  "[--] PROGRAM [ARGUMENT…]",
  NULL,
  CAL_GROUP_PROJECT | CAL_GROUP_TARGET | CAL_GROUP_MEASURE | CAL_GROUP_SESSION | CAL_GROUP_OUTPUT
      | CAL_GROUP_REPORT | CAL_GROUP_FILTER,
  1,
  G_MAXINT,
  measure,
};
