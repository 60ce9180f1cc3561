#include "unwind/rule.h"

#include <dwarf.h>

#define MAX_DEPTH 32

typedef struct {
  guint64 values[MAX_DEPTH];
  guint depth;
} Stack;

static gboolean
push (Stack *stack, guint64 value)
{
  if (stack->depth == MAX_DEPTH)
    return FALSE;
  stack->values[stack->depth++] = value;
  return TRUE;
}

static gboolean
pop (Stack *stack, guint64 *value)
{
  if (stack->depth == 0)
    return FALSE;
  *value = stack->values[--stack->depth];
  return TRUE;
}

static gboolean
load (CalExpressionScope *scope, guint64 address, guint64 *value)
{
  scope->beyond_memory = !cal_memory_read (scope->memory, address, value);
  return !scope->beyond_memory;
}

static gboolean
apply_binary (Stack *stack, guint atom)
{
  guint64 a, b;

  if (!pop (stack, &b) || !pop (stack, &a))
    return FALSE;

  switch (atom) {
  case DW_OP_plus:
    return push (stack, a + b);
  case DW_OP_minus:
    return push (stack, a - b);
  case DW_OP_mul:
    return push (stack, a * b);
  case DW_OP_and:
    return push (stack, a & b);
  case DW_OP_or:
    return push (stack, a | b);
  case DW_OP_xor:
    return push (stack, a ^ b);
  case DW_OP_shl:
    return push (stack, b < 64 ? a << b : 0);
  case DW_OP_shr:
    return push (stack, b < 64 ? a >> b : 0);
  case DW_OP_eq:
    return push (stack, a == b);
  case DW_OP_ne:
    return push (stack, a != b);
  case DW_OP_ge:
    return push (stack, (gint64)a >= (gint64)b);
  case DW_OP_gt:
    return push (stack, (gint64)a > (gint64)b);
  case DW_OP_le:
    return push (stack, (gint64)a <= (gint64)b);
  case DW_OP_lt:
    return push (stack, (gint64)a < (gint64)b);
  case DW_OP_swap:
    return push (stack, b) && push (stack, a);
  case DW_OP_over:
    return push (stack, a) && push (stack, b) && push (stack, a);
  default:
    return FALSE;
  }
}

static gboolean
apply (Stack *stack, const Dwarf_Op *op, CalExpressionScope *scope)
{
  guint64 value;

  switch (op->atom) {
  case DW_OP_lit0 ... DW_OP_lit31:
    return push (stack, op->atom - DW_OP_lit0);
  case DW_OP_const1u ... DW_OP_consts:
    return push (stack, op->number);
  case DW_OP_breg0 ... DW_OP_breg31:
    return cal_registers_get (scope->registers, op->atom - DW_OP_breg0, &value)
           && push (stack, value + op->number);
  case DW_OP_bregx:
    return cal_registers_get (scope->registers, op->number, &value)
           && push (stack, value + op->number2);
  case DW_OP_call_frame_cfa:
    return push (stack, scope->cfa);
  case DW_OP_plus_uconst:
    return pop (stack, &value) && push (stack, value + op->number);
  case DW_OP_deref:
    return pop (stack, &value) && load (scope, value, &value) && push (stack, value);
  case DW_OP_dup:
    return pop (stack, &value) && push (stack, value) && push (stack, value);
  case DW_OP_drop:
    return pop (stack, &value);
  case DW_OP_neg:
    return pop (stack, &value) && push (stack, -value);
  case DW_OP_not:
    return pop (stack, &value) && push (stack, ~value);
  case DW_OP_nop:
  case DW_OP_stack_value:
    return TRUE;
  default:
    return apply_binary (stack, op->atom);
  }
}

gboolean
cal_evaluate (const Dwarf_Op *ops, gsize n_ops, gboolean is_location, CalExpressionScope *scope,
              guint64 *result)
{
  Stack stack = { .depth = 0 };

  scope->beyond_memory = FALSE;
  if (n_ops == 1 && ops->atom == DW_OP_regx)
    return cal_registers_get (scope->registers, ops->number, result);

  for (gsize i = 0; i < n_ops; i++)
    if (!apply (&stack, &ops[i], scope))
      return FALSE;
  if (!pop (&stack, result))
    return FALSE;
  return !is_location || ops[n_ops - 1].atom == DW_OP_stack_value || load (scope, *result, result);
}
