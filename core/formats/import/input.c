#include "formats/import/input.h"

#include "formats/import/bounds.h"
#include "model/error.h"

#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>
#include <unistd.h>

#define READ_SIZE (256 << 10)

CalInput *
cal_input_new (GInputStream *stream, const char *name, const CalImportOptions *options)
{
  CalInput *self = g_new0 (CalInput, 1);

  self->options = options;
  self->name = g_filename_display_name (name);
  self->modified = g_get_real_time () * CAL_MICROSECOND;
  g_set_object (&self->source, stream);
  g_set_object (&self->stream, stream);
  self->capacity = READ_SIZE;
  self->buffer = g_malloc (self->capacity + 1); /* a last line needs a byte to end it */
  return self;
}

static void
take_status (CalInput *self, GFileInputStream *stream)
{
  g_autoptr (GFileInfo) info = g_file_input_stream_query_info (
      stream, "standard::type,standard::size,time::*", NULL, NULL);

  if (info && g_file_info_get_file_type (info) == G_FILE_TYPE_REGULAR) {
    self->size = g_file_info_get_size (info);
    self->modified
        = g_file_info_get_attribute_uint64 (info, G_FILE_ATTRIBUTE_TIME_MODIFIED) * CAL_SECOND
          + (g_file_info_get_attribute_uint32 (info, G_FILE_ATTRIBUTE_TIME_MODIFIED_USEC) + 1)
                * CAL_MICROSECOND;
  }
}

CalInput *
cal_input_open (const char *path, const CalImportOptions *options)
{
  gboolean is_standard = g_str_equal (path, "-");
  g_autoptr (GFile) file = g_vfs_get_file_for_path (g_vfs_get_local (), path);
  g_autoptr (GError) error = NULL;
  g_autoptr (GInputStream) stream = is_standard ? g_unix_input_stream_new (STDIN_FILENO, FALSE)
                                                : (GInputStream *)g_file_read (file, NULL, &error);
  CalInput *self = cal_input_new (stream, is_standard ? _ ("standard input") : path, options);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_IS_DIRECTORY))
    cal_fail (&self->error, CAL_ERROR_FORMAT,
              _ ("Cannot import “%s”: it is a folder. If “perf record --threads” made it, "
                 "“perf inject -i FOLDER -o FILE” makes one file of it."),
              self->name);
  else if (error)
    cal_fail (&self->error, CAL_ERROR_NOT_FOUND, "%s", error->message);
  else if (!is_standard)
    take_status (self, G_FILE_INPUT_STREAM (stream));
  return self;
}

void
cal_input_free (CalInput *self)
{
  g_clear_object (&self->stream);
  g_clear_object (&self->source);
  g_clear_error (&self->error);
  g_free (self->buffer);
  g_free (self->name);
  g_free (self);
}

static G_GNUC_PRINTF (4, 0) void fail_at (CalInput *self, guint64 offset, guint64 line,
                                          const char *format, va_list arguments)
{
  g_autofree char *raw = g_strdup_vprintf (format, arguments);
  g_autofree char *cause = g_utf8_make_valid (raw, -1);
  g_autofree char *place
      = line ? g_strdup_printf (_ ("line %lu, byte %lu"), (gulong)line, (gulong)offset)
             : g_strdup_printf (_ ("byte %lu"), (gulong)offset);

  if (!self->error)
    cal_fail (&self->error, CAL_ERROR_FORMAT,
              self->is_unpacked ? _ ("Cannot import “%s”: %s (%s, once unpacked)")
                                : _ ("Cannot import “%s”: %s (%s)"),
              self->name, cause, place);
  self->start = self->end;
}

gboolean
cal_input_fail (CalInput *self, guint64 offset, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  fail_at (self, offset, 0, format, arguments);
  va_end (arguments);
  return FALSE;
}

gboolean
cal_input_fail_line (CalInput *self, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  fail_at (self, self->line_offset, self->line, format, arguments);
  va_end (arguments);
  return FALSE;
}

gboolean
cal_input_check (CalInput *self)
{
  return !self->error
         && !g_cancellable_set_error_if_cancelled (self->options->cancel, &self->error);
}

gboolean
cal_input_finish (CalInput *self, GError **error)
{
  if (cal_input_check (self))
    return TRUE;
  g_propagate_error (error, g_error_copy (self->error));
  return FALSE;
}

static gboolean
can_seek (GInputStream *stream)
{
  return G_IS_SEEKABLE (stream) && g_seekable_can_seek (G_SEEKABLE (stream));
}

static void
restart (CalInput *self, guint64 offset)
{
  self->offset = offset;
  self->start = self->end = 0;
  self->has_ended = FALSE;
}

void
cal_input_allow_seeking (CalInput *self)
{
  if (can_seek (self->stream))
    return;

  CalCursor all = cal_input_peek_all (self);
  g_autoptr (GBytes) bytes = g_bytes_new_take (self->buffer, cal_cursor_left (&all));

  self->capacity = READ_SIZE;
  self->buffer = g_malloc (self->capacity + 1);
  g_object_unref (self->stream);
  self->stream = g_memory_input_stream_new_from_bytes (bytes);
  restart (self, 0);
}

gboolean
cal_input_seek (CalInput *self, guint64 offset)
{
  restart (self, offset);
  self->has_ended = offset > CAL_MAX_TOTAL
                    || !g_seekable_seek (G_SEEKABLE (self->stream), offset, G_SEEK_SET, NULL, NULL);
  return !self->has_ended;
}

void
cal_input_convert (CalInput *self, GConverter *converter)
{
  cal_input_allow_seeking (self);
  cal_input_seek (self, 0);

  g_autoptr (GInputStream) plain = self->stream;
  self->stream = g_converter_input_stream_new (plain, converter);
  self->is_unpacked = TRUE;
  g_object_unref (converter);
}

static void
report_progress (const CalInput *self)
{
  const CalImportOptions *options = self->options;

  if (options->progress)
    options->progress (self->size > 0 ? g_seekable_tell (G_SEEKABLE (self->source))
                                      : (gint64)self->offset,
                       self->size, options->progress_data);
}

static gboolean
fail_size (CalInput *self, guint64 offset)
{
  return cal_input_fail (self, offset,
                         _ ("it is over the limit of 1 GiB for a file that is packed, or that has "
                            "to be held in memory"));
}

static void
read_more (CalInput *self)
{
  g_autoptr (GError) error = NULL;
  gssize count = g_input_stream_read (self->stream, self->buffer + self->end,
                                      MIN (self->capacity - self->end, READ_SIZE),
                                      self->options->cancel, &error);

  self->end += MAX (count, 0);
  self->has_ended = count <= 0;

  guint64 reached = self->offset + self->end - self->start;
  if (error && cal_input_check (self))
    cal_input_fail (self, reached, "%s",
                    g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT)
                        ? _ ("its packed data ends early")
                        : error->message);
  else if (self->is_unpacked && reached > CAL_MAX_UNPACKED_SIZE)
    fail_size (self, reached);
  report_progress (self);
}

void
cal_input_fill (CalInput *self, gsize size)
{
  if (self->has_ended)
    return;
  memmove (self->buffer, self->buffer + self->start, self->end - self->start);
  self->end -= self->start;
  self->start = 0;
  while (self->end < size && !self->has_ended && cal_input_check (self)) {
    if (self->end == self->capacity)
      self->buffer = g_realloc (self->buffer, (self->capacity *= 2) + 1);
    read_more (self);
  }
  if (self->error)
    self->start = self->end;
}

CalCursor
cal_input_peek_all (CalInput *self)
{
  CalCursor all = cal_input_peek (self, CAL_MAX_UNPACKED_SIZE + 1);

  if (cal_cursor_left (&all) > CAL_MAX_UNPACKED_SIZE) {
    fail_size (self, CAL_MAX_UNPACKED_SIZE);
    all.end = all.at;
  }
  return all;
}

gboolean
cal_input_skip (CalInput *self, guint64 size)
{
  while (size > 0) {
    CalCursor part = cal_input_peek (self, MIN (size, READ_SIZE));
    gsize count = cal_cursor_left (&part);

    if (count == 0)
      return FALSE;
    self->start += count;
    self->offset += count;
    size -= count;
  }
  return TRUE;
}

/* A line ends with LF, CR LF or a lone CR. */
static char *
next_line (CalInput *self)
{
  gsize length = 0;

  self->line++;
  self->line_offset = self->offset;
  for (;;) {
    gsize held = self->end - self->start;
    char *line = (char *)self->buffer + self->start;

    line[held] = '\0';
    length += strcspn (line + MIN (length, held), "\r\n");
    if (self->error || (held == 0 && self->has_ended))
      return NULL;
    if (length > CAL_MAX_LINE_SIZE) {
      cal_input_fail_line (self, _ ("a line is longer than the limit of 16 MiB"));
    } else if (length < held && line[length] == '\0') {
      cal_input_fail (self, self->offset + length, _ ("the text has a zero byte in it"));
    } else if (length + 1 < held || self->has_ended) {
      gsize taken = MIN (length + (strncmp (line + length, "\r\n", 2) == 0 ? 2 : 1), held);

      self->line_was_open = length == held;
      line[length] = '\0';
      cal_input_skip (self, taken);
      return line;
    } else {
      cal_input_fill (self, held + 1);
    }
  }
}

char *
cal_input_line (CalInput *self)
{
  for (char *line; (line = next_line (self));) {
    if (strncmp (line, "\xEF\xBB\xBF", 3) == 0)
      line += 3;
    line += strspn (line, " \t");
    if (*line && *g_strchomp (line))
      return line;
  }
  return NULL;
}
