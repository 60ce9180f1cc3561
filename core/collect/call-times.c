#include "collect/call-times.h"

#include "collect/figures.h"
#include "collect/poller.h"
#include "collect/proc.h"
#include "collect/system-call-names.h"
#include "collect/tracepoints.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>

#define RING_SIZE ((gsize)8 << 20)
#define ALL_RINGS ((gsize)64 << 20) /* of one event */
#define SAMPLING_INTERVAL (5 * CAL_MILLISECOND)
#define PATIENCE 100 /* times a round's cost */

/* Calls are kept by number. The last stands for all of 32-bit programs, which number them
 * otherwise, and for numbers that no kernel has. */
#define N_CALLS 1024
#define OTHER_CALL (N_CALLS - 1)

typedef struct {
  guint number;
  gint64 count, time;
} Call;

/* The call that a task is in. */
typedef struct {
  Call *call; /* or NULL */
  gint64 since;
  CalId thread;
} Visit;

struct CalCallTimes {
  CalRecording *recording;
  Call calls[N_CALLS];

  CalPmuEvent *entries, *exits;
  GArray *visits; /* Visit, by a task's first thread */

  char *why_untraced; /* or NULL */
  CalPoller *poller;  /* or NULL */
  gint64 last_poll;
  gboolean was_hidden; /* a thread's call could not be read */
  gboolean was_read;
};

static Call *
find_call (CalCallTimes *self, gint64 number)
{
  return &self->calls[MIN ((guint64)number, OTHER_CALL)];
}

static Visit *
find_visit (CalCallTimes *self, const CalPmuRecord *record)
{
  CalTask task = cal_tracker_task (self->recording->tracker, record);

  if (task.first_thread >= self->visits->len)
    g_array_set_size (self->visits, task.first_thread + 1);

  Visit *visit = CAL_AT (self->visits, Visit, task.first_thread);
  visit->thread = task.thread;
  return visit;
}

/* Both tracepoints have the call's number after the common fields. */
static Call *
traced_call (CalCallTimes *self, const CalPmuSample *sample)
{
  gint64 number = OTHER_CALL;

  if (sample->raw_size >= 2 * sizeof number && sample->abi != PERF_SAMPLE_REGS_ABI_32)
    memcpy (&number, sample->raw + sizeof number, sizeof number);
  return find_call (self, number);
}

/* After a loss, an entry and an exit can be of different calls. */
static gboolean
is_traced (CalCallTimes *self, const CalPmuRecord *record)
{
  if (record->type == PERF_RECORD_LOST)
    g_array_set_size (self->visits, 0);
  return record->type == PERF_RECORD_SAMPLE;
}

static void
on_entry (const CalPmuRecord *record, gpointer data)
{
  CalCallTimes *self = data;

  if (!is_traced (self, record))
    return;

  Visit *visit = find_visit (self, record);
  visit->call = traced_call (self, &record->sample);
  visit->since = (gint64)record->time - self->recording->origin;
  visit->call->count++;
}

static void
leave (Visit *visit, gint64 time)
{
  if (visit->call)
    visit->call->time += MAX (time - visit->since, 0);
  visit->call = NULL;
}

static void
on_return (const CalPmuRecord *record, gpointer data)
{
  CalCallTimes *self = data;

  if (is_traced (self, record))
    leave (find_visit (self, record), (gint64)record->time - self->recording->origin);
}

static CalPmuEvent *
trace (CalCallTimes *self, const char *name, CalPmuHandler handler, guint64 fields)
{
  gint64 id = cal_tracepoint_find (name, &self->why_untraced);
  CalPmuRequest request = {
    .attr = { PERF_TYPE_TRACEPOINT, .config = id, .sample_period = 1, .sample_type = fields,
              .sample_regs_user = fields ? 1 : 0 },
    .ring_size = cal_recording_ring_share (RING_SIZE, ALL_RINGS, 8),
    .handler = handler,
    .data = self,
  };
  CalPmuEvent *event = id < 0 ? NULL : cal_recording_fit_event (self->recording, &request);

  if (!event && id >= 0) {
    g_auto (CalPmuRefusal) refusal = cal_pmu_explain (errno, TRUE);

    self->why_untraced = g_strdup (refusal.cause);
  }
  return event;
}

/* The kernel tells the call of a thread that sleeps, and just "running" of any other. */
static gint64
poll_calls (const GArray *threads, gint64 time, GArray *results, gpointer data)
{
  CalCallTimes *self = data;
  gint64 start = cal_poller_effort ();

  for (guint i = 0; i < threads->len; i++) {
    const CalLiveThread *thread = CAL_AT (threads, CalLiveThread, i);
    g_autofree char *text = cal_proc_text ("/proc/%d/task/%d/syscall", thread->pid, thread->tid);

    self->was_read |= text != NULL;
    self->was_hidden |= text == NULL;
    if (text && g_ascii_isdigit (*text))
      find_call (self, g_ascii_strtoll (text, NULL, 10))->time += time - self->last_poll;
  }
  self->last_poll = time;

  /* At random, so as not to keep step with the program. */
  return MAX (SAMPLING_INTERVAL, PATIENCE * (cal_poller_effort () - start))
         * g_random_double_range (0.5, 1.5);
}

CalCallTimes *
cal_call_times_open (CalRecording *recording, gboolean may_trace, gboolean may_sample)
{
  CalCallTimes *self = g_new0 (CalCallTimes, 1);

  self->recording = recording;
  self->visits = g_array_new (FALSE, TRUE, sizeof (Visit));
  for (guint i = 0; i < N_CALLS; i++)
    self->calls[i].number = i;

  if (may_trace)
    self->entries
        = trace (self, "raw_syscalls/sys_enter", on_entry, PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER);
  else
    self->why_untraced
        = g_strdup (_ ("They slow each call, so they need --system-usage, as root."));
  self->exits = self->entries ? trace (self, "raw_syscalls/sys_exit", on_return, 0) : NULL;
  if (!self->exits) {
    cal_pmu_stream_close (recording->stream, g_steal_pointer (&self->entries));
    self->poller = may_sample ? cal_poller_new (recording, poll_calls, 1, self) : NULL;
  }
  return self;
}

void
cal_call_times_collect (CalCallTimes *self)
{
  if (self->poller)
    cal_poller_exchange (self->poller, NULL);
}

void
cal_call_times_stop (CalCallTimes *self)
{
  if (self->poller)
    cal_poller_stop (self->poller);
}

static int
compare_calls (const void *a, const void *b)
{
  const Call *first = a, *second = b;

  return first->time != second->time ? (first->time < second->time ? 1 : -1)
                                     : (int)first->number - (int)second->number;
}

/* Such as exit(), and those that a thread is still in. */
static void
end_visits (CalCallTimes *self)
{
  const CalRun *run = self->recording->run;

  for (guint i = 0; i < self->visits->len; i++) {
    Visit *visit = CAL_AT (self->visits, Visit, i);
    gint64 end = CAL_AT (run->threads, CalThread, visit->thread)->end;

    leave (visit, end == CAL_ABSENT ? run->info->wall : end);
  }
}

static void
add_gap (CalRun *run, const char *name, const char *title, const char *reason)
{
  cal_add_kernel_figure (run, "system_calls", name, title, CAL_UNIT_NANOSECONDS, CAL_ABSENT,
                         reason);
}

static void
add_gaps (CalCallTimes *self)
{
  CalRun *run = self->recording->run;

  if (self->exits && cal_pmu_event_lost (self->entries) + cal_pmu_event_lost (self->exits) > 0) {
    add_gap (run, "[lost]", _ ("Calls that were lost"),
             _ ("They came faster than they could be read, so the other rows are too low."));
    CAL_AT (run->figures, CalFigure, run->figures->len - 1)->count
        = cal_pmu_event_lost (self->entries);
  }
  if (!self->exits)
    add_gap (run, "[not traced]", _ ("Counts, and time on a CPU"), self->why_untraced);
  if (self->was_hidden && !self->was_read)
    add_gap (run, "[not sampled]", _ ("Time blocked"), _ ("You may not inspect these threads."));
}

void
cal_call_times_finish (CalCallTimes *self)
{
  end_visits (self);
  add_gaps (self);
  qsort (self->calls, N_CALLS, sizeof (Call), compare_calls);
  for (const Call *call = self->calls; call < self->calls + N_CALLS; call++) {
    if (call->time == 0 && call->count == 0)
      continue;

    gboolean is_other = call->number == OTHER_CALL;
    g_autofree char *name = is_other ? g_strdup ("[other]") : cal_system_call_name (call->number);
    CalFigure *figure = cal_add_kernel_figure (self->recording->run, "system_calls", name,
                                               is_other ? _ ("32-bit and invalid calls") : name,
                                               CAL_UNIT_NANOSECONDS, call->time,
                                               self->exits ? NULL : _ ("Time blocked, sampled."));

    figure->source = self->exits ? CAL_METRIC_KERNEL : CAL_METRIC_TIMER;
    figure->count = self->exits ? call->count : CAL_ABSENT;
  }
}

void
cal_call_times_free (CalCallTimes *self)
{
  g_clear_pointer (&self->poller, cal_poller_free);
  g_array_unref (self->visits);
  g_free (self->why_untraced);
  g_free (self);
}
