#pragma once

#include "symbols/die-walk.h"
#include "symbols/line-table.h"
#include "symbols/search.h"

/* The compilation units of one file's DWARF. Each is indexed when an address first leads to it. */
typedef struct CalDebugUnits CalDebugUnits;

/* The out-of-line code of a function, or of one of its clones. */
typedef struct {
  Dwarf_Die die;
  guint64 start;
  GArray *scopes, *scope_ranges; /* for debug-info.c to fill */
} CalBody;

typedef struct {
  Dwarf_Die root;       /* the split unit's, if there is one */
  CalLineTable *lines;  /* or NULL */
  const char *producer; /* the compiler and its flags, or NULL */
  const char *missing_split_file;

  GPtrArray *bodies; /* CalBody */
  GArray *body_ranges;
  GHashTable *bodies_by_origin; /* made on first use */
  gboolean has_nested_bodies;   /* those inside classes and functions are listed too */
} CalCompilationUnit;

/* FILE is borrowed. NULL if it has no DWARF. */
CalDebugUnits *cal_debug_units_new (CalElfFile *file, const CalSearch *search);
void cal_debug_units_free (CalDebugUnits *self);

/* These two give NULL if there is none, and lower *LIMIT to where the answer may change. */
CalCompilationUnit *cal_debug_units_find (CalDebugUnits *self, guint64 address, guint64 *limit);
CalBody *cal_debug_units_find_body (CalDebugUnits *self, CalCompilationUnit *unit, guint64 address,
                                    guint64 *limit);

/* UNIT's bodies (CalBody) of the function that ORIGIN declares, or NULL. */
GPtrArray *cal_debug_units_list_bodies (CalDebugUnits *self, CalCompilationUnit *unit,
                                        Dwarf_Die *origin, gboolean may_be_nested);

/* Adds the addresses of DIE to RANGES. Returns the first, or 0 if it has no code. */
guint64 cal_debug_units_add_ranges (CalDebugUnits *self, Dwarf_Die *die, GArray *ranges,
                                    guint32 value);

/* The path in DIE's attribute NAME, or NULL. */
const char *cal_debug_units_file (CalDebugUnits *self, Dwarf_Die *die, guint name);

void cal_debug_units_note_damage (CalDebugUnits *self);
gboolean cal_debug_units_is_damaged (const CalDebugUnits *self);

/* The file that dwz made, if it is needed and was not found; otherwise NULL. */
const char *cal_debug_units_missing_shared_file (const CalDebugUnits *self);
