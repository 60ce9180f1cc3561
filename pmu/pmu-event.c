#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NANOSECONDS G_GINT64_CONSTANT (1000000000)

int
cal_pmu_open (const struct perf_event_attr *attr, int pid, int cpu)
{
  return cal_pmu_open_in_group (attr, pid, cpu, -1);
}

int
cal_pmu_open_in_group (const struct perf_event_attr *attr, int pid, int cpu, int leader)
{
  struct perf_event_attr sized = *attr;

  sized.size = sizeof sized;
  return syscall (SYS_perf_event_open, &sized, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

int
cal_pmu_probe (guint32 type, guint64 config, gboolean with_kernel)
{
  struct perf_event_attr attr = {
    .type = type,
    .config = config,
    .disabled = TRUE,
    .exclude_kernel = !with_kernel,
    .exclude_hv = TRUE,
  };
  int fd = cal_pmu_open (&attr, 0, -1);

  if (fd < 0)
    return errno;
  close (fd);
  return 0;
}

int
cal_pmu_open_on_cpu (const struct perf_event_attr *attr, int cpu, int cgroup, int leader)
{
  struct perf_event_attr sized = *attr;

  sized.size = sizeof sized;
  return syscall (SYS_perf_event_open, &sized, cgroup, cpu, leader,
                  PERF_FLAG_FD_CLOEXEC | (cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP));
}

int
cal_pmu_probe_cpu (int cpu)
{
  struct perf_event_attr attr
      = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = TRUE };
  int fd = cal_pmu_open_on_cpu (&attr, cpu, -1, -1);

  if (fd < 0)
    return errno;
  close (fd);
  return 0;
}

gint64
cal_pmu_setting (const char *name, gint64 fallback)
{
  g_autofree char *path = g_build_filename ("/proc/sys/kernel", name, NULL);
  g_autofree char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? g_ascii_strtoll (text, NULL, 10)
                                                       : fallback;
}

/* The kernel itself answers a null attribute with EFAULT, or with EACCES where a setting or a
 * security module forbids all events. Any other answer comes from a filter in front of it. */
static gboolean
is_filtered (int failure, gboolean setting_forbids)
{
  if (prctl (PR_GET_SECCOMP) != 2 || syscall (SYS_perf_event_open, NULL, 0, -1, -1, 0) >= 0)
    return FALSE;
  return errno == failure && !(failure == EACCES && setting_forbids);
}

static CalPmuRefusal
refusal (const char *cause, const char *remedy)
{
  return (CalPmuRefusal){ g_strdup (cause), g_strdup (remedy) };
}

/* NEEDED is the highest paranoid level that allows the event. */
static CalPmuRefusal
explain (int failure, int needed)
{
  int level = cal_pmu_setting ("perf_event_paranoid", 0);

  if (is_filtered (failure, level > 2))
    return refusal (_ ("A seccomp filter blocks the perf_event_open system call, as it does in "
                       "most containers."),
                    _ ("Allow perf_event_open in the sandbox; for Docker, add --cap-add PERFMON."));

  switch (failure) {
  case EACCES:
  case EPERM:
    if (level > needed)
      return (CalPmuRefusal){
        g_strdup_printf (_ ("kernel.perf_event_paranoid is %d."), level),
        g_strdup_printf (_ ("Run “sudo sysctl kernel.perf_event_paranoid=%d”."), needed),
      };
    return refusal (
        _ ("A security policy, such as SELinux or AppArmor, denies perf events."),
        _ ("Look for the denial in the audit log, and allow perf events in that policy."));
  case ENOSYS:
    return refusal (_ ("This kernel has no perf events."),
                    _ ("Use a kernel built with CONFIG_PERF_EVENTS."));
  case ENOENT:
  case ENODEV:
  case EOPNOTSUPP:
    return refusal (_ ("This machine does not offer the event; most virtual machines have no "
                       "hardware counters."),
                    _ ("Turn on the virtual machine’s PMU, or measure on real hardware."));
  case ENOBUFS:
    return refusal (
        _ ("Too little locked memory is left for the sample buffers."),
        _ ("Raise “ulimit -l” or kernel.perf_event_mlock_kb, or let other profilers finish."));
  case EMFILE:
    return refusal (_ ("Too few file descriptors are allowed for the events of all the CPUs."),
                    _ ("Raise “ulimit -n”."));
  default:
    return (CalPmuRefusal){
      g_strdup_printf (_ ("perf_event_open failed: %s."), g_strerror (failure)),
      g_strdup (_ ("Use Linux 5.4 or later.")),
    };
  }
}

CalPmuRefusal
cal_pmu_explain (int failure, gboolean with_kernel)
{
  return explain (failure, with_kernel ? 1 : 2);
}

CalPmuRefusal
cal_pmu_explain_system (int failure)
{
  return explain (failure, 0);
}

void
cal_pmu_refusal_clear (CalPmuRefusal *self)
{
  g_clear_pointer (&self->cause, g_free);
  g_clear_pointer (&self->remedy, g_free);
}

GArray *
cal_pmu_parse_list (const char *list)
{
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (int));

  for (char *next = (char *)list; g_ascii_isdigit (*next); next += *next == ',') {
    int number = strtol (next, &next, 10);
    int last = *next == '-' ? strtol (next + 1, &next, 10) : number;

    for (; number <= last; number++)
      g_array_append_val (numbers, number);
  }
  return numbers;
}

gboolean
cal_pmu_list_has (const GArray *numbers, int number)
{
  for (guint i = 0; i < numbers->len; i++)
    if (g_array_index (numbers, int, i) == number)
      return TRUE;
  return FALSE;
}

GArray *
cal_pmu_online_cpus (void)
{
  g_autofree char *list = NULL;

  if (!g_file_get_contents ("/sys/devices/system/cpu/online", &list, NULL, NULL))
    list = g_strdup_printf ("0-%ld", sysconf (_SC_NPROCESSORS_ONLN) - 1);
  return cal_pmu_parse_list (list);
}

gsize
cal_pmu_lockable_per_cpu (void)
{
  struct rlimit limit;

  getrlimit (RLIMIT_MEMLOCK, &limit);
  if (geteuid () == 0 || limit.rlim_cur == RLIM_INFINITY)
    return G_MAXSIZE;
  return cal_pmu_setting ("perf_event_mlock_kb", 0) * 1024
         + limit.rlim_cur / sysconf (_SC_NPROCESSORS_ONLN);
}

/* A time namespace, as restored containers have, shifts this process's clock but not the records'.
 */
static gpointer
read_clock_offset (gpointer offset)
{
  g_autofree char *text = NULL;

  if (g_file_get_contents ("/proc/self/timens_offsets", &text, NULL, NULL)) {
    char *next = text + strcspn (text, " ");
    gint64 seconds = g_ascii_strtoll (next, &next, 10);

    *(gint64 *)offset = seconds * NANOSECONDS + g_ascii_strtoll (next, NULL, 10);
  }
  return offset;
}

gint64
cal_pmu_clock_offset (void)
{
  static GOnce once = G_ONCE_INIT;
  static gint64 offset;

  g_once (&once, read_clock_offset, &offset);
  return offset;
}

gint64
cal_pmu_now (void)
{
  gint64 offset = cal_pmu_clock_offset ();
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * NANOSECONDS + now.tv_nsec - offset;
}
