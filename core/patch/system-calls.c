#include "patch/patcher.h"

/* Sends the system calls that start threads and programs, or map libraries, past the code that
 * counting keeps in the process. The instruction itself stays, for the calls that may block. */

/* Numbers on x86-64, whatever this is built for. */
enum {
  MMAP = 9,
  MUNMAP = 11,
  CLONE = 56,
  EXECVE = 59,
  ARCH_PRCTL = 158,
  EXECVEAT = 322,
  CLONE3 = 435,
  UNKNOWN = -1,
};

static gboolean
may_matter (const CalPatcher *self, gint64 number)
{
  if (number == MMAP || number == MUNMAP)
    return self->request->is_loader;
  return number == UNKNOWN || (number >= CLONE && number <= EXECVE) || number == ARCH_PRCTL
         || number == EXECVEAT || number == CLONE3;
}

/* Follows the few instructions that put a call's number in place. */
static void
track_constants (const CalOp *op, gint64 *registers)
{
  guint rex = *op->bytes >> 4 == 4 ? *op->bytes : 0;
  CalCursor code = { op->bytes + (rex != 0), op->bytes + (op->end - op->address) };
  guint opcode = cal_cursor_unsigned (&code, 1);

  if (opcode >> 3 == 0x17 || (opcode == 0xb0 && !rex)) {
    registers[(opcode & 7) + (rex & 1) * 8] = cal_cursor_unsigned (&code, opcode == 0xb0 ? 1 : 4);
    return;
  }

  guint modrm = cal_cursor_unsigned (&code, 1);
  guint reg = (modrm >> 3 & 7) + (rex & 4) * 2, other = (modrm & 7) + (rex & 1) * 8;
  gboolean is_direct = modrm >> 6 == 3;

  if (opcode == 0xc7 && is_direct)
    registers[other] = cal_cursor_unsigned (&code, 4);
  else if (opcode == 0x89 && is_direct)
    registers[other] = registers[reg];
  else if (opcode == 0x8b || opcode == 0x63)
    registers[reg] = is_direct ? registers[other] : UNKNOWN;
  else if (opcode == 0x31 && is_direct && reg == other)
    registers[reg] = 0;
  else if (op->kind == CAL_OP_SYSTEM_CALL || cal_op_is_call (op))
    registers[0] = UNKNOWN;
}

static void
hook (CalPatcher *self, CalId id, const GArray *ops, guint index)
{
  const CalRoutine *routine = cal_routine (self, id);
  CalDetour *entry = routine->entry == CAL_NONE ? NULL : cal_detour (self, routine->entry);
  guint64 call = CAL_AT (ops, CalOp, index)->address;

  while (index > 0 && call - CAL_AT (ops, CalOp, index)->address < CAL_NEAR_JUMP_SIZE)
    index--;

  CalDetour detour = { CAL_AT (ops, CalOp, index)->address, .routine = id, .is_hook = TRUE };

  if (entry && detour.start < entry->end)
    entry->is_hook = cal_window_grow (self, entry, call) && entry->end == call && !entry->has_call;
  else if (call - detour.start >= CAL_NEAR_JUMP_SIZE && cal_window_fit (self, &detour, call)
           && !detour.has_call && cal_window_is_sealed (self, &detour, detour.start))
    cal_window_add (self, detour);
}

void
cal_hook_system_calls (CalPatcher *self)
{
  for (guint i = 0; i < self->system_calls->len; i++) {
    CalId id = g_array_index (self->system_calls, CalId, i);
    g_autoptr (GArray) ops = cal_routine_decode (self, cal_routine (self, id));
    gint64 registers[16] = { [0 ... 15] = UNKNOWN };

    /* What does not decode to its end may be data. */
    if (ops->len == 0 || CAL_AT (ops, CalOp, ops->len - 1)->end != cal_routine (self, id)->end)
      continue;
    for (guint index = 0; index < ops->len; index++) {
      const CalOp *op = CAL_AT (ops, CalOp, index);

      if (op->kind == CAL_OP_SYSTEM_CALL && may_matter (self, registers[0]))
        hook (self, id, ops, index);
      track_constants (op, registers);
    }
  }
}
