#include "symbols/instruction-set.h"

#include <Zydis/Zydis.h>
#include <elf.h>

typedef struct {
  ZydisDecoder decoder;
  ZydisFormatter formatter;
} Decoder;

/* Reads the displacement that ends an instruction of SIZE bytes. */
static CalTarget
relative_target (CalTargetKind kind, CalCursor code, guint64 address, guint size)
{
  gint32 distance
      = size == 2 ? (gint8)cal_cursor_unsigned (&code, 1) : (gint32)cal_cursor_unsigned (&code, 4);

  return (CalTarget){ code.failed ? CAL_TARGET_NONE : kind, address + size + distance };
}

static inline CalTarget
peek_target (CalCursor code, guint64 address)
{
  static const guint8 may_branch[256]
      = { [0x0f] = 1, [0xe8] = 1, [0xe9] = 1, [0xeb] = 1, [0xff] = 1 };
  guint first = cal_cursor_unsigned (&code, 1);

  if (G_LIKELY (!may_branch[first]))
    return (CalTarget){ CAL_TARGET_NONE };
  if (first == 0xe8 || first == 0xe9)
    return relative_target (first == 0xe8 ? CAL_TARGET_CALL : CAL_TARGET_JUMP, code, address, 5);
  if (first == 0xeb)
    return relative_target (CAL_TARGET_JUMP, code, address, 2);

  guint second = cal_cursor_unsigned (&code, 1);

  if (first == 0x0f && (second & 0xf0) == 0x80)
    return relative_target (CAL_TARGET_JUMP, code, address, 6);
  if (first == 0xff && (second == 0x15 || second == 0x25))
    return relative_target (CAL_TARGET_SLOT, code, address, 6);
  return (CalTarget){ CAL_TARGET_NONE };
}

static void
list_targets (CalCursor code, guint64 address, GArray *targets)
{
  cal_list_targets (code, address, 1, peek_target, targets);
}

static void
skip_if_present (CalCursor *code, const char *opcode, guint size)
{
  if (cal_cursor_left (code) >= size && memcmp (code->at, opcode, strlen (opcode)) == 0)
    code->at += size;
}

static guint
match_stub (CalCursor code, guint64 address, guint64 *slot)
{
  const guint8 *start = code.at;

  skip_if_present (&code, "\xf3\x0f\x1e\xfa", 4); /* endbr64 */
  skip_if_present (&code, "\x41\xbb", 6);         /* mold's mov r11d, INDEX */
  skip_if_present (&code, "\xf2", 1);             /* bnd */

  CalTarget target = peek_target (code, address + (code.at - start));

  *slot = target.address;
  return target.kind == CAL_TARGET_SLOT ? code.at - start + 6 : 0;
}

static gpointer
open_decoder (GError **error)
{
  static const ZydisFormatterProperty turned_off[] = {
    ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
    ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
    ZYDIS_FORMATTER_PROP_DISP_PADDING,
    ZYDIS_FORMATTER_PROP_IMM_PADDING,
  };
  Decoder *self = g_new (Decoder, 1);

  ZydisDecoderInit (&self->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisFormatterInit (&self->formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  for (guint i = 0; i < G_N_ELEMENTS (turned_off); i++)
    ZydisFormatterSetProperty (&self->formatter, turned_off[i], 0);
  ZydisFormatterSetProperty (&self->formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
                             ZYDIS_SIGNEDNESS_AUTO);
  return self;
}

static gboolean
decode (gpointer decoder, CalCursor code, guint64 address, CalDecoded *decoded)
{
  Decoder *self = decoder;
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  ZyanU64 target;

  if (ZYAN_FAILED (ZydisDecoderDecodeFull (&self->decoder, code.at, cal_cursor_left (&code),
                                           &instruction, operands))
      || ZYAN_FAILED (ZydisFormatterFormatInstruction (
          &self->formatter, &instruction, operands, instruction.operand_count_visible,
          decoded->text, sizeof decoded->text, address, NULL)))
    return FALSE;
  decoded->size = instruction.length;

  gboolean is_call = instruction.meta.category == ZYDIS_CATEGORY_CALL;
  const char *last_word = strrchr (decoded->text, ' ');

  if ((is_call || instruction.meta.category == ZYDIS_CATEGORY_COND_BR
       || instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
      && last_word
      && ZYAN_SUCCESS (ZydisCalcAbsoluteAddress (&instruction, operands, address, &target))) {
    decoded->target = (CalTarget){ is_call ? CAL_TARGET_CALL : CAL_TARGET_JUMP, target };
    if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
      decoded->target.kind = CAL_TARGET_SLOT;
    decoded->target_column = last_word + 1 - decoded->text;
  }
  return TRUE;
}

const CalInstructionSet cal_instruction_set_x86_64 = {
  .name = "x86_64",
  .elf_machine = EM_X86_64,
  .alignment = 1,
  .call_size = 5,
  .peek_target = peek_target,
  .list_targets = list_targets,
  .match_stub = match_stub,
  .open_decoder = open_decoder,
  .decode = decode,
  .close_decoder = g_free,
};
