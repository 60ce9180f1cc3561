#pragma once

#include "collect/globals.h"
#include "collect/proc.h"
#include "collect/spec.h"
#include "collect/stack-builder.h"
#include "collect/tracker.h"
#include "pmu-stream.h"

/* What the data sources of one collection share. */
typedef struct {
  const CalSpec *spec;
  int pid;       /* of the launched program */
  gint64 origin; /* the run's start on cal_pmu_now()'s clock; set once the sources are open */
  int epoll;     /* a descriptor added to this, with no data, wakes the collector */

  GMutex lock; /* guards all that follows, the run's names apart */
  CalRun *run;
  CalImages *images;
  CalGlobals *globals;
  CalTracker *tracker;
  CalStackBuilder *stacks;
} CalRecording;

/* One way of getting data. A measurement file names its sources. All calls come on the collector's
 * main thread, with the lock held. */
typedef struct {
  const char *name;

  /* Adds its metrics and gets ready, while the program waits to exec. Returns the state that the
   * other calls get, or NULL on error. */
  gpointer (*open) (CalRecording *recording, GError **error);

  /* Takes in what is ready. It is called at each wake-up, and at least five times a second. */
  void (*collect) (gpointer state);

  /* Stops measuring, and takes in the rest. */
  void (*stop) (gpointer state);

  /* Adds totals and diagnostics. The run's times and exit status are known by now. */
  void (*finish) (gpointer state);

  void (*free) (gpointer state);
} CalSourceType;

extern const CalSourceType cal_cpu_clock_source;
