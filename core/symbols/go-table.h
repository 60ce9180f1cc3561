#pragma once

#include "symbols/cursor.h"

#include <gelf.h>

/* The table of functions that Go 1.18 and later keep for their runtime, even in stripped programs.
 * It lives as long as its Elf. */
typedef struct {
  guint64 text; /* the address of the first function */
  guint n_functions, quantum;
  gboolean has_start_lines;
  CalCursor names, units, files, values, functions;
} CalGoTable;

typedef struct {
  guint64 start, end;
  const char *name;
  gboolean is_root; /* it starts a stack, or moves to another */
  guint32 frame_sizes, file_numbers, lines, unit;
} CalGoFunction;

/* With no such table, it has no functions. */
CalGoTable cal_go_table_read (Elf *elf);

CalGoFunction cal_go_table_function (const CalGoTable *self, guint index);
gboolean cal_go_table_find (const CalGoTable *self, guint64 address, CalGoFunction *function);

/* How far the function has moved the stack pointer at ADDRESS; negative if that is not known. */
gint32 cal_go_table_frame_size (const CalGoTable *self, const CalGoFunction *function,
                                guint64 address);

/* The line at ADDRESS, which may be of inlined code; 0 if there is none. */
guint32 cal_go_table_line (const CalGoTable *self, guint64 address, const char **file);
