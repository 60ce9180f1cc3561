#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>

/* Ways around the tree of DWARF entries that stay bounded when it is damaged. */

/* Returns whether to visit DIE's children too. They get a copy of *STATE as this call leaves it. */
typedef gboolean (*CalDieVisitor) (Dwarf_Die *die, int tag, guint32 *state, gpointer data);

/* Visits what is below PARENT, reading each entry once. FALSE if it met damage. */
gboolean cal_die_walk (Dwarf_Die *parent, CalDieVisitor visit, guint32 state, gpointer data);

/* Follows DIE's own attribute NAME. TARGET may be DIE. */
gboolean cal_die_follow (Dwarf_Die *die, guint name, Dwarf_Die *target);

/* The declaration that DIE is a copy or the definition of, or DIE itself. */
Dwarf_Die cal_die_origin (Dwarf_Die *die);

/* An attribute of DIE or of what it is a copy of; 0 or NULL if there is none. */
guint64 cal_die_number (Dwarf_Die *die, guint name);
const char *cal_die_text (Dwarf_Die *die, guint name);
