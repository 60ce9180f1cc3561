#include "unwind/cfi.h"

#include "symbols/eh-frame.h"
#include "symbols/go-table.h"
#include "unwind/rule.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

/* How far the code at an entry point reaches when no table says. */
#define ENTRY_SIZE 96

/* How far glibc's clone() runs on, in the parent, after its table has ended. */
#define CLONE_TAIL 12

/* The file is read and not mapped: one that is overwritten meanwhile must not raise SIGBUS. */
struct CalCfi {
  const CalArch *arch;
  int fd;
  Elf *elf;
  gboolean is_foreign; /* for another architecture */
  guint64 bare_entry;  /* an entry point that no table covers, or 0 */
  guint64 start, end;  /* of all the segments */
  GArray *segments;    /* GElf_Phdr: the executable ones */
  GArray *stubs;       /* GElf_Shdr: the procedure linkage tables */
  CalGoTable go;
  Dwarf_CFI *eh_frame;
  gboolean has_debug_frame;
  Dwarf *dwarf; /* opened when .eh_frame first fails */
  GHashTable *rules;
  GHashTable *frame_sizes; /* by address; negative if unknown */
};

static const CalRule root_rule = { .kind = CAL_RULE_ROOT };
static const CalRule sigreturn_rule = { .kind = CAL_RULE_SIGRETURN, .is_signal = TRUE };

static guint
rule_hash (gconstpointer data)
{
  const CalRule *rule = data;
  guint hash = g_direct_hash (rule->row) + rule->offset * 31 + rule->base;

  for (guint i = 0; i < rule->n_saved; i++)
    hash = hash * 31 + rule->saved[i].number * 8191 + rule->saved[i].offset;
  return hash;
}

static gboolean
rule_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (CalRule)) == 0;
}

static void
rule_free (gpointer rule)
{
  free (((CalRule *)rule)->row);
  g_free (rule);
}

static const CalRule *
intern_rule (CalCfi *self, const CalRule *rule)
{
  CalRule *kept = g_hash_table_lookup (self->rules, rule);

  if (!kept)
    g_hash_table_add (self->rules, kept = g_memdup2 (rule, sizeof *rule));
  return kept;
}

static void
read_layout (CalCfi *self)
{
  GElf_Phdr segment;
  GElf_Shdr header;
  size_t names;

  for (int i = 0; gelf_getphdr (self->elf, i, &segment); i++) {
    if (segment.p_type != PT_LOAD)
      continue;
    if (self->end == 0)
      self->start = segment.p_vaddr;
    self->end = segment.p_vaddr + segment.p_memsz;
    if (segment.p_flags & PF_X)
      g_array_append_val (self->segments, segment);
  }

  if (elf_getshdrstrndx (self->elf, &names) != 0)
    return;
  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section));) {
    const char *name
        = gelf_getshdr (section, &header) ? elf_strptr (self->elf, names, header.sh_name) : NULL;

    if (!name)
      continue;
    if (g_str_has_prefix (name, ".plt") || g_str_equal (name, ".iplt"))
      g_array_append_val (self->stubs, header);
    self->has_debug_frame |= g_str_has_suffix (name, "debug_frame");
  }
}

/* Free the result. */
static Dwarf_Frame *
find_row (CalCfi *self, guint64 address)
{
  Dwarf_Frame *row;

  if (dwarf_cfi_addrframe (self->eh_frame, address, &row) == 0)
    return row;
  if (self->has_debug_frame && !self->dwarf) {
    self->dwarf = dwarf_begin_elf (self->elf, DWARF_C_READ, NULL);
    self->has_debug_frame = self->dwarf != NULL;
  }
  return dwarf_cfi_addrframe (dwarf_getcfi (self->dwarf), address, &row) == 0 ? row : NULL;
}

CalCfi *
cal_cfi_new (int fd, const CalArch *arch, gboolean is_started)
{
  GElf_Ehdr header;

  elf_version (EV_CURRENT);

  Elf *elf = elf_begin (fd, ELF_C_READ, NULL);
  if (!gelf_getehdr (elf, &header)) {
    elf_end (elf);
    return NULL;
  }

  CalCfi *self = g_new0 (CalCfi, 1);
  self->arch = arch;
  self->fd = fd;
  self->elf = elf;
  self->is_foreign = header.e_machine != arch->machine || gelf_getclass (elf) != ELFCLASS64;
  self->segments = g_array_new (FALSE, FALSE, sizeof (GElf_Phdr));
  self->stubs = g_array_new (FALSE, FALSE, sizeof (GElf_Shdr));
  self->rules = g_hash_table_new_full (rule_hash, rule_equal, rule_free, NULL);
  self->frame_sizes = g_hash_table_new (NULL, NULL);
  self->eh_frame = dwarf_getcfi_elf (elf);
  self->go = cal_go_table_read (elf);
  read_layout (self);

  if (is_started) {
    Dwarf_Frame *row = find_row (self, header.e_entry);

    self->bare_entry = row ? 0 : header.e_entry;
    free (row);
  }
  return self;
}

void
cal_cfi_free (CalCfi *self)
{
  g_hash_table_unref (self->rules);
  g_hash_table_unref (self->frame_sizes);
  g_array_unref (self->segments);
  g_array_unref (self->stubs);
  dwarf_cfi_end (self->eh_frame);
  dwarf_end (self->dwarf);
  elf_end (self->elf);
  g_free (self);
}

char *
cal_cfi_build_id (CalCfi *self)
{
  const void *bytes;
  ssize_t size = dwelf_elf_gnu_build_id (self->elf, &bytes);

  return size > 0 ? cal_build_id_text ((CalCursor){ bytes, (const guint8 *)bytes + size }) : NULL;
}

gboolean
cal_cfi_spans (const CalCfi *self, guint64 address)
{
  return address >= self->start && address < self->end;
}

guint64
cal_cfi_mapping_address (CalCfi *self, guint64 offset, guint64 size)
{
  guint64 address = offset;
  gint64 most = 0;

  /* Segments can share a page of the file. */
  for (guint i = 0; i < self->segments->len; i++) {
    const GElf_Phdr *segment = &g_array_index (self->segments, GElf_Phdr, i);
    gint64 overlap = MIN (offset + size, segment->p_offset + segment->p_filesz)
                     - MAX (offset, segment->p_offset);

    if (overlap > most) {
      most = overlap;
      address = segment->p_vaddr - segment->p_offset + offset;
    }
  }
  return address;
}

static gboolean
has_code (CalCfi *self, guint64 address, const guint8 *code, gsize size)
{
  guint8 found[16];

  for (guint i = 0; i < self->segments->len; i++) {
    const GElf_Phdr *segment = &g_array_index (self->segments, GElf_Phdr, i);
    guint64 inside = address - segment->p_vaddr;

    if (inside < segment->p_filesz)
      return pread (self->fd, found, size, segment->p_offset + inside) == (ssize_t)size
             && memcmp (found, code, size) == 0;
  }
  return FALSE;
}

/* Notes where the row saves a register. FALSE if that is not at an offset from the CFA. */
static gboolean
add_saved (CalRule *rule, Dwarf_Frame *row, guint number)
{
  Dwarf_Op space[3], *ops;
  size_t n_ops;

  if (dwarf_frame_register (row, number, space, &ops, &n_ops) != 0)
    return FALSE;
  if (n_ops == 0)
    return TRUE;
  if (n_ops > 2 || ops[0].atom != DW_OP_call_frame_cfa
      || (n_ops == 2 && ops[1].atom != DW_OP_plus_uconst))
    return FALSE;

  gint64 offset = n_ops == 2 ? ops[1].number : 0;
  rule->saved[rule->n_saved].number = number;
  rule->saved[rule->n_saved++].offset = offset;
  return offset == (gint16)offset;
}

static gboolean
reduce_to_offsets (const CalArch *arch, Dwarf_Frame *row, CalRule *rule)
{
  Dwarf_Op *ops;
  size_t n_ops;

  if (dwarf_frame_cfa (row, &ops, &n_ops) != 0 || n_ops != 1 || ops->atom != DW_OP_bregx
      || ops->number >= CAL_N_REGISTERS || (gint64)ops->number2 != (gint32)ops->number2)
    return FALSE;

  rule->base = ops->number;
  rule->offset = ops->number2;
  for (guint64 left = arch->preserved | CAL_REGISTER_BIT (arch->return_column); left;
       left &= left - 1)
    if (!add_saved (rule, row, __builtin_ctzll (left)))
      return FALSE;
  return TRUE;
}

/* Takes ROW. */
static const CalRule *
rule_from_row (CalCfi *self, Dwarf_Frame *row)
{
  CalRule rule = { .kind = CAL_RULE_OFFSETS };
  Dwarf_Op space[3], *ops;
  size_t n_ops;
  bool is_signal;
  guint column = dwarf_frame_info (row, NULL, NULL, &is_signal);

  /* The outermost frame says that its return address is undefined. */
  if (dwarf_frame_register (row, column, space, &ops, &n_ops) == 0 && n_ops == 0 && ops) {
    free (row);
    return &root_rule;
  }
  if (!is_signal && column == self->arch->return_column
      && reduce_to_offsets (self->arch, row, &rule))
    free (row);
  else
    rule = (CalRule){ .kind = CAL_RULE_GENERAL, .row = row, .is_signal = is_signal };
  return intern_rule (self, &rule);
}

/* The rule at a function's first instruction. */
static const CalRule *
entry_rule (CalCfi *self)
{
  const CalArch *arch = self->arch;
  CalRule rule = { .kind = CAL_RULE_OFFSETS, .base = arch->sp, .offset = arch->call_push };

  if (arch->call_push) {
    rule.saved[0].number = arch->return_column;
    rule.saved[rule.n_saved++].offset = -rule.offset;
  }
  return intern_rule (self, &rule);
}

static gboolean
is_sigreturn (CalCfi *self, guint64 address)
{
  return has_code (self, address, self->arch->sigreturn, self->arch->sigreturn_size);
}

static const CalRule *
rule_without_table (CalCfi *self, guint64 address)
{
  const CalArch *arch = self->arch;

  if (self->bare_entry && address - self->bare_entry < ENTRY_SIZE)
    return &root_rule;
  for (guint i = 0; i < self->stubs->len; i++) {
    const GElf_Shdr *stubs = &g_array_index (self->stubs, GElf_Shdr, i);

    if (address - stubs->sh_addr < stubs->sh_size)
      return entry_rule (self);
  }
  if (is_sigreturn (self, address + 1) || is_sigreturn (self, address))
    return &sigreturn_rule;
  for (guint64 call = address; address - call <= CLONE_TAIL; call--) {
    Dwarf_Frame *row;

    if (has_code (self, call, arch->system_call, arch->system_call_size)
        && (row = find_row (self, call - 1)))
      return rule_from_row (self, row);
  }
  return &cal_frame_pointer_rule;
}

/* Go's DWARF does not say where a stack ends, and is often stripped. NULL for other code. */
static const CalRule *
go_rule (CalCfi *self, guint64 address)
{
  const CalArch *arch = self->arch;
  CalGoFunction function;

  if (!cal_go_table_find (&self->go, address, &function))
    return NULL;
  if (function.is_root)
    return &root_rule;

  gint32 size = cal_go_table_frame_size (&self->go, &function, address);
  CalRule rule = *entry_rule (self);

  if (size < 0 || size > (arch->call_push ? G_MAXINT32 / 2 : G_MAXINT16))
    return &cal_frame_pointer_rule;
  rule.offset += size;

  /* A link register is saved at the bottom of the frame. */
  if (!arch->call_push && size > 0) {
    rule.saved[0].number = arch->return_column;
    rule.saved[rule.n_saved++].offset = -size;
  }
  return intern_rule (self, &rule);
}

const CalRule *
cal_cfi_find_rule (CalCfi *self, guint64 address)
{
  const CalRule *rule = self->is_foreign ? &cal_frame_pointer_rule : go_rule (self, address);

  if (rule)
    return rule;

  Dwarf_Frame *row = find_row (self, address);
  if (!row)
    return rule_without_table (self, address);

  /* On arm64, a table for this code describes only the frame record. */
  bool is_signal;
  dwarf_frame_info (row, NULL, NULL, &is_signal);
  if (is_signal && (is_sigreturn (self, address + 1) || is_sigreturn (self, address))) {
    free (row);
    return &sigreturn_rule;
  }
  return rule_from_row (self, row);
}

/* The file is mapped only for the moment. */
static gint64
measure_frame (CalCfi *self, guint64 address)
{
  g_autoptr (CalElfFile) file = cal_elf_file_new (self->fd, NULL);
  CalSymbol function;

  if (!file)
    return -1;

  CalEhFrame *functions = cal_eh_frame_new (file);
  gboolean found = cal_eh_frame_find (functions, address, &function);

  cal_eh_frame_free (functions);

  /* A part that was split off a function starts with that one's frame. */
  if (!found || cal_cfi_find_rule (self, function.start) != entry_rule (self))
    return -1;

  CalCursor rest = cal_elf_file_read_at (file, function.start);
  CalCursor code = cal_cursor_take (&rest, function.end - function.start);

  return self->arch->frame_size (code.at, cal_cursor_left (&code), address - function.start);
}

void
cal_cfi_recover_frame_pointer (CalCfi *self, guint64 address, const CalRule *rule,
                               CalRegisters *registers)
{
  const CalArch *arch = self->arch;
  gpointer key = GSIZE_TO_POINTER (address), size;
  guint64 sp;

  if (rule->kind != CAL_RULE_OFFSETS || rule->base != arch->fp || !arch->frame_size
      || registers->known & CAL_REGISTER_BIT (arch->fp)
      || !cal_registers_get (registers, arch->sp, &sp))
    return;
  if (!g_hash_table_lookup_extended (self->frame_sizes, key, NULL, &size))
    g_hash_table_insert (self->frame_sizes, key,
                         size = GSIZE_TO_POINTER (measure_frame (self, address)));
  if ((gssize)size >= 0)
    cal_registers_set (registers, arch->fp, sp + (gssize)size + arch->call_push - rule->offset);
}
