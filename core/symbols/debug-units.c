#include "symbols/debug-units.h"

#include "symbols/debug-files.h"
#include "symbols/ranges.h"

struct CalDebugUnits {
  Dwarf *dwarf;
  CalElfFile *shared; /* from dwz, or NULL */
  const char *missing_shared;
  gsize info_size;
  char *folder; /* that holds the file */
  CalLineSections sections, shared_sections;

  GArray *ranges;  /* of offsets */
  GArray *offsets; /* Dwarf_Off, of units' roots */
  gboolean has_all_ranges;
  GHashTable *units;       /* offset to CalCompilationUnit */
  GHashTable *line_tables; /* Dwarf_CU to CalLineTable */
  gboolean is_damaged;
};

typedef struct {
  CalDebugUnits *units;
  CalCompilationUnit *unit;
} Scan;

static void
body_free (gpointer data)
{
  CalBody *body = data;

  g_clear_pointer (&body->scopes, g_array_unref);
  g_clear_pointer (&body->scope_ranges, g_array_unref);
  g_free (body);
}

static void
unit_free (gpointer data)
{
  CalCompilationUnit *unit = data;

  g_ptr_array_unref (unit->bodies);
  g_array_unref (unit->body_ranges);
  g_clear_pointer (&unit->bodies_by_origin, g_hash_table_unref);
  g_free (unit);
}

static CalLineSections
read_line_sections (CalElfFile *file, GStringChunk *paths)
{
  CalLineSections sections = {
    cal_elf_file_read_section (file, ".debug_line", NULL),
    cal_elf_file_read_section (file, ".debug_line_str", NULL),
    cal_elf_file_read_section (file, ".debug_str", NULL),
    G_MAXUINT64,
    paths,
  };
  GElf_Shdr header;
  const char *name;

  for (Elf_Scn *section = NULL; cal_elf_file_next_section (file, &section, &header, &name);)
    if (header.sh_flags & SHF_EXECINSTR)
      sections.first_code = MIN (sections.first_code, header.sh_addr);
  return sections;
}

static void
open_shared_file (CalDebugUnits *self, CalElfFile *file, CalCursor link, const CalSearch *search)
{
  self->shared = cal_find_shared_debug_file (search, file, link);
  if (self->shared && cal_elf_file_dwarf (self->shared)) {
    dwarf_setalt (self->dwarf, self->shared->dwarf);
    self->shared_sections = read_line_sections (self->shared, self->sections.paths);
  } else
    self->missing_shared = cal_cursor_string (&link);
}

static void
read_listed_ranges (CalDebugUnits *self)
{
  Dwarf_Aranges *list;
  size_t count;

  if (dwarf_getaranges (self->dwarf, &list, &count) != 0)
    return;
  for (size_t i = 0; i < count; i++) {
    Dwarf_Addr start;
    Dwarf_Word size;
    Dwarf_Off offset;

    if (dwarf_getarangeinfo (dwarf_onearange (list, i), &start, &size, &offset) == 0
        && start >= self->sections.first_code && size > 0) {
      cal_ranges_add (self->ranges, start, start + size, self->offsets->len);
      g_array_append_val (self->offsets, offset);
    }
  }
  cal_ranges_flatten (self->ranges);
}

/* Clang leaves its units out of .debug_aranges. */
static void
read_unlisted_ranges (CalDebugUnits *self)
{
  g_autoptr (GHashTable) listed = g_hash_table_new (NULL, NULL);
  Dwarf_Off header = 0, next;
  size_t header_size;
  int status;

  for (guint i = 0; i < self->offsets->len; i++)
    g_hash_table_add (listed, GSIZE_TO_POINTER (*CAL_AT (self->offsets, Dwarf_Off, i)));
  while ((status = dwarf_nextcu (self->dwarf, header, &next, &header_size, NULL, NULL, NULL))
         == 0) {
    Dwarf_Off offset = header + header_size;
    Dwarf_Die root;

    if (!g_hash_table_contains (listed, GSIZE_TO_POINTER (offset))
        && dwarf_offdie (self->dwarf, offset, &root)
        && cal_debug_units_add_ranges (self, &root, self->ranges, self->offsets->len))
      g_array_append_val (self->offsets, offset);
    header = next;
  }
  cal_ranges_flatten (self->ranges);
  self->is_damaged |= status < 0 || header != self->info_size;
  self->has_all_ranges = TRUE;
}

CalDebugUnits *
cal_debug_units_new (CalElfFile *file, const CalSearch *search)
{
  CalCursor link = cal_elf_file_read_section (file, ".gnu_debugaltlink", NULL);

  if (!cal_elf_file_dwarf (file))
    return NULL;

  CalDebugUnits *self = g_new0 (CalDebugUnits, 1);
  CalCursor info = cal_elf_file_read_section (file, ".debug_info", NULL);

  self->dwarf = file->dwarf;
  self->info_size = cal_cursor_left (&info);
  self->folder = g_path_get_dirname (file->path ? file->path : "/");
  self->sections = read_line_sections (file, g_string_chunk_new (4096));
  self->ranges = cal_ranges_new ();
  self->offsets = g_array_new (FALSE, FALSE, sizeof (Dwarf_Off));
  self->units = g_hash_table_new_full (NULL, NULL, NULL, unit_free);
  self->line_tables = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)cal_line_table_free);
  if (link.at)
    open_shared_file (self, file, link, search);
  read_listed_ranges (self);
  return self;
}

void
cal_debug_units_free (CalDebugUnits *self)
{
  g_hash_table_unref (self->units);
  g_hash_table_unref (self->line_tables);
  g_array_unref (self->ranges);
  g_array_unref (self->offsets);
  g_string_chunk_free (self->sections.paths);
  g_clear_pointer (&self->shared, cal_elf_file_free);
  g_free (self->folder);
  g_free (self);
}

guint64
cal_debug_units_add_ranges (CalDebugUnits *self, Dwarf_Die *die, GArray *ranges, guint32 value)
{
  Dwarf_Addr base, start, end, first = 0;

  for (ptrdiff_t at = 0; (at = dwarf_ranges (die, at, &base, &start, &end)) > 0;)
    if (start >= self->sections.first_code && start < end) {
      cal_ranges_add (ranges, start, end, value);
      first = first ? first : start;
    }
  return first;
}

/* ROOT is UNIT's own, or its skeleton's. */
static CalLineTable *
read_line_table (CalDebugUnits *self, Dwarf_CU *unit, Dwarf_Die *root)
{
  CalLineTable *table = g_hash_table_lookup (self->line_tables, unit);

  if (table || !dwarf_hasattr (root, DW_AT_stmt_list))
    return table;
  table = cal_line_table_new (
      dwarf_cu_getdwarf (root->cu) == self->dwarf ? &self->sections : &self->shared_sections,
      cal_die_number (root, DW_AT_stmt_list), cal_die_text (root, DW_AT_comp_dir));
  g_hash_table_insert (self->line_tables, unit, table);
  return table;
}

const char *
cal_debug_units_file (CalDebugUnits *self, Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  Dwarf_Word index;
  Dwarf_Die root;

  /* With LTO or dwz, the attribute can be in another unit than DIE. */
  if (dwarf_formudata (dwarf_attr_integrate (die, name, &attribute), &index) != 0
      || !dwarf_cu_die (attribute.cu, &root, NULL, NULL, NULL, NULL, NULL, NULL))
    return NULL;

  CalLineTable *table = read_line_table (self, attribute.cu, &root);

  return table ? cal_line_table_file (table, index) : NULL;
}

static gboolean
visit_for_bodies (Dwarf_Die *die, int tag, guint32 *state, gpointer data)
{
  Scan *scan = data;
  CalCompilationUnit *unit = scan->unit;
  CalBody body = { *die };

  switch (tag) {
  case DW_TAG_namespace:
  case DW_TAG_module:
    *state = FALSE;
    return TRUE;
  case DW_TAG_subprogram:
    /* STATE says whether the first scan left this entry out. */
    if ((*state || !unit->has_nested_bodies)
        && (dwarf_hasattr (die, DW_AT_low_pc) || dwarf_hasattr (die, DW_AT_ranges))
        && (body.start
            = cal_debug_units_add_ranges (scan->units, die, unit->body_ranges, unit->bodies->len)))
      g_ptr_array_add (unit->bodies, g_memdup2 (&body, sizeof body));
    G_GNUC_FALLTHROUGH;
  case DW_TAG_class_type:
  case DW_TAG_structure_type:
  case DW_TAG_union_type:
  case DW_TAG_lexical_block:
  case DW_TAG_inlined_subroutine:
    *state = TRUE;
    return unit->has_nested_bodies;
  default:
    return FALSE;
  }
}

/* Most bodies are at the top level, and listing the others means reading nearly everything. */
static void
scan_bodies (CalDebugUnits *self, CalCompilationUnit *unit, gboolean nested)
{
  Scan scan = { self, unit };

  unit->has_nested_bodies = nested;
  self->is_damaged |= !cal_die_walk (&unit->root, visit_for_bodies, FALSE, &scan);
  cal_ranges_flatten (unit->body_ranges);
  g_clear_pointer (&unit->bodies_by_origin, g_hash_table_unref);
}

/* libdw tries these paths with a plain open(), which would wait for ever on a FIFO. */
static gboolean
is_safe_to_open (CalDebugUnits *self, const char *folder, const char *name)
{
  g_autofree char *base = g_canonicalize_filename (folder ? folder : ".", self->folder);
  const char *const folders[] = { self->folder, base, folder };
  struct stat status;

  for (guint i = 0; i < G_N_ELEMENTS (folders) && folders[i]; i++) {
    g_autofree char *path = g_build_filename (*name == '/' ? "" : folders[i], name, NULL);

    if (stat (path, &status) == 0 && !S_ISREG (status.st_mode))
      return FALSE;
  }
  return TRUE;
}

static void
open_split_unit (CalDebugUnits *self, CalCompilationUnit *unit)
{
  const char *name = cal_die_text (&unit->root, DW_AT_dwo_name);
  const char *folder = cal_die_text (&unit->root, DW_AT_comp_dir);
  Dwarf_Die split;

  if (!name && !(name = cal_die_text (&unit->root, DW_AT_GNU_dwo_name)))
    return;
  if (is_safe_to_open (self, folder, name)
      && dwarf_cu_info (unit->root.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.cu)
    unit->root = split;
  else
    unit->missing_split_file = name;
}

static CalCompilationUnit *
read_unit (CalDebugUnits *self, Dwarf_Off offset)
{
  Dwarf_Die root;

  if (!dwarf_offdie (self->dwarf, offset, &root) || dwarf_tag (&root) == 0) {
    self->is_damaged = TRUE;
    return NULL;
  }

  CalCompilationUnit *unit = g_new0 (CalCompilationUnit, 1);

  unit->root = root;
  open_split_unit (self, unit);
  unit->lines = read_line_table (self, unit->root.cu, &root);
  unit->producer = cal_die_text (&unit->root, DW_AT_producer);
  unit->bodies = g_ptr_array_new_with_free_func (body_free);
  unit->body_ranges = cal_ranges_new ();
  scan_bodies (self, unit, FALSE);
  g_hash_table_insert (self->units, GSIZE_TO_POINTER (offset), unit);
  return unit;
}

CalCompilationUnit *
cal_debug_units_find (CalDebugUnits *self, guint64 address, guint64 *limit)
{
  if (!self->has_all_ranges && !cal_ranges_find (self->ranges, address, NULL))
    read_unlisted_ranges (self);

  const CalRange *range = cal_ranges_find (self->ranges, address, limit);

  if (!range)
    return NULL;

  Dwarf_Off offset = *CAL_AT (self->offsets, Dwarf_Off, range->value);
  CalCompilationUnit *unit = g_hash_table_lookup (self->units, GSIZE_TO_POINTER (offset));

  return unit ? unit : read_unit (self, offset);
}

CalBody *
cal_debug_units_find_body (CalDebugUnits *self, CalCompilationUnit *unit, guint64 address,
                           guint64 *limit)
{
  if (!unit->has_nested_bodies && !cal_ranges_find (unit->body_ranges, address, NULL))
    scan_bodies (self, unit, TRUE);

  const CalRange *range = cal_ranges_find (unit->body_ranges, address, limit);

  return range ? unit->bodies->pdata[range->value] : NULL;
}

GPtrArray *
cal_debug_units_list_bodies (CalDebugUnits *self, CalCompilationUnit *unit, Dwarf_Die *origin,
                             gboolean may_be_nested)
{
  if (may_be_nested && !unit->has_nested_bodies)
    scan_bodies (self, unit, TRUE);
  if (unit->bodies_by_origin)
    return g_hash_table_lookup (unit->bodies_by_origin, origin->addr);

  unit->bodies_by_origin
      = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  for (guint i = 0; i < unit->bodies->len; i++) {
    CalBody *body = unit->bodies->pdata[i];
    gpointer key = cal_die_origin (&body->die).addr;
    GPtrArray *bodies = g_hash_table_lookup (unit->bodies_by_origin, key);

    if (!bodies)
      g_hash_table_insert (unit->bodies_by_origin, key, bodies = g_ptr_array_new ());
    g_ptr_array_add (bodies, body);
  }
  return g_hash_table_lookup (unit->bodies_by_origin, origin->addr);
}

void
cal_debug_units_note_damage (CalDebugUnits *self)
{
  self->is_damaged = TRUE;
}

gboolean
cal_debug_units_is_damaged (const CalDebugUnits *self)
{
  GHashTableIter tables;
  gpointer table;

  g_hash_table_iter_init (&tables, self->line_tables);
  while (g_hash_table_iter_next (&tables, NULL, &table))
    if (cal_line_table_is_damaged (table))
      return TRUE;
  return self->is_damaged;
}

const char *
cal_debug_units_missing_shared_file (const CalDebugUnits *self)
{
  return self->missing_shared;
}
