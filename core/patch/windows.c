#include "patch/patcher.h"

/* Which instructions may be moved to a stub. */

static gboolean
is_branched_to (const CalPatcher *self, guint64 start, guint64 address)
{
  for (CalOp op = { .end = start }; op.end < address && cal_op_at (self, op.end, &op);)
    if (op.target == address)
      return TRUE;
  return FALSE;
}

/* Hand-written code can jump over a prefix, into an instruction. */
static gboolean
keeps_to_instructions (const CalPatcher *self, const CalDetour *detour)
{
  for (CalOp op = { .end = detour->start };
       op.end < detour->end && cal_op_at (self, op.end, &op);) {
    CalOp before = { .end = detour->start };

    if (op.target <= detour->start || op.target >= detour->end)
      continue;
    while (before.end < op.target && cal_op_at (self, before.end, &before))
      continue;
    if (before.end != op.target)
      return FALSE;
  }
  return TRUE;
}

/* Sets the end. The bytes before FREE_FROM are the detour's already. */
static gboolean
fit (const CalPatcher *self, CalDetour *detour, guint64 least_end, guint64 free_from)
{
  const CalRoutine *routine = cal_routine (self, detour->routine);
  CalOp op = { .end = detour->start };
  gboolean is_reached = TRUE, branches = FALSE;

  while (op.end < least_end) {
    /* A call must return to bytes that are still there. */
    if (cal_op_is_call (&op) || !cal_op_at (self, op.end, &op) || op.end > routine->limit
        || op.kind == CAL_OP_FIXED || op.kind == CAL_OP_SYSTEM_CALL)
      return FALSE;
    if (op.kind == CAL_OP_FILLER) {
      if (is_reached && *op.bytes == 0xcc)
        return FALSE;
      continue;
    }
    /* Code that nothing here leads to may be where an exception lands. */
    if (op.address >= routine->end
        || !(is_reached || is_branched_to (self, detour->start, op.address)))
      return FALSE;
    is_reached = !cal_op_ends_flow (&op);
    branches |= op.target - detour->start < 2UL * CAL_SHORT_REACH;
  }
  detour->end = op.end;
  if (branches && !keeps_to_instructions (self, detour))
    return FALSE;
  detour->has_call = cal_op_is_call (&op);
  return !cal_any_marked (self, CAL_MARK_TAKEN, free_from, op.end)
         && !cal_any_marked (self, CAL_MARK_ENTERED, detour->start + 1, op.end);
}

gboolean
cal_window_fit (const CalPatcher *self, CalDetour *detour, guint64 least_end)
{
  return fit (self, detour, least_end, detour->start);
}

gboolean
cal_window_is_sealed (const CalPatcher *self, const CalDetour *detour, guint64 after)
{
  /* Longer branches from other routines have left their marks, except in watched bytes. */
  for (guint i = 0; i < self->arrivals->len; i++) {
    const CalOp *op = &CAL_AT (self->arrivals, CalArrival, i)->op;

    if (op->target >= detour->end)
      break;
    if (op->target > after && (op->address < detour->start || op->address >= detour->end))
      return FALSE;
  }
  for (CalId id = cal_routine_near (self, detour->start - MIN (detour->start, CAL_SHORT_REACH));
       id < self->routines->len && cal_routine (self, id)->start < detour->end + CAL_SHORT_REACH;
       id++) {
    const CalRoutine *routine = cal_routine (self, id);
    CalOp op = { .end = routine->start };

    while (op.end < routine->end && cal_op_at (self, op.end, &op))
      if (op.target > after && op.target < detour->end
          && (op.address < detour->start || op.address >= detour->end))
        return FALSE;
    if (id == detour->routine && op.end < routine->end)
      return FALSE;
  }
  return TRUE;
}

gboolean
cal_window_grow (CalPatcher *self, CalDetour *detour, guint64 least_end)
{
  CalDetour longer = *detour;

  if (least_end <= detour->end)
    return TRUE;
  if (detour->is_hook || !fit (self, &longer, least_end, detour->end)
      || !cal_window_is_sealed (self, &longer, detour->end - 1))
    return FALSE;
  *detour = longer;
  cal_mark (self, CAL_MARK_TAKEN, detour->start, detour->end);
  return TRUE;
}

CalId
cal_window_add (CalPatcher *self, CalDetour detour)
{
  detour.spare = detour.start + (detour.island ? CAL_SHORT_JUMP_SIZE : CAL_NEAR_JUMP_SIZE);
  cal_mark (self, CAL_MARK_TAKEN, detour.start, detour.end);
  g_array_append_val (self->detours, detour);
  return self->detours->len - 1;
}
