#pragma once

#include "collect/extent.h"
#include "collect/globals.h"
#include "collect/marks/ring.h"
#include "collect/spec.h"
#include "collect/stack-builder.h"
#include "collect/tally.h"
#include "collect/timers/inbox.h"
#include "collect/tracker.h"
#include "collect/unsampled.h"
#include "collect/valgrind/simulation.h"
#include "pmu-stream.h"

typedef struct CalSwitchCounts CalSwitchCounts;

/* For the source that follows threads off the CPU. The calls come with the lock held. */
typedef struct {
  void (*on_cpu_sample) (int tid, gint64 time, CalId stack, gpointer data);
  void (*on_commit) (gpointer data); /* adds what it has held back; on any thread */
  gpointer data;

  /* Where there are no switch records: a running thread's time on a CPU and in the queue. */
  void (*on_counts) (int tid, gint64 time, gint64 cpu, gint64 delay, gpointer data);

  /* The weight of a CPU sample: PERIOD, unless the thread cannot have run for that long. */
  gint64 (*weigh) (int tid, gint64 time, gint64 period, gpointer data);
} CalWatcher;

/* Takes unwanted samples out of the run, from index FIRST on, before they are kept. It is called on
 * any thread, with the lock held. */
typedef struct {
  void (*sift) (guint first, gpointer data);
  gpointer data;
} CalSieve;

/* What the data sources of one collection share. */
typedef struct {
  const CalSpec *spec;
  CalCounterPlan *plan;
  CalSimulation *simulation; /* NULL unless the plan has a simulator */
  const char *program;       /* the path of the launched one, or NULL */
  int pid;                   /* of the launched program, or the first of those attached to */
  gint64 origin;      /* the run's start on cal_pmu_now()'s clock; set once the sources are open */
  int epoll;          /* a descriptor added to this, with no data, wakes the collector */
  CalInbox *inbox;    /* the launch's, if it has one; then there are no perf events */
  CalMarkRing *marks; /* the launch's, or NULL */
  CalSieve sieve;     /* or all NULL */
  gboolean is_privileged;     /* the launched program gains privileges, and must not be traced */
  gboolean needs_no_sideband; /* a source announces processes and threads */

  gboolean is_system_wide;
  int excluded_pid;  /* this process, or 0 */
  CalPmuModes modes; /* those that --event-defaults names, or 0 */
  gint64 period;     /* of this run's CPU clock; see cal_settings_draw_period() */

  GMutex lock; /* guards all that follows, the run's names apart */
  CalRun *run;
  CalImages *images;
  CalGlobals *globals;
  CalTracker *tracker;
  CalStackBuilder *stacks;
  CalExtent *extent;
  CalTally *tally;
  CalSwitchCounts *switches;
  GArray *accounts; /* see collect/unsampled.h */

  /* The records of all sources, in the order of their times. The collector drains it before each
   * round of collect(), and stops it before stop(). */
  CalPmuStream *stream;
  CalPmuEvent *sideband; /* forks, execs, exits and mappings, which go to the tracker */
  GArray *listeners;
  gint64 drained;     /* every record up to this time, on the same clock, has been handed over */
  CalWatcher watcher; /* or all NULL */
  gboolean has_every_stack; /* of a snapshot: nothing is left to wait for */
} CalRecording;

/* Takes EPOLL. */
void cal_recording_init (CalRecording *self, const CalSpec *spec, int pid, int epoll);
void cal_recording_clear (CalRecording *self);

/* Opens an event on all that is measured and all that it starts, from the run's start on. It sets
 * the attributes that say so. See cal_pmu_stream_open() for failure. */
CalPmuEvent *cal_recording_open_event (CalRecording *self, const CalPmuRequest *request);

/* The same, with rings as much smaller as the limits on locked memory call for. */
CalPmuEvent *cal_recording_fit_event (CalRecording *self, const CalPmuRequest *request);

/* A size for each CPU's ring: at most WANTED, ALL over all the CPUs, and one PARTth of the memory
 * that may be locked. */
gsize cal_recording_ring_share (gsize wanted, gsize all, guint part);

/* For a source that shares out locked memory itself; otherwise the collector does this, after
 * opening the sources. With FIT, the rings may be smaller. On failure, errno says why. */
gboolean cal_recording_open_sideband (CalRecording *self, gsize ring_size, gboolean fit);

#define CAL_SIDEBAND_RING ((gsize)256 * 1024)

/* Has HANDLER get each sideband record, after the tracker. */
void cal_recording_listen (CalRecording *self, CalPmuHandler handler, gpointer data);

/* Gives the tracker and the listeners a sideband record that did not come from the kernel. */
void cal_recording_announce (CalRecording *self, const CalPmuRecord *record);

/* Whether RECORD is of this process, and that is to be left out. */
static inline gboolean
cal_recording_is_own (const CalRecording *self, const CalPmuRecord *record)
{
  return self->excluded_pid && (int)record->pid == self->excluded_pid;
}

/* Stops measuring, or goes on. Processes, threads and switches are followed throughout. */
void cal_recording_set_paused (CalRecording *self, gboolean paused);

/* The part of CLOCK, all that a thread has run for by the scheduler's count, that was measured. */
gint64 cal_recording_measured_clock (const CalRecording *self, const CalAccount *account,
                                     gint64 clock);

/* Adds the CPU time that no sample saw, of the part of the run that was measured. Leaves FACTS with
 * the total of that part. */
CalUnsampled cal_recording_add_unsampled (CalRecording *self, CalId metric, CalTimeFacts *facts);

/* The metric of the CPU clock, which is added on the first call. */
CalId cal_recording_cpu_metric (CalRecording *self);

/* Sets ERROR for an event that did not open, with FAILURE as its errno. Returns FALSE. */
gboolean cal_recording_refuse (int failure, GError **error);
