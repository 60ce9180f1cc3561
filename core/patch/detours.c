#include "patch/patcher.h"

/* Gives each function a detour at its entry. The branches that lead into the bytes that it
 * overwrites, and those that loop back to the entry, are sent to the stub's copy. */

#define LONGEST_MOVED_LOOP 96
#define LOOK_BACK 4

/* A detour that is being tried, and what it needs. */
typedef struct {
  CalDetour detour;
  GArray *branches; /* CalArrival */
  GArray *helpers;  /* CalDetour: these move the short branches, which reach no stub */
} Attempt;

static void
attempt_clear (Attempt *self)
{
  g_clear_pointer (&self->branches, g_array_unref);
  g_clear_pointer (&self->helpers, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Attempt, attempt_clear)

/* Whether a branch to the entry of routine TO goes on with a call that has been counted. */
static gboolean
is_same_call (const CalPatcher *self, const CalRoutine *from, const CalRoutine *to, const CalOp *op)
{
  /* A function that starts by pushing has given up its frame if it jumps to its start. */
  if (from == to)
    return op->kind != CAL_OP_CALL && !cal_routine_starts_with_push (self, to);
  if (!from->name || !to->name)
    return FALSE;

  gsize stem = strcspn (to->name, ".");

  if (strstr (to->name, ".part.") && !strstr (from->name, ".part."))
    return strcspn (from->name, ".") == stem && strncmp (from->name, to->name, stem) == 0;
  return op->kind != CAL_OP_CALL && g_str_has_prefix (from->name, to->name)
         && g_str_has_prefix (from->name + strlen (to->name), ".cold");
}

static guint
first_arrival (const CalPatcher *self, guint64 address)
{
  guint low = 0, high = self->arrivals->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;

    if (CAL_AT (self->arrivals, CalArrival, middle)->op.target < address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static gboolean
holds (const CalDetour *detour, const CalOp *op)
{
  return op->address >= detour->start && op->address < detour->end;
}

static gboolean
is_stranded (const CalDetour *detour, const CalOp *op)
{
  return op->field_size < 4 && !holds (detour, op);
}

/* Lists the branches that must go to the stub. FALSE if one cannot. */
static gboolean
list_branches (const CalPatcher *self, Attempt *attempt)
{
  const CalDetour *detour = &attempt->detour;
  const CalRoutine *routine = cal_routine (self, detour->routine);

  g_clear_pointer (&attempt->branches, g_array_unref);
  for (guint i = first_arrival (self, routine->start); i < self->arrivals->len; i++) {
    const CalArrival *arrival = CAL_AT (self->arrivals, CalArrival, i);
    CalOp op = { .end = detour->start };

    if (arrival->op.target >= detour->end)
      break;
    if (arrival->op.target <= detour->start
        && !is_same_call (self, cal_routine (self, arrival->from), routine, &arrival->op))
      continue;
    while (op.end < arrival->op.target && cal_op_at (self, op.end, &op))
      continue;
    if (op.end != MAX (arrival->op.target, detour->start) || arrival->op.kind == CAL_OP_FIXED
        || arrival->op.kind == CAL_OP_PLAIN)
      return FALSE;
    if (!attempt->branches)
      attempt->branches = g_array_new (FALSE, FALSE, sizeof (CalArrival));
    g_array_append_vals (attempt->branches, arrival, 1);
  }
  return TRUE;
}

/* A short loop at the entry is moved whole, and then runs as fast as before. */
static void
move_loops (const CalPatcher *self, Attempt *attempt)
{
  CalDetour longer = attempt->detour;
  guint64 end = attempt->detour.end;

  for (guint i = 0; i < attempt->branches->len; i++) {
    const CalOp *op = &CAL_AT (attempt->branches, CalArrival, i)->op;

    if (is_stranded (&attempt->detour, op) && op->end - longer.start <= LONGEST_MOVED_LOOP)
      end = MAX (end, op->end);
  }
  if (end > attempt->detour.end && cal_window_fit (self, &longer, end)
      && cal_window_is_sealed (self, &longer, attempt->detour.end - 1))
    attempt->detour = longer;
}

static gboolean
overlaps (const CalDetour *a, const CalDetour *b)
{
  return a->start < b->end && b->start < a->end;
}

/* Finds a detour of its own for a short branch. */
static gboolean
add_helper (const CalPatcher *self, Attempt *attempt, const CalArrival *arrival)
{
  g_autoptr (GArray) ops = cal_routine_decode (self, cal_routine (self, arrival->from));
  guint index = 0;

  for (guint i = 0; i < attempt->helpers->len; i++)
    if (holds (CAL_AT (attempt->helpers, CalDetour, i), &arrival->op))
      return TRUE;
  while (index < ops->len && CAL_AT (ops, CalOp, index)->address != arrival->op.address)
    index++;
  for (guint back = 0; index < ops->len && back <= MIN (index, LOOK_BACK); back++) {
    CalDetour helper = { CAL_AT (ops, CalOp, index - back)->address, .routine = arrival->from };
    gboolean fits
        = cal_window_fit (self, &helper, MAX (helper.start + CAL_NEAR_JUMP_SIZE, arrival->op.end))
          && !overlaps (&helper, &attempt->detour);

    for (guint i = 0; fits && i < attempt->helpers->len; i++)
      fits = !overlaps (&helper, CAL_AT (attempt->helpers, CalDetour, i));
    if (fits && cal_window_is_sealed (self, &helper, helper.start)) {
      g_array_append_val (attempt->helpers, helper);
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean
reach_stub (const CalPatcher *self, Attempt *attempt)
{
  move_loops (self, attempt);
  attempt->helpers = g_array_new (FALSE, FALSE, sizeof (CalDetour));
  for (guint i = 0; i < attempt->branches->len; i++) {
    const CalArrival *arrival = CAL_AT (attempt->branches, CalArrival, i);

    if (is_stranded (&attempt->detour, &arrival->op) && !add_helper (self, attempt, arrival))
      return FALSE;
  }
  return TRUE;
}

static gboolean
try_entry (CalPatcher *self, CalId id, guint64 start, guint jump_size)
{
  CalRoutine *routine = cal_routine (self, id);
  g_auto (Attempt) attempt = { { start, .routine = id, .is_entry = TRUE } };

  /* A loop through a table would be counted as calls. */
  if (cal_any_marked (self, CAL_MARK_ENTERED, routine->start, start + 1)
      || !cal_window_fit (self, &attempt.detour, start + jump_size)
      || !list_branches (self, &attempt) || (attempt.branches && !reach_stub (self, &attempt)))
    return FALSE;

  /* The island must be none of the bytes that this needs. They stay taken if there is no island,
   * but nothing is written there. */
  cal_mark (self, CAL_MARK_TAKEN, start, attempt.detour.end);
  for (guint i = 0; attempt.helpers && i < attempt.helpers->len; i++)
    cal_window_add (self, *CAL_AT (attempt.helpers, CalDetour, i));
  if (attempt.detour.end - start < CAL_NEAR_JUMP_SIZE
      && !(attempt.detour.island = cal_take_island (self, start, TRUE)))
    return FALSE;

  for (guint i = 0; attempt.branches && i < attempt.branches->len; i++)
    g_array_append_val (self->redirects, CAL_AT (attempt.branches, CalArrival, i)->op);
  attempt.detour.has_dependents = attempt.branches != NULL;
  routine->entry = cal_window_add (self, attempt.detour);
  return TRUE;
}

static void
place_entries (CalPatcher *self, guint jump_size)
{
  for (CalId id = 0; id < self->routines->len; id++) {
    const CalRoutine *routine = cal_routine (self, id);

    if (routine->entry != CAL_NONE
        || (routine->counter == CAL_NONE && !cal_routine_finds_tables (routine)))
      continue;

    /* Indirect branches may need the endbr64, so it goes only if nothing else will do. */
    guint64 body = cal_routine_body (self, routine);

    if (!try_entry (self, id, body, jump_size) && body != routine->start)
      try_entry (self, id, routine->start, jump_size);
  }
}

/* The return from a call that was moved is always mispredicted. */
static void
leave_calls_in_place (CalPatcher *self)
{
  for (CalId id = 0; id < self->detours->len; id++) {
    CalDetour *detour = cal_detour (self, id);
    CalOp op = { .end = detour->start };

    if (!detour->is_entry || !detour->has_call || detour->island || detour->has_dependents
        || detour->spare != detour->start + CAL_NEAR_JUMP_SIZE)
      continue;
    while (op.end < detour->end && cal_op_at (self, op.end, &op))
      continue;
    if (op.address - detour->start - CAL_SHORT_JUMP_SIZE < CAL_NEAR_JUMP_SIZE - CAL_SHORT_JUMP_SIZE
        && !cal_is_marked (self, CAL_MARK_PART, op.target)
        && (detour->island = cal_take_island (self, detour->start, FALSE))) {
      detour->end = op.address;
      detour->spare = detour->start + CAL_SHORT_JUMP_SIZE;
      detour->has_call = FALSE;
    }
  }
}

void
cal_place_detours (CalPatcher *self)
{
  place_entries (self, CAL_NEAR_JUMP_SIZE);
  cal_hook_system_calls (self);
  place_entries (self, CAL_SHORT_JUMP_SIZE);
  if (self->request->kind != CAL_PROBE_REACHED)
    leave_calls_in_place (self);
}
