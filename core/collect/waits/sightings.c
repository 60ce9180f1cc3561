#include "collect/waits/sightings.h"

#include <errno.h>
#include <sys/syscall.h>

/* The longer a thread has waited for a lock, the less often its holder is looked for. */
#define LOOKS_PER_AGE 32

static CalAbsence *
find_wait (const CalSightings *self, CalWaitThread *thread)
{
  const CalProbeAnswer *answer = &thread->probe.answer;
  gint64 origin = self->recording->origin;

  return answer->state == CAL_PROBE_BLOCKED
             ? cal_wait_thread_find_wait (thread, answer->began - origin, answer->has_call - origin)
             : NULL;
}

static gboolean
lasted (const CalSightings *self, const CalAbsence *wait, const CalProbeAnswer *answer)
{
  return wait->end >= answer->has_memory - self->recording->origin;
}

static CalId
build_stack (CalSightings *self, CalWaitThread *thread, gsize stack_size)
{
  const CalArch *arch = CAL_NATIVE_ARCH;
  CalProbe *probe = &thread->probe;
  const CalProbeAnswer *answer = &probe->answer;
  CalRegisters registers = { 0 };
  CalThreadState state = {
    .thread = thread->task.thread,
    .space = thread->task.space,
    .registers = &registers,
    .stack = { answer->sp, answer->stack, stack_size },
    .is_wait = TRUE,
  };

  /* vfork() keeps its return address in one of these. */
  for (guint i = 0; answer->call != CAL_NO_CALL && i < G_N_ELEMENTS (answer->arguments); i++)
    cal_registers_set (&registers, arch->call_arguments[i], answer->arguments[i]);
  cal_registers_set (&registers, arch->sp, answer->sp);
  cal_registers_set (&registers, CAL_PC, answer->pc);

  CalId stack = cal_stack_builder_add (self->recording->stacks, &state);
  if (stack_size > 0)
    probe->stack_top
        = cal_stack_builder_was_cut (self->recording->stacks) ? 0 : registers.values[arch->sp];
  return stack;
}

static void
note_failure (CalSightings *self, const CalProbeAnswer *answer)
{
  if (answer->failure != EPERM && answer->failure != EACCES && answer->failure != ENOSYS)
    return;
  self->failure = answer->failure;
  self->is_only_memory_denied = answer->state == CAL_PROBE_BLOCKED;
  self->n_denied++;
}

void
cal_sightings_add_cause (CalSightings *self, CalWaitThread *thread, gboolean is_sure)
{
  CalProbeAnswer *answer = &thread->probe.answer;
  CalAbsence *wait = find_wait (self, thread);

  /* A thread that is ending looks like somebody else's. */
  if (answer->state == CAL_PROBE_DENIED && !thread->has_ended && thread->is_off_cpu
      && thread->current.is_wait
      && thread->current.start <= answer->began - self->recording->origin) {
    note_failure (self, answer);
    thread->next_look = G_MAXINT64;
    thread->was_seen = TRUE;
  }
  if (!wait)
    return;
  wait->blocked_at = MAX (wait->blocked_at, answer->began - self->recording->origin);
  if (wait->cause.stack != CAL_NONE || thread->probe.stack_limit == 0)
    return;
  if (wait == &thread->current)
    thread->next_look = G_MAXINT64;
  note_failure (self, answer);
  self->n_seen++;

  /* A sleep that was stopped and continued goes on under another number. */
  if (answer->call == SYS_restart_syscall && answer->pc == thread->last_pc)
    answer->call = thread->last_call;
  thread->last_pc = answer->pc;
  thread->last_call = answer->call;

  gboolean torn = !is_sure || !lasted (self, wait, answer);
  CalId stack = build_stack (self, thread, torn ? 0 : answer->stack_size);
  CalId object = cal_wait_objects_find (self->objects, thread->task, answer, stack);

  thread->was_seen |= !torn;
  wait->cause = (CalCause){
    stack,
    cal_run_add_subject (self->recording->run, (CalSubject){ object, CAL_NONE, CAL_NONE }),
    answer->call,
    (((answer->sp * 1000003 + answer->pc) * 1000003 + answer->arguments[0]) * 1000003
     + answer->call)
            << 1
        | 1,
    torn,
  };
}

/* What HOLDER was doing at TIME, during WAIT. */
static CalId
find_activity (CalWaitThread *holder, const CalAbsence *wait, gint64 time)
{
  const CalAbsence *own = cal_wait_thread_find_wait (holder, time, time);

  if (!own)
    return cal_wait_thread_find_sample (holder, wait, time);
  return own->cause.torn ? CAL_NONE : own->cause.stack;
}

static CalSubject
find_holding (CalWaitThread *holder, const CalAbsence *wait, CalId object, gint64 time)
{
  CalSubject found = { object, holder->task.thread, find_activity (holder, wait, time) };

  if (found.holder_stack != CAL_NONE)
    holder->holding = found;

  /* Most waits that are shorter than the sampling period see no sample of the holder. */
  return holder->holding.object == object && wait->end - wait->start < CAL_MILLISECOND
             ? holder->holding
             : found;
}

void
cal_sightings_add_holder (CalSightings *self, CalWaitThread *thread)
{
  CalRun *run = self->recording->run;
  const CalProbeAnswer *answer = &thread->probe.answer;
  CalAbsence *wait = find_wait (self, thread);

  if (!wait || wait->cause.stack == CAL_NONE || !lasted (self, wait, answer))
    return;

  CalSubject before = *CAL_AT (run->subjects, CalSubject, wait->cause.subject);
  CalObjectKind kind = CAL_AT (run->objects, CalObject, before.object)->kind;
  gint64 time = answer->began - self->recording->origin;

  if (wait == &thread->current && (kind == CAL_OBJECT_MUTEX || kind == CAL_OBJECT_RWLOCK))
    thread->next_look = time + MIN ((time - wait->start) / LOOKS_PER_AGE, CAL_SECOND);

  CalWaitThread *holder
      = g_hash_table_lookup (self->threads, GINT_TO_POINTER (cal_lock_holder (kind, answer)));
  if (!holder)
    return;

  CalSubject now = find_holding (holder, wait, before.object, time);
  if (now.holder == before.holder && now.holder_stack == CAL_NONE)
    return;

  /* The change came at some time since the last look. */
  CalId subject = cal_run_add_subject (run, now);
  if (subject != wait->cause.subject && before.holder != CAL_NONE
      && (before.holder_stack != CAL_NONE || before.holder != now.holder))
    cal_wait_thread_book (thread, wait, (thread->last_look + time) / 2);
  thread->last_look = time;
  wait->cause.subject = subject;
}
