#include "pmu-group.h"

#include "pmu-event.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Sets BEFORE to the CPUs that this thread was allowed. */
static gboolean
move_to (const GArray *cpus, cpu_set_t *before)
{
  cpu_set_t wanted;

  CPU_ZERO (&wanted);
  for (guint i = 0; i < cpus->len; i++)
    CPU_SET (g_array_index (cpus, int, i), &wanted);
  return sched_getaffinity (0, sizeof *before, before) == 0
         && sched_setaffinity (0, sizeof wanted, &wanted) == 0;
}

static gboolean
gets_counters (const CalPmuCore *core, int leader)
{
  cpu_set_t before;
  struct {
    guint64 count, running;
  } reading = { 0 };

  /* A kind of core that is out of reach cannot be tried, and the kernel's check has to do. */
  if (core->cpus && !move_to (core->cpus, &before))
    return TRUE;
  ioctl (leader, PERF_EVENT_IOC_ENABLE, 0);
  ioctl (leader, PERF_EVENT_IOC_DISABLE, 0);
  if (core->cpus)
    sched_setaffinity (0, sizeof before, &before);
  return read (leader, &reading, sizeof reading) > 0 && reading.running > 0;
}

int
cal_pmu_try_group (const CalPmuCore *core, const struct perf_event_attr *attrs, guint n_attrs)
{
  g_autofree int *fds = g_new0 (int, n_attrs);
  guint n_open = 0;
  int failure = 0;

  while (n_open < n_attrs && !failure) {
    struct perf_event_attr attr = attrs[n_open];

    attr.disabled = n_open == 0;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    fds[n_open] = cal_pmu_open_in_group (&attr, 0, -1, n_open ? fds[0] : -1);
    if (fds[n_open] < 0)
      failure = errno;
    else
      n_open++;
  }
  if (!failure && n_open > 0 && !gets_counters (core, fds[0]))
    failure = EBUSY;
  while (n_open > 0)
    close (fds[--n_open]);
  return failure;
}
