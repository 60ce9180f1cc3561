#include "symbols/image.h"

#include "symbols/debug-files.h"
#include "symbols/demangle.h"

static gboolean
has_dwarf (CalElfFile *file)
{
  GElf_Shdr header;

  return file && cal_elf_file_find_section (file, ".debug_info", &header);
}

static void
read_symbols (CalImage *self)
{
  self->symbols = cal_symbol_table_new ();
  self->has_all_symbols = cal_symbol_table_add_elf (self->symbols, self->separate, ".symtab")
                          || cal_symbol_table_add_elf (self->symbols, self->binary, ".symtab");
  if (self->has_all_symbols)
    return;
  self->mini = cal_unpack_mini_debug_file (self->binary);
  self->has_all_symbols = cal_symbol_table_add_elf (self->symbols, self->mini, ".symtab");
  cal_symbol_table_add_elf (self->symbols, self->binary, ".dynsym");
  for (guint i = 0; i < self->go.n_functions; i++) {
    CalGoFunction function = cal_go_table_function (&self->go, i);

    cal_symbol_table_add (self->symbols, (CalSymbol){ function.start, function.end, function.name },
                          STB_GLOBAL);
    self->has_all_symbols = TRUE;
  }
}

CalImage *
cal_image_new (int fd, const char *name, const char *path, const CalSearch *search)
{
  CalElfFile *binary = cal_elf_file_new (fd, path);

  if (!binary)
    return NULL;

  CalImage *self = g_new0 (CalImage, 1);

  self->name = g_strdup (name);
  self->binary = binary;
  self->set = cal_instruction_set_find (binary->header.e_machine, NULL);
  if (!has_dwarf (binary))
    self->separate = cal_find_debug_file (search, binary, &self->mismatched_debug_file);
  self->go = cal_go_table_read (binary->elf);
  read_symbols (self);
  self->imports = cal_imports_new (binary, self->set, self->symbols);

  CalElfFile *debug = self->separate ? self->separate : binary;

  if (has_dwarf (debug)) {
    self->debug = cal_debug_info_new (debug, self->symbols, search);
    debug->is_damaged |= !self->debug;
  }
  return self;
}

void
cal_image_free (CalImage *self)
{
  g_clear_pointer (&self->debug, cal_debug_info_free);
  g_clear_pointer (&self->eh_frame, cal_eh_frame_free);
  g_clear_pointer (&self->variables, cal_symbol_table_free);
  cal_imports_free (self->imports);
  cal_symbol_table_free (self->symbols);
  g_clear_pointer (&self->separate, cal_elf_file_free);
  g_clear_pointer (&self->mini, cal_elf_file_free);
  cal_elf_file_free (self->binary);
  g_free (self->mismatched_debug_file);
  g_free (self->name);
  g_free (self);
}

static void
narrow (CalPiece *piece, guint64 start, guint64 end)
{
  piece->start = MAX (piece->start, start);
  piece->end = MIN (piece->end, end);
}

static void
narrow_to_section (CalImage *self, CalPiece *piece, guint64 address)
{
  GElf_Shdr header;

  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->binary->elf, section));)
    if (gelf_getshdr (section, &header) && header.sh_flags & SHF_EXECINSTR
        && address - header.sh_addr < header.sh_size) {
      narrow (piece, header.sh_addr, header.sh_addr + header.sh_size);
      return;
    }

  CalCursor segment = cal_elf_file_read_at (self->binary, address);

  if (cal_cursor_left (&segment) > 0)
    narrow (piece, 0, address + cal_cursor_left (&segment));
}

static CalPiece
find_unsized_piece (CalImage *self, guint64 address)
{
  CalSymbol gap = cal_symbol_table_find_gap (self->symbols, address), bounds;
  CalPiece piece = { gap.start, gap.end };

  if (!self->eh_frame)
    self->eh_frame = cal_eh_frame_new (self->binary);

  gboolean is_function = cal_eh_frame_find (self->eh_frame, address, &bounds);

  narrow (&piece, bounds.start, bounds.end);
  if (!is_function)
    narrow_to_section (self, &piece, address);
  /* Among exported symbols alone, a label may be followed by any number of other functions. */
  if (piece.start == gap.start && (is_function || self->has_all_symbols))
    piece.symbol = gap.name;
  return piece;
}

CalPiece
cal_image_find_piece (CalImage *self, guint64 address)
{
  const CalSymbol *stub = cal_imports_find_stub (self->imports, address);
  const CalSymbol *symbol = stub ? stub : cal_symbol_table_find (self->symbols, address);

  return symbol ? (CalPiece){ symbol->start, symbol->end, symbol->name, stub != NULL }
                : find_unsized_piece (self, address);
}

char *
cal_image_name_piece (const CalImage *self, const CalPiece *piece)
{
  if (!piece->symbol || !*piece->symbol)
    return g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x..0x%" G_GINT64_MODIFIER "x", self->name,
                            piece->start, piece->end);

  g_autofree char *name = cal_demangle (piece->symbol);

  return piece->is_stub ? g_strconcat (name, "@plt", NULL) : g_steal_pointer (&name);
}

const CalSymbol *
cal_image_find_variable (CalImage *self, guint64 address)
{
  if (!self->variables) {
    self->variables = cal_symbol_table_new ();
    if (!cal_symbol_table_add_elf_data (self->variables, self->separate, ".symtab")
        && !cal_symbol_table_add_elf_data (self->variables, self->binary, ".symtab"))
      cal_symbol_table_add_elf_data (self->variables, self->binary, ".dynsym");
  }
  return cal_symbol_table_find (self->variables, address);
}

gboolean
cal_image_calls_part_of (CalImage *self, guint64 address, const char *name)
{
  if (!self->set)
    return FALSE;

  guint64 call = address + 1 - self->set->call_size;
  CalTarget target = self->set->peek_target (cal_elf_file_read_at (self->binary, call), call);
  const CalSymbol *callee = target.kind == CAL_TARGET_CALL && call % self->set->alignment == 0
                                ? cal_symbol_table_find (self->symbols, target.address)
                                : NULL;

  if (!callee || callee->start != target.address || !strstr (callee->name, ".part."))
    return FALSE;

  g_autofree char *whole = cal_demangle (callee->name);

  return g_str_equal (whole, name);
}

gboolean
cal_image_is_damaged (const CalImage *self)
{
  return self->binary->is_damaged || (self->separate && self->separate->is_damaged)
         || (self->debug && cal_debug_units_is_damaged (cal_debug_info_units (self->debug)));
}

void
cal_image_release_pages (CalImage *self)
{
  cal_elf_file_release_pages (self->binary);
  if (self->separate)
    cal_elf_file_release_pages (self->separate);
}
