#include "unwind/rule.h"

/* More than the largest stack copy can hold; it only stops loops. */
#define MAX_FRAMES 8192

/* What a step returns when it has reached the caller. */
#define STEPPED CAL_UNWIND_COMPLETE

const CalRule cal_frame_pointer_rule = { .kind = CAL_RULE_FRAME_POINTER };

gboolean
cal_rule_is_signal (const CalRule *rule)
{
  return rule->is_signal;
}

const CalArch *
cal_arch_find (const char *name)
{
  if (!name)
    return CAL_NATIVE_ARCH;
  return g_str_equal (name, "x86_64")    ? &cal_arch_x86_64
         : g_str_equal (name, "aarch64") ? &cal_arch_arm64
                                         : NULL;
}

void
cal_registers_from_perf (CalRegisters *self, const CalArch *arch, const guint64 *values)
{
  self->known = 0;
  for (int i = __builtin_popcountll (arch->perf_mask); i-- > 0;)
    cal_registers_set (self, arch->perf_order[i], values[i]);
}

/* After a step by frame pointer the stack pointer may be unknown. The caller's own frame pointer
 * then points to where it saved the one before. */
static gboolean
find_cfa (const CalArch *arch, const CalRule *rule, const CalRegisters *registers, guint64 *cfa)
{
  if (G_LIKELY (cal_registers_get (registers, rule->base, cfa))) {
    *cfa += rule->offset;
    return TRUE;
  }
  for (guint i = 0; i < rule->n_saved && rule->base == arch->sp; i++)
    if ((guint)rule->saved[i].number == arch->fp && cal_registers_get (registers, arch->fp, cfa)) {
      *cfa -= rule->saved[i].offset;
      return TRUE;
    }
  return FALSE;
}

static CalUnwindEnd
step_by_offsets (const CalArch *arch, const CalRule *rule, CalRegisters *registers,
                 const CalMemory *stack)
{
  guint64 cfa, value;

  if (!find_cfa (arch, rule, registers, &cfa)
      || cfa < registers->values[arch->sp] + arch->call_push)
    return CAL_UNWIND_BAD_TABLE;

  for (guint i = 0; i < rule->n_saved; i++) {
    guint64 address = cfa + rule->saved[i].offset;

    /* In an epilogue, tables still list the registers that have been popped. */
    if (cal_memory_read (stack, address, &value))
      cal_registers_set (registers, rule->saved[i].number, value);
    else if (address >= stack->start)
      return CAL_UNWIND_END_OF_COPY;
  }
  if (!cal_registers_get (registers, arch->return_column, &registers->values[CAL_PC]))
    return CAL_UNWIND_BAD_TABLE;
  cal_registers_set (registers, arch->sp, cfa);
  return STEPPED;
}

static CalUnwindEnd
step_by_expressions (const CalArch *arch, const CalRule *rule, CalRegisters *registers,
                     const CalMemory *stack)
{
  guint column = dwarf_frame_info (rule->row, NULL, NULL, NULL);
  CalRegisters callee = *registers;
  CalExpressionScope scope = { &callee, stack };
  Dwarf_Op space[3], *ops;
  size_t n_ops;

  /* Where the return column is no register, expressions read the program counter from it. */
  if (arch->call_push)
    cal_registers_set (&callee, arch->return_column, callee.values[CAL_PC]);
  if (column >= CAL_N_REGISTERS || dwarf_frame_cfa (rule->row, &ops, &n_ops) != 0
      || !cal_evaluate (ops, n_ops, FALSE, &scope, &scope.cfa))
    return scope.beyond_memory ? CAL_UNWIND_END_OF_COPY : CAL_UNWIND_BAD_TABLE;

  cal_registers_set (registers, arch->sp, scope.cfa);
  for (guint number = 0; number <= MAX (column, arch->sp); number++) {
    guint64 value;

    if (dwarf_frame_register (rule->row, number, space, &ops, &n_ops) != 0 || n_ops == 0)
      continue;
    if (cal_evaluate (ops, n_ops, TRUE, &scope, &value))
      cal_registers_set (registers, number, value);
    else if (number == column)
      return scope.beyond_memory ? CAL_UNWIND_END_OF_COPY : CAL_UNWIND_BAD_TABLE;
  }
  return cal_registers_get (registers, column, &registers->values[CAL_PC]) ? STEPPED
                                                                           : CAL_UNWIND_BAD_TABLE;
}

static CalUnwindEnd
step_by_frame_pointer (const CalArch *arch, CalRegisters *registers, const CalMemory *stack,
                       gboolean in_chain)
{
  guint64 record, saved;

  if (!cal_registers_get (registers, arch->fp, &record) || record % 8 != 0
      || record < registers->values[arch->sp])
    return CAL_UNWIND_NO_TABLE;
  if (!cal_memory_read (stack, record, &saved)
      || !cal_memory_read (stack, record + 8, &registers->values[CAL_PC]))
    return in_chain ? CAL_UNWIND_END_OF_COPY : CAL_UNWIND_NO_TABLE;

  /* Even where it is not known, the stack pointer's value is a bound that the next step obeys. */
  registers->values[arch->sp] = record + 16;
  registers->known = arch->record_ends_frame ? CAL_REGISTER_BIT (arch->sp) : 0;
  cal_registers_set (registers, arch->fp, saved);
  return STEPPED;
}

static CalUnwindEnd
step_by_signal_context (const CalArch *arch, CalRegisters *registers, const CalMemory *stack,
                        guint64 context)
{
  for (guint i = 0; i < arch->context_length; i++) {
    guint64 value;

    if (!cal_memory_read (stack, context + i * sizeof value, &value))
      return CAL_UNWIND_END_OF_COPY;
    cal_registers_set (registers, arch->context_order[i], value);
  }
  return STEPPED;
}

static inline CalUnwindEnd
step (const CalArch *arch, const CalRule *rule, CalRegisters *registers, const CalMemory *stack,
      gboolean in_chain)
{
  guint64 sp;

  switch (rule->kind) {
  case CAL_RULE_OFFSETS:
    return step_by_offsets (arch, rule, registers, stack);
  case CAL_RULE_GENERAL:
    return step_by_expressions (arch, rule, registers, stack);
  case CAL_RULE_SIGRETURN:
    if (!cal_registers_get (registers, arch->sp, &sp))
      return CAL_UNWIND_NO_TABLE;
    return step_by_signal_context (arch, registers, stack, sp + arch->context_offset);
  default:
    return step_by_frame_pointer (arch, registers, stack, in_chain);
  }
}

CalUnwindEnd
cal_unwind (const CalArch *arch, CalRegisters *registers, const CalMemory *stack,
            CalFrameFunc visit, gpointer data)
{
  guint64 *pc = &registers->values[CAL_PC];
  gboolean is_caller = FALSE;
  guint chain = 0; /* how many of the last steps followed frame pointers */

  for (guint depth = 0; depth < MAX_FRAMES; depth++) {
    const CalRule *rule = visit (*pc - is_caller, is_caller, data);

    if (!rule)
      return chain > 0 ? CAL_UNWIND_NO_TABLE : CAL_UNWIND_UNKNOWN_CODE;
    if (rule->kind == CAL_RULE_ROOT)
      return CAL_UNWIND_COMPLETE;

    /* A signal handler can run on a stack of its own. */
    if (registers->values[arch->sp] < stack->start)
      return CAL_UNWIND_END_OF_COPY;

    /* Code without frame pointers can have a zero there too, so only a chain ends in one. */
    gboolean by_frame_pointer = rule->kind == CAL_RULE_FRAME_POINTER;
    if (by_frame_pointer && chain > 1 && registers->values[arch->fp] == 0)
      return CAL_UNWIND_COMPLETE;

    CalUnwindEnd end = step (arch, rule, registers, stack, chain > 0);
    if (end != STEPPED)
      return end;

    chain = by_frame_pointer ? chain + 1 : 0;
    is_caller = !rule->is_signal;
    if (is_caller) {
      registers->known &= arch->preserved | CAL_REGISTER_BIT (arch->sp);
      if (arch->strip)
        *pc = arch->strip (*pc);
    }
    registers->known |= CAL_REGISTER_BIT (CAL_PC);
  }
  return CAL_UNWIND_BAD_TABLE;
}
