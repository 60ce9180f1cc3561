#pragma once

#include "collect/tracker.h"
#include "collect/waits/ledger.h"
#include "collect/waits/probe.h"

/* Follows one thread on and off the CPU. A switch record does not tell when a wait ended and the
 * wait for a CPU began, so stretches are kept until the scheduler's own counts have been read.
 * Times are the run's. Use it with the run's lock held. */

typedef struct {
  gint64 start, end; /* no end while it goes on */
  gint64 booked;     /* it is in the ledger up to here */
  gint64 blocked_at; /* the last time that the thread was surely not ready to run */
  gint64 ran_before; /* the thread's time on a CPU, by the records */
  gboolean is_wait;  /* and not a preemption */
  CalCause cause;    /* of a preemption, only the stack */
} CalAbsence;

#define CAL_N_RECENT_SAMPLES 16

typedef struct CalPolling CalPolling;

typedef struct {
  CalTask task; /* with a reference to the space */
  CalLedger *ledger;
  CalProbe probe;
  CalPolling *polling; /* or NULL; see polling.h */

  gboolean is_off_cpu, is_assumed_off_cpu, has_ended;
  CalAbsence current;
  GArray *unsettled; /* CalAbsence: those that have ended */
  gint64 last_wait;  /* when that ended */

  /* The scheduler's counts when they were last read, plus what has been booked since. */
  gboolean has_schedule;
  CalSchedule schedule;
  gint64 scheduled_at;

  /* The scheduler charges a thread for some microseconds on each side of a switch that the records
   * leave out. That is CPU time, so it is taken off the waits and the preemptions. */
  gint64 born, ran, arrived; /* by the records */
  gboolean has_excess;
  gint64 excess, excess_owed; /* of the scheduler's CPU time over the records' */
  gint64 measured; /* of RAN and of all that has been taken off, the part outside the pauses */
  gint64 sampled;  /* the weight of its samples */

  struct {
    gint64 time;
    CalId stack;
  } samples[CAL_N_RECENT_SAMPLES]; /* of the CPU clock, in a ring */
  guint n_samples;

  /* For the source. */
  gboolean is_listed, wants_counts;
  guint n_preemptions;
  gboolean was_seen;           /* in a wait, as well as it can be */
  gint64 next_look, last_look; /* at the wait that goes on; a lock's holder can change */
  int last_call;
  guint64 last_pc;
  CalSubject holding; /* the last lock that it was found with, and where */
} CalWaitThread;

CalWaitThread *cal_wait_thread_new (CalBooks *books, CalTask task, int pid, int tid);

void cal_wait_thread_end (CalWaitThread *self, gint64 time);

/* Books all that is left, once it has ended. */
void cal_wait_thread_finish (CalWaitThread *self);
void cal_wait_thread_free (CalWaitThread *self);

void cal_wait_thread_leave_cpu (CalWaitThread *self, gint64 time, gboolean is_wait);
void cal_wait_thread_arrive (CalWaitThread *self, gint64 time);
void cal_wait_thread_add_sample (CalWaitThread *self, gint64 time, CalId stack);

/* The weight for a sample: PERIOD, or less if the thread has not run for that long. Threads that
 * take turns on a CPU hand on one running timer, so one can get the samples of another's time. */
gint64 cal_wait_thread_weigh (CalWaitThread *self, gint64 time, gint64 period);

/* The wait that went on at some time from FIRST to LAST; NULL unless there is just one. */
CalAbsence *cal_wait_thread_find_wait (CalWaitThread *self, gint64 first, gint64 last);

/* The stack of the CPU sample within WAIT, another thread's, that is nearest to TIME; or CAL_NONE.
 */
CalId cal_wait_thread_find_sample (const CalWaitThread *self, const CalAbsence *wait, gint64 time);

/* Books the stretches that had ended when SCHEDULE was read, between FIRST and LAST. If records
 * were lost, MAY_HAVE_GAPS has the counts replace the stretches where they disagree. */
void cal_wait_thread_settle (CalWaitThread *self, const CalSchedule *schedule, gint64 first,
                             gint64 last, gboolean may_have_gaps);

/* Books all stretches that have ended, with no counts to go by. */
void cal_wait_thread_settle_blindly (CalWaitThread *self);

/* Books a stretch up to TIME. */
void cal_wait_thread_book (CalWaitThread *self, CalAbsence *absence, gint64 time);
