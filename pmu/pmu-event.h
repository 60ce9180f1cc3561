#pragma once

#include <glib.h>
#include <linux/perf_event.h>

/* Opening perf events, and what this machine allows. Any thread. */

/* A descriptor that closes on exec, or -1 with errno set. */
int cal_pmu_open (const struct perf_event_attr *attr, int pid, int cpu);
int cal_pmu_open_in_group (const struct perf_event_attr *attr, int pid, int cpu, int leader);

/* Tries a generic event on this process. Returns 0 or an errno. */
int cal_pmu_probe (guint32 type, guint64 config, gboolean with_kernel);

/* These two are for whatever runs on CPU; or only for the tasks of CGROUP, unless that is -1. */
int cal_pmu_open_on_cpu (const struct perf_event_attr *attr, int cpu, int cgroup, int leader);
int cal_pmu_probe_cpu (int cpu);

/* Why an event did not open, and what would help, as translated sentences. */
typedef struct {
  char *cause, *remedy;
} CalPmuRefusal;

CalPmuRefusal cal_pmu_explain (int failure, gboolean with_kernel);
CalPmuRefusal cal_pmu_explain_system (int failure); /* for an event on a CPU */
void cal_pmu_refusal_clear (CalPmuRefusal *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalPmuRefusal, cal_pmu_refusal_clear)

/* The number in a file of /proc/sys/kernel, or FALLBACK. */
gint64 cal_pmu_setting (const char *name, gint64 fallback);

/* The numbers (int) in a list such as "0-3,8". */
GArray *cal_pmu_parse_list (const char *list);

gboolean cal_pmu_list_has (const GArray *numbers, int number);

/* The numbers (int) of the CPUs that are online. */
GArray *cal_pmu_online_cpus (void);

/* The bytes of rings that this process may lock for each CPU, if the user has no others. */
gsize cal_pmu_lockable_per_cpu (void);

/* Nanoseconds on the clock that stamps the records. */
gint64 cal_pmu_now (void);

/* How far CLOCK_MONOTONIC is ahead of that clock. */
gint64 cal_pmu_clock_offset (void);
