#include "symbols/imports.h"

#include "symbols/ranges.h"

struct CalImports {
  CalElfFile *file;
  const CalInstructionSet *set;
  CalSymbolTable *symbols;
  GArray *stub_sections, *slot_sections; /* ranges */
  GHashTable *slots;                     /* address to symbol; made on first use */
  CalSymbolTable *stubs;                 /* made on first use */
};

CalImports *
cal_imports_new (CalElfFile *file, const CalInstructionSet *set, CalSymbolTable *symbols)
{
  CalImports *self = g_new (CalImports, 1);
  GElf_Shdr header;
  const char *name;

  *self = (CalImports){ file, set, symbols, cal_ranges_new (), cal_ranges_new () };
  for (Elf_Scn *section = NULL; set && cal_elf_file_next_section (file, &section, &header, &name);)
    if (g_str_has_prefix (name, ".plt") || g_str_equal (name, ".iplt"))
      cal_ranges_add (self->stub_sections, header.sh_addr, header.sh_addr + header.sh_size, 0);
    else if (g_str_has_prefix (name, ".got"))
      cal_ranges_add (self->slot_sections, header.sh_addr, header.sh_addr + header.sh_size, 0);
  cal_ranges_flatten (self->stub_sections);
  cal_ranges_flatten (self->slot_sections);
  return self;
}

void
cal_imports_free (CalImports *self)
{
  g_array_unref (self->stub_sections);
  g_array_unref (self->slot_sections);
  g_clear_pointer (&self->slots, g_hash_table_unref);
  g_clear_pointer (&self->stubs, cal_symbol_table_free);
  g_free (self);
}

/* TABLE is the index of the symbol table that the relocation refers to. */
static const char *
relocation_symbol (CalImports *self, const GElf_Rela *relocation, guint table)
{
  Elf_Scn *section = elf_getscn (self->file->elf, table);
  GElf_Shdr header;
  GElf_Sym symbol;

  /* It points into this file: at a function, or at the resolver that is named after one. */
  if (GELF_R_SYM (relocation->r_info) == 0) {
    const CalSymbol *own = cal_symbol_table_find (self->symbols, relocation->r_addend);

    return own && own->start == (guint64)relocation->r_addend ? own->name : NULL;
  }
  if (!gelf_getshdr (section, &header)
      || !gelf_getsym (elf_getdata (section, NULL), GELF_R_SYM (relocation->r_info), &symbol))
    return NULL;
  return elf_strptr (self->file->elf, header.sh_link, symbol.st_name);
}

static void
read_slots (CalImports *self)
{
  GElf_Shdr header;
  GElf_Rela relocation;
  const char *name;

  self->slots = g_hash_table_new (NULL, NULL);
  for (Elf_Scn *section = NULL; cal_elf_file_next_section (self->file, &section, &header, &name);) {
    if (header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
      continue;

    Elf_Data *data = elf_getdata (section, NULL);

    for (int i = 0; gelf_getrela (data, i, &relocation); i++)
      if (cal_ranges_find (self->slot_sections, relocation.r_offset, NULL))
        g_hash_table_insert (self->slots, GSIZE_TO_POINTER (relocation.r_offset),
                             (gpointer)relocation_symbol (self, &relocation, header.sh_link));
  }
}

const char *
cal_imports_find_slot (CalImports *self, guint64 address)
{
  if (!cal_ranges_find (self->slot_sections, address, NULL))
    return NULL;
  if (!self->slots)
    read_slots (self);
  return g_hash_table_lookup (self->slots, GSIZE_TO_POINTER (address));
}

/* Linkers lay stubs out in many ways, but each jumps through its slot, and ends at the next. */
static void
read_stubs (CalImports *self, const CalRange *section)
{
  CalCursor rest = cal_elf_file_read_at (self->file, section->start);
  CalCursor code = cal_cursor_take (&rest, section->size);
  CalSymbol stub = { 0 };

  for (guint64 offset = 0, step; offset < cal_cursor_left (&code); offset += step) {
    guint64 address = section->start + offset, slot;

    step = self->set->match_stub (cal_cursor_from (code, offset), address, &slot);
    if (step == 0 || !cal_ranges_find (self->slot_sections, slot, NULL)) {
      step = self->set->alignment;
      continue;
    }
    if (stub.name)
      cal_symbol_table_add (self->stubs, (CalSymbol){ stub.start, address, stub.name }, STB_GLOBAL);
    stub = (CalSymbol){ address, cal_range_end (section), cal_imports_find_slot (self, slot) };
  }
  if (stub.name)
    cal_symbol_table_add (self->stubs, stub, STB_GLOBAL);
}

const CalSymbol *
cal_imports_find_stub (CalImports *self, guint64 address)
{
  if (!cal_ranges_find (self->stub_sections, address, NULL))
    return NULL;
  if (!self->stubs) {
    self->stubs = cal_symbol_table_new ();
    for (guint i = 0; i < self->stub_sections->len; i++)
      read_stubs (self, CAL_AT (self->stub_sections, CalRange, i));
  }
  return cal_symbol_table_find (self->stubs, address);
}
