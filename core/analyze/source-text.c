#include "analyze/source-text.h"

#include <glib/gi18n.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

CalSourceText *
cal_source_text_new (const CalNames *names, CalId file)
{
  const CalSourceSnapshot *snapshot = cal_names_find_source (names, file);
  g_autoptr (GBytes) bytes
      = snapshot && snapshot->text ? cal_unpack (snapshot->text->packed, NULL) : NULL;
  CalSourceText *self = g_new0 (CalSourceText, 1);

  self->lines = g_ptr_array_new ();
  if (!bytes || g_bytes_get_size (bytes) == 0)
    return self;

  self->text = g_utf8_make_valid (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  char *line = self->text + (g_str_has_prefix (self->text, BYTE_ORDER_MARK) ? 3 : 0);
  while (*line) {
    char *end = line + strcspn (line, "\r\n");

    g_ptr_array_add (self->lines, line);
    line = end + (*end == '\0' ? 0 : end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    *end = '\0';
  }
  return self;
}

void
cal_source_text_free (CalSourceText *self)
{
  g_ptr_array_unref (self->lines);
  g_free (self->text);
  g_free (self);
}

const char *
cal_source_text_line (const CalSourceText *self, gint64 line)
{
  return line >= 1 && line <= self->lines->len ? self->lines->pdata[line - 1] : NULL;
}

char *
cal_source_caveat (const CalNames *names, CalId file)
{
  const CalSourceSnapshot *snapshot = cal_names_find_source (names, file);
  const char *path = cal_names_file (names, file);

  if (!path)
    return g_strdup (_ ("There is no line information for this code. Build it with -g, or install "
                        "its debug package, and measure again."));
  if (!snapshot)
    return g_strdup_printf (_ ("The run keeps no copy of %s."), path);

  switch (snapshot->state) {
  case CAL_SOURCE_NEWER:
    return g_strdup_printf (_ ("%s was changed after the program was built, so costs may stand on "
                               "the wrong lines. Rebuild and measure again."),
                            path);
  case CAL_SOURCE_UNREADABLE:
    return g_strdup_printf (_ ("%s could not be read when the program was measured."), path);
  case CAL_SOURCE_TOO_LARGE:
    return g_strdup_printf (_ ("%s is too large to be kept with the run."), path);
  default:
    return NULL;
  }
}
