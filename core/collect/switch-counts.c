#include "collect/switch-counts.h"

#include "collect/proc.h"

#include <glib/gi18n.h>

#define RING_SIZE ((gsize)1 << 20)
#define ALL_RINGS ((gsize)16 << 20)

typedef enum {
  UNSEEN,
  RUNNING,
  PREEMPTED,
  BLOCKED,
} State;

typedef struct {
  State state;
  gint64 since;
  guint32 cpu;
} Thread;

struct CalSwitchCounts {
  CalRecording *recording;
  CalRun *run;
  gboolean is_started, is_shared;
  CalPmuEvent *event; /* or NULL */
  CalSwitchHandler handler;
  gpointer data;
  GArray *threads; /* Thread */
  CalSwitches total;
};

CalSwitchCounts *
cal_switch_counts_new (CalRecording *recording)
{
  CalSwitchCounts *self = g_new (CalSwitchCounts, 1);

  *self = (CalSwitchCounts){ recording, recording->run,
                             .threads = g_array_new (FALSE, TRUE, sizeof (Thread)) };
  return self;
}

void
cal_switch_counts_free (CalSwitchCounts *self)
{
  g_array_unref (self->threads);
  g_free (self);
}

static void
on_record (const CalPmuRecord *record, gpointer data)
{
  cal_switch_counts_add (data, record);
}

void
cal_switch_counts_start (CalSwitchCounts *self)
{
  CalPmuRequest request = {
    .attr = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .sample_type = PERF_SAMPLE_CPU,
              .exclude_kernel = TRUE, .exclude_hv = TRUE, .context_switch = TRUE },
    .ring_size = cal_recording_ring_share (RING_SIZE, ALL_RINGS, 16),
    .handler = on_record,
    .data = self,
  };

  if (!self->is_started && !self->is_shared)
    self->event = cal_recording_fit_event (self->recording, &request);
  self->is_started = TRUE;
}

void
cal_switch_counts_share (CalSwitchCounts *self, CalPmuEvent *event)
{
  cal_pmu_stream_close (self->recording->stream, self->event);
  self->event = event;
  self->is_shared = TRUE;
}

void
cal_switch_counts_listen (CalSwitchCounts *self, CalSwitchHandler handler, gpointer data)
{
  self->handler = handler;
  self->data = data;
}

/* Adds the time off the CPU of thread ID, from its last switch to END. A new thread waits for a CPU
 * from its birth. One that we attach to is taken to be blocked until it first runs. */
static void
add_absence (const CalSwitchCounts *self, CalId id, gint64 end, CalSwitches *sum)
{
  const CalThread *entry = CAL_AT (self->run->threads, CalThread, id);
  Thread thread = id < self->threads->len ? *CAL_AT (self->threads, Thread, id) : (Thread){ 0 };

  if (thread.state == UNSEEN) {
    thread.since = MAX (entry->start, 0);
    thread.state = entry->start > 0 ? PREEMPTED : BLOCKED;
  }
  if (thread.state != RUNNING)
    *(thread.state == BLOCKED ? &sum->blocked : &sum->preempted) += MAX (end - thread.since, 0);
}

void
cal_switch_counts_add (CalSwitchCounts *self, const CalPmuRecord *record)
{
  if (!self->is_started || record->type != PERF_RECORD_SWITCH)
    return;

  CalId id = cal_tracker_task (self->recording->tracker, record).thread;
  gint64 time = (gint64)record->time - self->recording->origin;
  CalSwitches added = { 0 };
  State next = RUNNING;

  if (id >= self->threads->len)
    g_array_set_size (self->threads, id + 1);

  Thread *thread = CAL_AT (self->threads, Thread, id);

  if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
    next = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PREEMPTED : BLOCKED;
    *(next == BLOCKED ? &added.voluntary : &added.involuntary) = 1;
    self->total.running += thread->state == RUNNING ? time - thread->since : 0;
  } else {
    add_absence (self, id, time, &added);
    added.migrations = thread->state != UNSEEN && thread->cpu != record->cpu;
  }
  *thread = (Thread){ next, time, record->cpu };

  self->total.voluntary += added.voluntary;
  self->total.involuntary += added.involuntary;
  self->total.migrations += added.migrations;
  self->total.preempted += added.preempted;
  self->total.blocked += added.blocked;
  if (self->handler)
    self->handler ((CalSample){ time, .thread = id, .cpu = record->cpu }, &added, self->data);
}

CalSwitches
cal_switch_counts_so_far (const CalSwitchCounts *self)
{
  return self->total;
}

/* An attached thread that never switched either slept or ran throughout. */
static gboolean
slept_throughout (const CalRun *run, const CalThread *thread)
{
  const CalProcess *process = CAL_AT (run->processes, CalProcess, thread->process);
  g_autofree char *status
      = process->origin == CAL_ORIGIN_ATTACH
            ? cal_proc_text ("/proc/%d/task/%d/status", (int)process->pid, (int)thread->tid)
            : NULL;

  return status && !strstr (status, "\nState:\tR");
}

static CalSwitches
add_up (const CalSwitchCounts *self)
{
  CalSwitches total = self->total;

  for (CalId id = 0; id < self->run->threads->len; id++) {
    const CalThread *thread = CAL_AT (self->run->threads, CalThread, id);
    gboolean was_seen = id < self->threads->len && CAL_AT (self->threads, Thread, id)->state;

    if (thread->end == CAL_ABSENT && (was_seen || slept_throughout (self->run, thread)))
      add_absence (self, id, self->run->info->wall, &total);
  }
  return total;
}

CalSwitchTotals
cal_switch_counts_finish (CalSwitchCounts *self)
{
  const CalCounts *counts = cal_tally_finish (self->recording->tally);
  CalSwitchTotals totals = { add_up (self) };

  if (!self->event)
    totals = (CalSwitchTotals){ { CAL_ABSENT, CAL_ABSENT, CAL_ABSENT, CAL_ABSENT, CAL_ABSENT },
                                self->recording->inbox
                                    ? _ ("This needs perf events, which are denied.")
                                    : _ ("The kernel gave no switch records.") };
  else if (cal_pmu_event_lost (self->event) > 0)
    totals.doubt = _ ("Too low, as switch records were lost.");
  totals.count_doubt = totals.doubt;

  /* The records are all there is of processes that we did not wait for. */
  if (totals.doubt && counts->is_final) {
    totals.sum.voluntary = counts->voluntary;
    totals.sum.involuntary = counts->involuntary;
    totals.count_doubt = NULL;
  }
  return totals;
}
