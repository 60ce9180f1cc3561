#include "collect/waits/polling.h"

#include "collect/proc.h"
#include "collect/timers/maps.h"

/* After so many sightings of one wait, the stack is no longer copied. */
#define SIGHTINGS_TO_SETTLE 20

/* The longer a thread has waited, or has not, the less often it is looked at. */
#define LOOKS_PER_AGE 64
#define LONGEST_PAUSE (20 * CAL_MILLISECOND)
#define LONGEST_BUSY_PAUSE (8 * CAL_MILLISECOND)

/* A thread reads its counts and the time this far apart at most. */
#define SKEW (20 * CAL_MICROSECOND)

#define N_WHOLE_CAUSES 16

struct CalPolling {
  CalSchedule counts; /* as last read */
  gint64 read_at;
  gboolean was_runnable;

  /* The thread's blocked time is the time less its two counts, and this much of that is booked or
   * was before the start. The wait that goes on is not included. */
  gint64 accounted;
  gint64 settled_at;
  gint64 running; /* since then, for certain */

  CalCause last; /* of the wait that was last seen to end */
  gint64 last_seen, last_tail;

  guint n_sightings; /* of the wait that goes on */
  gint64 next_look, next_maps;
  CalCause whole[N_WHOLE_CAUSES]; /* by site */
};

static gint64
blocked_time (gint64 time, const CalSchedule *counts)
{
  return time - counts->cpu - counts->delay;
}

/* The thread's wait had ended by TIME. */
static void
end_wait (CalWaitThread *thread, gint64 time)
{
  CalPolling *self = thread->polling;
  CalAbsence *wait = &thread->current;

  if (!thread->is_off_cpu)
    return;
  cal_wait_thread_book (thread, wait, wait->blocked_at);
  thread->is_off_cpu = FALSE;
  self->accounted += wait->booked - wait->start;
  self->settled_at = self->last_seen = wait->booked;
  self->last = wait->cause;
  self->last_tail = MAX (time - wait->booked, 0);
  self->n_sightings = 0;
  self->next_look = 0;
}

/* Time in the queue goes to where the thread was last seen. */
static void
take_counts (CalWaitThread *thread, gint64 time, const CalSchedule *counts)
{
  CalPolling *self = thread->polling;
  gint64 delay = MAX (counts->delay - self->counts.delay, 0);
  guint newest = (thread->n_samples - 1) % CAL_N_RECENT_SAMPLES;

  /* A wait in a pause lends nothing its stack. */
  CalId last_wait = cal_ledger_measured (thread->ledger, self->last_seen - 1, self->last_seen)
                        ? self->last.stack
                        : CAL_NONE;
  gboolean has_run = thread->n_samples > 0
                     && (thread->samples[newest].time > self->last_seen || last_wait == CAL_NONE
                         || self->last.torn);

  cal_ledger_add_preempted (thread->ledger, time - delay, time,
                            has_run ? thread->samples[newest].stack : last_wait);
  self->counts = (CalSchedule){ counts->cpu, self->counts.delay + delay, counts->arrivals };
  self->read_at = time;
}

/* Books the blocked time up to TIME that no wait has yet, and returns the part of it, at most
 * REACH, that is left for a wait that goes on then. */
static gint64
settle (CalWaitThread *thread, gint64 time, gint64 reach, gint64 tail_reach)
{
  CalPolling *self = thread->polling;
  gint64 missing = MAX (blocked_time (time, &self->counts) - self->accounted, 0);

  /* What a hypervisor takes from a running thread is in neither count. */
  gint64 due = CLAMP (time - self->settled_at - self->running, 0, missing);
  gint64 tail = MIN (reach > 0 ? due / 2 : due, tail_reach);
  gint64 head = MIN (due - tail, reach), unseen = due - tail - head;

  cal_ledger_add_part (thread->ledger, self->last_seen, self->last_seen + tail, self->last);
  cal_ledger_add_part (thread->ledger, time - head - unseen, time - head, (CalCause){ CAL_NONE });
  self->accounted += missing - head;
  self->settled_at = time;
  self->running = self->last_tail = 0;
  return head;
}

void
cal_polling_add_counts (const CalBooks *books, CalWaitThread *thread, gint64 time, gint64 cpu,
                        gint64 delay)
{
  CalPolling *self = thread->polling;

  if (!self) {
    CalSchedule counts = { cpu, MAX (delay, 0) };

    self = thread->polling = g_new0 (CalPolling, 1);
    self->counts = counts;
    self->accounted = blocked_time (time, &counts);
    self->read_at = self->settled_at = self->last_seen = time;
    self->last = (CalCause){ CAL_NONE };
    thread->is_off_cpu = FALSE;
  } else if (time > self->read_at) {
    end_wait (thread, time);
    take_counts (thread, time, &(CalSchedule){ cpu, delay });
    if (delay >= 0 && blocked_time (time, &self->counts) - self->accounted > SKEW)
      settle (thread, time, 0, MAX (self->last_tail, books->reach));
  }
}

void
cal_polling_ask (CalWaitThread *thread, gint64 now, gsize stack_limit)
{
  const CalPolling *self = thread->polling;
  CalProbe *probe = &thread->probe;

  probe->wants_call = probe->wants_schedule = now >= self->next_look;
  probe->stack_limit = self->n_sightings < SIGHTINGS_TO_SETTLE ? stack_limit : 0;
  probe->wants_guard = probe->stack_limit > 0;
}

/* A thread that loads a library and then waits has sent no sample to tell of it. */
static void
find_cause (CalSightings *sightings, CalWaitThread *thread, gint64 time)
{
  CalPolling *self = thread->polling;
  const CalProbe *probe = &thread->probe;
  CalCause *cause = &thread->current.cause;
  gboolean is_whole = probe->answer.earlier_arrivals == probe->answer.schedule.arrivals;

  cal_sightings_add_cause (sightings, thread, is_whole);
  if (cause->stack == CAL_NONE)
    return;
  if (is_whole && cal_stack_builder_was_cut (sightings->recording->stacks)
      && time >= self->next_maps) {
    cal_maps_refresh (sightings->recording, probe->pid, probe->tid);
    cause->stack = CAL_NONE;
    cal_sightings_add_cause (sightings, thread, TRUE);
    if (cal_stack_builder_was_cut (sightings->recording->stacks))
      self->next_maps = time + CAL_SECOND;
  }

  CalCause *whole = &self->whole[cause->site / 2 % 1000003 % N_WHOLE_CAUSES];
  if (is_whole)
    *whole = *cause;
  else if (whole->site == cause->site)
    *cause = *whole;
}

static void
see_wait (CalSightings *sightings, const CalBooks *books, CalWaitThread *thread, gint64 time,
          gint64 gap)
{
  CalPolling *self = thread->polling;
  CalAbsence *wait = &thread->current;

  if (!thread->is_off_cpu) {
    /* With no stack, it is left for the next round. */
    if (thread->probe.stack_limit == 0)
      return;

    gint64 head = settle (thread, time, gap + books->reach, self->last_tail / 2);
    cal_wait_thread_leave_cpu (thread, time - head, TRUE);
    find_cause (sightings, thread, time);
  } else if (wait->cause.torn && thread->probe.stack_limit > 0) {
    wait->cause.stack = CAL_NONE;
    find_cause (sightings, thread, time);
  }
  wait->blocked_at = time;
  self->n_sightings++;
  if (self->n_sightings >= SIGHTINGS_TO_SETTLE)
    self->next_look = time + MIN ((time - wait->start) / LOOKS_PER_AGE, LONGEST_PAUSE);
}

static gboolean
is_blocked (const CalProbe *probe)
{
  /* Anybody may see a thread's state. */
  if (probe->answer.state == CAL_PROBE_DENIED)
    return strchr ("RZX", cal_proc_thread_state (probe->pid, probe->tid)) == NULL;
  return probe->answer.state == CAL_PROBE_BLOCKED;
}

void
cal_polling_take (CalSightings *sightings, const CalBooks *books, CalWaitThread *thread)
{
  CalPolling *self = thread->polling;
  const CalProbeAnswer *answer = &thread->probe.answer;
  gint64 time = answer->began - sightings->recording->origin, gap = time - self->read_at;

  if (thread->has_ended || answer->schedule.arrivals == 0 || gap <= 0)
    return;

  gboolean blocked = is_blocked (&thread->probe);
  gboolean has_arrived = answer->schedule.arrivals != self->counts.arrivals;

  if (!blocked || has_arrived)
    end_wait (thread, time);
  if (!blocked && !has_arrived && self->was_runnable)
    self->running += gap;
  self->was_runnable = !blocked;
  take_counts (thread, time, &answer->schedule);
  if (blocked)
    see_wait (sightings, books, thread, time, gap);
  else
    self->next_look = time + MIN ((time - self->last_seen) / LOOKS_PER_AGE, LONGEST_BUSY_PAUSE);
}
