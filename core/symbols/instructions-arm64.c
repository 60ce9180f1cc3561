#include "model/error.h"
#include "symbols/instruction-set.h"

#include <capstone.h>
#include <dlfcn.h>
#include <elf.h>
#include <glib/gi18n.h>

/* Loaded on first use: relocating its tables would slow every start of the program. */
#define CAPSTONE_LIBRARY "libcapstone.so." G_STRINGIFY (CS_API_MAJOR)

#define BTI_C 0xd503245f

typedef struct {
  csh handle;
  __typeof__ (cs_disasm) *disassemble;
  __typeof__ (cs_free) *free;
  __typeof__ (cs_close) *close;
} Decoder;

static gint64
signed_field (guint32 word, guint lowest_bit, guint width)
{
  return (gint32)(word << (32 - lowest_bit - width)) >> (32 - width);
}

static inline CalTarget
peek_target (CalCursor code, guint64 address)
{
  guint32 word = cal_cursor_unsigned (&code, 4);

  if ((word & 0x7c000000) == 0x14000000) /* b, bl */
    return (CalTarget){ word >> 31 ? CAL_TARGET_CALL : CAL_TARGET_JUMP,
                        address + 4 * signed_field (word, 0, 26) };
  if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
    return (CalTarget){ CAL_TARGET_JUMP, address + 4 * signed_field (word, 5, 19) };
  if ((word & 0x7e000000) == 0x36000000) /* tbz */
    return (CalTarget){ CAL_TARGET_JUMP, address + 4 * signed_field (word, 5, 14) };
  return (CalTarget){ CAL_TARGET_NONE };
}

static void
list_targets (CalCursor code, guint64 address, GArray *targets)
{
  cal_list_targets (code, address, 4, peek_target, targets);
}

static guint
match_stub (CalCursor code, guint64 address, guint64 *slot)
{
  guint32 page = cal_cursor_unsigned (&code, 4);
  guint skipped = page == BTI_C ? 4 : 0;

  if (skipped)
    page = cal_cursor_unsigned (&code, 4);

  guint32 load = cal_cursor_unsigned (&code, 4);

  /* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
  if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
    return 0;
  *slot = ((address + skipped) & ~G_GUINT64_CONSTANT (0xfff))
          + 0x1000 * (4 * signed_field (page, 5, 19) + (page >> 29 & 3)) + 8 * (load >> 10 & 0xfff);
  return skipped + 12;
}

static gpointer
open_decoder (GError **error)
{
  static GMutex opening; /* Capstone fills its tables unguarded */
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&opening);
  void *library = dlopen (CAPSTONE_LIBRARY, RTLD_LAZY);
  __typeof__ (cs_open) *open_handle = library ? dlsym (library, "cs_open") : NULL;
  Decoder self;

  if (!open_handle || open_handle (CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &self.handle) != 0) {
    cal_fail (error, CAL_ERROR_FAILED, _ ("showing arm64 code needs the library %s"),
              CAPSTONE_LIBRARY);
    return NULL;
  }
  self.disassemble = dlsym (library, "cs_disasm");
  self.free = dlsym (library, "cs_free");
  self.close = dlsym (library, "cs_close");
  return g_memdup2 (&self, sizeof self);
}

static gboolean
decode (gpointer decoder, CalCursor code, guint64 address, CalDecoded *decoded)
{
  Decoder *self = decoder;
  cs_insn *instruction;

  if (!self->disassemble (self->handle, code.at, cal_cursor_left (&code), address, 1, &instruction))
    return FALSE;
  decoded->size = instruction->size;
  g_snprintf (decoded->text, sizeof decoded->text, "%s%s%s", instruction->mnemonic,
              *instruction->op_str ? " " : "", instruction->op_str);
  self->free (instruction, 1);

  const char *last_word = strrchr (decoded->text, ' ');

  if (last_word) {
    decoded->target = peek_target (code, address);
    decoded->target_column = last_word + 1 - decoded->text;
  }
  return TRUE;
}

static void
close_decoder (gpointer decoder)
{
  Decoder *self = decoder;

  self->close (&self->handle);
  g_free (self);
}

const CalInstructionSet cal_instruction_set_arm64 = {
  .name = "aarch64",
  .elf_machine = EM_AARCH64,
  .alignment = 4,
  .call_size = 4,
  .peek_target = peek_target,
  .list_targets = list_targets,
  .match_stub = match_stub,
  .open_decoder = open_decoder,
  .decode = decode,
  .close_decoder = close_decoder,
};
