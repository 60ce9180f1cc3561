#pragma once

#include "symbols/debug-units.h"
#include "symbols/symbol-table.h"

/* Lines, functions and inline chains from one file's DWARF. What it returns lives as long as it. */
typedef struct CalDebugInfo CalDebugInfo;

/* One body of a function, or one inlined copy. */
typedef struct CalScope CalScope;

/* The same for all of a function's scopes. */
typedef struct {
  const char *name; /* demangled, or NULL */
  const char *file; /* or NULL */
  guint32 line;
} CalDebugFunction;

typedef struct {
  const char *file; /* or NULL; equal paths share a pointer */
  guint32 line;
  CalScope *scope; /* NULL if only the line is known */
} CalDebugLine;

/* The arguments are borrowed. NULL if FILE has no DWARF. */
CalDebugInfo *cal_debug_info_new (CalElfFile *file, CalSymbolTable *symbols,
                                  const CalSearch *search);
void cal_debug_info_free (CalDebugInfo *self);

/* Fills CHAIN (CalDebugLine) with ADDRESS's own line, and then each line that it was inlined at.
 * Lowers *LIMIT to where the answer may change. If no unit has ADDRESS, it returns NULL and leaves
 * CHAIN empty. */
const CalCompilationUnit *cal_debug_info_find (CalDebugInfo *self, guint64 address, GArray *chain,
                                               guint64 *limit);

const CalDebugFunction *cal_debug_info_function (CalDebugInfo *self, const CalDebugLine *line);

const CalDebugUnits *cal_debug_info_units (const CalDebugInfo *self);
