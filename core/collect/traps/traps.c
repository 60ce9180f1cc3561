#include "collect/source.h"
#include "collect/switch-counts.h"
#include "collect/tracepoints.h"
#include "collect/traps/counter.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>

/* Counts what takes a thread into the kernel: page faults, switches, and where tracepoints are
 * allowed, system calls and interrupts. */

/* Starting a program takes a few in the kernel, which need no explaining. */
#define FAULTS_OF_AN_EXEC 100

typedef enum {
  MINOR_FAULTS,
  MAJOR_FAULTS,
  SWITCHES,
  MIGRATIONS,
  SYSTEM_CALLS,
  DEVICE_INTERRUPTS,
  TIMER_INTERRUPTS,
  N_KINDS,
} Kind;

static const char *const metric_names[N_KINDS] = {
  "page-faults",  "major-faults", "context-switches", "migrations",
  "system-calls", "interrupts",   "interrupts",
};

typedef struct {
  CalRecording *recording;
  CalRegions *regions;
  CalTrapCounter *counters[N_KINDS]; /* NULL for those that the kernel refused */
  CalId metrics[N_KINDS];
  int kernel_failure; /* the errno that keeps us from seeing what happens in the kernel */
  char *why_untraced;
  gint64 n_switches; /* that have no stack */
} Traps;

static void
traps_free (gpointer state)
{
  Traps *self = state;

  for (Kind kind = 0; kind < N_KINDS; kind++)
    g_clear_pointer (&self->counters[kind], cal_trap_counter_free);
  cal_regions_free (self->regions);
  g_free (self->why_untraced);
  g_free (self);
}

static CalId
need_metric (Traps *self, Kind kind)
{
  CalRun *run = self->recording->run;
  CalId id = cal_run_find_metric (run, metric_names[kind]);

  if (id == CAL_NONE)
    id = cal_run_add_metric (run, metric_names[kind], CAL_UNIT_COUNT, CAL_METRIC_KERNEL, 0);
  return self->metrics[kind] = id;
}

/* On failure, errno says why. */
static gboolean
count (Traps *self, Kind kind, guint32 type, guint64 config)
{
  CalTrapKind details = {
    type,
    config,
    .with_kernel = !self->kernel_failure,
    .is_frequent = kind == MINOR_FAULTS || kind == SWITCHES || kind == SYSTEM_CALLS,
    .regions = kind <= MAJOR_FAULTS ? self->regions : NULL,
  };

  if (!(self->counters[kind] = cal_trap_counter_new (self->recording, &details)))
    return FALSE;
  cal_trap_counter_add_metric (self->counters[kind], need_metric (self, kind));
  return TRUE;
}

static void
trace (Traps *self, Kind kind, const char *name, char **why_not)
{
  gint64 id = cal_tracepoint_find (name, why_not);

  if (id >= 0 && !count (self, kind, PERF_TYPE_TRACEPOINT, id) && why_not) {
    g_auto (CalPmuRefusal) refusal = cal_pmu_explain (errno, TRUE);

    *why_not = g_strdup (refusal.cause);
  }
}

static void
add_stackless (Traps *self, CalSample sample, Kind kind, CalPlaceholder frame, gint64 weight)
{
  CalRun *run = self->recording->run;

  if (weight <= 0)
    return;
  sample.weight = weight;
  sample.stack = cal_run_add_node (run, CAL_NONE, frame);
  sample.metric = self->metrics[kind];
  cal_run_add_sample (run, sample);
}

static void
on_switch (CalSample where, const CalSwitches *added, gpointer data)
{
  Traps *self = data;

  self->n_switches += added->voluntary + added->involuntary;
  if (!self->counters[SWITCHES])
    add_stackless (self, where, SWITCHES, CAL_FRAME_NO_STACK,
                   added->voluntary + added->involuntary);
  if (!self->counters[MIGRATIONS])
    add_stackless (self, where, MIGRATIONS, CAL_FRAME_NO_STACK, added->migrations);
}

static void
count_switches (Traps *self)
{
  if (!self->kernel_failure
      && count (self, SWITCHES, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES)
      && count (self, MIGRATIONS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS))
    return;
  need_metric (self, SWITCHES);
  need_metric (self, MIGRATIONS);
  cal_switch_counts_start (self->recording->switches);
  cal_switch_counts_listen (self->recording->switches, on_switch, self);
}

static gpointer
traps_open (CalRecording *recording, GError **error)
{
  Traps *self = g_new0 (Traps, 1);

  self->recording = recording;
  self->regions = cal_regions_new (recording);
  self->kernel_failure = cal_pmu_probe (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, TRUE);
  if (!cal_recording_open_sideband (
          recording, cal_recording_ring_share (CAL_SIDEBAND_RING, G_MAXSIZE, 32), TRUE)
      || !count (self, MINOR_FAULTS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN)
      || !count (self, MAJOR_FAULTS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ)) {
    cal_recording_refuse (errno, error);
    traps_free (self);
    return NULL;
  }
  cal_trap_counter_add_metric (self->counters[MAJOR_FAULTS], self->metrics[MINOR_FAULTS]);
  count_switches (self);
  trace (self, SYSTEM_CALLS, "raw_syscalls/sys_enter", &self->why_untraced);
  trace (self, DEVICE_INTERRUPTS, "irq/irq_handler_entry", NULL);
  trace (self, TIMER_INTERRUPTS, "irq_vectors/local_timer_entry", NULL); /* a device on Arm */
  cal_tally_start (recording->tally, recording->pid);
  return self;
}

static void
traps_collect (gpointer state)
{
  Traps *self = state;

  for (Kind kind = 0; kind < N_KINDS; kind++)
    if (self->counters[kind])
      cal_trap_counter_collect (self->counters[kind]);
}

/* The kernel's totals are not by thread or time, so the first thread has what is missing. */
static void
add_unseen (Traps *self, Kind kind, CalPlaceholder frame, gint64 weight)
{
  CalSample sample = { CAL_ABSENT, .cpu = CAL_NO_CPU };

  add_stackless (self, sample, kind, frame, weight);
  if (kind == MAJOR_FAULTS)
    add_stackless (self, sample, MINOR_FAULTS, frame, weight);
  if (frame == CAL_FRAME_LOST && weight > 0)
    self->recording->run->info->lost += weight;
}

static void
diagnose_counts (CalRun *run, Kind kind, const CalTrapReport *report)
{
  gint64 total = report->seen + report->lost;
  g_autofree char *lost = cal_format_share (report->lost, total);
  g_autofree char *bare = cal_format_share (report->without_callers, total);
  g_autofree char *sampled = cal_format_share (report->sampled, total);
  const char *remedy
      = _ ("Raise “ulimit -l”, lower --stack-size, or measure on a quieter machine.");

  if (report->lost * 1000 > total)
    cal_diagnostics_add (
        run->diagnostics, "lost-samples", CAL_SEVERITY_WARNING, remedy,
        _ ("%s of the %s came too fast to be recorded. They are shown as [lost samples]."), lost,
        metric_names[kind]);
  if (report->without_callers * 20 > total)
    cal_diagnostics_add (run->diagnostics, "traps-without-callers", CAL_SEVERITY_NOTE, remedy,
                         _ ("%s of the %s have their function and line, but no callers, as they "
                            "came too fast. They are under [truncated]."),
                         bare, metric_names[kind]);
  if (report->sampled * 20 > total)
    cal_diagnostics_add (run->diagnostics, "trap-callers-sampled", CAL_SEVERITY_NOTE, NULL,
                         _ ("The callers of %s of the %s are sampled, as they came too fast for a "
                            "stack each. Counts by line and by data are exact."),
                         sampled, metric_names[kind]);
}

static void
diagnose_limits (const Traps *self, gint64 in_kernel, gint64 total)
{
  GArray *diagnostics = self->recording->run->diagnostics;
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (self->kernel_failure, TRUE);
  g_autofree char *share = cal_format_share (in_kernel, total);

  if (in_kernel > FAULTS_OF_AN_EXEC && in_kernel * 20 > total)
    cal_diagnostics_add (
        diagnostics, "faults-in-kernel", CAL_SEVERITY_NOTE,
        self->kernel_failure ? refusal.remedy : NULL,
        self->kernel_failure
            ? _ ("%s of the page faults were taken in the kernel, as when read() fills a new "
                 "buffer. They are shown as [kernel, not sampled].")
            : _ ("%s of the page faults are pages that the kernel filled ahead of use, as for "
                 "MAP_POPULATE or mlock(). They are shown as [kernel, not sampled]."),
        share);
  if (self->kernel_failure)
    cal_diagnostics_add (
        diagnostics, "switches-without-stacks", CAL_SEVERITY_NOTE, refusal.remedy,
        _ ("Context switches and migrations are counted by thread, with no stacks. %s"),
        refusal.cause);
  if (self->why_untraced)
    cal_diagnostics_add (diagnostics, "no-tracepoints", CAL_SEVERITY_NOTE, NULL,
                         _ ("System calls and interrupts were not counted. %s"),
                         self->why_untraced);
}

static void
add_lost_switches (Traps *self)
{
  CalSwitchTotals totals = cal_switch_counts_finish (self->recording->switches);

  if (!totals.doubt)
    return;
  if (!totals.count_doubt)
    add_unseen (self, SWITCHES, CAL_FRAME_LOST,
                totals.sum.voluntary + totals.sum.involuntary - self->n_switches);
  cal_diagnostics_add (self->recording->run->diagnostics, "lost-switches", CAL_SEVERITY_WARNING,
                       _ ("Raise “ulimit -l”, or measure on a quieter machine."),
                       _ ("Context switches and migrations by thread are incomplete. %s"),
                       totals.doubt);
}

static void
traps_finish (gpointer state)
{
  Traps *self = state;
  CalRun *run = self->recording->run;
  const CalCounts *counts = cal_tally_finish (self->recording->tally);
  const gint64 faults[]
      = { counts->of[CAL_TALLY_MINOR_FAULTS], counts->of[CAL_TALLY_MAJOR_FAULTS] };
  gint64 in_kernel = 0, all_faults = 0;
  gsize stack_size = 0;

  for (Kind kind = 0; kind < N_KINDS; kind++) {
    if (!self->counters[kind])
      continue;

    CalTrapReport report = cal_trap_counter_finish (self->counters[kind]);
    gint64 counted = report.seen + report.lost;

    add_unseen (self, kind, CAL_FRAME_LOST, report.lost);
    diagnose_counts (run, kind, &report);
    if (kind > MAJOR_FAULTS)
      continue;

    /* Even root gets no event for the pages that the kernel fills ahead, as for MAP_POPULATE. */
    add_unseen (self, kind, CAL_FRAME_IN_KERNEL, faults[kind] - counted);
    in_kernel += MAX (faults[kind] - counted, 0);
    all_faults += MAX (faults[kind], counted);
    stack_size = MAX (stack_size, report.stack_size);
  }
  if (!self->counters[SWITCHES])
    add_lost_switches (self);
  diagnose_limits (self, in_kernel, all_faults);
  cal_stack_builder_diagnose (self->recording->stacks, stack_size);
}

const CalSourceType cal_traps_source = {
  "traps", traps_open, traps_collect, NULL, traps_finish, traps_free,
};
