#include "collect/figures.h"
#include "collect/option-values.h"
#include "collect/poller.h"
#include "collect/source.h"
#include "pmu-event.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Reads how much memory the run's processes have resident. The kernel keeps that as a number, but
 * walks the page tables to tell how much is shared, so that is asked for less often. */

#define KB 1024
#define SHORTEST_INTERVAL (4 * CAL_MILLISECOND)

/* The interval is this part of the time so far, so a day takes about 2,000 readings. */
#define RESOLUTION 150

/* Rests are this many times as long as the work before them. */
#define PATIENCE 150
#define EARLY_PATIENCE 40
#define EARLY (300 * CAL_MILLISECOND)
#define PATIENCE_WITH_PERIOD 10

/* What the launcher can touch between the reading of its peak and its exec. */
#define LAUNCH_SLACK ((gint64)512 * KB)

enum {
  RESIDENT,
  SHARED,
  PRIVATE,
  PROPORTIONAL,
  N_GAUGES,
};

typedef struct {
  CalRecording *recording;
  CalPoller *poller;
  CalId first_gauge;
  gint64 period;      /* or CAL_ABSENT */
  gint64 peak_before; /* the launcher's, or that of an attached process before the run */

  /* The poller's. */
  gint64 next_walk;
  gint64 peak;    /* the highest that the kernel has told of */
  gint64 largest; /* the most that one process had in a reading */
  gboolean was_denied;
} MemoryUsage;

/* The sum of two of a file's sizes. The second key may be NULL. */
static gint64
bytes (const char *text, const char *key, const char *other_key)
{
  return KB
         * (MAX (cal_proc_number (text, key), 0)
            + (other_key ? MAX (cal_proc_number (text, other_key), 0) : 0));
}

/* As between vfork() and exec. */
static gboolean
borrows_memory (const CalLiveThread *thread)
{
  return thread->forked_from
         && syscall (SYS_kcmp, thread->pid, thread->forked_from, KCMP_VM, 0, 0) == 0;
}

/* Whether the kernel keeps us from a task's mappings, as it does if that has changed its user. */
static gboolean
is_private (int tid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/smaps_rollup", tid);
  int fd = open (path, O_RDONLY | O_CLOEXEC);

  if (fd >= 0)
    close (fd);
  return fd < 0 && errno == EACCES;
}

/* Through a thread, since the first may have ended. Returns how many of the gauges it added to. */
static guint
read_process (MemoryUsage *self, const CalLiveThread *thread, gboolean walk, gint64 *sums)
{
  g_autofree char *status = cal_proc_text ("/proc/%d/task/%d/status", thread->pid, thread->tid);
  gint64 resident = bytes (status, "\nVmRSS:", "\nHugetlbPages:");

  if (resident == 0)
    return 0;
  self->peak = MAX (self->peak, bytes (status, "\nVmHWM:", NULL));
  self->largest = MAX (self->largest, resident);

  g_autofree char *rollup
      = walk ? cal_proc_text ("/proc/%d/task/%d/smaps_rollup", thread->pid, thread->tid) : NULL;

  if (!rollup || !*rollup) {
    self->was_denied |= walk && is_private (thread->tid);
    sums[RESIDENT] += resident;
    return 1;
  }

  gint64 huge = bytes (rollup, "\nShared_Hugetlb:", "\nPrivate_Hugetlb:");

  sums[RESIDENT] += bytes (rollup, "\nRss:", NULL) + huge;
  sums[SHARED] += bytes (rollup, "\nShared_Clean:", "\nShared_Dirty:")
                  + bytes (rollup, "\nShared_Hugetlb:", NULL);
  sums[PRIVATE] += bytes (rollup, "\nPrivate_Clean:", "\nPrivate_Dirty:")
                   + bytes (rollup, "\nPrivate_Hugetlb:", NULL);
  sums[PROPORTIONAL] += bytes (rollup, "\nPss:", NULL) + huge;
  return N_GAUGES;
}

/* Returns how many of the gauges are known for all the processes. */
static guint
read_processes (MemoryUsage *self, const GArray *threads, gboolean walk, gint64 *sums)
{
  guint known = 0;
  int done = 0;

  for (guint i = 0; i < threads->len; i++) {
    const CalLiveThread *thread = CAL_AT (threads, CalLiveThread, i);
    guint added = thread->pid == done || borrows_memory (thread)
                      ? 0
                      : read_process (self, thread, walk, sums);

    if (added > 0) {
      known = known ? MIN (known, added) : added;
      done = thread->pid;
    }
  }
  return known;
}

static gint64
poll_memory (const GArray *threads, gint64 time, GArray *readings, gpointer data)
{
  MemoryUsage *self = data;
  gboolean has_period = self->period != CAL_ABSENT;
  gboolean walk = has_period || time >= self->next_walk;
  gint64 sums[N_GAUGES] = { 0 }, start = cal_poller_effort ();
  guint known = read_processes (self, threads, walk, sums);
  gint64 cost = cal_poller_effort () - start;

  for (guint i = 0; i < known; i++)
    g_array_append_vals (readings, &(CalReading){ time, sums[i], self->first_gauge + i }, 1);
  if (has_period)
    return MAX (self->period - cost, cost * PATIENCE_WITH_PERIOD);

  gint64 interval = MAX (time / RESOLUTION, SHORTEST_INTERVAL);
  gint64 rest = cost * (time < EARLY ? EARLY_PATIENCE : PATIENCE);

  if (!walk)
    return MAX (interval, rest);
  self->next_walk = time + rest;
  return interval;
}

static gpointer
memory_usage_open (CalRecording *recording, GError **error)
{
  const char *names[] = { "resident", "shared", "private", "proportional" };
  const char *titles[] = { _ ("Resident"), _ ("Shared"), _ ("Private"), _ ("Proportional") };
  const char *wanted = cal_settings_text (recording->spec->settings, CAL_OPTION_MEMORY_USAGE);
  MemoryUsage *self = g_new0 (MemoryUsage, 1);

  cal_tally_start (recording->tally, recording->pid);

  g_autofree char *status = cal_proc_text ("/proc/%d/status", recording->pid);
  self->recording = recording;
  self->poller = cal_poller_new (recording, poll_memory, sizeof (CalReading), self);
  self->first_gauge = recording->run->gauges->len;
  self->peak_before = bytes (status, "\nVmHWM:", NULL);
  cal_parse_memory_usage (wanted ? wanted : "all", &self->period, NULL);
  for (guint i = 0; i < N_GAUGES; i++)
    cal_run_add_gauge (recording->run, (CalGauge){ (char *)names[i], (char *)titles[i],
                                                   CAL_UNIT_BYTES, CAL_METRIC_KERNEL });
  return self;
}

static void
memory_usage_collect (gpointer state)
{
  MemoryUsage *self = state;

  cal_poller_exchange (self->poller, self->recording->run->readings);
}

static void
memory_usage_stop (gpointer state)
{
  MemoryUsage *self = state;

  cal_poller_stop (self->poller);
  memory_usage_collect (self);
}

static void
add_level (CalRun *run, const char *name, const char *title, gint64 value, const char *reason)
{
  cal_add_kernel_figure (run, "memory", name, title, CAL_UNIT_BYTES, value, reason)->is_level = 1;
}

/* The kernel's peak for a process goes back to before its exec, and before we attached. */
static void
add_peak (MemoryUsage *self)
{
  CalRun *run = self->recording->run;
  const CalCounts *counts = cal_tally_finish (self->recording->tally);
  gboolean is_attached = CAL_AT (run->processes, CalProcess, 0)->origin == CAL_ORIGIN_ATTACH;
  gint64 peak = MAX (counts->peak, self->peak);
  const char *title
      = run->processes->len > 1 ? _ ("Peak resident, of the largest process") : _ ("Peak resident");
  const char *reason = counts->is_final ? NULL : _ ("Up to the last reading.");

  if (peak <= self->peak_before + (is_attached ? 0 : LAUNCH_SLACK)) {
    peak = is_attached ? self->largest : self->peak;
    reason = is_attached ? _ ("The highest reading; the kernel’s own peak is from before the run.")
             : peak      ? _ ("Up to the last reading.")
                         : _ ("The program was too small and too brief to be read.");
  }
  add_level (run, "peak-resident", title, peak ? peak : CAL_ABSENT, reason);
}

static void
add_node (CalRun *run, int node, const char *meminfo, const char *cpus)
{
  gint64 total = bytes (meminfo, "MemTotal:", NULL), unused = bytes (meminfo, "MemFree:", NULL);
  g_autofree char *owners
      = *cpus ? g_strdup_printf (_ ("CPUs %s."), cpus) : g_strdup (_ ("No CPUs."));
  /* clang-format off */
  const struct {
    const char *name, *title, *note;
    gint64 value;
  } parts[] = {
    { "total", _("total"), owners, total },
    { "used", _("used"), _("By the whole machine, with its file cache, at the end."), total - unused },
    { "free", _("free"), NULL, unused },
  };
  /* clang-format on */

  for (guint i = 0; total > 0 && i < G_N_ELEMENTS (parts); i++) {
    g_autofree char *name = g_strdup_printf ("node-%d-%s", node, parts[i].name);
    g_autofree char *title = g_strdup_printf (_ ("NUMA node %d, %s"), node, parts[i].title);

    add_level (run, name, title, parts[i].value, parts[i].note);
  }
}

static void
add_nodes (CalRun *run)
{
  g_autofree char *online = cal_proc_text ("/sys/devices/system/node/online");
  g_autoptr (GArray) nodes = cal_pmu_parse_list (online ? online : "0");

  /* A kernel without NUMA has all its memory in one place. */
  for (guint i = 0; i < nodes->len; i++) {
    int node = g_array_index (nodes, int, i);
    g_autofree char *meminfo = online
                                   ? cal_proc_text ("/sys/devices/system/node/node%d/meminfo", node)
                                   : cal_proc_text ("/proc/meminfo");
    g_autofree char *cpus = online ? cal_proc_text ("/sys/devices/system/node/node%d/cpulist", node)
                                   : cal_proc_text ("/sys/devices/system/cpu/online");

    add_node (run, node, meminfo, cpus ? g_strstrip (cpus) : "");
  }
}

static void
memory_usage_finish (gpointer state)
{
  MemoryUsage *self = state;
  CalRun *run = self->recording->run;

  for (guint i = 0; i < run->readings->len; i++)
    run->info->wall = MAX (run->info->wall, CAL_AT (run->readings, CalReading, i)->time);
  add_peak (self);
  add_nodes (run);
  if (self->was_denied)
    cal_diagnostics_add (run->diagnostics, "memory-unreadable", CAL_SEVERITY_NOTE,
                         _ ("Measure as the user that the process runs as, or as root."),
                         _ ("Shared, private and proportional memory were not read while a process "
                            "ran whose memory you may not inspect."));
}

static void
memory_usage_free (gpointer state)
{
  cal_poller_free (((MemoryUsage *)state)->poller);
  g_free (state);
}

const CalSourceType cal_memory_usage_source = {
  "memory-usage",      memory_usage_open, memory_usage_collect,         memory_usage_stop,
  memory_usage_finish, memory_usage_free, .abilities = CAL_CAN_DO_PART,
};
