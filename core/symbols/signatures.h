#pragma once

#include "symbols/die-walk.h"

/* Spells C++ functions from their DWARF, as the demangler would. GCC gives no mangled name to those
 * that are private to a unit, and one that was always inlined has no symbol either. */
typedef struct CalSignatures CalSignatures;

CalSignatures *cal_signatures_new (void);
void cal_signatures_free (CalSignatures *self);

/* "(anonymous namespace)::Grid::at(int, int) const" */
char *cal_signatures_spell (CalSignatures *self, Dwarf_Die *function);

/* Whether FUNCTION is declared inside another, as a lambda is. */
gboolean cal_signatures_is_local (CalSignatures *self, Dwarf_Die *function);
