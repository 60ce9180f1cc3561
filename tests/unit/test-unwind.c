#include "unwind/cfi.h"

#include <dwarf.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each test unwinds a made-up stack through a generated ELF file, so that both architectures are
 * tested on either. Function N lies at FUNCTION (N). */

#define FUNCTION(n) (0x1000 + 0x100 * (n))
#define TEXT_END FUNCTION (8)
#define STACK 0x7f0000001000
#define SIGNED(address) ((address) | G_GUINT64_CONSTANT (0x002b000000000000))
#define NEGATE_RA_STATE 0x2d
#define BYTES(...) (const guint8[]){ __VA_ARGS__ }, sizeof ((const guint8[]){ __VA_ARGS__ })

enum {
  START,
  MAIN,
  WORK,
  LEAF,
  BARE,
  TRAMPOLINE
};

typedef struct {
  const CalArch *arch;
  guint8 file[TEXT_END];
  GByteArray *table;
  guint64 stack[128];
  CalRegisters registers;
  CalCfi *cfi;
  GArray *frames;
} Fixture;

static void
add_entry (Fixture *f, const void *head, gsize head_size, const guint8 *code, gsize size)
{
  guint32 length = (head_size + size + 3) / 4 * 4;

  g_byte_array_append (f->table, (const guint8 *)&length, sizeof length);
  g_byte_array_append (f->table, head, head_size);
  g_byte_array_append (f->table, code, size);
  g_byte_array_append (f->table, (const guint8 *)"\0\0\0", length - head_size - size);
}

static void
add_function (Fixture *f, guint number, const guint8 *code, gsize size)
{
  guint32 head[] = { f->table->len + 4, FUNCTION (number), 0, 0x80, 0 };

  add_entry (f, head, sizeof head, code, size);
}

static void
set_up (Fixture *f, gconstpointer arch)
{
  f->arch = arch;
  f->table = g_byte_array_new ();
  f->frames = g_array_new (FALSE, FALSE, sizeof (guint64));

  /* Version 1, no augmentation, code in bytes, data in units of -8. */
  guint8 common[] = { 0, 0, 0, 0, 1, 0, 1, 0x78, f->arch->return_column };
  if (arch == &cal_arch_arm64)
    add_entry (f, common, sizeof common, BYTES (DW_CFA_def_cfa, 31, 0));
  else
    add_entry (f, common, sizeof common, BYTES (DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1));
  add_function (f, START, BYTES (DW_CFA_undefined, f->arch->return_column));
  add_function (f, LEAF, BYTES (DW_CFA_nop));
  cal_registers_set (&f->registers, f->arch->sp, STACK);
}

static void
tear_down (Fixture *f, gconstpointer arch)
{
  g_byte_array_unref (f->table);
  g_array_unref (f->frames);
}

static int
write_elf (Fixture *f)
{
  static const char names[16] = "\0.eh_frame";
  guint64 table = TEXT_END + sizeof names + 3 * sizeof (Elf64_Shdr);
  Elf64_Phdr text = { PT_LOAD, PF_R | PF_X, .p_filesz = TEXT_END, .p_memsz = TEXT_END };
  Elf64_Shdr sections[] = {
    { 0 },
    { 0, SHT_STRTAB, .sh_offset = TEXT_END, .sh_size = sizeof names },
    { 1, SHT_PROGBITS, SHF_ALLOC, table, table, f->table->len },
  };
  Elf64_Ehdr header = {
    .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
    .e_type = ET_DYN,
    .e_machine = f->arch->machine,
    .e_version = EV_CURRENT,
    .e_phoff = sizeof header,
    .e_shoff = TEXT_END + sizeof names,
    .e_ehsize = sizeof header,
    .e_phentsize = sizeof text,
    .e_phnum = 1,
    .e_shentsize = sizeof *sections,
    .e_shnum = G_N_ELEMENTS (sections),
    .e_shstrndx = 1,
  };
  int fd = memfd_create ("elf", 0);

  memcpy (f->file, &header, sizeof header);
  memcpy (f->file + sizeof header, &text, sizeof text);
  g_assert_cmpint (write (fd, f->file, TEXT_END), >, 0);
  g_assert_cmpint (write (fd, names, sizeof names), >, 0);
  g_assert_cmpint (write (fd, sections, sizeof sections), >, 0);
  g_assert_cmpint (write (fd, f->table->data, f->table->len), >, 0);
  return fd;
}

static const CalRule *
visit (guint64 address, gboolean is_caller, gpointer data)
{
  Fixture *f = data;

  if (address < FUNCTION (0) || address >= TEXT_END)
    return NULL;
  g_array_append_val (f->frames, address);
  return cal_cfi_find_rule (f->cfi, address);
}

/* FRAMES starts with the program counter and ends with 0. */
static void
assert_unwinds (Fixture *f, gsize stack_size, CalUnwindEnd end, const guint64 *frames)
{
  int fd = write_elf (f);
  CalMemory stack = { STACK, (const guint8 *)f->stack, stack_size };
  CalRegisters registers = f->registers;
  guint n = 0;

  f->cfi = cal_cfi_new (fd, f->arch, FALSE);
  g_array_set_size (f->frames, 0);
  cal_registers_set (&registers, CAL_PC, frames[0]);
  g_assert_cmpint (cal_unwind (f->arch, &registers, &stack, visit, f), ==, end);
  for (; frames[n] && n < f->frames->len; n++)
    g_assert_cmphex (g_array_index (f->frames, guint64, n), ==, frames[n]);
  g_assert_cmpuint (f->frames->len, ==, n);
  g_assert_cmphex (frames[n], ==, 0);
  cal_cfi_free (f->cfi);
  close (fd);
}

#define FRAMES(...) ((const guint64[]){ __VA_ARGS__, 0 })
#define RETURN_TO(n) (FUNCTION (n) + 0x20)
#define CALL_IN(n) (RETURN_TO (n) - 1)

/* paciasp; stp x29, x30, [sp, #-32]! */
static void
add_arm64_function (Fixture *f, guint number)
{
  add_function (f, number,
                BYTES (DW_CFA_advance_loc | 4, NEGATE_RA_STATE, DW_CFA_advance_loc | 4,
                       DW_CFA_def_cfa_offset, 32, DW_CFA_offset | 29, 4, DW_CFA_offset | 30, 3));
}

static void
test_signed_returns (Fixture *f, gconstpointer arch)
{
  add_arm64_function (f, MAIN);
  add_arm64_function (f, WORK);
  cal_registers_set (&f->registers, 30, RETURN_TO (WORK));
  f->stack[1] = SIGNED (RETURN_TO (MAIN));
  f->stack[5] = SIGNED (RETURN_TO (START));
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_COMPLETE,
                  FRAMES (FUNCTION (LEAF), CALL_IN (WORK), CALL_IN (MAIN), CALL_IN (START)));
  assert_unwinds (f, 32, CAL_UNWIND_END_OF_COPY,
                  FRAMES (FUNCTION (LEAF), CALL_IN (WORK), CALL_IN (MAIN)));

  /* Signed, and not yet saved. */
  cal_registers_set (&f->registers, 30, SIGNED (RETURN_TO (START)));
  assert_unwinds (f, 0, CAL_UNWIND_COMPLETE, FRAMES (FUNCTION (MAIN) + 4, CALL_IN (START)));
}

static void
test_stale_link_register (Fixture *f, gconstpointer arch)
{
  cal_registers_set (&f->registers, 30, RETURN_TO (LEAF));
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_BAD_TABLE,
                  FRAMES (FUNCTION (LEAF), CALL_IN (LEAF)));
}

static void
test_arm64_frame_pointer (Fixture *f, gconstpointer arch)
{
  add_arm64_function (f, MAIN);
  cal_registers_set (&f->registers, 29, STACK);
  f->stack[0] = STACK + 10 * 8; /* BARE's frame is larger than its record */
  f->stack[1] = SIGNED (RETURN_TO (MAIN));
  f->stack[11] = SIGNED (RETURN_TO (START));
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_COMPLETE,
                  FRAMES (FUNCTION (BARE), CALL_IN (MAIN), CALL_IN (START)));
}

static void
test_arm64_signal (Fixture *f, gconstpointer arch)
{
  static const guint32 trampoline[] = { 0xd2801168, 0xd4000001 };
  guint64 *saved = f->stack + (128 + 184) / 8;

  memcpy (f->file + FUNCTION (TRAMPOLINE), trampoline, sizeof trampoline);
  cal_registers_set (&f->registers, 30, FUNCTION (TRAMPOLINE));
  saved[30] = RETURN_TO (START);
  saved[31] = STACK + 1000;
  saved[32] = FUNCTION (LEAF);
  assert_unwinds (
      f, sizeof f->stack, CAL_UNWIND_COMPLETE,
      FRAMES (FUNCTION (LEAF) + 8, FUNCTION (TRAMPOLINE) - 1, FUNCTION (LEAF), CALL_IN (START)));

  saved[31] = STACK - 4096;
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_END_OF_COPY,
                  FRAMES (FUNCTION (LEAF) + 8, FUNCTION (TRAMPOLINE) - 1, FUNCTION (LEAF)));
}

/* MAIN's frame hangs on rbx, which WORK saves and reuses. */
static void
test_saved_base (Fixture *f, gconstpointer arch)
{
  add_function (f, MAIN, BYTES (DW_CFA_def_cfa, 3, 16));
  add_function (f, WORK,
                BYTES (DW_CFA_def_cfa_offset, 16, DW_CFA_offset | 3, 2, DW_CFA_advance_loc | 0x30,
                       DW_CFA_def_cfa_offset, 8));
  f->stack[0] = STACK + 8 * 8;
  f->stack[1] = RETURN_TO (MAIN);
  f->stack[9] = RETURN_TO (START);
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_COMPLETE,
                  FRAMES (FUNCTION (WORK), CALL_IN (MAIN), CALL_IN (START)));

  /* In the epilogue rbx has been popped, and its slot is below the copy. */
  f->stack[0] = RETURN_TO (MAIN);
  cal_registers_set (&f->registers, 3, STACK + 8 * 8);
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_COMPLETE,
                  FRAMES (FUNCTION (WORK) + 0x30, CALL_IN (MAIN), CALL_IN (START)));
}

/* A linkage table's entry has pushed a word from its eleventh byte on. */
static void
test_expression (Fixture *f, gconstpointer arch)
{
  add_function (f, WORK,
                BYTES (DW_CFA_def_cfa_expression, 11, DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15,
                       DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus));
  f->stack[0] = RETURN_TO (START);
  f->stack[1] = RETURN_TO (START) + 8;
  assert_unwinds (f, 16, CAL_UNWIND_COMPLETE, FRAMES (FUNCTION (WORK) + 10, CALL_IN (START)));
  assert_unwinds (f, 16, CAL_UNWIND_COMPLETE, FRAMES (FUNCTION (WORK) + 11, CALL_IN (START) + 8));
}

static void
test_no_false_root (Fixture *f, gconstpointer arch)
{
  cal_registers_set (&f->registers, f->arch->fp, 0);
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_NO_TABLE, FRAMES (FUNCTION (BARE)));
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_UNKNOWN_CODE, FRAMES (FUNCTION (LEAF)));

  /* A record that points to itself. */
  cal_registers_set (&f->registers, f->arch->fp, STACK);
  f->stack[0] = STACK;
  f->stack[1] = RETURN_TO (BARE);
  assert_unwinds (f, sizeof f->stack, CAL_UNWIND_NO_TABLE,
                  FRAMES (FUNCTION (BARE), CALL_IN (BARE)));
}

static void
add (const char *path, const CalArch *arch, void (*test) (Fixture *, gconstpointer))
{
  g_test_add (path, Fixture, arch, set_up, test, tear_down);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add ("/unwind/arm64/signed-returns", &cal_arch_arm64, test_signed_returns);
  add ("/unwind/arm64/stale-link-register", &cal_arch_arm64, test_stale_link_register);
  add ("/unwind/arm64/frame-pointer", &cal_arch_arm64, test_arm64_frame_pointer);
  add ("/unwind/arm64/signal", &cal_arch_arm64, test_arm64_signal);
  add ("/unwind/x86-64/saved-base", &cal_arch_x86_64, test_saved_base);
  add ("/unwind/x86-64/expression", &cal_arch_x86_64, test_expression);
  add ("/unwind/x86-64/no-false-root", &cal_arch_x86_64, test_no_false_root);
  return g_test_run ();
}
