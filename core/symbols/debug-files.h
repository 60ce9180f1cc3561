#pragma once

#include "symbols/elf-file.h"

/* Finds the files on this machine that hold what was stripped from a binary. Each function gives
 * NULL if there is none, or if it belongs to another build. */

/* By build ID, then by .gnu_debuglink. Sets *MISMATCH, unless it is set, to the path of a file that
 * was in the right place but is of another build. */
CalElfFile *cal_find_debug_file (CalElfFile *binary, char **mismatch);

/* The file that dwz moved shared DWARF to. LINK is DEBUG's .gnu_debugaltlink. */
CalElfFile *cal_find_shared_debug_file (CalElfFile *debug, CalCursor link);

/* The symbols that .gnu_debugdata holds. */
CalElfFile *cal_unpack_mini_debug_file (CalElfFile *binary);
