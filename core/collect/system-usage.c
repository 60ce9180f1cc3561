#include "collect/call-times.h"
#include "collect/figures.h"
#include "collect/option-values.h"
#include "collect/source.h"
#include "collect/switch-counts.h"

#include <glib/gi18n.h>

/* Totals of what the run asked of the system. */

typedef struct {
  CalRecording *recording;
  CalSystemParts parts;
  CalCallTimes *calls; /* or NULL */
} SystemUsage;

static void
system_usage_free (gpointer state)
{
  SystemUsage *self = state;

  g_clear_pointer (&self->calls, cal_call_times_free);
  g_free (self);
}

static gpointer
system_usage_open (CalRecording *recording, GError **error)
{
  const char *wanted = cal_settings_text (recording->spec->settings, CAL_OPTION_SYSTEM_USAGE);
  SystemUsage *self = g_new0 (SystemUsage, 1);

  self->recording = recording;
  cal_parse_system_usage (wanted ? wanted : "all", &self->parts, NULL);
  cal_tally_start (recording->tally, recording->pid);
  if (self->parts & (CAL_SYSTEM_RUN_STATUS | CAL_SYSTEM_CPU))
    cal_switch_counts_start (recording->switches);
  if (self->parts & CAL_SYSTEM_CALLS)
    self->calls = cal_call_times_open (recording, wanted != NULL,
                                       cal_run_find_metric (recording->run, "blocked") == CAL_NONE);
  return self;
}

static void
system_usage_collect (gpointer state)
{
  SystemUsage *self = state;

  if (self->calls)
    cal_call_times_collect (self->calls);
}

static void
system_usage_stop (gpointer state)
{
  SystemUsage *self = state;

  if (self->calls)
    cal_call_times_stop (self->calls);
}

static void
add (CalRun *run, const char *name, const char *title, CalUnit unit, gint64 value,
     const char *reason)
{
  cal_add_kernel_figure (run, "system", name, title, unit, value, reason);
}

static void
add_cpu_time (CalRun *run, const char *name, const char *title, gint64 time)
{
  add (run, name, title, CAL_UNIT_NANOSECONDS, time,
       time == CAL_ABSENT ? _ ("The kernel forgets children that nobody waits for.") : NULL);
}

/* clang-format off */
static void
add_run_status (CalRun *run, const CalSwitchTotals *switches)
{
  const CalRunInfo *info = run->info;

  add_cpu_time (run, "running", _("Threads running"),
                info->user == CAL_ABSENT ? CAL_ABSENT : info->user + info->system);
  add (run, "runnable", _("Threads ready to run"), CAL_UNIT_NANOSECONDS,
       switches->sum.preempted, switches->doubt);
  add (run, "waiting", _("Threads waiting"), CAL_UNIT_NANOSECONDS,
       switches->sum.blocked, switches->doubt);
}

static void
add_cpu (CalRun *run, const CalCounts *counts, const CalSwitchTotals *switches)
{
  const char *doubt = cal_counts_doubt (counts);

  add_cpu_time (run, "user-time", _("CPU in user mode"), run->info->user);
  add_cpu_time (run, "system-time", _("CPU in the kernel"), run->info->system);
  add (run, "voluntary-switches", _("Switches to wait"), CAL_UNIT_COUNT,
       switches->sum.voluntary, switches->count_doubt);
  add (run, "involuntary-switches", _("Switches by preemption"), CAL_UNIT_COUNT,
       switches->sum.involuntary, switches->count_doubt);
  add (run, "migrations", _("Moves between CPUs"), CAL_UNIT_COUNT,
       switches->sum.migrations, switches->doubt);
  add (run, "minor-faults", _("Minor page faults"), CAL_UNIT_COUNT,
       counts->of[CAL_TALLY_MINOR_FAULTS], doubt);
  add (run, "major-faults", _("Major page faults"), CAL_UNIT_COUNT,
       counts->of[CAL_TALLY_MAJOR_FAULTS], doubt);
}

static void
add_io (CalRun *run, const CalCounts *counts)
{
  const struct {
    const char *name, *title;
    CalUnit unit;
    CalTallyItem item;
  } rows[] = {
    { "read-bytes", _("Read"), CAL_UNIT_BYTES, CAL_TALLY_READ_BYTES },
    { "read-calls", _("Calls that read"), CAL_UNIT_COUNT, CAL_TALLY_READ_CALLS },
    { "written-bytes", _("Written"), CAL_UNIT_BYTES, CAL_TALLY_WRITTEN_BYTES },
    { "write-calls", _("Calls that wrote"), CAL_UNIT_COUNT, CAL_TALLY_WRITE_CALLS },
    { "storage-read-bytes", _("Fetched from storage"), CAL_UNIT_BYTES, CAL_TALLY_FROM_STORAGE },
    { "storage-written-bytes", _("Sent to storage"), CAL_UNIT_BYTES, CAL_TALLY_TO_STORAGE },
  };

  if (counts->lacks_io) {
    add (run, "io", _("Reads and writes"), CAL_UNIT_BYTES, CAL_ABSENT,
         _("The kernel does not tell you those of every process."));
    return;
  }
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    add (run, rows[i].name, rows[i].title, rows[i].unit, counts->of[rows[i].item],
         cal_counts_doubt (counts));
}
/* clang-format on */

static void
system_usage_finish (gpointer state)
{
  SystemUsage *self = state;
  CalRun *run = self->recording->run;
  const CalCounts *counts = cal_tally_finish (self->recording->tally);
  CalSwitchTotals switches = cal_switch_counts_finish (self->recording->switches);

  if (self->parts & CAL_SYSTEM_RUN_STATUS)
    add_run_status (run, &switches);
  if (self->parts & CAL_SYSTEM_CPU)
    add_cpu (run, counts, &switches);
  if (self->parts & CAL_SYSTEM_IO)
    add_io (run, counts);
  if (self->calls)
    cal_call_times_finish (self->calls);
}

const CalSourceType cal_system_usage_source = {
  "system-usage",      system_usage_open, system_usage_collect,         system_usage_stop,
  system_usage_finish, system_usage_free, .abilities = CAL_CAN_DO_PART,
};
