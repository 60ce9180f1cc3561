#include "patch/patcher.h"

/* Finds room for a long jump, near a place where only a short one fits. */

static gboolean
is_in_reach (guint64 address, guint64 island)
{
  return island - (address + CAL_SHORT_JUMP_SIZE) + CAL_SHORT_REACH < 2UL * CAL_SHORT_REACH;
}

/* Hand-written code can run on through its padding into the next function. */
static gboolean
never_runs_on (const CalPatcher *self, CalRoutine *routine)
{
  CalOp op = { .end = routine->start };

  if (routine->is_examined)
    return routine->ends_flow;
  while (op.end < routine->end && cal_op_at (self, op.end, &op))
    continue;
  routine->is_examined = TRUE;
  routine->ends_flow = op.end == routine->end && (cal_op_ends_flow (&op) || op.kind == CAL_OP_CALL);
  return routine->ends_flow;
}

static guint64
take_padding (CalPatcher *self, CalRoutine *routine, guint64 address)
{
  CalOp op = { .end = routine->end };
  guint64 island = routine->end;

  while (island < routine->limit
         && (cal_is_marked (self, CAL_MARK_TAKEN, island) || !is_in_reach (address, island)))
    island++;

  guint64 end = island + CAL_NEAR_JUMP_SIZE;

  if (end > routine->limit || cal_any_marked (self, CAL_MARK_TAKEN, island, end)
      || cal_any_marked (self, CAL_MARK_ENTERED, routine->end, end))
    return 0;
  while (op.end < end)
    if (!cal_op_at (self, op.end, &op) || op.kind != CAL_OP_FILLER)
      return 0;
  if (!never_runs_on (self, routine))
    return 0;
  cal_mark (self, CAL_MARK_TAKEN, island, end);
  return island;
}

/* What a detour moves beyond its own jump is dead. */
static guint64
dig (CalPatcher *self, const CalRoutine *routine, guint64 address)
{
  CalDetour *detour = routine->entry == CAL_NONE ? NULL : cal_detour (self, routine->entry);

  if (!detour || !is_in_reach (address, detour->spare)
      || !cal_window_grow (self, detour, detour->spare + CAL_NEAR_JUMP_SIZE))
    return 0;
  detour->spare += CAL_NEAR_JUMP_SIZE;
  return detour->spare - CAL_NEAR_JUMP_SIZE;
}

/* The same for a detour that is made for the purpose, in the middle of a routine. */
static guint64
dig_inside (CalPatcher *self, CalId id, guint64 address)
{
  g_autoptr (GArray) ops = cal_routine_decode (self, cal_routine (self, id));

  for (guint i = 0; i < ops->len; i++) {
    CalDetour detour = { CAL_AT (ops, CalOp, i)->address, .routine = id };
    guint64 island = detour.start + CAL_NEAR_JUMP_SIZE;

    if (!is_in_reach (address, island) || cal_is_marked (self, CAL_MARK_WATCHED, detour.start)
        || !cal_window_fit (self, &detour, island + CAL_NEAR_JUMP_SIZE) || detour.has_call
        || !cal_window_is_sealed (self, &detour, detour.start))
      continue;

    CalId added = cal_window_add (self, detour);

    cal_detour (self, added)->spare += CAL_NEAR_JUMP_SIZE;
    return island;
  }
  return 0;
}

guint64
cal_take_island (CalPatcher *self, guint64 address, gboolean may_dig)
{
  CalId first = cal_routine_near (self, address - MIN (address, CAL_SHORT_REACH));
  CalId last = cal_routine_near (self, address + CAL_SHORT_REACH);
  guint64 island = 0;

  for (CalId id = first; !island && id <= last; id++)
    island = take_padding (self, cal_routine (self, id), address);
  for (CalId id = first; may_dig && !island && id <= last; id++)
    island = dig (self, cal_routine (self, id), address);
  for (CalId id = first; may_dig && !island && id <= last; id++)
    island = dig_inside (self, id, address);
  return island;
}
