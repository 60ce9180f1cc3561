#include "collect/figures.h"
#include "collect/source.h"
#include "collect/switch-counts.h"

#include <glib/gi18n.h>

/* The kernel's own counts for the whole run, which need no counters. */

static gpointer
event_totals_open (CalRecording *recording, GError **error)
{
  cal_tally_start (recording->tally, recording->pid);
  cal_switch_counts_start (recording->switches);
  return recording;
}

static void
event_totals_finish (gpointer state)
{
  CalRecording *recording = state;
  CalRun *run = recording->run;
  const CalCounts *counts = cal_tally_finish (recording->tally);
  CalSwitchTotals switches = cal_switch_counts_finish (recording->switches);
  CalSwitches sum = switches.sum;

  if (recording->plan->why_no_counters && !recording->plan->names_counts)
    cal_add_kernel_figure (run, "events", "hardware", _ ("Cycles, instructions, misses"),
                           CAL_UNIT_COUNT, CAL_ABSENT, recording->plan->why_no_counters)
        ->source
        = CAL_METRIC_HARDWARE;
  /* clang-format off */
  cal_add_kernel_figure (run, "events", "page-faults", _("Page faults"), CAL_UNIT_COUNT,
                         counts->of[CAL_TALLY_MINOR_FAULTS] + counts->of[CAL_TALLY_MAJOR_FAULTS],
                         cal_counts_doubt (counts));
  cal_add_kernel_figure (run, "events", "context-switches", _("Context switches"), CAL_UNIT_COUNT,
                         sum.voluntary == CAL_ABSENT ? CAL_ABSENT : sum.voluntary + sum.involuntary,
                         switches.count_doubt);
  cal_add_kernel_figure (run, "events", "migrations", _("Moves between CPUs"), CAL_UNIT_COUNT,
                         sum.migrations, switches.doubt);
  /* clang-format on */
}

const CalSourceType cal_event_totals_source = {
  "event-totals",
  event_totals_open,
  .finish = event_totals_finish,
  .abilities = CAL_CAN_DO_PART,
};
