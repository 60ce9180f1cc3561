#pragma once

#include "collect/proc.h"
#include "collect/recording.h"

/* What a source can do besides measuring all of a program's run. */
typedef enum {
  CAL_CAN_PAUSE = 1 << 0,
  CAL_CAN_CHOOSE = 1 << 1, /* it follows -p, or gives only figures for the whole run */
  CAL_CAN_SYSTEM = 1 << 2, /* its adopt() is then called once, with no thread */
  CAL_CAN_DO_PART = CAL_CAN_PAUSE | CAL_CAN_CHOOSE,
} CalAbilities;

/* One way of getting data. A measurement file names its sources. All calls come on the collector's
 * main thread, with the lock held. */
typedef struct {
  const char *name;

  /* Adds its metrics and gets ready, before the run starts. Returns the state that the
   * other calls get, or NULL on error. */
  gpointer (*open) (CalRecording *recording, GError **error);

  /* Takes in what is ready, besides the stream's records. It is called at each wake-up, and at
   * least five times a second. May be NULL, as may the next two. */
  void (*collect) (gpointer state);

  /* Stops measuring, and takes in the rest. */
  void (*stop) (gpointer state);

  /* Adds totals and diagnostics. The run's times and exit status are known by now. */
  void (*finish) (gpointer state);

  void (*free) (gpointer state); /* may be NULL */

  /* Takes in a thread that the run starts with, which the tracker has entered. May be NULL. */
  void (*adopt) (gpointer state, int pid, int tid);

  CalAbilities abilities;
} CalSourceType;

extern const CalSourceType cal_arcs_source, cal_calls_source, cal_coverage_source; /* x86-64 */
extern const CalSourceType cal_cpu_clock_source;
extern const CalSourceType cal_memory_usage_source;
extern const CalSourceType cal_machine_usage_source;
extern const CalSourceType cal_system_usage_source;
extern const CalSourceType cal_event_totals_source;
extern const CalSourceType cal_counters_source, cal_event_samples_source, cal_pmu_trace_source;
extern const CalSourceType cal_watchpoint_source, cal_valgrind_source;
extern const CalSourceType cal_traps_source;
extern const CalSourceType cal_waits_source;
extern const CalSourceType cal_timers_source;
