#include "patch/patcher.h"
#include "symbols/eh-frame.h"
#include "symbols/ranges.h"

/* Debuggers and unwinders know the return from a signal handler by these very bytes. */
static const guint8 signal_return[] = { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };

typedef struct {
  const char *name;
  gboolean has_plain_entry;
} Finding;

typedef struct {
  GArray *ranges, *findings;
} Findings;

static void
add (Findings *self, guint64 start, guint64 end, Finding finding)
{
  cal_ranges_add (self->ranges, start, end, self->findings->len);
  g_array_append_val (self->findings, finding);
}

static void
add_symbols (Findings *self, CalElfFile *file, const char *section_name)
{
  GElf_Shdr header;
  Elf_Scn *section = file ? cal_elf_file_find_section (file, section_name, &header) : NULL;
  Elf_Data *symbols = section ? elf_getdata (section, NULL) : NULL;
  GElf_Sym symbol;

  for (int i = 1; symbols && gelf_getsym (symbols, i, &symbol); i++) {
    guint type = GELF_ST_TYPE (symbol.st_info);

    if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF)
      add (self, symbol.st_value, symbol.st_value + symbol.st_size,
           (Finding){ elf_strptr (file->elf, header.sh_link, symbol.st_name) });
  }
}

static void
add_table_entry (const CalSymbol *bounds, gboolean starts_plainly, gpointer data)
{
  add (data, bounds->start, bounds->end, (Finding){ NULL, starts_plainly });
}

/* The sections that hold functions. */
static GArray *
find_sections (CalPatcher *self)
{
  GArray *sections = cal_ranges_new ();
  GElf_Shdr header;
  const char *name;

  for (Elf_Scn *section = NULL; cal_elf_file_next_section (self->file, &section, &header, &name);)
    if (header.sh_flags & SHF_EXECINSTR && !strstr (name, "plt")
        && header.sh_addr - self->text < self->size
        && header.sh_size <= self->text + self->size - header.sh_addr)
      cal_ranges_add (sections, header.sh_addr, header.sh_addr + header.sh_size, 0);
  cal_ranges_flatten (sections);
  return sections;
}

static void
take_finding (CalPatcher *self, const CalRange *range, const Finding *finding, guint64 limit)
{
  CalRoutine *last = self->routines->len ? cal_routine (self, self->routines->len - 1) : NULL;

  if (last && last->start != range->start) {
    /* One function can have several entries in the unwind table. */
    if (!finding->name && last->is_sized && range->start < last->end)
      return;
    last->limit = MIN (last->limit, range->start);
  }
  if (!last || last->start != range->start) {
    CalRoutine fresh
        = { range->start, range->start, limit, .entry = CAL_NONE, .counter = CAL_NONE };

    g_array_append_val (self->routines, fresh);
    last = cal_routine (self, self->routines->len - 1);
  }
  last->end = MAX (last->end, cal_range_end (range));
  last->is_sized |= range->size > 0;
  last->has_plain_entry |= finding->has_plain_entry;
  if (!last->name)
    last->name = finding->name;
}

static void
finish_routine (CalPatcher *self, CalRoutine *routine)
{
  CalCursor code = cal_code_at (self, routine->start);

  /* One that holds the next routine runs on into that, and so has no padding. */
  routine->end = routine->is_sized ? MIN (routine->end, routine->limit) : routine->limit;
  routine->is_fragment
      = routine->name ? strstr (routine->name, ".cold") != NULL : !routine->has_plain_entry;
  if (cal_cursor_left (&code) >= sizeof signal_return
      && memcmp (code.at, signal_return, sizeof signal_return) == 0) {
    routine->is_fragment = TRUE;
    cal_mark (self, CAL_MARK_TAKEN, routine->start, routine->start + sizeof signal_return);
  }
  if (routine->is_fragment)
    return;
  cal_mark (self, CAL_MARK_START, routine->start, routine->start + 1);
  cal_mark (self, CAL_MARK_WATCHED, routine->start,
            MIN (routine->start + CAL_WATCHED_BYTES, routine->limit));
  if (routine->name && strstr (routine->name, ".part."))
    cal_mark (self, CAL_MARK_PART, routine->start, routine->start + 1);
}

void
cal_find_routines (CalPatcher *self, CalElfFile *separate, CalElfFile *mini)
{
  g_autoptr (GArray) sections = find_sections (self);
  g_autoptr (GArray) ranges = cal_ranges_new ();
  g_autoptr (GArray) findings = g_array_new (FALSE, FALSE, sizeof (Finding));
  Findings all = { ranges, findings };
  CalEhFrame *tables = cal_eh_frame_new (self->file);

  add_symbols (&all, separate, ".symtab");
  add_symbols (&all, self->file, ".symtab");
  add_symbols (&all, mini, ".symtab");
  add_symbols (&all, self->file, ".dynsym");
  cal_eh_frame_list (tables, add_table_entry, &all);
  cal_eh_frame_free (tables);

  cal_ranges_sort (ranges);
  for (guint i = 0; i < ranges->len; i++) {
    const CalRange *range = CAL_AT (ranges, CalRange, i);
    const CalRange *section = cal_ranges_find (sections, range->start, NULL);

    if (section)
      take_finding (self, range, CAL_AT (findings, Finding, range->value), cal_range_end (section));
  }
  for (CalId id = 0; id < self->routines->len; id++)
    finish_routine (self, cal_routine (self, id));
}

CalId
cal_routine_near (const CalPatcher *self, guint64 address)
{
  CalId first = 0;

  for (guint count = self->routines->len; count > 1; count -= count / 2)
    if (cal_routine (self, first + count / 2)->start <= address)
      first += count / 2;
  return first;
}

GArray *
cal_routine_decode (const CalPatcher *self, const CalRoutine *routine)
{
  GArray *ops = g_array_new (FALSE, FALSE, sizeof (CalOp));

  for (CalOp op = { .end = routine->start };
       op.end < routine->end && cal_op_at (self, op.end, &op);)
    g_array_append_val (ops, op);
  return ops;
}

gboolean
cal_routine_finds_tables (const CalRoutine *routine)
{
  return routine->name && g_str_has_prefix (routine->name, "_Unwind_Find_FDE")
         && !strchr (routine->name, '.');
}

guint64
cal_routine_body (const CalPatcher *self, const CalRoutine *routine)
{
  static const guint8 endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
  gboolean is_marked
      = routine->end - routine->start > sizeof endbr64
        && memcmp (cal_code_at (self, routine->start).at, endbr64, sizeof endbr64) == 0;

  return routine->start + (is_marked ? sizeof endbr64 : 0);
}

gboolean
cal_routine_starts_with_push (const CalPatcher *self, const CalRoutine *routine)
{
  CalCursor code = cal_code_at (self, cal_routine_body (self, routine));
  guint opcode = cal_cursor_unsigned (&code, 1);

  return (opcode == 0x41 ? cal_cursor_unsigned (&code, 1) : opcode) >> 3 == 0x0a;
}
