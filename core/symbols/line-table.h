#pragma once

#include "symbols/elf-file.h"

/* One unit's table of files and lines. libdw's takes several times the memory and time, and cannot
 * list the files without reading the lines. */
typedef struct CalLineTable CalLineTable;

/* What the tables of one file share. */
typedef struct {
  CalCursor lines, line_texts, texts; /* .debug_line, .debug_line_str and .debug_str */
  guint64 first_code;                 /* what lies below it was dropped by the linker */
  GStringChunk *paths;
} CalLineSections;

/* The arguments are borrowed. FOLDER is where the compiler ran, or NULL. */
CalLineTable *cal_line_table_new (const CalLineSections *sections, guint64 offset,
                                  const char *folder);
void cal_line_table_free (CalLineTable *self);

gboolean cal_line_table_is_damaged (const CalLineTable *self);

/* A normalised path, valid UTF-8, whose pointer equal paths share; or NULL. */
const char *cal_line_table_file (CalLineTable *self, guint64 index);

/* Gives NULL and 0 for code that has no line. Lowers *LIMIT to where the answer may change. */
const char *cal_line_table_find (CalLineTable *self, guint64 address, guint32 *line,
                                 guint64 *limit);
