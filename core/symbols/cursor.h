#pragma once

#include <glib.h>
#include <string.h>

G_STATIC_ASSERT (G_BYTE_ORDER == G_LITTLE_ENDIAN);

/* Reads little-endian data that may be damaged. A read past the end gives zero and sets FAILED. */
typedef struct {
  const guint8 *at, *end;
  gboolean failed;
} CalCursor;

static inline gsize
cal_cursor_left (const CalCursor *self)
{
  return self->end - self->at;
}

/* Steps over the next SIZE bytes, and returns a cursor for them. */
static inline CalCursor
cal_cursor_take (CalCursor *self, guint64 size)
{
  const guint8 *start = self->at;

  if (G_UNLIKELY (size > cal_cursor_left (self))) {
    *self = (CalCursor){ self->end, self->end, TRUE };
    return *self;
  }
  if (size > 0) /* an empty cursor may be NULL */
    self->at += size;
  return (CalCursor){ start, self->at };
}

/* A copy of the cursor, OFFSET bytes further on. */
static inline CalCursor
cal_cursor_from (CalCursor self, guint64 offset)
{
  cal_cursor_take (&self, offset);
  return self;
}

static inline guint64
cal_cursor_unsigned (CalCursor *self, guint size)
{
  CalCursor bytes = cal_cursor_take (self, size);
  guint64 value = 0;

  if (!bytes.failed && bytes.at)
    memcpy (&value, bytes.at, MIN (size, sizeof value));
  return value;
}

static inline guint64
cal_cursor_leb (CalCursor *self, gboolean is_signed)
{
  guint64 value = 0, byte;
  guint shift = 0;

  do {
    byte = cal_cursor_unsigned (self, 1);
    value |= (byte & 0x7f) << shift;
    shift += 7;
  } while (byte & 0x80 && shift < 64);
  return is_signed && byte & 0x40 && shift < 64 ? value | G_MAXUINT64 << shift : value;
}

/* Borrowed from the data; empty on failure. */
static inline const char *
cal_cursor_string (CalCursor *self)
{
  gsize length = self->at ? strnlen ((const char *)self->at, cal_cursor_left (self)) : 0;
  CalCursor text = cal_cursor_take (self, length + 1);

  return text.failed || !text.at ? "" : (const char *)text.at;
}
