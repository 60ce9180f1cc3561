#include "formats/import/perf-parts.h"

#include <glib/gi18n.h>

static void
diagnose_omissions (CalPerfRun *self, const CalPerfOmissions *omissions)
{
  GArray *diagnostics = self->run->diagnostics;
  g_autofree char *trace_size = cal_format_quantity (CAL_UNIT_BYTES, omissions->trace_bytes);

  if (omissions->is_cut) {
    self->run->info->status = CAL_RUN_INTERRUPTED;
    cal_diagnostics_add (
        diagnostics, "cut-off", CAL_SEVERITY_WARNING,
        _ ("End “perf record” with Ctrl+C or SIGINT, so that it can finish its file."),
        _ ("The recording is cut off at byte %lu. The samples before that were read."),
        (gulong)omissions->end);
  } else if (omissions->lacks_facts) {
    cal_diagnostics_add (diagnostics, "cut-off", CAL_SEVERITY_WARNING, _ ("Copy the file again."),
                         _ ("The recording is cut off or damaged after byte %lu. It has all its "
                            "samples, but lacks some of "
                            "its facts, such as build IDs and the names of events."),
                         (gulong)omissions->end);
  }
  if (omissions->unknown_records > 0)
    cal_diagnostics_add (diagnostics, "unknown-records", CAL_SEVERITY_NOTE, NULL,
                         ngettext ("%'lu record of an unknown type was skipped.",
                                   "%'lu records of unknown types were skipped.",
                                   omissions->unknown_records),
                         (gulong)omissions->unknown_records);
  if (omissions->stray_samples > 0)
    cal_diagnostics_add (
        diagnostics, "unknown-event", CAL_SEVERITY_WARNING, NULL,
        ngettext (
            "%'lu sample was skipped, as it is of no event that the recording describes.",
            "%'lu samples were skipped, as they are of no event that the recording describes.",
            omissions->stray_samples),
        (gulong)omissions->stray_samples);
  if (omissions->trace_records > 0)
    cal_diagnostics_add (diagnostics, "trace-skipped", CAL_SEVERITY_NOTE,
                         _ ("“perf inject --itrace” makes samples of it."),
                         ngettext ("%'lu piece of processor trace, of %s, was skipped.",
                                   "%'lu pieces of processor trace, %s in all, were skipped.",
                                   omissions->trace_records),
                         (gulong)omissions->trace_records, trace_size);
}

static void
diagnose_losses (CalPerfRun *self)
{
  CalRunInfo *info = self->run->info;
  const CalPerfEvent *first = self->header->events->pdata[0];

  /* Where the kernel counts losses by event, perf adds those counts, which repeat the rings'. */
  info->lost = first->attr.read_format & CAL_PMU_FORMAT_LOST ? MAX (self->lost, self->lost_samples)
                                                             : self->lost + self->lost_samples;
  if (info->lost > 0)
    cal_diagnostics_add (
        self->run->diagnostics, "lost-samples",
        info->lost > info->samples / 100 ? CAL_SEVERITY_WARNING : CAL_SEVERITY_NOTE,
        _ ("Record with a lower rate (-F), or with larger rings (-m)."),
        ngettext ("%'ld sample was lost while recording, so totals are too low.",
                  "%'ld samples were lost while recording, so totals are too low.", info->lost),
        (long)info->lost);
  if (self->throttles > 0)
    cal_diagnostics_add (self->run->diagnostics, "throttled", CAL_SEVERITY_WARNING,
                         _ ("Record with a lower rate (-F) or a longer period (-c)."),
                         ngettext ("The kernel paused the sampling %'ld time, as it came too "
                                   "often, so totals are too low.",
                                   "The kernel paused the sampling %'ld times, as it came too "
                                   "often, so totals are too low.",
                                   self->throttles),
                         (long)self->throttles);
}

static void
diagnose_stacks (CalPerfRun *self)
{
  CalRunInfo *info = self->run->info;
  g_autofree char *capped = cal_format_share (self->n_capped, info->samples);
  g_autofree char *unwound = cal_format_share (info->truncated - self->n_capped, info->samples);

  if (!self->has_callers && info->samples > 0)
    cal_diagnostics_add (self->run->diagnostics, "no-stacks", CAL_SEVERITY_NOTE,
                         _ ("Record with --call-graph dwarf, or with -g."),
                         _ ("The recording has no stacks, so callers are unknown and each total is "
                            "the function's own cost."));
  if (self->n_capped * 200 > info->samples)
    cal_diagnostics_add (
        self->run->diagnostics, "stack-too-deep", CAL_SEVERITY_NOTE,
        _ ("Self costs are right. For whole stacks, record with --call-graph dwarf."),
        _ ("%s of the stacks are cut short at the most frames that the kernel or the processor "
           "keeps."),
        capped);
  if ((info->truncated - self->n_capped) * 200 > info->samples)
    cal_diagnostics_add (self->run->diagnostics, "stack-not-unwound",
                         (info->truncated - self->n_capped) * 20 > info->samples
                             ? CAL_SEVERITY_WARNING
                             : CAL_SEVERITY_NOTE,
                         _ ("Self costs are right. Unwinding needs the recorded binaries "
                            "(--module-search-path) and a copy of the "
                            "whole stack (“perf record --call-graph dwarf,32768”)."),
                         _ ("%s of the stacks could not be unwound to their roots."), unwound);
}

static void
add_count (CalRun *run, const char *name, const char *title, gint64 value)
{
  cal_run_add_figure (run, (CalFigure){ (char *)"events", (char *)name, (char *)title,
                                        CAL_UNIT_COUNT, CAL_METRIC_IMPORTED, value, CAL_ABSENT });
}

void
cal_perf_diagnose (CalPerfRun *self, const CalPerfOmissions *omissions)
{
  diagnose_omissions (self, omissions);
  diagnose_losses (self);
  diagnose_stacks (self);
  if (self->switches > 0)
    add_count (self->run, "context-switches", _ ("Context switches"), self->switches);

  /* Kernels before 4.17 do not mark them, so none may mean unknown. */
  if (self->preemptions > 0)
    add_count (self->run, "preemptions", _ ("Preemptions"), self->preemptions);
}
