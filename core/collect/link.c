#include "collect/link.h"

#include "analyze/group.h"
#include "collect/machine.h"
#include "model/error.h"
#include "store/transfer.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/socket.h>

#define SSH_FAILED 255
#define NO_COMMAND 127
#define MOST_CHATTER 1000 /* lines that a login script may print first */

struct CalLink {
  char *host, *program;
  char *folder, *control, *complaints, *download;
  GSubprocess *ssh;
  int socket;
  GDataInputStream *lines;
};

void
cal_link_free (CalLink *self)
{
  char *files[] = { self->control, self->complaints, self->download, self->folder };

  g_clear_object (&self->lines);
  g_clear_object (&self->ssh);
  for (guint i = 0; i < G_N_ELEMENTS (files); i++) {
    g_remove (files[i]);
    g_free (files[i]);
  }
  g_free (self->host);
  g_free (self->program);
  g_free (self);
}

/* Ctrl+C is for the program, and must not cut the connection. */
static void
ignore_interrupts (gpointer unused)
{
  signal (SIGINT, SIG_IGN);
}

static GSubprocess *
spawn_ssh (const CalLink *self, GSubprocessLauncher *launcher, const char *role,
           const char *terminal, const char *operand, GError **error)
{
  g_autofree char *command
      = cal_format_command ((const char *[]){ self->program, CAL_LINK_COMMAND, operand, NULL });

  g_subprocess_launcher_set_child_setup (launcher, ignore_interrupts, NULL, NULL);
  return g_subprocess_launcher_spawn (launcher, error, "ssh", role, terminal, "-S", self->control,
                                      "-oControlPersist=no", "-oRemoteCommand=none",
                                      "-oServerAliveInterval=15", "-oLogLevel=ERROR", "--",
                                      self->host, command, NULL);
}

/* Waits for ssh to end, and gives its status. */
static int
last_words (CalLink *self, char **words)
{
  g_autofree char *text = NULL;

  shutdown (self->socket, SHUT_RDWR);
  g_subprocess_wait (self->ssh, NULL, NULL);
  g_file_get_contents (self->complaints, &text, NULL, NULL);
  *words = g_strstrip (g_strdelimit (g_utf8_make_valid (text ? text : "", -1), "\r\n", ' '));
  return g_subprocess_get_if_exited (self->ssh) ? g_subprocess_get_exit_status (self->ssh)
                                                : SSH_FAILED;
}

static gboolean
await_greeting (CalLink *self, GError **error)
{
  for (guint i = 0; i < MOST_CHATTER; i++) {
    g_autofree char *line = g_data_input_stream_read_line (self->lines, NULL, NULL, NULL);
    const char *greeting = line ? strstr (line, CAL_LINK_GREETING) : NULL;

    if (!line)
      break;
    if (greeting)
      return g_str_has_prefix (greeting, CAL_LINK_GREETING CAL_LINK_PROTOCOL)
             || cal_fail (error, CAL_ERROR_FORMAT,
                          _ ("The caliper on %s is version %s, which does not work with %s here. "
                             "Install the same on both."),
                          self->host, strrchr (greeting, ' ') + 1, CAL_VERSION);
  }

  g_autofree char *words = NULL;
  int status = last_words (self, &words);

  if (status == SSH_FAILED)
    return cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot log in to %s: %s"), self->host, words);
  if (status == NO_COMMAND)
    return cal_fail (
        error, CAL_ERROR_FAILED,
        _ ("%s has no “%s”. Install OpenCaliper there, or give its path with --remote-caliper."),
        self->host, self->program);
  return cal_fail (error, CAL_ERROR_FORMAT,
                   _ ("“%s” on %s does not answer as OpenCaliper %s does: %s"), self->program,
                   self->host, CAL_VERSION, words);
}

CalLink *
cal_link_open (const CalSettings *settings, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);
  char *folder = g_dir_make_tmp ("caliper-XXXXXX", error);
  int ends[2];

  if (!folder)
    return NULL;

  g_autoptr (CalLink) self = g_new (CalLink, 1);
  *self = (CalLink){
    .host = g_strdup (cal_settings_text (settings, CAL_OPTION_HOST)),
    .program = g_strdup (cal_settings_text (settings, CAL_OPTION_REMOTE_COMMAND)),
    .folder = folder,
    .control = g_build_filename (folder, "ssh", NULL),
    .complaints = g_build_filename (folder, "errors", NULL),
    .download = g_build_filename (folder, "runs", NULL),
  };
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
    cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot start a process: %s"), g_strerror (errno));
    return NULL;
  }

  g_autoptr (GInputStream) stream = g_unix_input_stream_new (self->socket = ends[0], TRUE);
  self->lines = g_data_input_stream_new (stream);
  g_subprocess_launcher_take_stdin_fd (launcher, ends[1]);
  g_subprocess_launcher_take_stdout_fd (launcher, fcntl (ends[1], F_DUPFD_CLOEXEC, 0));
  g_subprocess_launcher_set_stderr_file_path (launcher, self->complaints);
  self->ssh = spawn_ssh (self, launcher, "-oControlMaster=yes", "-T", NULL, error);
  g_clear_object (&launcher);
  return self->ssh && await_greeting (self, error) ? g_steal_pointer (&self) : NULL;
}

void
cal_link_send (CalLink *self, CalMessage message)
{
  g_autofree char *line = cal_message_format (&message);

  send (self->socket, line, strlen (line), MSG_NOSIGNAL);
}

GDataInputStream *
cal_link_lines (CalLink *self)
{
  return self->lines;
}

gboolean
cal_link_fail (CalLink *self, GError **error)
{
  g_autofree char *words = NULL;

  last_words (self, &words);
  return cal_fail (error, CAL_ERROR_FAILED,
                   _ ("The connection to %s was lost. %s%sWhat was measured is kept there; "
                      "“caliper runs fetch --host %s” brings it."),
                   self->host, words, *words ? " " : "", self->host);
}

/* Passes over what the collector still says. */
static gboolean
await_answer (CalLink *self, CalMessage *message, GError **error)
{
  do {
    g_autofree char *line = g_data_input_stream_read_line (self->lines, NULL, NULL, NULL);

    cal_message_clear (message);
    if (!(line ? cal_message_parse (line, message, error) : cal_link_fail (self, error)))
      return FALSE;
    if (message->type == CAL_MESSAGE_FAILED)
      return cal_fail (error, CAL_ERROR_FAILED, _ ("On %s: %s"), self->host, message->text);
  } while (message->type < CAL_MESSAGE_RUN || message->type == CAL_MESSAGE_CLOSED);
  return TRUE;
}

GSubprocess *
cal_link_run (CalLink *self, const char *const *arguments, gboolean with_terminal, GError **error)
{
  g_autoptr (GVariant) list = g_variant_ref_sink (g_variant_new_bytestring_array (arguments, -1));
  g_autofree char *text = g_variant_print (list, FALSE);
  g_autoptr (GSubprocessLauncher) launcher
      = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_INHERIT);
  g_auto (CalMessage) answer = { 0 };

  cal_link_send (self, (CalMessage){ CAL_MESSAGE_RUN, .text = text });
  return await_answer (self, &answer, error) ? spawn_ssh (
             self, launcher, "-oControlMaster=no", with_terminal ? "-tt" : "-T", answer.text, error)
                                             : NULL;
}

static gboolean
download (CalLink *self, gint64 size, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (self->download);
  g_autoptr (GFileOutputStream) output
      = g_file_replace (file, NULL, FALSE, G_FILE_CREATE_PRIVATE, NULL, error);
  char bytes[1 << 16];

  while (output && size > 0) {
    gssize count = g_input_stream_read (G_INPUT_STREAM (self->lines), bytes,
                                        MIN ((gsize)size, sizeof bytes), NULL, NULL);

    if (count <= 0)
      return cal_link_fail (self, error);
    if (!g_output_stream_write_all (G_OUTPUT_STREAM (output), bytes, count, NULL, NULL, error))
      return FALSE;
    size -= count;
  }
  return output && g_output_stream_close (G_OUTPUT_STREAM (output), NULL, error);
}

static gboolean
store_download (CalLink *self, const char *project, GArray *new_ids, GError **error)
{
  g_autoptr (CalProject) received = cal_project_open (self->download, CAL_PROJECT_READ, error);
  g_autoptr (GPtrArray) runs = received ? cal_project_list_runs (received, error) : NULL;
  g_autoptr (GArray) ids = runs ? cal_run_ids (runs) : NULL;

  return ids
         && cal_project_copy_runs (received, ids, project, CAL_OMIT_NOTHING, new_ids, NULL, error);
}

GArray *
cal_link_fetch (CalLink *self, const char *path, const char *project, GError **error)
{
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_auto (CalMessage) answer = { 0 };

  cal_link_send (self, (CalMessage){ CAL_MESSAGE_FETCH, .text = (char *)path });
  do {
    if (!await_answer (self, &answer, error)
        || (answer.type == CAL_MESSAGE_FILE
            && !(download (self, answer.size, error)
                 && store_download (self, project, ids, error))))
      return NULL;
  } while (answer.type == CAL_MESSAGE_FILE);

  /* The runs are safe by now; at worst their files stay there, and are passed over next time. */
  cal_link_send (self, (CalMessage){ CAL_MESSAGE_STORED });
  await_answer (self, &answer, NULL);
  return g_steal_pointer (&ids);
}

CalTable *
cal_link_capabilities (CalLink *self, GError **error)
{
  g_auto (CalMessage) answer = { 0 };

  cal_link_send (self, (CalMessage){ CAL_MESSAGE_DESCRIBE });
  return await_answer (self, &answer, error)
             ? cal_capabilities_parse (self->host, answer.text, error)
             : NULL;
}
