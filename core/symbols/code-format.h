#pragma once

#include <glib.h>

/* A code snapshot is a little-endian GVariant: a version, and fields by name. Readers ignore fields
 * that they do not know, so the version changes only if an old field does. docs/symbols.md
 * describes the fields. */
#define CAL_CODE_TYPE "(ua{sv})"
#define CAL_CODE_VERSION 1

/* An element of "lines". */
typedef struct {
  guint32 file; /* in "files", or G_MAXUINT32 */
  guint32 line;
  guint32 inlined_at; /* an earlier line, or G_MAXUINT32 */
} CalStoredLine;

#define CAL_STORED_LINE_TYPE "(uuu)"

/* An element of "rows". It holds until the next. */
typedef struct {
  guint32 offset;
  guint32 line; /* in "lines", or G_MAXUINT32 */
} CalStoredRow;

#define CAL_STORED_ROW_TYPE "(uu)"

/* An element of "targets": its distance from the first byte, its size and its name. */
#define CAL_STORED_TARGET_TYPE "(xts)"
