#pragma once

#include "symbols/cursor.h"

/* What patching needs to know of an x86-64 instruction. */

#define CAL_NEAR_JUMP_SIZE 5
#define CAL_SHORT_JUMP_SIZE 2

typedef enum {
  CAL_OP_PLAIN,
  CAL_OP_FILLER, /* a no-op or a breakpoint, as lie between functions */
  CAL_OP_JUMP,
  CAL_OP_BRANCH, /* a conditional jump */
  CAL_OP_CALL,
  CAL_OP_INDIRECT_CALL,
  CAL_OP_LEAVE, /* a return, an indirect jump or a trap */
  CAL_OP_SYSTEM_CALL,
  CAL_OP_FIXED, /* works only where it is */
} CalOpKind;

typedef struct {
  guint64 address, end;
  guint64 target; /* of a direct branch, or an operand relative to %rip; else 0 */
  const guint8 *bytes;
  CalOpKind kind;
  guint8 field, field_size; /* where the distance to the target is */
  guint8 condition;         /* of a branch */
  guint8 modrm;             /* where that byte is, or 0 */
} CalOp;

/* FALSE if CODE, which lies at ADDRESS, starts with no instruction. */
gboolean cal_op_decode (CalCursor code, guint64 address, CalOp *op);

/* Whether CODE reads a flag that it has not set, as far as its first few instructions show. */
gboolean cal_code_reads_flags (CalCursor code);

static inline gboolean
cal_op_is_call (const CalOp *op)
{
  return op->kind == CAL_OP_CALL || op->kind == CAL_OP_INDIRECT_CALL;
}

static inline gboolean
cal_op_ends_flow (const CalOp *op)
{
  return op->kind == CAL_OP_JUMP || op->kind == CAL_OP_LEAVE;
}
