#pragma once

#include <glib.h>

/* What tells one build of a program from another. Any thread. */

/* In hexadecimal. NULL if the file has none, or is not ELF. */
char *cal_file_build_id (const char *path);

/* Adds the path of each library that the file at PATH, or one of those libraries, finds by its own
 * run path: to RELATIVE if that is through $ORIGIN, and else to ABSOLUTE. Both free their paths. */
void cal_find_own_libraries (const char *path, GPtrArray *relative, GPtrArray *absolute);
