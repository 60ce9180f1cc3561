#include "collect/link.h"
#include "collect/machine.h"
#include "command.h"

#include <gio/gunixsocketaddress.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The far end of a link. The main thread answers requests, and another passes on what the
 * collector says. The runs wait in a folder of their own until the other end has stored them. */

#define CONTROL_FD 3

typedef struct {
  GSocketListener *listener;
  char *folder;
  GSocketConnection *collector; /* set once, by the other thread */
  GPtrArray *sent;              /* paths */
} Server;

static void
write_line (const char *line, const char *end)
{
  printf ("%s%s", line, end);
  fflush (stdout);
}

static void
say (CalMessage message)
{
  g_autofree char *line = cal_message_format (&message);

  write_line (line, "");
}

static char *
waiting_folder (void)
{
  return g_build_filename (g_get_user_state_dir (), "opencaliper", "remote", NULL);
}

static gpointer
relay (gpointer data)
{
  Server *self = data;
  GSocketConnection *collector = g_socket_listener_accept (self->listener, NULL, NULL, NULL);

  if (collector) {
    g_autoptr (GDataInputStream) lines
        = g_data_input_stream_new (g_io_stream_get_input_stream (G_IO_STREAM (collector)));

    g_atomic_pointer_set (&self->collector, collector);
    for (char *line; (line = g_data_input_stream_read_line (lines, NULL, NULL, NULL));
         g_free (line))
      write_line (line, "\n");
  }
  say ((CalMessage){ CAL_MESSAGE_CLOSED });
  return NULL;
}

static char *
path_in (const char *folder, const char *name)
{
  return g_build_filename (folder, name, NULL);
}

/* Leaves the arguments and a socket in a private folder, for the second session. */
static gboolean
prepare_run (Server *self, const char *arguments, GError **error)
{
  if (!(self->folder = g_dir_make_tmp ("caliper-XXXXXX", error)))
    return FALSE;

  g_autofree char *file = path_in (self->folder, "arguments"),
                  *socket = path_in (self->folder, "socket");
  g_autoptr (GSocketAddress) address = g_unix_socket_address_new (socket);

  self->listener = g_socket_listener_new ();
  if (!g_file_set_contents (file, arguments, -1, error)
      || !g_socket_listener_add_address (self->listener, address, G_SOCKET_TYPE_STREAM,
                                         G_SOCKET_PROTOCOL_DEFAULT, NULL, NULL, error))
    return FALSE;
  say ((CalMessage){ CAL_MESSAGE_READY, .text = self->folder });
  g_thread_unref (g_thread_new ("relay", relay, self));
  return TRUE;
}

static gboolean
is_finished (const char *path)
{
  g_autoptr (CalProject) project = cal_project_open (path, CAL_PROJECT_WRITE, NULL);
  g_autoptr (GPtrArray) runs = project ? cal_project_list_runs (project, NULL) : NULL;

  return runs && !cal_project_is_in_use (project, runs);
}

static gboolean
send_file (Server *self, const char *path, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, error);

  if (!file)
    return FALSE;
  flockfile (stdout);
  say ((CalMessage){ CAL_MESSAGE_FILE, .size = g_mapped_file_get_length (file),
                     .text = (char *)path });
  fwrite (g_mapped_file_get_contents (file), 1, g_mapped_file_get_length (file), stdout);
  funlockfile (stdout);
  g_ptr_array_add (self->sent, g_strdup (path));
  return TRUE;
}

static gboolean
send_waiting (Server *self, GError **error)
{
  g_autofree char *folder = waiting_folder ();
  g_autoptr (GDir) files = g_dir_open (folder, 0, NULL);

  for (const char *name; files && (name = g_dir_read_name (files));) {
    g_autofree char *path = path_in (folder, name);

    if (g_str_has_suffix (name, ".caliper") && is_finished (path) && !send_file (self, path, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
answer (Server *self, const CalMessage *request, GError **error)
{
  GSocketConnection *collector = g_atomic_pointer_get (&self->collector);
  g_autofree char *text = NULL;

  if (request->type < CAL_MESSAGE_RUN) {
    if (collector)
      cal_message_send (g_socket_get_fd (g_socket_connection_get_socket (collector)), request);
    else
      say ((CalMessage){ CAL_MESSAGE_CLOSED });
    return TRUE;
  }
  if (request->type == CAL_MESSAGE_RUN)
    return prepare_run (self, request->text, error);

  if (request->type == CAL_MESSAGE_FETCH) {
    if (!(*request->text ? send_file (self, request->text, error) : send_waiting (self, error)))
      return FALSE;
  } else if (request->type == CAL_MESSAGE_STORED) {
    for (guint i = 0; i < self->sent->len; i++)
      g_remove (self->sent->pdata[i]);
  } else {
    g_autoptr (CalTable) table = cal_machine_capabilities ();

    text = cal_capabilities_print (table);
  }
  say ((CalMessage){ CAL_MESSAGE_END, .text = text });
  return TRUE;
}

static void
remove_folder (const char *folder)
{
  g_autofree char *file = path_in (folder, "arguments"), *socket = path_in (folder, "socket");

  g_remove (file);
  g_remove (socket);
  g_remove (folder);
}

int
cal_serve_link (void)
{
  static Server self;
  g_autofree char *line = NULL;
  size_t room = 0;

  self.sent = g_ptr_array_new_with_free_func (g_free);
  signal (SIGPIPE, SIG_IGN);
  write_line (CAL_LINK_GREETING CAL_LINK_PROTOCOL CAL_VERSION, "\n");
  while (getline (&line, &room, stdin) > 0) {
    g_auto (CalMessage) request = { 0 };
    g_autoptr (GError) error = NULL;

    if (!cal_message_parse (g_strchomp (line), &request, &error)
        || !answer (&self, &request, &error))
      say ((CalMessage){ CAL_MESSAGE_FAILED, .text = error->message });
  }
  if (self.folder)
    remove_folder (self.folder);
  return 0;
}

static GStrv
read_command (const char *folder, GError **error)
{
  g_autofree char *file = path_in (folder, "arguments"), *text = NULL;
  g_autoptr (GVariant) list
      = g_file_get_contents (file, &text, NULL, error)
            ? g_variant_parse (G_VARIANT_TYPE_BYTESTRING_ARRAY, text, NULL, NULL, error)
            : NULL;
  if (!list)
    return NULL;

  g_autofree const char **words = g_variant_get_bytestring_array (list, NULL);
  g_autofree char *runs = waiting_folder (), *name = g_uuid_string_random ();
  g_autofree char *project = g_strdup_printf ("%s/%s.caliper", runs, name);
  g_autoptr (GStrvBuilder) command = g_strv_builder_new ();

  g_mkdir_with_parents (runs, 0700);
  g_strv_builder_add_many (command, "caliper", words[0], "--control-fd", G_STRINGIFY (CONTROL_FD),
                           "--is-there", "--no-report", "-d", project, NULL);
  g_strv_builder_addv (command, words + (words[0] != NULL));
  return g_strv_builder_end (command);
}

int
cal_run_for_link (const char *folder)
{
  /* Without GIO's sockets, which would leave the program with SIGPIPE ignored. */
  struct sockaddr_un address = { AF_UNIX };
  int link = socket (AF_UNIX, SOCK_STREAM, 0);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) command = read_command (folder, &error);

  g_snprintf (address.sun_path, sizeof address.sun_path, "%s/socket", folder);
  if (command && connect (link, (struct sockaddr *)&address, sizeof address) == 0
      && (link == CONTROL_FD || (dup2 (link, CONTROL_FD) >= 0 && close (link) == 0))) {
    remove_folder (folder);
    execv ("/proc/self/exe", command);
  }
  cal_say ("%s", error ? error->message : g_strerror (errno));
  return CAL_EXIT_LINK_ERROR;
}
