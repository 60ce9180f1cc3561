#pragma once

#include "model/names.h"

#define CAL_MAX_SOURCE_SIZE (16 << 20)
#define CAL_MAX_SOURCES_SIZE (128 << 20) /* of all the files of a run */

/* Copies the file at PATH if it is source code. Debug information can name any file, and projects
 * are shared, so anything else counts as unreadable. BUILT is when the binary was written, in
 * nanoseconds since 1970. The file's size is taken from *BUDGET. */
CalSourceSnapshot cal_snapshot_source (CalId file, const char *path, gint64 built, gsize *budget);

/* A binary may have its source beside it, under the files' whole paths in a folder with this
 * suffix. */
#define CAL_SOURCE_FOLDER_SUFFIX ".source"

/* Where to read the source file PATH of BINARY, which may be NULL. */
char *cal_locate_source (const char *binary, const char *path);
