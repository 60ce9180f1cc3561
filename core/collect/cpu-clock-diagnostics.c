#include "collect/cpu-clock.h"
#include "pmu-event.h"

#include <glib/gi18n.h>

/* Less unsampled time than this is within the noise of the kernel's accounting. */
#define NOTICEABLE (20 * CAL_MILLISECOND)

static char *
format_time (gint64 time)
{
  return cal_format_quantity (CAL_UNIT_NANOSECONDS, time);
}

static gboolean
exceeds (const CalClockReport *report, gint64 time, int percent)
{
  return time * 100 > report->facts.total * percent;
}

static CalSeverity
severity_of (const CalClockReport *report, gint64 time)
{
  return exceeds (report, time, 20) ? CAL_SEVERITY_WARNING : CAL_SEVERITY_NOTE;
}

static void
diagnose_losses (CalRun *run, const CalClockReport *report)
{
  const CalRunInfo *info = run->info;

  if (info->lost > 0) {
    g_autofree char *count = cal_format_quantity (CAL_UNIT_COUNT, info->lost);
    g_autofree char *share = cal_format_share (info->lost, info->lost + info->samples);

    cal_diagnostics_add (run->diagnostics, "lost-samples",
                         info->lost * 100 > info->samples ? CAL_SEVERITY_WARNING
                                                          : CAL_SEVERITY_NOTE,
                         _ ("Sample less often with -s, copy less with --stack-size, or measure "
                            "when the machine is less busy."),
                         ngettext ("%s sample (%s) was lost, because a buffer filled before it "
                                   "could be read. Its time is shown as [lost samples].",
                                   "%s samples (%s) were lost, because a buffer filled before "
                                   "it could be read. Their time is shown as [lost samples].",
                                   info->lost),
                         count, share);
  }
  if (report->throttles > 0)
    cal_diagnostics_add (
        run->diagnostics, "throttled", CAL_SEVERITY_WARNING,
        _ ("Sample less often with -s, or raise kernel.perf_event_max_sample_rate."),
        _ ("The kernel paused sampling, because it allows only %d samples a second. That time is "
           "shown as [lost samples]."),
        (int)cal_pmu_setting ("perf_event_max_sample_rate", 0));
  if (report->lost_sideband > 0)
    cal_diagnostics_add (
        run->diagnostics, "lost-events", CAL_SEVERITY_WARNING,
        _ ("Measure when the machine is less busy, or raise “ulimit -l”."),
        _ ("Some reports of new processes, threads and libraries were lost, because a buffer "
           "filled before it could be read. Names may be missing or wrong."));
  if (report->unsampled.unexplained > 0) {
    g_autofree char *time = format_time (report->unsampled.unexplained);

    cal_diagnostics_add (
        run->diagnostics, "unexplained-time", severity_of (report, report->unsampled.unexplained),
        _ ("Measure set-user-ID programs as the user that they become. Otherwise sample less often "
           "with -s."),
        _ ("The kernel gave no samples for %s of CPU time, which is shown as [lost samples]. It "
           "does not sample set-user-ID programs, and skips samples when its timer is late."),
        time);
  }
}

static void
diagnose_kernel (CalRun *run, const CalClockReport *report)
{
  gint64 time = report->unsampled.in_kernel;

  if (report->facts.kernel_sampled || time < NOTICEABLE || !exceeds (report, time, 5))
    return;

  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (report->kernel_failure, TRUE);
  g_autofree char *share = cal_format_share (time, report->facts.total);
  cal_diagnostics_add (run->diagnostics, "kernel-not-sampled", severity_of (report, time),
                       refusal.remedy,
                       _ ("%s of the CPU time was spent in the kernel, which you may not sample. "
                          "It is shown as [kernel, not sampled], with no callers. %s"),
                       share, refusal.cause);
}

/* A round period, in microseconds, that gives a short task about ten samples. */
static int
catching_period (const CalClockReport *report)
{
  static const int periods[] = { 50000, 10000, 5000, 1000, 500, 250, 100 };
  gint64 wanted = MIN (report->short_task_time / 10, report->facts.period / 2);

  for (guint i = 0; i < G_N_ELEMENTS (periods); i++)
    if (periods[i] * CAL_MICROSECOND <= wanted)
      return periods[i];
  return 50;
}

static void
diagnose_short_tasks (CalRun *run, const CalClockReport *report)
{
  gint64 time = report->unsampled.too_short;
  gboolean hardly_ran = run->info->samples == 0 && report->facts.total <= NOTICEABLE;

  /* A program that only waits has a profile all the same. */
  if (hardly_ran && cal_run_find_metric (run, "blocked") != CAL_NONE
      && run->info->wall > NOTICEABLE)
    return;
  if (!report->clock_ran || (!hardly_ran && (time < NOTICEABLE || !exceeds (report, time, 5))))
    return;

  int period = catching_period (report);
  g_autofree char *share = cal_format_share (time, report->facts.total);
  g_autofree char *interval = format_time (report->facts.period);
  g_autofree char *remedy
      = period * CAL_MICROSECOND < MIN (report->facts.period, report->short_task_time)
            ? g_strdup_printf (_ ("Measure again with -s %dus."), period)
            : g_strdup (_ ("Give the program, or each of its threads, more work."));

  if (hardly_ran)
    cal_diagnostics_add (
        run->diagnostics, "too-short", CAL_SEVERITY_WARNING, remedy,
        _ ("The program used too little CPU time for a sample every %s to catch any."), interval);
  else
    cal_diagnostics_add (
        run->diagnostics, "too-short", severity_of (report, time), remedy,
        _ ("%s of the CPU time was spent in threads or processes that ended before their next "
           "sample, which comes every %s. It is shown as [too short to sample]."),
        share, interval);
}

static void
diagnose_buffers (CalRun *run, const CalClockReport *report)
{
  if (report->ring_size == report->wanted_ring_size
      || (report->ring_size >= CAL_USUAL_RING && run->info->lost == 0))
    return;

  g_autofree char *size = cal_format_quantity (CAL_UNIT_BYTES, report->ring_size);
  g_autofree char *wanted = cal_format_quantity (CAL_UNIT_BYTES, report->wanted_ring_size);
  cal_diagnostics_add (run->diagnostics, "small-buffers", CAL_SEVERITY_NOTE,
                       _ ("If samples are lost, raise “ulimit -l” or kernel.perf_event_mlock_kb."),
                       _ ("The sample buffers had %s for each CPU instead of %s, because you may "
                          "lock no more memory."),
                       size, wanted);
  if (report->reduced_stack_size > 0)
    cal_diagnostics_add (
        run->diagnostics, "small-stack-copies", CAL_SEVERITY_WARNING,
        _ ("Raise “ulimit -l” or kernel.perf_event_mlock_kb, or let other profilers finish."),
        _ ("Samples copied only %u KB of the stack, to fit the small buffers."),
        (guint)(report->reduced_stack_size / 1024));
}

static void
diagnose_coarse_period (CalRun *run, const CalClockReport *report)
{
  if (report->facts.coarse_period == 0)
    return;

  g_autofree char *coarse = format_time (report->facts.coarse_period);
  cal_diagnostics_add (
      run->diagnostics, "coarse-sampling", CAL_SEVERITY_NOTE,
      _ ("For more samples, measure for longer, or keep the period with -s 1ms."),
      _ ("At times the CPU was sampled only every %s, because the threads switched "
         "so often that the sampling timer would have slowed them. Each sample is "
         "weighted by its period."),
      coarse);
}

void
cal_cpu_clock_diagnose (CalRun *run, const CalClockReport *report)
{
  diagnose_losses (run, report);
  diagnose_kernel (run, report);
  diagnose_short_tasks (run, report);
  diagnose_buffers (run, report);
  diagnose_coarse_period (run, report);
}
