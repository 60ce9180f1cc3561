#pragma once

#include "symbols/elf-file.h"

/* A stretch of code, and what its symbol is. */
typedef struct {
  guint64 start, end;
  const char *name; /* mangled, or NULL; borrowed from whoever gave it */
} CalSymbol;

/* Symbols by address. Of several at one address it keeps the name that a user would know. */
typedef struct CalSymbolTable CalSymbolTable;

CalSymbolTable *cal_symbol_table_new (void);
void cal_symbol_table_free (CalSymbolTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalSymbolTable, cal_symbol_table_free)

/* Add symbols before the first search. BINDING is STB_GLOBAL or the like. A symbol with no size is
 * a label. */
void cal_symbol_table_add (CalSymbolTable *self, CalSymbol symbol, guint binding);

/* Adds the code symbols of section NAME, and says if there is one. FILE may be NULL. */
gboolean cal_symbol_table_add_elf (CalSymbolTable *self, CalElfFile *file, const char *name);

/* The same for the symbols of variables. */
gboolean cal_symbol_table_add_elf_data (CalSymbolTable *self, CalElfFile *file, const char *name);

/* The symbol whose size covers ADDRESS, or NULL. */
const CalSymbol *cal_symbol_table_find (CalSymbolTable *self, guint64 address);

/* The gap between symbols around an ADDRESS that none covers, with the name of the label at its
 * start if there is one. */
CalSymbol cal_symbol_table_find_gap (CalSymbolTable *self, guint64 address);

/* Whether a user would sooner know symbol A than B, going by their spelling. */
gboolean cal_symbol_is_plainer (const char *a, const char *b);
