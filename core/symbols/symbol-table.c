#include "symbols/symbol-table.h"

#include "symbols/ranges.h"

typedef struct {
  CalSymbol symbol;
  guint binding;
} Entry;

struct CalSymbolTable {
  GArray *entries; /* Entry */
  GArray *sized;   /* ranges of entries */
  GArray *labels;  /* empty ranges of entries */
  gboolean is_indexed;
};

CalSymbolTable *
cal_symbol_table_new (void)
{
  CalSymbolTable *self = g_new (CalSymbolTable, 1);

  *self = (CalSymbolTable){ g_array_new (FALSE, FALSE, sizeof (Entry)), cal_ranges_new (),
                            cal_ranges_new () };
  return self;
}

void
cal_symbol_table_free (CalSymbolTable *self)
{
  g_array_unref (self->entries);
  g_array_unref (self->sized);
  g_array_unref (self->labels);
  g_free (self);
}

void
cal_symbol_table_add (CalSymbolTable *self, CalSymbol symbol, guint binding)
{
  Entry entry = { symbol, binding };

  cal_ranges_add (symbol.end == symbol.start ? self->labels : self->sized, symbol.start, symbol.end,
                  self->entries->len);
  g_array_append_val (self->entries, entry);
}

static gboolean
is_code (CalElfFile *file, const GElf_Sym *symbol, const char *name)
{
  guint type = GELF_ST_TYPE (symbol->st_info);
  GElf_Shdr section;

  if (symbol->st_shndx == SHN_UNDEF || symbol->st_name == 0)
    return FALSE;
  if (type == STT_FUNC || type == STT_GNU_IFUNC)
    return TRUE;
  /* Assembly often leaves the type out. Arm marks code and data with "$x" and "$d". */
  return type == STT_NOTYPE && *name != '$' && *name != '.'
         && gelf_getshdr (elf_getscn (file->elf, symbol->st_shndx), &section)
         && section.sh_flags & SHF_EXECINSTR
         && symbol->st_value - section.sh_addr < section.sh_size;
}

static gboolean
is_variable (CalElfFile *file, const GElf_Sym *symbol, const char *name)
{
  return GELF_ST_TYPE (symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF
         && symbol->st_shndx != SHN_ABS && *name;
}

static gboolean
add_section (CalSymbolTable *self, CalElfFile *file, const char *name,
             gboolean (*is_wanted) (CalElfFile *, const GElf_Sym *, const char *))
{
  GElf_Shdr header;
  Elf_Scn *section = file ? cal_elf_file_find_section (file, name, &header) : NULL;
  Elf_Data *symbols = section ? elf_getdata (section, NULL) : NULL;
  Elf_Data *texts = symbols ? elf_getdata (elf_getscn (file->elf, header.sh_link), NULL) : NULL;
  GElf_Sym symbol;

  if (!texts || !texts->d_buf || texts->d_size == 0
      || ((const char *)texts->d_buf)[texts->d_size - 1] != '\0')
    return FALSE;
  for (int i = 1; gelf_getsym (symbols, i, &symbol); i++) {
    const char *text = (const char *)texts->d_buf + MIN (symbol.st_name, texts->d_size - 1);

    if (symbol.st_name < texts->d_size && is_wanted (file, &symbol, text))
      cal_symbol_table_add (self,
                            (CalSymbol){ symbol.st_value, symbol.st_value + symbol.st_size, text },
                            GELF_ST_BIND (symbol.st_info));
  }
  return TRUE;
}

gboolean
cal_symbol_table_add_elf (CalSymbolTable *self, CalElfFile *file, const char *name)
{
  return add_section (self, file, name, is_code);
}

gboolean
cal_symbol_table_add_elf_data (CalSymbolTable *self, CalElfFile *file, const char *name)
{
  return add_section (self, file, name, is_variable);
}

static gsize
count_underscores (const char *name)
{
  /* glibc's aliases for its own use are never the best. */
  return g_str_has_prefix (name, "__GI_") ? G_MAXSIZE : strspn (name, "_");
}

gboolean
cal_symbol_is_plainer (const char *a, const char *b)
{
  return count_underscores (a) < count_underscores (b);
}

static guint
obscurity (const Entry *entry)
{
  const char *version = strchr (entry->symbol.name, '@');

  if (version && version[1] != '@')
    return 2; /* kept only for old programs */
  return entry->binding == STB_GLOBAL ? 0 : entry->binding == STB_WEAK ? 1 : 3;
}

static gboolean
is_better_known (const Entry *a, const Entry *b)
{
  const char *a_name = a->symbol.name, *b_name = b->symbol.name;
  gsize a_length = strcspn (a_name, "@"), b_length = strcspn (b_name, "@");

  if (cal_symbol_is_plainer (a_name, b_name) || cal_symbol_is_plainer (b_name, a_name))
    return cal_symbol_is_plainer (a_name, b_name);
  if (obscurity (a) != obscurity (b))
    return obscurity (a) < obscurity (b);
  return a_length != b_length ? a_length < b_length : strcmp (a_name, b_name) < 0;
}

static Entry *
entry_of (CalSymbolTable *self, const CalRange *range)
{
  return CAL_AT (self->entries, Entry, range->value);
}

static void
drop_aliases (CalSymbolTable *self, GArray *ranges)
{
  CalRange *all;
  guint kept = 0;

  cal_ranges_sort (ranges);
  all = (CalRange *)ranges->data;
  for (guint i = 0; i < ranges->len; i++) {
    if (kept == 0 || all[kept - 1].start != all[i].start) {
      all[kept++] = all[i];
      continue;
    }

    CalRange *best = &all[kept - 1];

    if (is_better_known (entry_of (self, &all[i]), entry_of (self, best)))
      best->value = all[i].value;
    best->size = MAX (best->size, all[i].size);
    entry_of (self, best)->symbol.end = cal_range_end (best);
  }
  g_array_set_size (ranges, kept);
}

static void
build_index (CalSymbolTable *self)
{
  if (self->is_indexed)
    return;
  drop_aliases (self, self->sized);
  drop_aliases (self, self->labels);
  cal_ranges_flatten (self->sized);
  self->is_indexed = TRUE;
}

const CalSymbol *
cal_symbol_table_find (CalSymbolTable *self, guint64 address)
{
  build_index (self);

  const CalRange *range = cal_ranges_find (self->sized, address, NULL);

  return range ? &entry_of (self, range)->symbol : NULL;
}

CalSymbol
cal_symbol_table_find_gap (CalSymbolTable *self, guint64 address)
{
  build_index (self);

  CalSymbol gap = { 0, G_MAXUINT64 };
  guint sized = cal_ranges_rank (self->sized, address);
  guint labels = cal_ranges_rank (self->labels, address);
  const CalRange *label = labels > 0 ? CAL_AT (self->labels, CalRange, labels - 1) : NULL;

  cal_ranges_find (self->sized, address, &gap.end);
  cal_ranges_find (self->labels, address, &gap.end);
  if (sized > 0)
    gap.start = cal_range_end (CAL_AT (self->sized, CalRange, sized - 1));
  if (label && label->start >= gap.start) {
    gap.start = label->start;
    gap.name = entry_of (self, label)->symbol.name;
  }
  return gap;
}
