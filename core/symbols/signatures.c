#include "symbols/signatures.h"

#include "model/types.h"
#include "symbols/demangle.h"

#include <string.h>

/* These bound the work on types that refer to themselves. */
#define MAX_DEPTH 64
#define MAX_STEPS 4096

struct CalSignatures {
  GHashTable *children; /* an entry's address to a GArray of Dwarf_Die: DWARF links no parents */
  GString *text;
  guint steps;
};

static void append_type (CalSignatures *self, Dwarf_Die *owner, guint depth);
static void append_function (CalSignatures *self, Dwarf_Die *function, guint depth);

CalSignatures *
cal_signatures_new (void)
{
  CalSignatures *self = g_new0 (CalSignatures, 1);

  self->children = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  return self;
}

void
cal_signatures_free (CalSignatures *self)
{
  g_hash_table_unref (self->children);
  g_free (self);
}

static gboolean
list_child (Dwarf_Die *die, int tag, guint32 *state, gpointer children)
{
  g_array_append_val (children, *die);
  return FALSE;
}

static GArray *
children_of (CalSignatures *self, Dwarf_Die *parent)
{
  GArray *children = g_hash_table_lookup (self->children, parent->addr);

  if (!children) {
    children = g_array_new (FALSE, FALSE, sizeof (Dwarf_Die));
    cal_die_walk (parent, list_child, 0, children);
    g_hash_table_insert (self->children, parent->addr, children);
  }
  return children;
}

/* The namespace, class or function that DIE is declared in. FALSE at the top level. */
static gboolean
find_scope (CalSignatures *self, Dwarf_Die *die, Dwarf_Die *scope)
{
  Dwarf_Die parent;
  gboolean found = FALSE;

  if (!dwarf_diecu (die, &parent, NULL, NULL))
    return FALSE;
  for (guint depth = 0; depth < MAX_DEPTH; depth++) {
    GArray *children = children_of (self, &parent);
    guint low = 0, high = children->len;

    while (low < high) {
      guint middle = low + (high - low) / 2;

      if (CAL_AT (children, Dwarf_Die, middle)->addr <= die->addr)
        low = middle + 1;
      else
        high = middle;
    }
    if (low == 0 || (parent = *CAL_AT (children, Dwarf_Die, low - 1)).addr == die->addr)
      break;
    if (dwarf_tag (&parent) != DW_TAG_lexical_block) {
      *scope = parent;
      found = TRUE;
    }
  }
  return found;
}

/* A lambda's class has no name; its line tells it from the others in its function. */
static void
append_unnamed_type (CalSignatures *self, Dwarf_Die *type)
{
  GArray *members = children_of (self, type);

  for (guint i = 0; i < members->len; i++) {
    Dwarf_Die *member = CAL_AT (members, Dwarf_Die, i);
    const char *name = cal_die_text (member, DW_AT_name);
    guint line = cal_die_number (type, DW_AT_decl_line);

    if (name && g_str_has_prefix (name, "operator()")) {
      line = line ? line : cal_die_number (member, DW_AT_decl_line);
      g_string_append_printf (self->text, line ? "{lambda at line %u}" : "{lambda}", line);
      return;
    }
  }
  g_string_append (self->text, "{unnamed type}");
}

static void append_qualified_name (CalSignatures *self, Dwarf_Die *die, guint depth);

static void
append_scope (CalSignatures *self, Dwarf_Die *die, guint depth)
{
  Dwarf_Die scope;

  if (depth > MAX_DEPTH || !find_scope (self, die, &scope))
    return;
  if (dwarf_tag (&scope) == DW_TAG_subprogram)
    append_function (self, &scope, depth + 1);
  else
    append_qualified_name (self, &scope, depth + 1);
  g_string_append (self->text, "::");
}

static void
append_qualified_name (CalSignatures *self, Dwarf_Die *die, guint depth)
{
  Dwarf_Die declaration = cal_die_origin (die);
  const char *name = cal_die_text (die, DW_AT_name);

  append_scope (self, &declaration, depth);
  if (name)
    g_string_append (self->text, name);
  else if (dwarf_tag (die) == DW_TAG_namespace)
    g_string_append (self->text, "(anonymous namespace)");
  else
    append_unnamed_type (self, die);
}

/* Steps TYPE to the type that it refers to, past typedefs. FALSE for void. */
static gboolean
follow_type (Dwarf_Die *type)
{
  Dwarf_Attribute attribute;

  for (guint i = 0; i < MAX_DEPTH; i++) {
    Dwarf_Die alias = *type;

    if (!dwarf_formref_die (dwarf_attr_integrate (&alias, DW_AT_type, &attribute), type))
      return FALSE;
    cal_die_follow (type, DW_AT_signature, type);
    if (dwarf_tag (type) == DW_TAG_typedef)
      continue;
    /* In "typedef struct { } Name" the typedef is all the name there is. */
    if (dwarf_tag (&alias) == DW_TAG_typedef && !dwarf_hasattr (type, DW_AT_name)
        && (dwarf_tag (type) == DW_TAG_structure_type || dwarf_tag (type) == DW_TAG_union_type
            || dwarf_tag (type) == DW_TAG_enumeration_type))
      *type = alias;
    break;
  }
  return TRUE;
}

/* The const in "void f (const int n)" is no part of the signature. */
static Dwarf_Die
without_const (Dwarf_Die *parameter)
{
  Dwarf_Die type = *parameter;

  return follow_type (&type) && dwarf_tag (&type) == DW_TAG_const_type ? type : *parameter;
}

static gboolean
points_to_const (Dwarf_Die *parameter)
{
  Dwarf_Die type = without_const (parameter);

  if (!follow_type (&type)) /* to the pointer */
    return FALSE;
  return follow_type (&type) && dwarf_tag (&type) == DW_TAG_const_type;
}

/* Returns whether the first parameter is a pointer to a constant "this". */
static gboolean
append_parameter_list (CalSignatures *self, Dwarf_Die *parent, gsize start, guint depth)
{
  GArray *children = children_of (self, parent);
  gboolean is_const = FALSE;

  for (guint i = 0; i < children->len && depth < MAX_DEPTH; i++) {
    Dwarf_Die *child = CAL_AT (children, Dwarf_Die, i);
    int tag = dwarf_tag (child);

    if (tag == DW_TAG_GNU_formal_parameter_pack)
      append_parameter_list (self, child, start, depth + 1);
    if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters)
      continue;
    if (dwarf_hasattr_integrate (child, DW_AT_artificial)) {
      is_const |= points_to_const (child);
      continue;
    }

    Dwarf_Die owner = without_const (child);

    if (self->text->len > start)
      g_string_append (self->text, ", ");
    if (tag == DW_TAG_formal_parameter)
      append_type (self, &owner, depth + 1);
    else
      g_string_append (self->text, "...");
  }
  return is_const;
}

static void
append_parameters (CalSignatures *self, Dwarf_Die *function, guint depth)
{
  g_string_append_c (self->text, '(');
  g_string_append (
      self->text, append_parameter_list (self, function, self->text->len, depth) ? ") const" : ")");
}

static const char *
base_type_name (const char *name)
{
  static const char *const spellings[][2] = {
    { "long int", "long" },           { "long unsigned int", "unsigned long" },
    { "short int", "short" },         { "short unsigned int", "unsigned short" },
    { "long long int", "long long" }, { "long long unsigned int", "unsigned long long" },
  };

  for (guint i = 0; name && i < G_N_ELEMENTS (spellings); i++)
    if (g_str_equal (name, spellings[i][0]))
      return spellings[i][1];
  return name ? name : "";
}

static const char *
modifier_suffix (int tag)
{
  switch (tag) {
  case DW_TAG_pointer_type:
    return "*";
  case DW_TAG_reference_type:
    return "&";
  case DW_TAG_rvalue_reference_type:
    return "&&";
  case DW_TAG_ptr_to_member_type:
    return " ::*";
  case DW_TAG_array_type:
    return " []";
  case DW_TAG_const_type:
    return " const";
  case DW_TAG_volatile_type:
    return " volatile";
  case DW_TAG_restrict_type:
    return "";
  default:
    return NULL;
  }
}

/* Appends the type that OWNER has or refers to. */
static void
append_type (CalSignatures *self, Dwarf_Die *owner, guint depth)
{
  Dwarf_Die type = *owner;

  if (depth > MAX_DEPTH || ++self->steps > MAX_STEPS)
    return;
  if (!follow_type (&type)) {
    g_string_append (self->text, "void");
    return;
  }

  int tag = dwarf_tag (&type);
  Dwarf_Die target = type;

  if (tag == DW_TAG_pointer_type && follow_type (&target)
      && dwarf_tag (&target) == DW_TAG_subroutine_type) {
    append_type (self, &target, depth + 1);
    g_string_append (self->text, " (*)");
    append_parameters (self, &target, depth + 1);
  } else if (tag == DW_TAG_subroutine_type) {
    append_type (self, &type, depth + 1);
    append_parameters (self, &type, depth + 1);
  } else if (modifier_suffix (tag)) {
    append_type (self, &type, depth + 1);
    g_string_append (self->text, modifier_suffix (tag));
  } else if (tag == DW_TAG_base_type)
    g_string_append (self->text, base_type_name (cal_die_text (&type, DW_AT_name)));
  else
    append_qualified_name (self, &type, depth + 1);
}

static void
append_function (CalSignatures *self, Dwarf_Die *function, guint depth)
{
  Dwarf_Die declaration = cal_die_origin (function), scope;
  const char *mangled = cal_die_text (function, DW_AT_linkage_name);
  const char *name = cal_die_text (function, DW_AT_name);

  if (mangled) {
    g_autofree char *demangled = cal_demangle (mangled);

    g_string_append (self->text, demangled);
  } else if (name && dwarf_hasattr (&declaration, DW_AT_external)
             && !find_scope (self, &declaration, &scope) && !strchr (name, '<'))
    g_string_append (self->text, name); /* main, or extern "C" */
  else if (++self->steps <= MAX_STEPS) {
    append_qualified_name (self, &declaration, depth);
    append_parameters (self, &declaration, depth);
  }
}

char *
cal_signatures_spell (CalSignatures *self, Dwarf_Die *function)
{
  self->text = g_string_new (NULL);
  self->steps = 0;
  append_function (self, function, 0);
  return g_string_free (g_steal_pointer (&self->text), FALSE);
}

gboolean
cal_signatures_is_local (CalSignatures *self, Dwarf_Die *function)
{
  Dwarf_Die die = cal_die_origin (function), scope;

  for (guint depth = 0; depth < MAX_DEPTH && find_scope (self, &die, &scope); depth++) {
    if (dwarf_tag (&scope) == DW_TAG_subprogram)
      return TRUE;
    die = scope;
  }
  return FALSE;
}
