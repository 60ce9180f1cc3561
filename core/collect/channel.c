#include "collect/channel.h"

#include "model/error.h"

#include <glib/gi18n.h>
#include <sys/socket.h>

/* A line is the protocol's version, a space, and the message's fields as a GVariant in text form.
 */
#define PREFIX "1 "
#define FIELDS "(uxxxxxxx^ay)"
#define FIELDS_TYPE "(uxxxxxxxay)"

void
cal_message_clear (CalMessage *self)
{
  g_clear_pointer (&self->text, g_free);
}

char *
cal_message_format (const CalMessage *message)
{
  g_autoptr (GVariant) fields = g_variant_ref_sink (g_variant_new (
      FIELDS, message->type, message->run_id, message->pid, message->elapsed, message->samples,
      message->lost, message->done, message->size, message->text ? message->text : ""));
  GString *line = g_variant_print_string (fields, g_string_new (PREFIX), FALSE);

  return g_string_free (g_string_append_c (line, '\n'), FALSE);
}

gboolean
cal_message_send (int socket, const CalMessage *message)
{
  g_autofree char *line = cal_message_format (message);

  return send (socket, line, strlen (line), MSG_DONTWAIT | MSG_NOSIGNAL) == (gssize)strlen (line);
}

gboolean
cal_message_parse (const char *line, CalMessage *message, GError **error)
{
  g_autoptr (GVariant) fields = NULL;
  guint32 type;

  if (g_str_has_prefix (line, PREFIX))
    fields
        = g_variant_parse (G_VARIANT_TYPE (FIELDS_TYPE), line + strlen (PREFIX), NULL, NULL, NULL);
  if (!fields)
    return cal_fail (error, CAL_ERROR_FORMAT,
                     _ ("The window and the caliper command are of different versions"));
  g_variant_get (fields, FIELDS, &type, &message->run_id, &message->pid, &message->elapsed,
                 &message->samples, &message->lost, &message->done, &message->size, &message->text);
  message->type = type;
  return TRUE;
}
