#include "unwind/arch.h"

#include <Zydis/Zydis.h>
#include <string.h>

/* Follows every path through a function, and keeps count of how far each has moved the stack
 * pointer. Where paths disagree, or one moves it by an amount that is not in the code, the depth is
 * unknown from there on. */

#define UNVISITED G_MININT32
#define UNKNOWN (-1)
#define LARGEST_FUNCTION ((gsize)1 << 20)
#define LARGEST_FRAME (1 << 30)

typedef struct {
  ZydisDecoder decoder;
  const guint8 *code;
  gsize size;
  gint32 *depths;      /* before the instruction at each offset */
  guint8 *lengths;     /* of those visited */
  GArray *pending;     /* gsize: offsets */
  gint32 switch_depth; /* at the jumps through a table */
} Flow;

typedef struct {
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

static gboolean
decode (const Flow *self, gsize offset, Decoded *decoded)
{
  return offset < self->size
         && ZYAN_SUCCESS (ZydisDecoderDecodeFull (&self->decoder, self->code + offset,
                                                  self->size - offset, &decoded->instruction,
                                                  decoded->operands));
}

static gint32
join (gint32 before, gint32 depth)
{
  return before == UNVISITED || before == depth ? depth : UNKNOWN;
}

static void
reach (Flow *self, gsize offset, gint32 depth)
{
  if (offset < self->size && self->depths[offset] != join (self->depths[offset], depth)) {
    self->depths[offset] = join (self->depths[offset], depth);
    g_array_append_val (self->pending, offset);
  }
}

static gboolean
is_register (const ZydisDecodedOperand *operand, ZydisRegister name)
{
  return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static gboolean
is_above_sp (const ZydisDecodedOperand *operand)
{
  return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RSP
         && operand->mem.index == ZYDIS_REGISTER_NONE;
}

static gboolean
writes_sp (const Decoded *decoded)
{
  for (guint i = 0; i < decoded->instruction.operand_count; i++) {
    const ZydisDecodedOperand *operand = &decoded->operands[i];

    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE
        && (is_register (operand, ZYDIS_REGISTER_RSP) || is_register (operand, ZYDIS_REGISTER_ESP)))
      return TRUE;
  }
  return FALSE;
}

static gint32
deepen (gint32 depth, gint64 growth)
{
  return depth != UNKNOWN && depth + growth >= 0 && depth + growth < LARGEST_FRAME ? depth + growth
                                                                                   : UNKNOWN;
}

static gint32
depth_after (const Decoded *decoded, gint32 depth)
{
  const ZydisDecodedOperand *target = &decoded->operands[0], *source = &decoded->operands[1];
  gboolean by_constant
      = is_register (target, ZYDIS_REGISTER_RSP) && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

  if (!writes_sp (decoded))
    return depth;
  switch (decoded->instruction.mnemonic) {
  case ZYDIS_MNEMONIC_CALL:
    return depth;
  case ZYDIS_MNEMONIC_PUSH:
    return deepen (depth, decoded->instruction.operand_width / 8);
  case ZYDIS_MNEMONIC_POP:
    return is_register (target, ZYDIS_REGISTER_RSP)
               ? UNKNOWN
               : deepen (depth, -(decoded->instruction.operand_width / 8));
  case ZYDIS_MNEMONIC_SUB:
    return by_constant ? deepen (depth, source->imm.value.s) : UNKNOWN;
  case ZYDIS_MNEMONIC_ADD:
    return by_constant ? deepen (depth, -source->imm.value.s) : UNKNOWN;
  case ZYDIS_MNEMONIC_LEA:
    return is_above_sp (source) ? deepen (depth, -source->mem.disp.value) : UNKNOWN;
  default:
    return UNKNOWN;
  }
}

/* -fstack-clash-protection makes a large frame in a loop, which touches each page until the stack
 * pointer equals r11. Returns the offset after that, or 0 if none starts at OFFSET. */
static gsize
skip_probing_loop (const Flow *self, gsize offset, gint32 *depth)
{
  static const guint8 gcc_start[] = { 0x4c, 0x8d, 0x9c, 0x24 };              /* lea r11, [rsp+N] */
  static const guint8 llvm_start[] = { 0x49, 0x89, 0xe3, 0x49, 0x81, 0xeb }; /* mov; sub r11, N */
  static const guint8 loop_end[] = { 0x4c, 0x39, 0xdc, 0x75 };               /* cmp rsp, r11; jne */
  const gsize longest_loop = 32;
  const guint8 *code = self->code + offset;
  gint32 distance;

  if (self->size - offset < sizeof llvm_start + sizeof distance + longest_loop)
    return 0;

  gboolean is_gcc = memcmp (code, gcc_start, sizeof gcc_start) == 0;
  if (!is_gcc && memcmp (code, llvm_start, sizeof llvm_start) != 0)
    return 0;
  code += is_gcc ? sizeof gcc_start : sizeof llvm_start;
  memcpy (&distance, code, sizeof distance);
  code += sizeof distance;

  const guint8 *end = memmem (code, longest_loop - 1, loop_end, sizeof loop_end);
  if (!end || end + sizeof loop_end + 1 + (gint8)end[sizeof loop_end] != code)
    return 0;
  *depth = deepen (*depth, is_gcc ? -(gint64)distance : distance);
  return end + sizeof loop_end + 1 - self->code;
}

/* A frame-pointer function gives up its frame with "leave" or "pop rbp". */
static gboolean
is_tail_call (const Flow *self, gsize offset, gint32 depth)
{
  return depth == 0
         || (offset > 0 && self->lengths[offset - 1] == 1
             && (self->code[offset - 1] == 0xc9 || self->code[offset - 1] == 0x5d));
}

static void
visit (Flow *self, gsize offset)
{
  gint32 depth = self->depths[offset];
  gsize next = skip_probing_loop (self, offset, &depth);
  Decoded decoded;

  if (next > 0) {
    self->lengths[offset] = next - offset;
    reach (self, next, depth);
    return;
  }
  if (!decode (self, offset, &decoded))
    return;
  self->lengths[offset] = decoded.instruction.length;
  next = offset + decoded.instruction.length;

  ZydisInstructionCategory category = decoded.instruction.meta.category;
  gboolean is_jump = category == ZYDIS_CATEGORY_UNCOND_BR;
  const ZydisDecodedOperand *target = &decoded.operands[0];

  if ((is_jump || category == ZYDIS_CATEGORY_COND_BR)
      && target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    reach (self, next + target->imm.value.s, depth);
  else if (is_jump && !is_tail_call (self, offset, depth))
    self->switch_depth = join (self->switch_depth, depth);
  if (!is_jump && category != ZYDIS_CATEGORY_RET
      && decoded.instruction.mnemonic != ZYDIS_MNEMONIC_UD2)
    reach (self, next, depth_after (&decoded, depth));
}

static void
follow (Flow *self, gsize offset, gint32 depth)
{
  reach (self, offset, depth);
  while (self->pending->len > 0) {
    gsize next = g_array_index (self->pending, gsize, self->pending->len - 1);

    g_array_set_size (self->pending, self->pending->len - 1);
    visit (self, next);
  }
}

static gboolean
is_padding (const Decoded *decoded)
{
  return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP
         || decoded->instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
}

/* What no branch names is taken to be the cases of a switch. */
static void
follow_cases (Flow *self)
{
  Decoded decoded;

  for (gsize offset = 0; self->switch_depth != UNVISITED && decode (self, offset, &decoded);
       offset += MAX (self->lengths[offset], decoded.instruction.length))
    if (self->depths[offset] == UNVISITED && !is_padding (&decoded))
      follow (self, offset, self->switch_depth);
}

gint64
cal_frame_size_x86_64 (const guint8 *function, gsize size, gsize offset)
{
  if (offset >= size || size > LARGEST_FUNCTION)
    return UNKNOWN;

  g_autofree gint32 *depths = g_new (gint32, size);
  g_autofree guint8 *lengths = g_new0 (guint8, size);
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (gsize));
  Flow flow = { .code = function, size, depths, lengths, pending, UNVISITED };

  ZydisDecoderInit (&flow.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  for (gsize i = 0; i < size; i++)
    depths[i] = UNVISITED;
  follow (&flow, 0, 0);

  /* A case can make the depth at the switch unknown, and with it that of all cases. */
  gint32 switch_depth = flow.switch_depth;
  follow_cases (&flow);
  if (flow.switch_depth != switch_depth)
    return UNKNOWN;

  for (gsize start = offset + 1; start-- > 0 && offset - start < ZYDIS_MAX_INSTRUCTION_LENGTH;)
    if (start + lengths[start] > offset)
      return depths[start];
  return UNKNOWN;
}
