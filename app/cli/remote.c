#include "collect/link.h"
#include "command.h"
#include "model/error.h"

#include <gio/gunixinputstream.h>
#include <glib-unix.h>
#include <glib/gi18n.h>

/* The commands that work on another machine. */

#define SENT_GROUPS                                                                                \
  (CAL_GROUP_HOST | CAL_GROUP_TARGET | CAL_GROUP_SCOPE | CAL_GROUP_MEASURE | CAL_GROUP_SEARCH      \
   | CAL_GROUP_RESULT | CAL_GROUP_REPEAT)

typedef struct {
  CalLink *link;
  int channel;
  CalMessage ending;
  gboolean has_ended, is_lost;
} Relay;

const char *
cal_invocation_host (const CalInvocation *self)
{
  return cal_settings_flag (self->settings, CAL_OPTION_IS_THERE)
             ? NULL
             : cal_settings_text (self->settings, CAL_OPTION_HOST);
}

static void
read_next (Relay *self, GDataInputStream *lines, GAsyncReadyCallback done)
{
  g_data_input_stream_read_line_async (lines, G_PRIORITY_DEFAULT, NULL, done, self);
}

static gboolean
finish_reading (GObject *lines, GAsyncResult *result, CalMessage *message)
{
  g_autofree char *line
      = g_data_input_stream_read_line_finish (G_DATA_INPUT_STREAM (lines), result, NULL, NULL);

  return line && cal_message_parse (line, message, NULL);
}

static void
from_collector (GObject *lines, GAsyncResult *result, gpointer data)
{
  Relay *self = data;
  CalMessage *message = &self->ending;

  cal_message_clear (message);
  self->is_lost = !finish_reading (lines, result, message);
  self->has_ended = self->is_lost || message->type == CAL_MESSAGE_FINISHED
                    || message->type == CAL_MESSAGE_FAILED || message->type == CAL_MESSAGE_CLOSED;
  if (!self->has_ended) {
    cal_message_send (self->channel, message);
    read_next (self, G_DATA_INPUT_STREAM (lines), from_collector);
  }
}

static void
from_window (GObject *lines, GAsyncResult *result, gpointer data)
{
  g_auto (CalMessage) message = { 0 };
  gboolean is_there = finish_reading (lines, result, &message);
  Relay *self = data;

  cal_link_send (self->link, is_there ? message : (CalMessage){ CAL_MESSAGE_STOP });
  if (is_there)
    read_next (self, G_DATA_INPUT_STREAM (lines), from_window);
}

static gboolean
on_interrupt (gpointer self)
{
  cal_link_send (((Relay *)self)->link, (CalMessage){ CAL_MESSAGE_KILL });
  return G_SOURCE_REMOVE;
}

static gboolean
on_hangup (gpointer self)
{
  cal_link_send (((Relay *)self)->link, (CalMessage){ CAL_MESSAGE_STOP });
  return G_SOURCE_REMOVE;
}

static int
session_status (GSubprocess *session)
{
  g_subprocess_wait (session, NULL, NULL);
  return g_subprocess_get_if_exited (session) ? g_subprocess_get_exit_status (session)
                                              : CAL_EXIT_LINK_ERROR;
}

/* A session that never reached the link leaves it with nothing to say. */
static void
session_ended (GObject *session, GAsyncResult *result, gpointer data)
{
  Relay *self = data;

  if (session_status (G_SUBPROCESS (session)) == CAL_EXIT_LINK_ERROR)
    cal_link_send (self->link, (CalMessage){ CAL_MESSAGE_STOP });
}

/* Nothing is dispatched once it returns. */
static void
relay (Relay *self, GSubprocess *session)
{
  if (self->channel >= 0) {
    g_autoptr (GInputStream) stream = g_unix_input_stream_new (self->channel, FALSE);
    g_autoptr (GDataInputStream) requests = g_data_input_stream_new (stream);

    read_next (self, requests, from_window);
  }
  read_next (self, cal_link_lines (self->link), from_collector);
  g_subprocess_wait_async (session, NULL, session_ended, self);
  g_unix_signal_add (SIGINT, on_interrupt, self);
  g_unix_signal_add (SIGTERM, on_hangup, self);
  g_unix_signal_add (SIGHUP, on_hangup, self);
  while (!self->has_ended)
    g_main_context_iteration (NULL, TRUE);
}

static GStrv
arguments_to_send (const CalSpec *spec)
{
  g_autoptr (CalSettings) settings = cal_settings_copy (spec->settings);
  CalSpec sent = *spec;

  sent.settings = settings;
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++)
    if (!(cal_options[id].group & SENT_GROUPS))
      cal_settings_unset (settings, id);
  return cal_spec_to_arguments (&sent);
}

/* Whether the collector there has finished. Else sets ERROR, and *STATUS if the cause is the
 * program. */
static gboolean
check_ending (Relay *self, GSubprocess *session, const char *host, int *status, GError **error)
{
  if (self->is_lost)
    return cal_link_fail (self->link, error);
  if (self->ending.type == CAL_MESSAGE_FINISHED)
    return TRUE;
  if (self->ending.type == CAL_MESSAGE_CLOSED)
    return cal_fail (error, CAL_ERROR_FAILED,
                     _ ("caliper ended early on %s. If it had begun to measure, “caliper runs "
                        "fetch --host %s” brings what it had."),
                     host, host);
  *status = session_status (session);
  return cal_fail (error, CAL_ERROR_FAILED, _ ("On %s: %s"), host, self->ending.text);
}

int
cal_measure_remotely (CalInvocation *invocation, const CalSpec *spec, GError **error)
{
  g_autofree char *project = cal_invocation_project (invocation);
  g_auto (GStrv) arguments = arguments_to_send (spec);
  g_autoptr (CalProject) writable = cal_project_open (project, CAL_PROJECT_CREATE, error);
  g_autoptr (CalLink) link = writable ? cal_link_open (spec->settings, error) : NULL;
  Relay self = { link, cal_invocation_channel (invocation) };
  int status = CAL_EXIT_MEASUREMENT_ERROR;

  /* A terminal would hang up on a program that is left running when this process ends. */
  gboolean with_terminal
      = isatty (STDIN_FILENO) && isatty (STDOUT_FILENO)
        && (self.channel >= 0 || !cal_settings_is_set (spec->settings, CAL_OPTION_DURATION));
  g_autoptr (GSubprocess) session
      = link ? cal_link_run (link, (const char *const *)arguments, with_terminal, error) : NULL;
  g_autoptr (GArray) ids = NULL;

  if (session)
    relay (&self, session);

  g_auto (CalMessage) ending = self.ending;
  if (!session || !check_ending (&self, session, cal_invocation_host (invocation), &status, error)
      || !(ids = cal_link_fetch (link, ending.text, project, error))) {
    cal_message_send (self.channel, &(CalMessage){ CAL_MESSAGE_FAILED, .text = (*error)->message });
    return status;
  }

  /* Until its session has ended, the terminal is the program's. */
  status = ending.pid ? 0 : session_status (session);
  cal_message_send (self.channel,
                    &(CalMessage){ CAL_MESSAGE_FINISHED,
                                   ids->len ? g_array_index (ids, gint64, ids->len - 1) : 0,
                                   ending.pid, .text = project });
  if (ids->len > 0 && !cal_output_stored (invocation, project, ids, error))
    return CAL_EXIT_MEASUREMENT_ERROR;
  if (self.channel >= 0)
    session_status (session);
  else if (ids->len > 0)
    cal_say_stored (project, ids);
  return status;
}

int
cal_fetch_runs (CalInvocation *invocation, GError **error)
{
  const char *host = cal_invocation_host (invocation);
  g_autofree char *project = cal_invocation_project (invocation);

  if (!host) {
    cal_fail (error, CAL_ERROR_USAGE, _ ("Say where from, with --host HOST"));
    return CAL_EXIT_ERROR;
  }

  g_autoptr (CalLink) link = cal_link_open (invocation->settings, error);
  g_autoptr (GArray) ids = link ? cal_link_fetch (link, "", project, error) : NULL;

  if (!ids)
    return CAL_EXIT_ERROR;
  if (ids->len == 0)
    cal_say (_ ("No finished run waits on %s"), host);
  for (guint i = 0; i < ids->len; i++)
    cal_say (_ ("Stored as run %ld of %s"), (long)g_array_index (ids, gint64, i), project);
  return 0;
}
