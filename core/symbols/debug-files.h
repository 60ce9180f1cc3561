#pragma once

#include "symbols/elf-file.h"
#include "symbols/search.h"

/* Finds the files on this machine that hold what was stripped from a binary. Each function gives
 * NULL if there is none, or if it belongs to another build. */

typedef enum {
  CAL_BUILD_CODE,
  CAL_BUILD_DEBUG,
} CalBuildPart;

/* A file with a build ID, filed under that or under the last part of NAME, which may be NULL. */
CalElfFile *cal_find_build (const CalSearch *search, const char *id, const char *name,
                            CalBuildPart part);

/* By build ID, then by .gnu_debuglink. Sets *MISMATCH, unless it is set, to the path of a file that
 * was in the right place but is of another build. */
CalElfFile *cal_find_debug_file (const CalSearch *search, CalElfFile *binary, char **mismatch);

/* The file that dwz moved shared DWARF to. LINK is DEBUG's .gnu_debugaltlink. */
CalElfFile *cal_find_shared_debug_file (const CalSearch *search, CalElfFile *debug, CalCursor link);

/* The symbols that .gnu_debugdata holds. */
CalElfFile *cal_unpack_mini_debug_file (CalElfFile *binary);
