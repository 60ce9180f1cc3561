#pragma once

#include "symbols/instruction-set.h"
#include "symbols/symbol-table.h"

/* The PLT stubs and GOT slots through which a file calls other code. */
typedef struct CalImports CalImports;

/* The arguments are borrowed; SET may be NULL. */
CalImports *cal_imports_new (CalElfFile *file, const CalInstructionSet *set,
                             CalSymbolTable *symbols);
void cal_imports_free (CalImports *self);

/* The stub at ADDRESS, with the symbol that it leads to; or NULL. */
const CalSymbol *cal_imports_find_stub (CalImports *self, guint64 address);

/* The symbol that the pointer at ADDRESS is bound to, or NULL. */
const char *cal_imports_find_slot (CalImports *self, guint64 address);
