#include "analyze/evidence/routine.h"

#include <stdlib.h>

/* Longer jumps back are an interpreter's or a main loop's, and following them all would be slow. */
#define MAX_LOOP 1000

static int
compare_address (gconstpointer key, gconstpointer element)
{
  guint64 address = *(const guint64 *)key;
  const CalInstruction *instruction = ((const CalOperation *)element)->instruction;

  return address < instruction->address ? -1 : address - instruction->address >= instruction->size;
}

const CalOperation *
cal_routine_find (const CalRoutine *self, guint64 address)
{
  return bsearch (&address, self->operations, self->n_operations, sizeof (CalOperation),
                  compare_address);
}

static gboolean
falls_through (const CalOperation *operation)
{
  return operation->class != CAL_CLASS_JUMP && operation->class != CAL_CLASS_RETURN;
}

enum {
  FROM_HEAD = 1,
  TO_HEAD = 2,
  IN_LOOP = FROM_HEAD | TO_HEAD,
};

/* Marks what lies on a way from the head back to it. Compilers also jump back to code that is no
 * loop, and put code that leaves a loop in the midst of it. */
static void
mark_members (const CalRoutine *self, const CalId *targets, const CalLoop *loop, guint8 *marks)
{
  guint size = loop->last - loop->first + 1;

  memset (marks, 0, size);
  marks[0] = FROM_HEAD;
  for (gboolean changed = TRUE; changed;) {
    changed = FALSE;
    for (guint step = 0; step < 2 * size; step++) {
      guint at = step < size ? step : 2 * size - 1 - step;
      CalId target = targets[loop->first + at];
      guint next[] = { falls_through (&self->operations[loop->first + at]) ? at + 1 : size,
                       target == CAL_NONE || target < loop->first ? size : target - loop->first };

      for (guint i = 0; i < G_N_ELEMENTS (next); i++)
        if (next[i] < size) {
          guint8 onward = marks[at] & FROM_HEAD;
          guint8 back = next[i] == 0 ? TO_HEAD : marks[next[i]] & TO_HEAD;

          changed |= (onward & ~marks[next[i]]) || (back & ~marks[at]);
          marks[next[i]] |= onward;
          marks[at] |= back;
        }
    }
  }
}

/* The instructions of a loop, in order. */
typedef struct {
  CalOperation *members[MAX_LOOP];
  guint size;
  CalRegisters written;
  CalPattern patterns[64]; /* by register */
} Body;

static CalPattern
pattern_of (const Body *body, CalRegisters registers)
{
  CalPattern pattern = CAL_PATTERN_FIXED;

  for (; registers; registers &= registers - 1)
    pattern = MAX (pattern, body->patterns[__builtin_ctzll (registers)]);
  return pattern;
}

static void
set_pattern (Body *body, CalRegisters registers, CalPattern pattern)
{
  for (; registers; registers &= registers - 1)
    body->patterns[__builtin_ctzll (registers)] = pattern;
}

/* Returns the registers that the loop only ever moves on by a fixed amount. */
static CalRegisters
find_counters (Body *body)
{
  CalRegisters irregular = 0, striding = 0;

  for (guint i = 0; i < body->size; i++)
    body->written |= body->members[i]->writes | body->members[i]->stepped;
  for (guint i = 0; i < body->size; i++) {
    const CalOperation *each = body->members[i];
    CalRegisters writes = each->writes & ~each->stepped;
    CalRegisters inputs = each->reads | each->base | each->index;

    *(each->adds && writes && (inputs & body->written) == writes ? &striding : &irregular)
        |= writes;
  }
  set_pattern (body, body->written, CAL_PATTERN_STEPPED);
  set_pattern (body, striding, CAL_PATTERN_STRIDING);
  set_pattern (body, irregular | (body->written & CAL_FLOAT_REGISTERS), CAL_PATTERN_COMPUTED);
  return body->written & ~irregular & ~CAL_FLOAT_REGISTERS;
}

static CalPattern
result_pattern (const Body *body, const CalOperation *operation)
{
  CalPattern inputs = MAX (pattern_of (body, operation->reads), operation->pattern);

  if (operation->loads && operation->pattern != CAL_PATTERN_FIXED)
    return CAL_PATTERN_LOADED;
  if (inputs == CAL_PATTERN_FIXED)
    return inputs;
  return MAX (inputs, !operation->is_linear   ? CAL_PATTERN_COMPUTED
                      : operation->multiplies ? CAL_PATTERN_STRIDING
                                              : CAL_PATTERN_STEPPED);
}

/* Twice round, for what one turn hands to the next. */
static void
follow_values (Body *body, CalRegisters counters, CalLoop *loop)
{
  for (guint step = 0; step < 2 * body->size; step++) {
    CalOperation *each = body->members[step % body->size];

    each->pattern = pattern_of (body, each->base | each->index);

    CalPattern result = result_pattern (body, each);
    set_pattern (body, each->writes & ~counters, result);
    if (step % body->size + 2 == body->size)
      loop->is_counted = result == CAL_PATTERN_STEPPED || result == CAL_PATTERN_STRIDING
                         || (!each->loads && each->reads & counters
                             && pattern_of (body, each->reads) <= CAL_PATTERN_STRIDING);
  }
}

/* How far a register moves in one turn; absent unless that is a constant. */
static gint64
register_step (const Body *body, CalRegisters bit)
{
  gint64 step = 0;

  for (guint i = 0; i < body->size; i++)
    if (body->members[i]->stepped & bit)
      step += ABS (body->members[i]->step);
    else if (body->members[i]->writes & bit)
      return CAL_ABSENT;
  return step;
}

static void
measure_accesses (const Body *body, CalLoop *loop)
{
  gboolean has_gaps = FALSE;

  for (guint i = 0; i < body->size; i++) {
    CalOperation *each = body->members[i];

    if (!each->loads && !each->stores)
      continue;

    gint64 base = register_step (body, each->base), index = register_step (body, each->index);
    if (base != CAL_ABSENT && index != CAL_ABSENT)
      each->stride = base + index * each->scale;
    has_gaps |= each->stride < each->stores || each->stride > (gint64)sizeof (double);
    loop->pattern = MAX (loop->pattern, each->pattern);
    loop->loads += each->loads;
    loop->stores += each->stores;
  }
  loop->is_contiguous = !has_gaps && loop->pattern == CAL_PATTERN_STEPPED;
}

static CalCarried
find_carried (const Body *body, CalRegisters counters)
{
  CalRegisters written = 0, inherited = 0, changed = 0;

  for (guint i = 0; i < body->size; i++) {
    const CalOperation *each = body->members[i];

    inherited |= each->reads & ~written;
    written |= each->writes;
    /* A sum that anything else reads is a running total. */
    changed |= each->adds ? each->reads & ~each->writes : each->reads | each->writes;
  }
  inherited &= written & ~counters;
  return inherited & changed ? CAL_CARRIES_OTHER
         : inherited         ? CAL_CARRIES_SUM
                             : CAL_CARRIES_NOTHING;
}

static void
measure_loop (CalRoutine *self, CalLoop *loop, const guint8 *marks)
{
  Body body = { .size = 0 };

  loop->is_innermost = TRUE;
  for (guint i = loop->first; i <= loop->last; i++) {
    CalOperation *operation = &self->operations[i];

    if (marks[i - loop->first] != IN_LOOP)
      continue;
    if (operation->loop != CAL_NONE) {
      loop->is_innermost = FALSE;
      body.written |= operation->writes;
      continue;
    }
    operation->loop = self->loops->len;
    loop->of_class[operation->class]++;
    body.members[body.size++] = operation;
  }
  loop->size = body.size;

  CalRegisters counters = find_counters (&body);
  follow_values (&body, counters, loop);
  measure_accesses (&body, loop);
  loop->carried = find_carried (&body, counters);
}

static int
shortest_first (gconstpointer a, gconstpointer b)
{
  const CalLoop *left = a, *right = b;

  return (int)(left->last - left->first) - (int)(right->last - right->first);
}

static void
find_loops (CalRoutine *self)
{
  g_autofree CalId *targets = g_new (CalId, self->n_operations);
  g_autofree guint *last_jumps = g_new0 (guint, self->n_operations); /* by head, plus one */
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (CalLoop));
  guint8 marks[MAX_LOOP];

  for (guint i = 0; i < self->n_operations; i++) {
    guint64 address = self->operations[i].instruction->jump_target;
    const CalOperation *target = address ? cal_routine_find (self, address) : NULL;

    targets[i] = target ? (CalId)(target - self->operations) : CAL_NONE;
    if (targets[i] <= i && i - targets[i] < MAX_LOOP)
      last_jumps[targets[i]] = i + 1;
  }
  for (guint i = 0; i < self->n_operations; i++)
    if (last_jumps[i])
      g_array_append_vals (candidates, &(CalLoop){ i, last_jumps[i] - 1 }, 1);
  g_array_sort (candidates, shortest_first);
  for (guint i = 0; i < candidates->len; i++) {
    CalLoop *loop = CAL_AT (candidates, CalLoop, i);

    mark_members (self, targets, loop, marks);
    measure_loop (self, loop, marks);
    if (loop->size > 0)
      g_array_append_val (self->loops, *loop);
  }
}

CalRoutine *
cal_routine_new (const CalCodeSnapshot *snapshot)
{
  CalDisassembly *code = cal_disassemble (snapshot, NULL);

  if (!code)
    return NULL;

  CalRoutine *self = g_new (CalRoutine, 1);
  *self = (CalRoutine){ code, g_new (CalOperation, code->instructions->len),
                        code->instructions->len, g_array_new (FALSE, FALSE, sizeof (CalLoop)) };
  for (guint i = 0; i < self->n_operations; i++)
    self->operations[i] = cal_describe_instruction (CAL_AT (code->instructions, CalInstruction, i),
                                                    code->architecture);
  find_loops (self);
  return self;
}

void
cal_routine_free (CalRoutine *self)
{
  if (self) {
    cal_disassembly_free (self->code);
    g_array_unref (self->loops);
    g_free (self->operations);
    g_free (self);
  }
}
