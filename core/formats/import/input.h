#pragma once

#include "formats/import/import.h"
#include "symbols/cursor.h"

/* A file being read, with progress, cancelling and the first error. After an error it seems to have
 * ended, so a parser need only look for one when it is done. */
typedef struct {
  const CalImportOptions *options;
  char *name;
  gint64 size;     /* 0 if unknown */
  gint64 modified; /* nanoseconds since 1970; the present for a pipe */
  GError *error;

  guint64 offset;         /* of the next byte */
  guint64 line_offset;    /* of the last line read */
  guint64 line;           /* its number; 0 for binary data */
  gboolean line_was_open; /* the input ended before the line did */

  GInputStream *source, *stream;
  gboolean is_unpacked, has_ended;
  guint8 *buffer;
  gsize start, end, capacity;
} CalInput;

/* PATH "-" is standard input. OPTIONS is borrowed. Failing to open it is the input's error. */
CalInput *cal_input_open (const char *path, const CalImportOptions *options);
CalInput *cal_input_new (GInputStream *stream, const char *name, const CalImportOptions *options);
void cal_input_free (CalInput *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalInput, cal_input_free)

/* These set the error, unless there is one, and return FALSE. The second is about the last line. */
gboolean cal_input_fail (CalInput *self, guint64 offset, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
gboolean cal_input_fail_line (CalInput *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Hands over the error, and says whether there was none. */
gboolean cal_input_finish (CalInput *self, GError **error);

/* Whether to go on. Call it now and then in work that reads nothing. */
gboolean cal_input_check (CalInput *self);

/* Passes the rest through CONVERTER, which it takes. Offsets then count what comes out. */
void cal_input_convert (CalInput *self, GConverter *converter);

void cal_input_fill (CalInput *self, gsize size);

/* The next SIZE bytes, or as many as there are. They are good until the next call. */
static inline CalCursor
cal_input_peek (CalInput *self, gsize size)
{
  if (G_UNLIKELY (self->end - self->start < size))
    cal_input_fill (self, size);
  return (CalCursor){ self->buffer + self->start,
                      self->buffer + self->start + MIN (size, self->end - self->start) };
}

/* All that is left, up to CAL_MAX_UNPACKED_SIZE. */
CalCursor cal_input_peek_all (CalInput *self);

/* FALSE if the input ends first. */
gboolean cal_input_skip (CalInput *self, guint64 size);

/* Lets a pipe or a packed file be sought in, by holding it in memory. Call it before any skip. */
void cal_input_allow_seeking (CalInput *self);
gboolean cal_input_seek (CalInput *self, guint64 offset);

/* The next line that is not blank, without the space around it; NULL at the end. The caller may
 * change it, and it is good until the next call. */
char *cal_input_line (CalInput *self);
