#include "patch/instruction.h"

#include <Zydis/Zydis.h>

#define FLAG_LOOKAHEAD 12
#define STATUS_FLAGS                                                                               \
  (ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF)

static gboolean
decode (CalCursor code, gboolean is_minimal, ZydisDecodedInstruction *instruction)
{
  ZydisDecoder decoder;

  ZydisDecoderInit (&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode (&decoder, ZYDIS_DECODER_MODE_MINIMAL, is_minimal);
  return cal_cursor_left (&code) > 0
         && ZYAN_SUCCESS (ZydisDecoderDecodeInstruction (&decoder, NULL, code.at,
                                                         cal_cursor_left (&code), instruction));
}

static CalOpKind
classify_call (const ZydisDecodedInstruction *instruction)
{
  if (instruction->raw.imm[0].is_relative)
    return instruction->raw.imm[0].value.s == 0 ? CAL_OP_FIXED : CAL_OP_CALL;

  /* A moved call pushes its return address before it reads its operand. */
  gboolean uses_stack = instruction->raw.modrm.rm == 4 && !instruction->raw.rex.B
                        && (instruction->raw.modrm.mod == 3 || instruction->raw.sib.base == 4);

  return instruction->raw.modrm.reg == 2 && !uses_stack ? CAL_OP_INDIRECT_CALL : CAL_OP_FIXED;
}

static CalOpKind
classify (const ZydisDecodedInstruction *instruction)
{
  gboolean is_relative = instruction->raw.imm[0].is_relative;

  switch (instruction->mnemonic) {
  case ZYDIS_MNEMONIC_NOP:
  case ZYDIS_MNEMONIC_INT3:
    return CAL_OP_FILLER;
  case ZYDIS_MNEMONIC_JMP:
    return is_relative ? CAL_OP_JUMP : CAL_OP_LEAVE;
  case ZYDIS_MNEMONIC_CALL:
    return classify_call (instruction);
  case ZYDIS_MNEMONIC_RET:
  case ZYDIS_MNEMONIC_UD2:
  case ZYDIS_MNEMONIC_HLT:
    return CAL_OP_LEAVE;
  case ZYDIS_MNEMONIC_SYSCALL:
    return CAL_OP_SYSTEM_CALL;
  case ZYDIS_MNEMONIC_INT:
    return CAL_OP_FIXED;
  default:
    if (!is_relative)
      return CAL_OP_PLAIN;
    /* Loop instructions have no long form. */
    return instruction->opcode >> 4 == 7 || instruction->opcode >> 4 == 8 ? CAL_OP_BRANCH
                                                                          : CAL_OP_FIXED;
  }
}

gboolean
cal_op_decode (CalCursor code, guint64 address, CalOp *op)
{
  ZydisDecodedInstruction instruction;

  if (!decode (code, TRUE, &instruction))
    return FALSE;
  *op = (CalOp){ address, address + instruction.length, 0, code.at, classify (&instruction) };
  op->modrm = instruction.raw.modrm.offset;
  if (instruction.raw.imm[0].is_relative) {
    op->target = op->end + instruction.raw.imm[0].value.s;
    op->field = instruction.raw.imm[0].offset;
    op->field_size = instruction.raw.imm[0].size / 8;
    op->condition = instruction.opcode & 15;
  } else if (op->modrm && instruction.raw.modrm.mod == 0 && instruction.raw.modrm.rm == 5
             && instruction.raw.disp.size == 32) {
    op->target = op->end + instruction.raw.disp.value;
    op->field = instruction.raw.disp.offset;
    op->field_size = 4;
  }
  return TRUE;
}

gboolean
cal_code_reads_flags (CalCursor code)
{
  ZydisAccessedFlagsMask unset = STATUS_FLAGS;
  ZydisDecodedInstruction instruction;

  for (guint i = 0; i < FLAG_LOOKAHEAD && unset && decode (code, FALSE, &instruction); i++) {
    const ZydisAccessedFlags *flags = instruction.cpu_flags;

    if (instruction.meta.category == ZYDIS_CATEGORY_SYSCALL)
      break;
    if (flags && flags->tested & unset)
      return TRUE;
    if (instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
      break;
    if (flags)
      unset &= ~(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
    cal_cursor_take (&code, instruction.length);
  }
  return FALSE;
}
