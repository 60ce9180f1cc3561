#include "symbols/debug-info.h"

#include "symbols/demangle.h"
#include "symbols/ranges.h"
#include "symbols/signatures.h"

struct CalScope {
  Dwarf_Die die;
  CalCompilationUnit *unit;
  guint32 outer; /* among its body's scopes; CAL_NONE for the body itself */

  gboolean has_call; /* the next three are read on first use */
  gboolean is_part_of_outer;
  guint32 call_line;
  const char *call_file;
  const CalDebugFunction *function;
};

struct CalDebugInfo {
  CalDebugUnits *units;
  CalSymbolTable *symbols;
  CalSignatures *signatures;
  GHashTable *functions; /* the address of a declaration to its CalDebugFunction */
  GStringChunk *names;
};

typedef struct {
  CalDebugUnits *units;
  CalCompilationUnit *unit;
  CalBody *body;
} Scan;

CalDebugInfo *
cal_debug_info_new (CalElfFile *file, CalSymbolTable *symbols, const CalSearch *search)
{
  CalDebugInfo self = { cal_debug_units_new (file, search), symbols };

  if (!self.units)
    return NULL;
  self.signatures = cal_signatures_new ();
  self.functions = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self.names = g_string_chunk_new (4096);
  return g_memdup2 (&self, sizeof self);
}

void
cal_debug_info_free (CalDebugInfo *self)
{
  cal_debug_units_free (self->units);
  cal_signatures_free (self->signatures);
  g_hash_table_unref (self->functions);
  g_string_chunk_free (self->names);
  g_free (self);
}

const CalDebugUnits *
cal_debug_info_units (const CalDebugInfo *self)
{
  return self->units;
}

static gboolean
visit_for_scopes (Dwarf_Die *die, int tag, guint32 *outer, gpointer data)
{
  Scan *scan = data;
  GArray *scopes = scan->body->scopes;
  CalScope scope = { *die, scan->unit, *outer };

  if (tag != DW_TAG_inlined_subroutine)
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
  cal_debug_units_add_ranges (scan->units, die, scan->body->scope_ranges, scopes->len);
  *outer = scopes->len;
  g_array_append_val (scopes, scope);
  return TRUE;
}

static void
read_scopes (CalDebugInfo *self, CalCompilationUnit *unit, CalBody *body)
{
  Scan scan = { self->units, unit, body };
  CalScope whole = { body->die, unit, CAL_NONE };

  body->scopes = g_array_new (FALSE, FALSE, sizeof (CalScope));
  body->scope_ranges = cal_ranges_new ();
  g_array_append_val (body->scopes, whole);
  if (!cal_die_walk (&body->die, visit_for_scopes, 0, &scan))
    cal_debug_units_note_damage (self->units);
  cal_ranges_flatten (body->scope_ranges);
}

/* GCC splits a function and inlines one part into the other, as if it called itself where it is
 * declared. A destructor inlines its other variants. Neither is recursion. */
static gboolean
is_part_of (CalScope *scope, CalScope *outer)
{
  if (cal_die_origin (&scope->die).addr != cal_die_origin (&outer->die).addr)
    return FALSE;

  const char *name = cal_die_text (&scope->die, DW_AT_name);

  return scope->call_line == 0 || (name && *name == '~')
         || (scope->call_line == cal_die_number (&scope->die, DW_AT_decl_line)
             && cal_die_number (&scope->die, DW_AT_call_column)
                    == cal_die_number (&scope->die, DW_AT_decl_column));
}

static void
read_call (CalDebugInfo *self, CalScope *scope, CalScope *outer)
{
  scope->has_call = TRUE;
  scope->call_file = cal_debug_units_file (self->units, &scope->die, DW_AT_call_file);
  scope->call_line = scope->call_file ? cal_die_number (&scope->die, DW_AT_call_line) : 0;
  scope->is_part_of_outer = is_part_of (scope, outer);
}

const CalCompilationUnit *
cal_debug_info_find (CalDebugInfo *self, guint64 address, GArray *chain, guint64 *limit)
{
  CalCompilationUnit *unit = cal_debug_units_find (self->units, address, limit);
  CalDebugLine line = { 0 };

  g_array_set_size (chain, 0);
  if (!unit)
    return NULL;
  if (unit->lines)
    line.file = cal_line_table_find (unit->lines, address, &line.line, limit);

  CalBody *body = cal_debug_units_find_body (self->units, unit, address, limit);

  if (!body) {
    g_array_append_val (chain, line);
    return unit;
  }
  if (!body->scopes)
    read_scopes (self, unit, body);

  const CalRange *range = cal_ranges_find (body->scope_ranges, address, limit);

  line.scope = CAL_AT (body->scopes, CalScope, range ? range->value : 0);
  while (line.scope->outer != CAL_NONE) {
    CalScope *scope = line.scope, *outer = CAL_AT (body->scopes, CalScope, scope->outer);

    if (!scope->has_call)
      read_call (self, scope, outer);
    if (!scope->is_part_of_outer) {
      g_array_append_val (chain, line);
      line = (CalDebugLine){ scope->call_file, scope->call_line };
    }
    line.scope = outer;
  }
  g_array_append_val (chain, line);
  return unit;
}

/* The plainest symbol that any out-of-line code of the function has, or NULL. */
static const char *
find_symbol (CalDebugInfo *self, CalScope *scope, Dwarf_Die *origin, gboolean may_be_nested)
{
  GPtrArray *bodies = cal_debug_units_list_bodies (self->units, scope->unit, origin, may_be_nested);
  const char *best = NULL;

  for (guint i = 0; bodies && i < bodies->len; i++) {
    const CalBody *body = bodies->pdata[i];
    const CalSymbol *symbol = cal_symbol_table_find (self->symbols, body->start);

    if (symbol && symbol->start == body->start
        && (!best || cal_symbol_is_plainer (symbol->name, best)))
      best = symbol->name;
  }
  return best;
}

static gboolean
is_cxx (CalScope *scope, Dwarf_Die *origin)
{
  Dwarf_Die root;
  guint64 language
      = dwarf_diecu (origin, &root, NULL, NULL) ? cal_die_number (&root, DW_AT_language) : 0;

  if (language == 0) /* the units that dwz makes have none */
    language = cal_die_number (&scope->unit->root, DW_AT_language);
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03
         || language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static gboolean
is_mangled (const char *name)
{
  return name && (g_str_has_prefix (name, "_Z") || g_str_has_prefix (name, "_R"));
}

/* With -g1 or -gline-tables-only, every function seems to have no parameters. */
static gboolean
has_types (CalScope *scope)
{
  const char *producer = scope->unit->producer;

  if (producer && g_str_has_prefix (producer, "GNU"))
    return !strstr (producer, " -g1");
  return dwarf_hasattr_integrate (&scope->die, DW_AT_decl_line);
}

static char *
name_function (CalDebugInfo *self, CalScope *scope, Dwarf_Die *origin)
{
  const char *name = cal_die_text (&scope->die, DW_AT_name);
  const char *symbol = cal_die_text (&scope->die, DW_AT_linkage_name);

  if (!symbol)
    symbol = cal_die_text (&scope->die, DW_AT_MIPS_linkage_name);
  if (is_mangled (symbol))
    return cal_demangle (symbol);
  if (!name)
    return NULL;

  if (!symbol && is_cxx (scope, origin)) {
    symbol = find_symbol (self, scope, origin, cal_signatures_is_local (self->signatures, origin));
    if (symbol || !has_types (scope) || is_mangled (name))
      return cal_demangle (symbol ? symbol : name);
    return cal_signatures_spell (self->signatures, &scope->die);
  }

  /* A library's __libc_malloc is its users' malloc. */
  if (*name == '_' && (symbol = find_symbol (self, scope, origin, FALSE))
      && (cal_symbol_is_plainer (symbol, name) || strstr (symbol, "@@")
          || g_str_has_suffix (name, "_impl")))
    return cal_demangle (symbol);
  return *name == '_' ? cal_demangle (name) : g_strdup (name);
}

/* An assembler lists each alias as a function of its own, and does not say where it is defined. */
static gboolean
read_assembly_function (CalDebugInfo *self, CalScope *scope, CalDebugFunction *function)
{
  const CalSymbol *symbol;
  guint64 limit = G_MAXUINT64;
  Dwarf_Addr start;

  if (cal_die_number (&scope->unit->root, DW_AT_language) != DW_LANG_Mips_Assembler
      || !scope->unit->lines || dwarf_lowpc (&scope->die, &start) != 0
      || !(symbol = cal_symbol_table_find (self->symbols, start)))
    return FALSE;

  g_autofree char *name = cal_demangle (symbol->name);

  function->name = g_string_chunk_insert (self->names, name);
  function->file = cal_line_table_find (scope->unit->lines, start, &function->line, &limit);
  return TRUE;
}

static CalDebugFunction *
read_function (CalDebugInfo *self, CalScope *scope, Dwarf_Die *origin)
{
  CalDebugFunction *function = g_new0 (CalDebugFunction, 1);

  if (read_assembly_function (self, scope, function))
    return function;

  g_autofree char *name = name_function (self, scope, origin);

  function->name = name && *name ? g_string_chunk_insert (self->names, name) : NULL;
  function->file = cal_debug_units_file (self->units, &scope->die, DW_AT_decl_file);
  function->line = function->file ? cal_die_number (&scope->die, DW_AT_decl_line) : 0;
  return function;
}

const CalDebugFunction *
cal_debug_info_function (CalDebugInfo *self, const CalDebugLine *line)
{
  static const CalDebugFunction unknown;
  CalScope *scope = line->scope;

  if (!scope || scope->function)
    return scope ? scope->function : &unknown;

  Dwarf_Die origin = cal_die_origin (&scope->die);

  scope->function = g_hash_table_lookup (self->functions, origin.addr);
  if (!scope->function) {
    scope->function = read_function (self, scope, &origin);
    g_hash_table_insert (self->functions, origin.addr, (gpointer)scope->function);
  }
  return scope->function;
}
