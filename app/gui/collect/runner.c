#include "collect/runner.h"

#include "collect/channel.h"
#include "model/units.h"
#include "siblings.h"
#include "widgets/helpers.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define CONTROL_FD 3

struct _CalRunner {
  GObject parent_instance;
  CalRunnerState state;
  CalMessage progress;
  gboolean can_pause, is_paused; /* as the collector has told */
  guint n_started;               /* of the runs of a series */
  GSocket *socket;               /* these three are NULL while idle */
  GDataInputStream *lines;
  GCancellable *cancel;
};

G_DEFINE_TYPE (CalRunner, cal_runner, G_TYPE_OBJECT)

static guint changed_signal, finished_signal, failed_signal;

static void read_message (CalRunner *self);

static void
set_state (CalRunner *self, CalRunnerState state)
{
  self->state = state;
  g_signal_emit (self, changed_signal, 0);
}

static void
hang_up (CalRunner *self)
{
  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  g_clear_object (&self->lines);
  g_clear_object (&self->socket);
}

static void
fail (CalRunner *self, const char *message)
{
  hang_up (self);
  set_state (self, CAL_RUNNER_IDLE);
  g_signal_emit (self, failed_signal, 0, message);
}

static void
receive (CalRunner *self, const CalMessage *message)
{
  switch (message->type) {
  case CAL_MESSAGE_FINISHED:
    hang_up (self);
    set_state (self, CAL_RUNNER_IDLE);
    g_signal_emit (self, finished_signal, 0, message->text, message->run_id);
    return;
  case CAL_MESSAGE_FAILED:
    fail (self, message->text);
    return;
  case CAL_MESSAGE_STARTED:
    self->n_started++;
    self->can_pause = self->is_paused = FALSE;
    self->progress = (CalMessage){ 0 };
    set_state (self, CAL_RUNNER_MEASURING);
    break;
  case CAL_MESSAGE_PAUSE:
  case CAL_MESSAGE_RESUME:
    self->can_pause = TRUE;
    self->is_paused = message->type == CAL_MESSAGE_PAUSE;
    set_state (self, self->state);
    break;
  case CAL_MESSAGE_FINISHING:
    set_state (self, CAL_RUNNER_FINISHING);
    break;
  case CAL_MESSAGE_PROGRESS:
    self->progress = *message;
    self->progress.text = NULL;
    set_state (self, self->state);
    break;
  default:
    break;
  }
  read_message (self);
}

static void
line_read (GObject *lines, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;
  g_auto (CalMessage) message = { 0 };
  g_autofree char *line
      = g_data_input_stream_read_line_finish (G_DATA_INPUT_STREAM (lines), result, NULL, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (!line)
    fail (self,
          _ ("The collector ended before the run did. The project has what it had stored, and "
             "the Console has its last words."));
  else if (cal_message_parse (line, &message, &error))
    receive (self, &message);
  else
    fail (self, error->message);
}

static void
read_message (CalRunner *self)
{
  g_data_input_stream_read_line_async (self->lines, G_PRIORITY_DEFAULT, self->cancel, line_read,
                                       self);
}

static void
spawned (VteTerminal *terminal, GPid pid, GError *error, gpointer data)
{
  g_autoptr (CalRunner) self = data;

  if (error)
    fail (self, error->message);
  else
    read_message (self);
  /* The terminal says nothing of a child that never was, and the Console waits for one. */
  if (error && terminal)
    g_signal_emit_by_name (terminal, "child-exited", W_EXITCODE (127, 0));
}

/* ARGUMENTS with a program before them, and the project and OPTIONS after their first. */
static GStrv
complete (const char *caliper, GStrv arguments, const char *project, const char **options)
{
  g_autoptr (GStrvBuilder) command = g_strv_builder_new ();

  g_strv_builder_add_many (command, caliper, arguments[0], "-d", project, NULL);
  g_strv_builder_addv (command, options);
  g_strv_builder_addv (command, (const char **)arguments + 1);
  return g_strv_builder_end (command);
}

char *
cal_runner_command_line (GStrv arguments, const char *project)
{
  g_auto (GStrv) argv = complete ("caliper", arguments, project, (const char *[]){ NULL });

  return cal_format_command ((const char *const *)argv);
}

gboolean
cal_runner_can_stop (CalRunner *self)
{
  return self->state == CAL_RUNNER_MEASURING
         || (self->state != CAL_RUNNER_IDLE && self->n_started > 1);
}

void
cal_runner_start (CalRunner *self, GStrv arguments, const char *project, VteTerminal *terminal)
{
  const char *options[] = { "--no-report", "--control-fd", G_STRINGIFY (CONTROL_FD), NULL };
  g_autofree char *caliper = cal_sibling_path ("caliper");
  g_auto (GStrv) argv = complete (caliper, arguments, project, options);
  g_autoptr (GSocketConnection) connection = NULL;
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
    fail (self, g_strerror (errno));
    return;
  }
  self->socket = g_socket_new_from_fd (ends[0], NULL);
  connection = g_socket_connection_factory_create_connection (self->socket);
  self->lines = g_data_input_stream_new (g_io_stream_get_input_stream (G_IO_STREAM (connection)));
  /* A connection closes its socket when it goes. */
  g_object_set_data_full (G_OBJECT (self->lines), "connection", g_object_ref (connection),
                          g_object_unref);
  self->cancel = g_cancellable_new ();
  self->progress = (CalMessage){ 0 };
  self->n_started = 0;
  set_state (self, CAL_RUNNER_STARTING);

  vte_terminal_spawn_with_fds_async (terminal, VTE_PTY_DEFAULT, NULL, (const char *const *)argv,
                                     NULL, &ends[1], 1, &(int){ CONTROL_FD }, 1,
                                     VTE_SPAWN_NO_SYSTEMD_SCOPE, NULL, NULL, NULL, -1, NULL,
                                     spawned, g_object_ref (self));
}

static void
send_request (CalRunner *self, CalMessageType type)
{
  if (self->socket)
    cal_message_send (g_socket_get_fd (self->socket), &(CalMessage){ .type = type });
}

void
cal_runner_stop (CalRunner *self)
{
  send_request (self, CAL_MESSAGE_STOP);
}

void
cal_runner_kill (CalRunner *self)
{
  send_request (self, CAL_MESSAGE_KILL);
}

gboolean
cal_runner_can_pause (CalRunner *self)
{
  return self->state == CAL_RUNNER_MEASURING && self->can_pause;
}

gboolean
cal_runner_is_paused (CalRunner *self)
{
  return cal_runner_can_pause (self) && self->is_paused;
}

void
cal_runner_toggle_pause (CalRunner *self)
{
  send_request (self, self->is_paused ? CAL_MESSAGE_RESUME : CAL_MESSAGE_PAUSE);
}

static void
label_pause_button (GtkButton *button, CalRunner *self)
{
  const char *label = cal_runner_is_paused (self) ? _ ("Resume") : _ ("Pause");

  if (!g_str_equal (gtk_button_get_label (button), label))
    gtk_button_set_label (button, label);
}

void
cal_runner_bind_pause_button (CalRunner *self, GtkButton *button)
{
  label_pause_button (button, self);
  g_signal_connect_object (self, "changed", G_CALLBACK (label_pause_button), button,
                           G_CONNECT_SWAPPED);
}

CalRunnerState
cal_runner_state (CalRunner *self)
{
  return self->state;
}

static char *
describe_progress (const CalMessage *progress, gboolean is_paused)
{
  g_autofree char *samples = cal_format_quantity (CAL_UNIT_COUNT, progress->samples);
  g_autofree char *lost = cal_format_quantity (CAL_UNIT_COUNT, progress->lost);
  GString *text = g_string_new (NULL);

  g_string_printf (text,
                   is_paused ? ngettext ("Paused · %.1f s · %s sample",
                                         "Paused · %.1f s · %s samples", progress->samples)
                             : ngettext ("Measuring · %.1f s · %s sample",
                                         "Measuring · %.1f s · %s samples", progress->samples),
                   (double)progress->elapsed / CAL_SECOND, samples);
  if (progress->lost)
    g_string_append_printf (text, ngettext (" · %s lost", " · %s lost", progress->lost), lost);
  return g_string_free (text, FALSE);
}

static void
show_status (GtkLabel *label, CalRunner *self)
{
  g_autofree char *progress = describe_progress (&self->progress, cal_runner_is_paused (self));
  const char *texts[] = {
    [CAL_RUNNER_IDLE] = "",
    [CAL_RUNNER_STARTING] = _ ("Starting…"),
    [CAL_RUNNER_MEASURING] = progress,
    [CAL_RUNNER_FINISHING] = _ ("Storing the run…"),
  };
  g_autofree char *numbered = self->n_started > 1 && self->state != CAL_RUNNER_IDLE
                                  ? g_strdup_printf (_ ("Run %u · %s"), self->n_started, progress)
                                  : NULL;

  gtk_label_set_text (label, numbered ? numbered : texts[self->state]);
}

GtkWidget *
cal_runner_status_label (CalRunner *self)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "visible", TRUE, "xalign", 0.0, "ellipsize",
                                   PANGO_ELLIPSIZE_END, NULL);

  cal_widget_add_class (label, "figures");
  show_status (GTK_LABEL (label), self);
  g_signal_connect_object (self, "changed", G_CALLBACK (show_status), label, G_CONNECT_SWAPPED);
  return label;
}

CalRunner *
cal_runner_new (void)
{
  return g_object_new (CAL_TYPE_RUNNER, NULL);
}

static void
cal_runner_init (CalRunner *self)
{
}

static void
cal_runner_finalize (GObject *object)
{
  hang_up (CAL_RUNNER (object));
  G_OBJECT_CLASS (cal_runner_parent_class)->finalize (object);
}

static void
cal_runner_class_init (CalRunnerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cal_runner_finalize;
  changed_signal = g_signal_new ("changed", CAL_TYPE_RUNNER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
  finished_signal = g_signal_new ("finished", CAL_TYPE_RUNNER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_INT64);
  failed_signal = g_signal_new ("failed", CAL_TYPE_RUNNER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_STRING);
}
