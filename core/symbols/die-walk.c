#include "symbols/die-walk.h"

#define MAX_DEPTH 512
#define MAX_ORIGINS 16

typedef struct {
  CalDieVisitor visit;
  gpointer data;
  gboolean is_damaged;
} Walk;

/* Returns where PARENT's next sibling is, or NULL if the walk did not find out. Asking libdw would
 * read the children again, since not every compiler links siblings. */
static guint8 *
walk_children (Walk *walk, Dwarf_Die *parent, guint32 state, guint depth)
{
  Dwarf_Die die, next;
  int status = depth < MAX_DEPTH ? dwarf_child (parent, &die) : -1;

  while (status == 0 && !walk->is_damaged) {
    int tag = dwarf_tag (&die);
    guint32 inner = state;

    if (tag == 0) /* the end of the list */
      return (guint8 *)die.addr + 1;

    guint8 *after = walk->visit (&die, tag, &inner, walk->data)
                        ? walk_children (walk, &die, inner, depth + 1)
                        : NULL;

    if (after)
      next = (Dwarf_Die){ .addr = after, .cu = die.cu };
    else if ((status = dwarf_siblingof (&die, &next)) > 0)
      return next.addr ? (guint8 *)next.addr + 1 : NULL;
    die = next;
  }
  walk->is_damaged |= status < 0;
  return NULL;
}

gboolean
cal_die_walk (Dwarf_Die *parent, CalDieVisitor visit, guint32 state, gpointer data)
{
  Walk walk = { visit, data };

  walk_children (&walk, parent, state, 0);
  return !walk.is_damaged;
}

gboolean
cal_die_follow (Dwarf_Die *die, guint name, Dwarf_Die *target)
{
  Dwarf_Attribute attribute;
  Dwarf_Die found;

  if (!dwarf_formref_die (dwarf_attr (die, name, &attribute), &found))
    return FALSE;
  *target = found;
  return TRUE;
}

Dwarf_Die
cal_die_origin (Dwarf_Die *die)
{
  Dwarf_Die origin = *die;

  for (guint i = 0; i < MAX_ORIGINS; i++)
    if (!cal_die_follow (&origin, DW_AT_abstract_origin, &origin)
        && !cal_die_follow (&origin, DW_AT_specification, &origin))
      break;
  return origin;
}

guint64
cal_die_number (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  Dwarf_Word number;

  return dwarf_formudata (dwarf_attr_integrate (die, name, &attribute), &number) == 0 ? number : 0;
}

const char *
cal_die_text (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;

  return dwarf_formstring (dwarf_attr_integrate (die, name, &attribute));
}
