#include "collect/timers/diagnostics.h"

#include "collect/timers/inbox.h"
#include "model/error.h"
#include "pmu-event.h"

#include <glib/gi18n.h>

#define NOTICEABLE (20 * CAL_MILLISECOND)

/* clang-format off */
static const struct {
  const char *cause, *remedy;
} obstacles[CAL_N_OBSTACLES] = {
  [CAL_OBSTACLE_STATIC] = {
    N_("it is linked statically, as most Go programs are"),
    N_("Or link the program dynamically; for Go, build with -ldflags=-linkmode=external.") },
  [CAL_OBSTACLE_OTHER_MACHINE] = {
    N_("it is a 32-bit program, or one for another processor"),
    N_("Or build the program for this machine’s 64-bit mode.") },
  [CAL_OBSTACLE_OTHER_LIBC] = {
    N_("it uses another C library than caliper does, such as musl"),
    N_("Or build the program with this system’s C library.") },
  [CAL_OBSTACLE_PRIVILEGED] = {
    N_("it gains privileges when it starts or you may not read it"),
    N_("Or measure a plain copy of the program.") },
  [CAL_OBSTACLE_OUT_OF_REACH] = {
    N_("it runs as another user, or in a sandbox or root folder that hides caliper’s /proc"),
    N_("Or run caliper itself as that user and in that sandbox.") },
};
/* clang-format on */

const char *
cal_obstacle_cause (CalObstacle obstacle)
{
  return _ (obstacles[obstacle].cause);
}

const char *
cal_obstacle_remedy (CalObstacle obstacle)
{
  return _ (obstacles[obstacle].remedy);
}

gboolean
cal_timers_refuse (int denial, const char *reason, const char *way_out, GError **error)
{
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (denial, FALSE);
  g_autofree char *text = g_strjoin (" ", refusal.cause, reason, refusal.remedy, way_out, NULL);

  return cal_fail (error, CAL_ERROR_DENIED, "%s", text);
}

void
cal_timers_label (CalRun *run, gint64 period, gboolean wants_waits)
{
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (cal_perf_denial (), FALSE);
  g_autofree char *interval = cal_format_quantity (CAL_UNIT_NANOSECONDS, period);
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (
      text,
      period > cal_kernel_tick ()
          ? _ ("%s Timers in a preloaded library sampled the program instead, every %s. Time in "
               "the kernel counts for the function that entered it.")
          : _ ("%s Timers in a preloaded library sampled the program instead, every %s, which is "
               "the fastest that they go. Time in the kernel counts for the function that entered "
               "it."),
      refusal.cause, interval);
  if (wants_waits && cal_has_schedules ())
    g_string_append_printf (text, " %s",
                            _ ("Each thread’s blocked and preempted time is the scheduler’s count, "
                               "shared among its waits by sampling."));
  cal_diagnostics_add (run->diagnostics, CAL_TIMERS_DIAGNOSTIC, CAL_SEVERITY_NOTE, refusal.remedy,
                       "%s", text->str);

  if (wants_waits && !cal_has_schedules ())
    cal_diagnostics_add (run->diagnostics, "no-waits", CAL_SEVERITY_WARNING, refusal.remedy,
                         _ ("Blocked and preempted time were not measured, because this kernel "
                            "gives neither perf events nor /proc/PID/schedstat."));
}

static CalSeverity
severity_of (const CalTimersReport *report, gint64 time)
{
  return time * 5 > report->facts.total ? CAL_SEVERITY_WARNING : CAL_SEVERITY_NOTE;
}

/* Tells whether there were any. */
static gboolean
diagnose_unserved (CalRun *run, const CalTimersReport *report, const char *allow_perf)
{
  gboolean any = FALSE;

  for (CalObstacle obstacle = 0; obstacle < CAL_N_OBSTACLES; obstacle++) {
    const CalUnserved *unserved = &report->unserved[obstacle];

    if (unserved->n_programs == 0)
      continue;

    g_autofree char *remedy = g_strjoin (" ", allow_perf, cal_obstacle_remedy (obstacle), NULL);
    cal_diagnostics_add (
        run->diagnostics, "unsampled-program", CAL_SEVERITY_WARNING, remedy,
        ngettext ("Timers could not sample “%s” or its children, because %s. That happened to %u "
                  "process, whose time is shown as [lost samples].",
                  "Timers could not sample “%s” or its children, because %s. That happened to %u "
                  "processes, whose time is shown as [lost samples].",
                  unserved->n_programs),
        unserved->example, cal_obstacle_cause (obstacle), unserved->n_programs);
    any = TRUE;
  }
  return any;
}

static void
diagnose_gap (CalRun *run, const CalTimersReport *report, const char *allow_perf)
{
  gint64 gap = report->unsampled.unexplained;
  g_autofree char *time = cal_format_quantity (CAL_UNIT_NANOSECONDS, gap);

  if (report->timer_failure)
    cal_diagnostics_add (run->diagnostics, "no-timer", CAL_SEVERITY_WARNING,
                         _ ("Raise “ulimit -i”, and allow timer_create in the sandbox."),
                         _ ("Some threads were not sampled, because they could not have a timer "
                            "(%s). Their time is shown as [lost samples]."),
                         g_strerror (report->timer_failure));
  else if (gap > 0 && report->signal_taker)
    cal_diagnostics_add (run->diagnostics, "signal-taken", severity_of (report, gap), allow_perf,
                         _ ("“%s” took over or blocked SIGURG, which the timers need. %s of CPU "
                            "time has no samples, and is shown as [lost samples]."),
                         report->signal_taker, time);
  else if (gap > 0)
    cal_diagnostics_add (
        run->diagnostics, "unexplained-time", severity_of (report, gap), allow_perf,
        _ ("%s of CPU time has no samples, and is shown as [lost samples]. Timers miss the loading "
           "of a program and its libraries’ constructors, code that runs with SIGURG blocked, and "
           "tasks that are started by raw system calls or in a new PID namespace."),
        time);
}

static void
diagnose_losses (CalRun *run, const CalTimersReport *report)
{
  const CalRunInfo *info = run->info;
  g_autofree char *share = cal_format_share (info->lost, info->lost + info->samples);
  const char *remedy = _ ("Sample less often with -s, or measure when the machine is less busy.");

  if (info->lost > 0)
    cal_diagnostics_add (
        run->diagnostics, "lost-samples",
        info->lost * 100 > info->samples ? CAL_SEVERITY_WARNING : CAL_SEVERITY_NOTE, remedy,
        _ ("%s of the samples were lost, because the timers’ buffer filled before "
           "it could be read. Their time is shown as [lost samples]."),
        share);
  if (report->lost_others > 0)
    cal_diagnostics_add (run->diagnostics, "lost-events", CAL_SEVERITY_WARNING, remedy,
                         _ ("Some reports of new processes, threads and libraries were lost, "
                            "because a buffer filled before it could be read. Names may be missing "
                            "or wrong."));
}

static void
diagnose_short_tasks (CalRun *run, const CalTimersReport *report, const char *allow_perf)
{
  gint64 time = report->unsampled.too_short;
  g_autofree char *share = cal_format_share (time, report->facts.total);
  g_autofree char *interval = cal_format_quantity (CAL_UNIT_NANOSECONDS, report->facts.period);
  g_autofree char *remedy
      = g_strdup_printf (_ ("Perf events can sample more often. %s"), allow_perf);

  gboolean only_waited
      = cal_run_find_metric (run, "blocked") != CAL_NONE && run->info->wall > NOTICEABLE;

  if (run->info->samples == 0 && report->facts.total <= NOTICEABLE && !only_waited)
    cal_diagnostics_add (
        run->diagnostics, "too-short", CAL_SEVERITY_WARNING,
        _ ("Give the program, or each of its threads, more work."),
        _ ("The program used too little CPU time for a sample every %s to catch any."), interval);
  else if (time >= NOTICEABLE && time * 20 > report->facts.total)
    cal_diagnostics_add (
        run->diagnostics, "too-short", severity_of (report, time), remedy,
        _ ("%s of the CPU time was spent in loading programs, or in threads or processes that "
           "ended before their next sample, which comes every %s. It is shown as [too short to "
           "sample]."),
        share, interval);
}

void
cal_timers_diagnose (CalRun *run, const CalTimersReport *report)
{
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (cal_perf_denial (), FALSE);

  if (!report->library_started) {
    cal_diagnostics_add (run->diagnostics, "timers-not-started", CAL_SEVERITY_ERROR, refusal.remedy,
                         _ ("Nothing was sampled, because the preloaded library never started: the "
                            "program ended while it was loading, or a security policy kept the "
                            "library out."));
    return;
  }
  diagnose_losses (run, report);
  if (!diagnose_unserved (run, report, refusal.remedy) || report->signal_taker
      || report->timer_failure)
    diagnose_gap (run, report, refusal.remedy);
  diagnose_short_tasks (run, report, refusal.remedy);
}
