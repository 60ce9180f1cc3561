#include "collect/cpu-clock.h"

#include "collect/option-values.h"
#include "collect/scope.h"
#include "collect/source.h"
#include "collect/switch-counts.h"
#include "collect/timer-budget.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

/* Samples the CPU clock of a program and all that it starts, with three perf events. Forks, execs
 * and mappings have rings of their own, where large samples cannot crowd them out, and so have the
 * threads' final times, which the kernel writes from any CPU. */

#define KB ((gsize)1024)
#define SMALLEST_RING (8 * KB)
#define LARGEST_RING (16384 * KB)

/* How long the collector may be kept from running before samples are lost. */
#define RING_DURATION (100 * CAL_MILLISECOND)

/* The kernel lifts a throttle at the next tick. */
#define LONGEST_THROTTLE (10 * CAL_MILLISECOND)

typedef struct {
  CalRecording *recording;
  CalPmuEvent *samples, *times;
  CalPmuEvent *first_clocks;   /* see open_first_clocks() */
  GHashTable *first_threads;   /* tid to the CalId of those that the run starts with */
  CalPmuEvent *coarse_samples; /* or NULL */
  CalTimerBudget budget;
  gint64 changed_at; /* between the two periods */
  CalId metric;
  CalAttribution attribution;
  gsize stack_size;
  GArray *accounts;     /* the recording's */
  GArray *throttled_at; /* guint64 for each CPU */
  gint64 stolen;
  CalClockReport report;
} CpuClock;

gsize
cal_cpu_clock_wanted_ring (gint64 period, gsize stack_size)
{
  gsize needed = (stack_size + KB / 2) * MAX (RING_DURATION / period, 8);

  return MIN ((gsize)1 << g_bit_storage (needed - 1), LARGEST_RING);
}

/* It leaves room for the two small rings of open_events(), and a control page for each ring. */
gsize
cal_cpu_clock_affordable_ring (gsize wanted)
{
  gsize allowed = cal_pmu_lockable_per_cpu (), pages = 3 * (gsize)getpagesize ();

  while (wanted > SMALLEST_RING
         && wanted + MIN (wanted / 8, CAL_SIDEBAND_RING) * 5 / 4 + pages > allowed)
    wanted /= 2;
  return wanted;
}

static void
add_sample (CpuClock *self, const CalPmuRecord *record)
{
  const CalPmuSample *sample = &record->sample;
  CalRecording *recording = self->recording;
  gboolean is_coarse = (gint64)sample->period > self->report.facts.period;

  /* A thread that starts during a change can inherit both events running. */
  if (is_coarse != self->budget.is_coarse && (gint64)record->time > self->changed_at)
    return;

  gint64 time = (gint64)record->time - recording->origin;
  if (!cal_extent_has_time (recording->extent, time) || cal_recording_is_own (recording, record))
    return;

  CalTask task = cal_tracker_task (
      recording->tracker, self->attribution == CAL_ATTRIBUTE_NONE ? &(CalPmuRecord){ 0 } : record);
  CalAccount *account = cal_accounts_find (self->accounts, task);
  const CalWatcher *watcher = &recording->watcher;
  gint64 weight = watcher->weigh ? watcher->weigh (record->tid, time, sample->period, watcher->data)
                                 : (gint64)sample->period;

  self->report.facts.trimmed += sample->period - weight;
  account->sampled += weight;
  if (weight == 0 || !cal_extent_has_thread (recording->extent, task.thread)) {
    account->discarded += weight;
    return;
  }

  CalId stack = cal_stack_builder_add_record (recording->stacks, task.thread, task.space, sample);

  cal_run_add_sample (recording->run,
                      (CalSample){ time, weight, stack, task.thread, record->cpu, self->metric });
  if (watcher->on_cpu_sample)
    watcher->on_cpu_sample (record->tid, time, stack, watcher->data);
  recording->run->info->samples++;
}

static void
note_throttle (CpuClock *self, const CalPmuRecord *record)
{
  if (record->cpu >= self->throttled_at->len)
    g_array_set_size (self->throttled_at, record->cpu + 1);

  guint64 *since = CAL_AT (self->throttled_at, guint64, record->cpu);
  if (record->type == PERF_RECORD_THROTTLE) {
    self->report.throttles++;
    *since = record->time;
  } else if (*since) {
    self->report.facts.dropped += MIN (record->time - *since, LONGEST_THROTTLE);
    *since = 0;
  }
}

static void
on_sample_record (const CalPmuRecord *record, gpointer data)
{
  CpuClock *self = data;

  if (record->type == PERF_RECORD_SAMPLE)
    add_sample (self, record);
  else if (record->type == PERF_RECORD_LOST)
    self->recording->run->info->lost += record->count;
  else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
    note_throttle (self, record);
}

static CalAccount *
account_of (CpuClock *self, const CalPmuRecord *record)
{
  return cal_accounts_find (self->accounts, cal_tracker_task (self->recording->tracker, record));
}

static void
on_time_record (const CalPmuRecord *record, gpointer data)
{
  if (record->type == PERF_RECORD_READ)
    account_of (data, record)->clocked += record->count;
}

static CalPmuRequest
new_request (CpuClock *self, guint64 config, CalPmuHandler handler, gsize ring_size)
{
  return (CalPmuRequest){
    .attr = {
      .type = PERF_TYPE_SOFTWARE,
      .config = config,
      .exclude_kernel = TRUE,
      .exclude_hv = TRUE,
    },
    .ring_size = ring_size,
    .handler = handler,
    .data = self,
  };
}

static CalPmuRequest
sample_request (CpuClock *self)
{
  CalPmuRequest request
      = new_request (self, PERF_COUNT_SW_CPU_CLOCK, on_sample_record, self->report.ring_size);

  request.attr.sample_period = self->report.facts.period;
  request.attr.sample_type = PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
  if (self->attribution == CAL_ATTRIBUTE_MODULES) {
    request.attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    request.attr.sample_regs_user = CAL_NATIVE_ARCH->perf_mask;
    request.attr.sample_stack_user = self->stack_size;
  }
  if (self->report.facts.kernel_sampled) {
    request.attr.exclude_kernel = FALSE;
    request.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    request.attr.exclude_callchain_user = TRUE;
    request.attr.exclude_user = self->recording->modes == CAL_PMU_KERNEL;
  }
  return request;
}

/* On failure, errno says why. */
static gboolean
open_events (CpuClock *self)
{
  const CalClockReport *report = &self->report;
  gsize small = report->ring_size < report->wanted_ring_size
                    ? MIN (report->ring_size / 8, CAL_SIDEBAND_RING)
                    : CAL_SIDEBAND_RING;
  CalRecording *recording = self->recording;
  CalPmuRequest samples = sample_request (self);
  CalPmuRequest times = new_request (self, PERF_COUNT_SW_TASK_CLOCK, on_time_record, small / 4);

  times.attr.inherit_stat = TRUE;
  return (self->samples = cal_recording_open_event (recording, &samples))
         && cal_recording_open_sideband (recording, small, FALSE)
         && (recording->is_system_wide
             || (self->times = cal_recording_open_event (recording, &times)));
}

/* The kernel reports no final time for the threads that a run starts with, so they have clocks of
 * their own. Since those are not inherited, they also keep the kernel from trading a thread's
 * events with its children's at a context switch, which can mix up their counts. */
static int
open_first_clocks (CpuClock *self)
{
  CalPmuRequest request = new_request (self, PERF_COUNT_SW_TASK_CLOCK, NULL, 0);

  request.stays = TRUE;
  self->first_clocks = cal_recording_open_event (self->recording, &request);
  return self->first_clocks ? 0 : errno;
}

/* Other profilers can hold some of the user's locked memory, and only trying tells. */
static int
open_within_limits (CpuClock *self)
{
  CalClockReport *report = &self->report;

  for (report->ring_size = cal_cpu_clock_affordable_ring (report->wanted_ring_size);;
       report->ring_size /= 2) {
    if (self->stack_size > report->ring_size / 4) {
      self->stack_size = report->ring_size / 4;
      report->reduced_stack_size = self->stack_size;
    }
    if (open_events (self))
      return 0;

    int failure = errno;
    cal_pmu_stream_close (self->recording->stream, g_steal_pointer (&self->samples));
    cal_pmu_stream_close (self->recording->stream, g_steal_pointer (&self->recording->sideband));
    if (failure != ENOBUFS || report->ring_size <= SMALLEST_RING)
      return failure;
  }
}

/* A period that was asked for is kept, whatever it costs. */
static void
open_coarse_samples (CpuClock *self)
{
  CalRecording *recording = self->recording;
  CalPmuRequest request = sample_request (self);

  if (recording->is_system_wide
      || cal_settings_is_set (recording->spec->settings, CAL_OPTION_SAMPLING_SPEC))
    return;
  request.attr.sample_period *= CAL_COARSE_FACTOR;
  request.stands_in_for = self->samples;
  self->coarse_samples = cal_recording_open_event (recording, &request);
  cal_switch_counts_start (recording->switches);
}

static void
cpu_clock_collect (gpointer state)
{
  CpuClock *self = state;
  CalSwitches switches = cal_switch_counts_so_far (self->recording->switches);

  if (!self->coarse_samples
      || !cal_timer_budget_update (&self->budget, switches.voluntary + switches.involuntary,
                                   MAX (self->recording->run->info->wall, switches.running)))
    return;
  cal_pmu_event_enable (self->budget.is_coarse ? self->samples : self->coarse_samples, FALSE);
  cal_pmu_event_enable (self->budget.is_coarse ? self->coarse_samples : self->samples, TRUE);
  self->changed_at = cal_pmu_now ();
  self->report.facts.coarse_period = self->report.facts.period * CAL_COARSE_FACTOR;
}

static void
cpu_clock_free (gpointer state)
{
  CpuClock *self = state;

  g_hash_table_unref (self->first_threads);
  g_array_unref (self->throttled_at);
  g_free (self);
}

static gpointer
cpu_clock_open (CalRecording *recording, GError **error)
{
  CpuClock *self = g_new0 (CpuClock, 1);
  CalClockReport *report = &self->report;
  const CalSettings *settings = recording->spec->settings;
  gint64 period = recording->period;

  self->recording = recording;
  self->stack_size = cal_settings_number (recording->spec->settings, CAL_OPTION_STACK_SIZE) * KB;
  self->accounts = recording->accounts;
  self->attribution = cal_settings_attribution (settings);
  self->first_threads = g_hash_table_new (NULL, NULL);
  self->throttled_at = g_array_new (FALSE, TRUE, sizeof (guint64));
  self->stolen = -cal_proc_stolen_time ();
  report->kernel_failure = cal_pmu_probe (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, TRUE);
  report->wanted_ring_size = cal_cpu_clock_wanted_ring (
      cal_settings_number (settings, CAL_OPTION_SAMPLING_SPEC), self->stack_size);
  report->facts.period = period;
  report->facts.n_timers = sysconf (_SC_NPROCESSORS_ONLN);
  report->facts.kernel_sampled = report->kernel_failure == 0 && recording->modes != CAL_PMU_USER;

  int failure = recording->is_system_wide ? 0 : open_first_clocks (self);
  if (!failure)
    failure = open_within_limits (self);
  if (failure) {
    cal_recording_refuse (failure, error);
    cpu_clock_free (self);
    return NULL;
  }
  open_coarse_samples (self);
  self->metric = cal_recording_cpu_metric (recording);
  return self;
}

static void
cpu_clock_adopt (gpointer state, int pid, int tid)
{
  CpuClock *self = state;

  if (self->recording->is_system_wide)
    return;

  CalTask task
      = cal_tracker_task (self->recording->tracker, &(CalPmuRecord){ .pid = pid, .tid = tid });

  cal_accounts_find (self->accounts, task);
  g_hash_table_insert (self->first_threads, GINT_TO_POINTER (tid), GUINT_TO_POINTER (task.thread));
}

static void
on_first_clock (const CalPmuRecord *record, gpointer data)
{
  CpuClock *self = data;
  gpointer id;

  if (g_hash_table_lookup_extended (self->first_threads, GUINT_TO_POINTER (record->tid), NULL, &id))
    CAL_AT (self->accounts, CalAccount, GPOINTER_TO_UINT (id))->clocked = record->count;
}

/* The other threads' times came when they ended. */
static void
cpu_clock_stop (gpointer state)
{
  CpuClock *self = state;
  const CalRun *run = self->recording->run;
  int pid = self->recording->pid;

  self->coarse_samples = NULL;
  if (self->recording->is_system_wide)
    return;
  if (cal_tracker_has_ended (self->recording->tracker, pid))
    account_of (self, &(CalPmuRecord){ .pid = pid, .tid = pid });
  for (guint i = g_hash_table_size (self->first_threads); i < run->threads->len; i++) {
    const CalThread *thread = CAL_AT (run->threads, CalThread, i);
    CalPmuRecord record = {
      .pid = CAL_AT (run->processes, CalProcess, thread->process)->pid,
      .tid = thread->tid,
    };
    gint64 time = thread->end == CAL_ABSENT ? cal_proc_thread_time (record.pid, record.tid) : 0;

    if (time > 0) {
      CalAccount *account = account_of (self, &record);

      account->clocked = cal_recording_measured_clock (self->recording, account, time);
    }
  }
  cal_pmu_event_read_tasks (self->first_clocks, on_first_clock, self);
  self->stolen += cal_proc_stolen_time ();
}

/* The mean, weighted by time, over the tasks that ran for less than a few periods. */
static gint64
short_task_time (const CpuClock *self)
{
  double sum = 0, squares = 0;

  for (guint i = 0; i < self->accounts->len; i++) {
    gint64 time = CAL_AT (self->accounts, CalAccount, i)->clocked;

    if (time < 10 * self->report.facts.period) {
      sum += time;
      squares += (double)time * time;
    }
  }
  return sum > 0 ? squares / sum : self->report.facts.period;
}

static gboolean
is_one_mode (const CpuClock *self)
{
  return self->recording->modes == CAL_PMU_USER || self->recording->modes == CAL_PMU_KERNEL;
}

/* Where the samples are not meant to add up to the threads' clocks, only losses are accounted for.
 */
static void
add_only_losses (CpuClock *self)
{
  CalRecording *recording = self->recording;
  CalTimeFacts *facts = &self->report.facts;
  CalRun *run = recording->run;
  double sampled = 0, discarded = 0;

  /* Nothing tells whose they were, so the chosen processes get their share. */
  for (guint i = 0; i < self->accounts->len; i++) {
    sampled += CAL_AT (self->accounts, CalAccount, i)->sampled;
    discarded += CAL_AT (self->accounts, CalAccount, i)->discarded;
  }
  if (discarded > 0)
    facts->dropped *= 1 - discarded / sampled;
  if (facts->dropped > 0)
    cal_run_add_sample (
        run,
        (CalSample){ CAL_ABSENT, facts->dropped, cal_run_add_node (run, CAL_NONE, CAL_FRAME_LOST),
                     recording->is_system_wide ? cal_scope_unknown_thread (recording) : 0,
                     CAL_NO_CPU, self->metric });
}

static void
add_unsampled (CpuClock *self)
{
  CalClockReport *report = &self->report;

  /* The clock also runs while a hypervisor has the CPU, and that time is known only to the nearest
   * 10 ms. */
  gint64 count = cal_pmu_event_count (self->times);
  cal_time_facts_add_totals (&report->facts, self->recording->run->info,
                             count - self->stolen - 10 * CAL_MILLISECOND);
  report->unsampled = cal_recording_add_unsampled (self->recording, self->metric, &report->facts);
  report->clock_ran = count > 0 && report->facts.total > 0;
  report->short_task_time = short_task_time (self);
}

static void
cpu_clock_finish (gpointer state)
{
  CpuClock *self = state;
  CalRun *run = self->recording->run;
  CalClockReport *report = &self->report;
  CalTimeFacts *facts = &report->facts;

  run->info->lost = cal_pmu_event_lost (self->samples);
  facts->dropped += run->info->lost * facts->period;

  if (self->recording->is_system_wide || is_one_mode (self))
    add_only_losses (self);
  else
    add_unsampled (self);
  if (self->recording->sideband)
    report->lost_sideband = cal_pmu_event_lost (self->recording->sideband);
  if (!cal_spec_is_snapshot (self->recording->spec))
    cal_cpu_clock_diagnose (run, report);
  if (is_one_mode (self))
    cal_diagnostics_add (
        run->diagnostics, "one-mode", CAL_SEVERITY_NOTE, NULL, "%s",
        self->recording->modes == CAL_PMU_USER
            ? _ ("The CPU time is only that in user mode, as --event-defaults asked.")
            : _ ("The CPU time is only that in the kernel, as --event-defaults asked."));
  cal_stack_builder_diagnose (self->recording->stacks, self->stack_size);
}

const CalSourceType cal_cpu_clock_source = {
  "cpu-clock",      cpu_clock_open, cpu_clock_collect, cpu_clock_stop,
  cpu_clock_finish, cpu_clock_free, cpu_clock_adopt,   CAL_CAN_DO_PART | CAL_CAN_SYSTEM,
};
