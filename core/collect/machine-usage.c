#include "collect/figures.h"
#include "collect/scope.h"
#include "collect/source.h"

#include <glib/gi18n.h>
#include <unistd.h>

/* What the kernel counts for the CPUs and the machine, which stands in for the usage of processes
 * when the whole system is measured. */

/* The first are the columns of a CPU's line in /proc/stat. */
enum {
  USER,
  NICE,
  SYSTEM,
  IDLE,
  IO_WAIT,
  INTERRUPTS,
  SOFT_INTERRUPTS,
  STOLEN,
  SWITCHES,
  FORKS,
  FAULTS,
  MAJOR_FAULTS,
  N_COUNTS
};

typedef struct {
  CalRecording *recording;
  gint64 counts[N_COUNTS];
} MachineUsage;

static void
add_counts (MachineUsage *self, gint64 sign)
{
  g_autofree char *stat = cal_proc_text ("/proc/stat"), *memory = cal_proc_text ("/proc/vmstat");
  g_autoptr (GArray) cpus = cal_scope_cpus (self->recording->spec);

  for (guint i = 0; stat && i < cpus->len; i++) {
    g_autofree char *key = g_strdup_printf ("\ncpu%d ", g_array_index (cpus, int, i));
    char *next = strstr (stat, key);

    next = next ? next + strlen (key) : NULL;
    for (guint column = USER; next && column <= STOLEN; column++)
      self->counts[column]
          += sign * g_ascii_strtoll (next, &next, 10) * (CAL_SECOND / sysconf (_SC_CLK_TCK));
  }
  self->counts[SWITCHES] += sign * MAX (cal_proc_number (stat, "\nctxt "), 0);
  self->counts[FORKS] += sign * MAX (cal_proc_number (stat, "\nprocesses "), 0);
  self->counts[FAULTS] += sign * MAX (cal_proc_number (memory, "\npgfault "), 0);
  self->counts[MAJOR_FAULTS] += sign * MAX (cal_proc_number (memory, "\npgmajfault "), 0);
}

static gpointer
machine_usage_open (CalRecording *recording, GError **error)
{
  MachineUsage *self = g_new0 (MachineUsage, 1);

  self->recording = recording;
  return self;
}

static void
machine_usage_adopt (gpointer state, int pid, int tid)
{
  add_counts (state, -1);
}

static void
machine_usage_stop (gpointer state)
{
  add_counts (state, 1);
}

static void
machine_usage_finish (gpointer state)
{
  const MachineUsage *self = state;
  const gint64 *counts = self->counts;
  /* clang-format off */
  const struct {
    const char *name, *title;
    CalUnit unit;
    gint64 value;
  } rows[] = {
    { "user-time", _("CPU in user mode"), CAL_UNIT_NANOSECONDS, counts[USER] + counts[NICE] },
    { "system-time", _("CPU in the kernel"), CAL_UNIT_NANOSECONDS, counts[SYSTEM] },
    { "interrupt-time", _("CPU in interrupts"), CAL_UNIT_NANOSECONDS,
      counts[INTERRUPTS] + counts[SOFT_INTERRUPTS] },
    { "idle-time", _("CPU idle"), CAL_UNIT_NANOSECONDS, counts[IDLE] + counts[IO_WAIT] },
    { "stolen-time", _("CPU taken by a hypervisor"), CAL_UNIT_NANOSECONDS, counts[STOLEN] },
    { "machine-switches", _("Context switches, on all CPUs"), CAL_UNIT_COUNT, counts[SWITCHES] },
    { "machine-tasks", _("New processes and threads, on all CPUs"), CAL_UNIT_COUNT, counts[FORKS] },
    { "machine-faults", _("Page faults, on all CPUs"), CAL_UNIT_COUNT, counts[FAULTS] },
    { "machine-major-faults", _("Major page faults, on all CPUs"), CAL_UNIT_COUNT,
      counts[MAJOR_FAULTS] },
  };
  /* clang-format on */

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    cal_add_kernel_figure (self->recording->run, "system", rows[i].name, rows[i].title,
                           rows[i].unit, MAX (rows[i].value, 0), NULL);
}

const CalSourceType cal_machine_usage_source = {
  "machine-usage",
  machine_usage_open,
  NULL,
  machine_usage_stop,
  machine_usage_finish,
  g_free,
  machine_usage_adopt,
  CAL_CAN_PAUSE | CAL_CAN_CHOOSE | CAL_CAN_SYSTEM,
};
