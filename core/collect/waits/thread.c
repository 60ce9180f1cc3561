#include "collect/waits/thread.h"

/* A reading of the counts can fall between an arrival and its record. */
#define SPARE_ARRIVALS 2

#define MOST_UNSETTLED 65536
#define LEVELLING_PASSES 8

/* Samples may be ahead of the records by one part in this many of the thread's life. */
#define LIFETIME_PARTS 200

#define LONGEST_SWITCH (50 * CAL_MICROSECOND)
#define MOST_OWED (50 * CAL_MILLISECOND)

CalWaitThread *
cal_wait_thread_new (CalBooks *books, CalTask task, int pid, int tid)
{
  CalWaitThread *self = g_new0 (CalWaitThread, 1);

  self->task = task;
  if (task.space)
    cal_address_space_ref (task.space);
  self->ledger = cal_ledger_new (books, task.thread);
  self->unsettled = g_array_new (FALSE, FALSE, sizeof (CalAbsence));
  self->last_wait = G_MININT64 / 2;
  self->holding.object = CAL_NONE;
  cal_probe_init (&self->probe, pid, tid);
  return self;
}

void
cal_wait_thread_free (CalWaitThread *self)
{
  g_clear_pointer (&self->task.space, cal_address_space_unref);
  cal_ledger_free (self->ledger);
  cal_probe_clear (&self->probe);
  g_array_unref (self->unsettled);
  g_free (self->polling);
  g_free (self);
}

void
cal_wait_thread_add_sample (CalWaitThread *self, gint64 time, CalId stack)
{
  guint slot = self->n_samples++ % CAL_N_RECENT_SAMPLES;

  /* After an attach, nothing else may tell that it runs. */
  if (!self->current.is_wait && self->is_assumed_off_cpu) {
    self->is_off_cpu = self->is_assumed_off_cpu = FALSE;
    self->current.end = self->current.start;
  }
  self->samples[slot].time = time;
  self->samples[slot].stack = stack;
}

gint64
cal_wait_thread_weigh (CalWaitThread *self, gint64 time, gint64 period)
{
  gint64 ran = self->measured + MAX (self->excess_owed, 0)
               + cal_ledger_measured (self->ledger, self->arrived, time);
  gint64 slack = MAX ((time - self->born) / LIFETIME_PARTS, CAL_MILLISECOND);
  gint64 weight = CLAMP (ran + slack - self->sampled, 0, period);

  self->sampled += weight;
  return weight;
}

CalId
cal_wait_thread_find_sample (const CalWaitThread *self, const CalAbsence *wait, gint64 time)
{
  gint64 nearest = G_MAXINT64;
  CalId stack = CAL_NONE;

  for (guint i = 0; i < MIN (self->n_samples, CAL_N_RECENT_SAMPLES); i++) {
    gint64 taken = self->samples[i].time;

    /* After TIME the lock may have been given up, so an earlier sample is better than any later. */
    gint64 distance = taken <= time ? time - taken : taken - wait->start;
    if (taken >= wait->start && taken <= wait->end && distance < nearest) {
      nearest = distance;
      stack = self->samples[i].stack;
    }
  }
  return stack;
}

static void
add_running (CalWaitThread *self, gint64 time)
{
  self->ran += MAX (time - self->arrived, 0);
  self->measured += cal_ledger_measured (self->ledger, self->arrived, time);
}

void
cal_wait_thread_leave_cpu (CalWaitThread *self, gint64 time, gboolean is_wait)
{
  CalId last_stack = self->n_samples > 0
                         ? self->samples[(self->n_samples - 1) % CAL_N_RECENT_SAMPLES].stack
                         : CAL_NONE;

  if (!self->is_off_cpu || self->is_assumed_off_cpu)
    add_running (self, time);
  self->is_off_cpu = TRUE;
  self->is_assumed_off_cpu = FALSE;
  self->next_look = 0;
  self->current = (CalAbsence){
    time,
    G_MAXINT64,
    time,
    time,
    self->ran,
    is_wait,
    { is_wait ? CAL_NONE : last_stack, .call = CAL_NO_CALL },
  };
}

/* Shortens a stretch by what the scheduler charged as CPU time, and returns by how much. */
static gint64
take_off (CalWaitThread *self, CalAbsence *absence, gint64 share)
{
  gint64 room = absence->end - MAX (absence->blocked_at, absence->booked);
  gint64 cost = MAX (MIN (share, MIN (room, LONGEST_SWITCH)), 0);

  absence->end -= cost;
  self->excess_owed -= cost;
  self->measured += cal_ledger_measured (self->ledger, absence->end, absence->end + cost);
  return cost;
}

static void
book_preemption (CalWaitThread *self, const CalAbsence *absence)
{
  cal_ledger_add_preempted (self->ledger, absence->booked, absence->end, absence->cause.stack);
  self->schedule.delay += absence->end - absence->start;
  self->schedule.arrivals++;
}

void
cal_wait_thread_arrive (CalWaitThread *self, gint64 time)
{
  if (!self->is_off_cpu)
    return;
  self->is_off_cpu = FALSE;
  self->is_assumed_off_cpu = FALSE;
  self->arrived = time;
  self->current.end = MAX (time, self->current.start);
  if (self->current.is_wait)
    self->last_wait = time;

  if (!self->current.is_wait && !self->is_listed) {
    take_off (self, &self->current, self->excess_owed);
    book_preemption (self, &self->current);
  } else {
    g_array_append_val (self->unsettled, self->current);
  }
  if (self->unsettled->len >= MOST_UNSETTLED)
    cal_wait_thread_settle_blindly (self);
}

CalAbsence *
cal_wait_thread_find_wait (CalWaitThread *self, gint64 first, gint64 last)
{
  CalAbsence *found = NULL;

  for (guint i = self->unsettled->len + self->is_off_cpu; i-- > 0;) {
    CalAbsence *absence
        = i == self->unsettled->len ? &self->current : CAL_AT (self->unsettled, CalAbsence, i);

    if (absence->end < first)
      break;
    if (absence->is_wait && absence->start <= last) {
      if (found)
        return NULL;
      found = absence;
    }
  }
  return found;
}

void
cal_wait_thread_book (CalWaitThread *self, CalAbsence *absence, gint64 time)
{
  if (absence->is_wait)
    cal_ledger_add_part (self->ledger, absence->booked, time, absence->cause);
  else
    cal_ledger_add_preempted (self->ledger, absence->booked, time, absence->cause.stack);
  absence->booked = MAX (absence->booked, time);
}

/* The most of a wait that the thread can have been ready to run for. */
static gint64
room_of (const CalAbsence *absence)
{
  return absence->is_wait ? MAX (absence->end - MAX (absence->blocked_at, absence->booked), 0) : 0;
}

/* Shares DELAY equally among the first N stretches, as far as each has room, and returns a share.
 */
static gint64
level_delay (const CalWaitThread *self, guint n, gint64 delay)
{
  gint64 level = 0;

  for (guint pass = 0; pass < LEVELLING_PASSES; pass++) {
    gint64 left = delay, with_room = 0;

    for (guint i = 0; i < n; i++) {
      gint64 room = room_of (CAL_AT (self->unsettled, CalAbsence, i));

      left -= MIN (room, level);
      with_room += room > level;
    }
    if (with_room == 0 || left < with_room)
      break;
    level += left / with_room;
  }
  return level;
}

static void
book_first (CalWaitThread *self, guint n, gint64 level)
{
  for (guint i = 0; i < n; i++) {
    const CalAbsence *absence = CAL_AT (self->unsettled, CalAbsence, i);
    gint64 delay = MIN (room_of (absence), level), woken = absence->end - delay;

    if (!absence->is_wait) {
      book_preemption (self, absence);
      continue;
    }

    CalId stack = cal_ledger_add_wait (self->ledger, absence->booked, woken, woken - absence->start,
                                       absence->cause);
    cal_ledger_add_preempted (self->ledger, woken, absence->end, stack);
    self->schedule.delay += delay;
    self->schedule.arrivals++;
  }
  g_array_remove_range (self->unsettled, 0, n);
}

void
cal_wait_thread_settle_blindly (CalWaitThread *self)
{
  book_first (self, self->unsettled->len, 0);
}

/* The counts still tell how long the thread was off the CPU, though not when or why. */
static void
bridge_gap (CalWaitThread *self, guint n, const CalSchedule *schedule, gint64 time)
{
  CalAbsence *next = n < self->unsettled->len ? CAL_AT (self->unsettled, CalAbsence, n)
                     : self->is_off_cpu       ? &self->current
                                              : NULL;
  const CalAbsence *first = n > 0 ? CAL_AT (self->unsettled, CalAbsence, 0) : next;
  gint64 start = self->scheduled_at;

  /* The wait that went on at the last reading has not been booked up to it, or has been beyond. */
  if (first && first->start < start)
    start = first->booked;

  gint64 off_cpu = MAX (time - start - (schedule->cpu - self->schedule.cpu), 0);
  gint64 delay = CLAMP (schedule->delay - self->schedule.delay, 0, off_cpu);

  cal_ledger_add_preempted (self->ledger, time - delay, time, CAL_NONE);
  cal_ledger_add_part (self->ledger, time - off_cpu, time - delay, (CalCause){ CAL_NONE });
  if (next && next->start < time)
    next->start = next->booked = MAX (next->booked, time);
  g_array_remove_range (self->unsettled, 0, n);
}

/* The scheduler's CPU time is up to date only while the thread is off the CPU, as in NEXT. */
static void
note_excess (CalWaitThread *self, const CalAbsence *next, const CalSchedule *schedule)
{
  gint64 excess = schedule->cpu - next->ran_before;

  /* It falls while a hypervisor has the CPU. */
  if (self->has_excess)
    self->excess_owed
        = CLAMP (self->excess_owed + excess - self->excess, -LONGEST_SWITCH, MOST_OWED);
  self->excess = excess;
  self->has_excess = TRUE;
}

/* From the first N stretches. Returns the part that came off preemptions. */
static gint64
take_off_switching (CalWaitThread *self, guint n)
{
  gint64 from_preemptions = 0;

  for (guint i = 0; i < n && self->excess_owed > 0; i++) {
    CalAbsence *absence = CAL_AT (self->unsettled, CalAbsence, i);
    gint64 cost = take_off (self, absence, self->excess_owed / (n - i));

    from_preemptions += absence->is_wait ? 0 : cost;
  }
  return from_preemptions;
}

void
cal_wait_thread_settle (CalWaitThread *self, const CalSchedule *schedule, gint64 first, gint64 last,
                        gboolean may_have_gaps)
{
  gint64 delay = schedule->delay - self->schedule.delay;
  guint n = 0;

  for (; n < self->unsettled->len; n++) {
    const CalAbsence *absence = CAL_AT (self->unsettled, CalAbsence, n);

    if (absence->end > last)
      break;
    if (absence->end >= first)
      return; /* the counts may or may not include it */
    delay -= absence->is_wait ? 0 : absence->end - absence->start;
  }

  gboolean has_gap = may_have_gaps && self->has_schedule
                     && schedule->arrivals - self->schedule.arrivals > n + SPARE_ARRIVALS;
  const CalAbsence *during
      = n < self->unsettled->len ? CAL_AT (self->unsettled, CalAbsence, n) : &self->current;

  self->has_excess &= !has_gap;
  if (during->start < first && during->end > last)
    note_excess (self, during, schedule);
  delay += take_off_switching (self, has_gap ? 0 : n);
  if (has_gap)
    bridge_gap (self, n, schedule, first);
  else
    book_first (self, n, self->has_schedule ? level_delay (self, n, delay) : 0);

  /* A move to another CPU's queue adds the delay so far, which belongs to the next stretch. */
  const CalAbsence *next
      = self->unsettled->len > 0 ? CAL_AT (self->unsettled, CalAbsence, 0) : &self->current;
  gboolean is_under_way = next->start <= last && next->end > last && next->blocked_at < first;
  gint64 ahead = self->has_schedule && !has_gap && is_under_way
                     ? CLAMP (schedule->delay - self->schedule.delay, 0, last - next->start)
                     : 0;

  self->schedule = *schedule;
  self->schedule.delay -= ahead;
  self->scheduled_at = first;
  self->has_schedule = TRUE;
}

void
cal_wait_thread_end (CalWaitThread *self, gint64 time)
{
  cal_wait_thread_arrive (self, time);
  add_running (self, time);
  self->has_ended = TRUE;
}

void
cal_wait_thread_finish (CalWaitThread *self)
{
  take_off_switching (self, self->unsettled->len);
  cal_wait_thread_settle_blindly (self);
  cal_ledger_flush (self->ledger);
}
