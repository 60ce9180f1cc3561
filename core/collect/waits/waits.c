#include "collect/source.h"
#include "collect/switch-counts.h"
#include "collect/waits/diagnostics.h"
#include "collect/waits/polling.h"
#include "model/error.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Measures the time that threads spend off the CPU. The kernel's switch records give every stretch
 * exactly. At random moments, a round of probes finds out what the blocked threads wait for. */

/* A thread is probed for this long after its last wait, or its short waits would all be missed. */
#define LINGER (100 * CAL_MILLISECOND)

/* The pause after a round is at least this many times its cost. */
#define PAUSE_PER_COST 5

/* How many rounds' worth of unseen time one wait may stand for. */
#define REACH 24

/* A commit leaves out a wait that is younger than this and has yet to be seen. */
#define PATIENCE (500 * CAL_MILLISECOND)

/* A switch takes 64 bytes, so this is a tenth of a second of the busiest CPU. */
#define RING_SIZE ((gsize)1024 * 1024)
#define ALL_RINGS ((gsize)32 * 1024 * 1024)

/* Each has a cost that only the scheduler's counts tell. */
#define PREEMPTIONS_PER_READING 32

#define SNAPSHOT_STACK ((gsize)1024 * 1024)

typedef struct {
  CalRecording *recording;
  CalPmuEvent *switches; /* NULL where perf events are denied; see polling.h */
  CalBooks books;
  CalSightings sightings;
  GHashTable *threads; /* tid to CalWaitThread, for those that live */
  GPtrArray *listed;   /* those that may need a probe, and those that ended and await an answer */

  CalProber *prober;
  CalRound round;
  gboolean round_is_out;
  guint64 overflows; /* of the rings, when the last round left */
  gsize stack_limit;

  int timer;
  gint64 interval, next_round, last_round, usual_gap;
} Waits;

static gint64
run_time (const Waits *self, gint64 time)
{
  return time - self->recording->origin;
}

static CalWaitThread *
find_thread (const Waits *self, guint32 tid)
{
  return g_hash_table_lookup (self->threads, GUINT_TO_POINTER (tid));
}

static void
list_thread (Waits *self, CalWaitThread *thread)
{
  if (!thread->is_listed)
    g_ptr_array_add (self->listed, thread);
  thread->is_listed = TRUE;
}

static void
retire (Waits *self, CalWaitThread *thread)
{
  cal_wait_thread_finish (thread);
  cal_accounts_find (self->recording->accounts, thread->task)->switched += thread->measured;
  cal_wait_thread_free (thread);
}

static void
end_thread (Waits *self, guint32 tid, gint64 time)
{
  CalWaitThread *thread = find_thread (self, tid);

  if (!thread)
    return;
  g_hash_table_remove (self->threads, GUINT_TO_POINTER (tid));
  cal_wait_thread_end (thread, time);
  if (!thread->is_listed)
    retire (self, thread);
}

static CalWaitThread *
add_thread (Waits *self, const CalPmuRecord *record)
{
  CalTask task = cal_tracker_task (self->recording->tracker, record);
  CalWaitThread *thread = cal_wait_thread_new (&self->books, task, record->pid, record->tid);

  end_thread (self, record->tid, run_time (self, record->time));
  thread->born = thread->arrived = run_time (self, record->time);
  g_hash_table_insert (self->threads, GUINT_TO_POINTER (record->tid), thread);
  return thread;
}

static void
on_sideband_record (const CalPmuRecord *record, gpointer data)
{
  Waits *self = data;
  gint64 time = run_time (self, record->time);

  if (record->type == PERF_RECORD_FORK) {
    CalWaitThread *thread = add_thread (self, record);

    /* A new thread is ready to run, and its counts start at nothing. */
    cal_wait_thread_leave_cpu (thread, time, FALSE);
    thread->has_schedule = TRUE;
    thread->scheduled_at = time;
  } else if (record->type == PERF_RECORD_EXIT) {
    end_thread (self, record->tid, time);
  } else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
    const CalWaitThread *before = find_thread (self, record->tid);
    CalWaitThread counts = before && before->unsettled->len == 0 ? *before : (CalWaitThread){ 0 };
    CalWaitThread *thread = add_thread (self, record);

    thread->has_schedule = counts.has_schedule;
    thread->schedule = counts.schedule;
    thread->scheduled_at = counts.scheduled_at;
  }
}

static void
on_switch_record (const CalPmuRecord *record, gpointer data)
{
  Waits *self = data;

  if (record->type != PERF_RECORD_SWITCH)
    return;
  cal_switch_counts_add (self->recording->switches, record);

  CalWaitThread *thread = find_thread (self, record->tid);
  gboolean is_wait = !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);

  /* Its start was lost, unless this is its last switch. */
  if (!thread && cal_tracker_has_ended (self->recording->tracker, record->tid))
    return;
  if (!thread)
    thread = add_thread (self, record);

  if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
    cal_wait_thread_arrive (thread, run_time (self, record->time));
    if (thread->unsettled->len > 0)
      list_thread (self, thread);
    return;
  }
  cal_wait_thread_leave_cpu (thread, run_time (self, record->time), is_wait);
  thread->wants_counts |= !is_wait && ++thread->n_preemptions % PREEMPTIONS_PER_READING == 0;
  if (is_wait || thread->wants_counts)
    list_thread (self, thread);
}

static void
on_cpu_sample (int tid, gint64 time, CalId stack, gpointer data)
{
  CalWaitThread *thread = find_thread (data, tid);

  if (thread)
    cal_wait_thread_add_sample (thread, time, stack);
}

static void
on_counts (int tid, gint64 time, gint64 cpu, gint64 delay, gpointer data)
{
  Waits *self = data;
  CalWaitThread *thread = find_thread (self, tid);

  if (thread) {
    cal_polling_add_counts (&self->books, thread, time, cpu, delay);
    list_thread (self, thread);
  }
}

static guint64
count_overflows (const Waits *self)
{
  return self->switches ? cal_pmu_event_overflows (self->switches) : 0;
}

static gint64
weigh_sample (int tid, gint64 time, gint64 period, gpointer data)
{
  CalWaitThread *thread = find_thread (data, tid);

  return thread && count_overflows (data) == 0 ? cal_wait_thread_weigh (thread, time, period)
                                               : period;
}

static void
waits_adopt (gpointer state, int pid, int tid)
{
  Waits *self = state;
  gint64 time = self->recording->origin;

  /* A launched program is taken in at its exec. */
  if (!self->recording->spec->attaches)
    return;

  CalWaitThread *thread
      = add_thread (self, &(CalPmuRecord){ .pid = pid, .tid = tid, .time = time });

  /* If it is on a CPU, its first sample or switch puts that right. */
  cal_wait_thread_leave_cpu (thread, run_time (self, time),
                             cal_proc_thread_state (pid, tid) != 'R');
  thread->is_assumed_off_cpu = TRUE;
  thread->last_wait = run_time (self, time);
  thread->wants_counts = TRUE;
  list_thread (self, thread);
}

static void
take_answers (Waits *self)
{
  GPtrArray *probes = self->round.probes;
  guint64 overflows = count_overflows (self);

#define THREAD_OF(i) ((CalWaitThread *)((char *)probes->pdata[i] - offsetof (CalWaitThread, probe)))
  for (guint i = 0; i < probes->len; i++)
    if (self->switches)
      cal_sightings_add_cause (&self->sightings, THREAD_OF (i), overflows == self->overflows);
    else
      cal_polling_take (&self->sightings, &self->books, THREAD_OF (i));
  for (guint i = 0; i < probes->len; i++)
    cal_sightings_add_holder (&self->sightings, THREAD_OF (i));
  for (guint i = 0; i < probes->len; i++) {
    CalWaitThread *thread = THREAD_OF (i);
    const CalProbeAnswer *answer = &thread->probe.answer;

    if (answer->schedule.arrivals > 0 && self->switches)
      cal_wait_thread_settle (thread, &answer->schedule, run_time (self, answer->asked_schedule),
                              run_time (self, answer->has_schedule), overflows > 0);
    else if (thread->probe.wants_schedule)
      cal_wait_thread_settle_blindly (thread);
    cal_probe_drop_answer (&thread->probe);
  }
#undef THREAD_OF
  self->round_is_out = FALSE;
}

/* Any thread may have woken and blocked again unnoticed. */
static void
notice_losses (Waits *self)
{
  guint64 overflows = count_overflows (self);
  GHashTableIter iterator;
  gpointer thread;

  if (overflows == self->overflows)
    return;
  self->overflows = overflows;
  g_hash_table_iter_init (&iterator, self->threads);
  while (g_hash_table_iter_next (&iterator, NULL, &thread)) {
    ((CalWaitThread *)thread)->wants_counts = TRUE;
    list_thread (self, thread);
  }
}

/* Sets the thread's question, and tells whether it may have one now or later. */
static gboolean
pose_question (const Waits *self, CalWaitThread *thread, gint64 now)
{
  CalExtent *extent = self->recording->extent;
  CalProbe *probe = &thread->probe;
  gboolean is_waiting = thread->is_off_cpu && thread->current.is_wait;
  gboolean is_seen = is_waiting && thread->current.cause.stack != CAL_NONE;
  gboolean is_lively = !is_waiting && now - thread->last_wait < LINGER;

  if (thread->polling) {
    cal_polling_ask (thread, now, self->stack_limit);
    return TRUE;
  }
  probe->wants_call = (is_waiting ? now >= thread->next_look : is_lively)
                      && !cal_extent_is_paused (extent)
                      && cal_extent_has_thread (extent, thread->task.thread);
  probe->stack_limit = is_seen ? 0 : self->stack_limit;
  probe->wants_schedule = thread->wants_counts || thread->unsettled->len > 0
                          || (probe->wants_call && !thread->has_schedule);
  thread->wants_counts = FALSE;
  return probe->wants_call || probe->wants_schedule
         || (is_waiting && thread->next_look != G_MAXINT64);
}

static void
send_round (Waits *self, gint64 now)
{
  g_ptr_array_set_size (self->round.probes, 0);
  self->round.cost = 0;
  notice_losses (self);
  for (guint i = self->listed->len; i-- > 0;) {
    CalWaitThread *thread = self->listed->pdata[i];

    if (thread->has_ended) {
      retire (self, g_ptr_array_steal_index_fast (self->listed, i));
    } else if (!pose_question (self, thread, run_time (self, now))) {
      thread->is_listed = FALSE;
      g_ptr_array_remove_index_fast (self->listed, i);
    } else if (thread->probe.wants_call || thread->probe.wants_schedule) {
      g_ptr_array_add (self->round.probes, &thread->probe);
    }
  }
  self->round_is_out = self->round.probes->len > 0;
  if (self->round_is_out)
    cal_prober_send (self->prober, &self->round);

  gint64 gap = self->last_round ? now - self->last_round : self->interval;
  self->usual_gap += (gap - self->usual_gap) / 8;
  self->books.reach = REACH * MAX (self->usual_gap, self->interval);
  self->last_round = now;
}

/* The pauses are random, so that no rhythm of the program's can hide from the probes. */
static void
schedule_round (Waits *self, gint64 from, gint64 pause)
{
  self->next_round = from + (gint64)(pause * g_random_double_range (0.5, 1.5));
  timerfd_settime (self->timer, TFD_TIMER_ABSTIME,
                   &(struct itimerspec){ .it_value = { self->next_round / CAL_SECOND,
                                                       self->next_round % CAL_SECOND } },
                   NULL);
}

static gboolean
has_every_stack (const Waits *self)
{
  GHashTableIter iterator;
  gpointer value;

  g_hash_table_iter_init (&iterator, self->threads);
  while (g_hash_table_iter_next (&iterator, NULL, &value)) {
    const CalWaitThread *thread = value;

    if (!thread->was_seen && thread->n_samples == 0
        && CAL_AT (self->recording->run->threads, CalThread, thread->task.thread)->start == 0)
      return FALSE;
  }
  return TRUE;
}

static void
waits_collect (gpointer state)
{
  Waits *self = state;
  gint64 now = self->recording->drained;

  if (now < self->next_round)
    return;
  if (self->round_is_out && cal_prober_is_done (self->prober) && self->round.ended < now) {
    take_answers (self);
    self->recording->has_every_stack
        = cal_spec_is_snapshot (self->recording->spec) && has_every_stack (self);

    gint64 pause = PAUSE_PER_COST * self->round.cost;
    if (pause > 2 * self->interval) {
      schedule_round (self, now, pause);
      return;
    }
  }
  if (!self->round_is_out)
    send_round (self, now);
  schedule_round (self, now, self->interval);
}

/* Books what goes on, so that a run that is killed has it. */
static void
on_commit (gpointer data)
{
  Waits *self = data;
  gint64 now = run_time (self, self->recording->drained);
  GHashTableIter iterator;
  gpointer value;

  g_hash_table_iter_init (&iterator, self->threads);
  while (g_hash_table_iter_next (&iterator, NULL, &value)) {
    CalWaitThread *thread = value;
    CalAbsence *absence = &thread->current;

    if (thread->is_off_cpu
        && (now - absence->start > PATIENCE
            || (absence->is_wait && absence->cause.stack != CAL_NONE
                && now - absence->start > self->books.reach)))
      cal_wait_thread_book (thread, absence, now);
    cal_ledger_flush (thread->ledger);
  }
}

static void
end_threads (Waits *self, gint64 time)
{
  while (g_hash_table_size (self->threads) > 0) {
    g_autofree gpointer *tids = g_hash_table_get_keys_as_array (self->threads, NULL);

    for (guint i = 0; tids[i]; i++)
      end_thread (self, GPOINTER_TO_UINT (tids[i]), time);
  }
  while (self->listed->len > 0)
    retire (self, g_ptr_array_steal_index_fast (self->listed, self->listed->len - 1));
}

static void
waits_stop (gpointer state)
{
  Waits *self = state;
  GHashTableIter iterator;
  gpointer value;

  g_clear_pointer (&self->prober, cal_prober_free);
  self->next_round = G_MAXINT64;
  if (self->round_is_out && self->round.ended < self->recording->drained)
    take_answers (self);

  /* A thread whose exit was lost, or that took another's number by an exec, has been ended by the
   * tracker. */
  g_hash_table_iter_init (&iterator, self->threads);
  while (g_hash_table_iter_next (&iterator, NULL, &value)) {
    CalWaitThread *thread = value;

    if (CAL_AT (self->recording->run->threads, CalThread, thread->task.thread)->end != CAL_ABSENT) {
      thread->is_off_cpu = FALSE;
      thread->arrived = G_MAXINT64;
    }
  }
  end_threads (self, run_time (self, self->recording->drained));

  GArray *accounts = self->recording->accounts;
  gboolean has_all_switches = self->switches && count_overflows (self) == 0;
  for (guint i = 0; !has_all_switches && i < accounts->len; i++)
    CAL_AT (accounts, CalAccount, i)->switched = 0;
}

static void
waits_finish (gpointer state)
{
  Waits *self = state;

  cal_waits_add_figures (&self->books);
  cal_waits_diagnose (&self->books, &self->sightings,
                      self->switches ? cal_pmu_event_lost (self->switches) : 0, self->interval);
}

static void
waits_free (gpointer state)
{
  Waits *self = state;

  g_clear_pointer (&self->prober, cal_prober_free);
  end_threads (self, 0);
  if (self->timer >= 0)
    close (self->timer);
  cal_wait_objects_free (self->sightings.objects);
  g_hash_table_unref (self->threads);
  g_ptr_array_unref (self->listed);
  g_ptr_array_unref (self->round.probes);
  g_array_unref (self->books.by_call);
  g_free (self);
}

static CalId
add_metric (CalRun *run, const char *name)
{
  return cal_run_add_metric (run, name, CAL_UNIT_NANOSECONDS, CAL_METRIC_KERNEL, CAL_ABSENT);
}

/* Reports open on the first metric, which is the wall time if this is the first source. */
static void
add_metrics (Waits *self)
{
  CalRun *run = self->recording->run;
  CalId wall = run->metrics->len == 0 ? add_metric (run, "wall") : CAL_NONE;
  CalId cpu = cal_recording_cpu_metric (self->recording);

  self->books.blocked = add_metric (run, "blocked");
  self->books.preempted = add_metric (run, "preempted");
  if (wall == CAL_NONE)
    wall = add_metric (run, "wall");
  CAL_AT (run->metrics, CalMetric, cpu)->part_of = wall;
  CAL_AT (run->metrics, CalMetric, self->books.blocked)->part_of = wall;
  CAL_AT (run->metrics, CalMetric, self->books.preempted)->part_of = wall;
}

static gboolean
open_switches (Waits *self, GError **error)
{
  CalPmuRequest request = {
    .attr = {
      .type = PERF_TYPE_SOFTWARE,
      .config = PERF_COUNT_SW_DUMMY,
      .sample_type = PERF_SAMPLE_CPU,
      .exclude_kernel = TRUE,
      .exclude_hv = TRUE,
      .context_switch = TRUE,
    },
    .ring_size = cal_recording_ring_share (RING_SIZE, ALL_RINGS, 8),
    .handler = on_switch_record,
    .data = self,
  };

  self->switches = cal_recording_fit_event (self->recording, &request);
  return self->switches || self->recording->inbox || cal_recording_refuse (errno, error);
}

static gboolean
open_timer (Waits *self, GError **error)
{
  self->timer = timerfd_create (CLOCK_MONOTONIC, TFD_CLOEXEC);
  return (self->timer >= 0
          && epoll_ctl (self->recording->epoll, EPOLL_CTL_ADD, self->timer,
                        &(struct epoll_event){ EPOLLIN | EPOLLET })
                 == 0)
         || cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot make a timer: %s"), g_strerror (errno));
}

static gpointer
waits_open (CalRecording *recording, GError **error)
{
  const CalSettings *settings = recording->spec->settings;
  Waits *self = g_new0 (Waits, 1);
  CalRun *run = recording->run;

  self->recording = recording;
  self->threads = g_hash_table_new (NULL, NULL);
  self->listed = g_ptr_array_new ();
  self->round.probes = g_ptr_array_new ();
  self->interval = cal_settings_number (settings, CAL_OPTION_WAIT_INTERVAL);
  self->stack_limit = cal_spec_is_snapshot (recording->spec)
                          ? SNAPSHOT_STACK
                          : (gsize)cal_settings_number (settings, CAL_OPTION_STACK_SIZE) * 1024;
  self->sightings = (CalSightings){ recording, cal_wait_objects_new (recording), self->threads };

  CalSubject unknown = { cal_wait_objects_unknown (self->sightings.objects), CAL_NONE, CAL_NONE };
  self->books = (CalBooks){
    .run = run,
    .extent = recording->extent,
    .unknown = { cal_run_add_node (run, CAL_NONE, CAL_FRAME_NO_STACK),
                 cal_run_add_subject (run, unknown), CAL_NO_CALL },
    .by_call = g_array_new (FALSE, TRUE, sizeof (gint64)),
  };
  add_metrics (self);

  if (!open_timer (self, error) || !open_switches (self, error)
      || !(self->prober = cal_prober_new (error))) {
    waits_free (self);
    return NULL;
  }
  cal_switch_counts_share (recording->switches, self->switches);
  cal_recording_listen (recording, on_sideband_record, self);
  recording->watcher = (CalWatcher){ on_cpu_sample, on_commit, self, on_counts, weigh_sample };
  return self;
}

const CalSourceType cal_waits_source = {
  "waits",      waits_open, waits_collect, waits_stop,
  waits_finish, waits_free, waits_adopt,   CAL_CAN_DO_PART,
};
