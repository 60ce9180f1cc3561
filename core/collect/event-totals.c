#include "collect/figures.h"
#include "collect/source.h"
#include "collect/switch-counts.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>

/* Counts a few events over the whole run: few enough to fit the counters of most processors. */

/* clang-format off */
static const struct {
  const char *name, *title;
  guint64 config;
} hardware[] = {
  { "cycles", N_("Cycles"), PERF_COUNT_HW_CPU_CYCLES },
  { "instructions", N_("Instructions"), PERF_COUNT_HW_INSTRUCTIONS },
  { "branches", N_("Branches"), PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
  { "branch-misses", N_("Mispredicted branches"), PERF_COUNT_HW_BRANCH_MISSES },
  { "cache-misses", N_("Cache misses"), PERF_COUNT_HW_CACHE_MISSES },
};
/* clang-format on */

typedef struct {
  CalRecording *recording;
  CalPmuEvent *events[G_N_ELEMENTS (hardware)]; /* NULL for those that did not open */
  int failure;                                  /* the errno of the first of them */
  gboolean with_kernel;
} EventTotals;

static gpointer
event_totals_open (CalRecording *recording, GError **error)
{
  EventTotals *self = g_new0 (EventTotals, 1);

  self->recording = recording;
  self->with_kernel = cal_pmu_probe (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, TRUE) == 0;
  for (guint i = 0; i < G_N_ELEMENTS (hardware); i++) {
    CalPmuRequest request = { { PERF_TYPE_HARDWARE, .config = hardware[i].config,
                                .exclude_kernel = !self->with_kernel, .exclude_hv = TRUE } };

    self->events[i] = cal_recording_open_event (recording, &request);
    if (!self->events[i] && !self->failure)
      self->failure = errno;
  }
  cal_tally_start (recording->tally, recording->pid);
  cal_switch_counts_start (recording->switches);
  return self;
}

static void
add_hardware (const EventTotals *self, const char *name, const char *title, gint64 value,
              const char *reason)
{
  cal_add_kernel_figure (self->recording->run, "events", name, title, CAL_UNIT_COUNT, value, reason)
      ->source
      = CAL_METRIC_HARDWARE;
}

/* FALSE if the event never had a counter. */
static gboolean
add_counted (const EventTotals *self, guint index)
{
  double share = cal_pmu_event_share (self->events[index]);
  g_autoptr (GString) note = g_string_new (self->with_kernel ? NULL : _ ("In user mode."));

  if (share <= 0)
    return FALSE;
  if (share < 0.9995) {
    g_string_append (note, note->len ? " " : "");
    g_string_append_printf (note, _ ("Estimated from %.1f%% of the time."), 100 * share);
  }
  add_hardware (self, hardware[index].name, _ (hardware[index].title),
                cal_pmu_event_count (self->events[index]) / share, note->len ? note->str : NULL);
  return TRUE;
}

static void
add_hardware_events (const EventTotals *self)
{
  g_autoptr (GString) missing = g_string_new (NULL);
  guint n_counted = 0;

  for (guint i = 0; i < G_N_ELEMENTS (hardware); i++)
    if (self->events[i] && add_counted (self, i))
      n_counted++;
    else
      g_string_append_printf (missing, "%s%s", missing->len ? ", " : "", _ (hardware[i].title));
  if (missing->len == 0)
    return;

  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (self->failure, FALSE);
  const char *reason = refusal.cause;

  if (self->failure == 0)
    reason = _ ("No hardware counter was free.");
  else if (self->failure == ENOENT)
    reason = n_counted ? _ ("This processor does not count them.")
                       : _ ("This machine has no hardware counters.");
  add_hardware (self, "hardware", n_counted ? missing->str : _ ("Cycles, instructions, misses"),
                CAL_ABSENT, reason);
}

static void
event_totals_finish (gpointer state)
{
  const EventTotals *self = state;
  CalRun *run = self->recording->run;
  const CalCounts *counts = cal_tally_finish (self->recording->tally);
  CalSwitchTotals switches = cal_switch_counts_finish (self->recording->switches);
  CalSwitches sum = switches.sum;

  add_hardware_events (self);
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
  .free = g_free,
};
