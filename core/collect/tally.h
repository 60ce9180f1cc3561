#pragma once

#include "model/run.h"

#include <sys/resource.h>

/* What the kernel counts for every process, added up over a run's. It needs no perf event. */

typedef enum {
  CAL_TALLY_USER_TIME, /* this and the next only for attached processes */
  CAL_TALLY_SYSTEM_TIME,
  CAL_TALLY_MINOR_FAULTS,
  CAL_TALLY_MAJOR_FAULTS,
  CAL_TALLY_READ_BYTES,
  CAL_TALLY_READ_CALLS,
  CAL_TALLY_WRITTEN_BYTES,
  CAL_TALLY_WRITE_CALLS,
  CAL_TALLY_FROM_STORAGE,
  CAL_TALLY_TO_STORAGE,
  CAL_N_TALLIES,
} CalTallyItem;

typedef struct {
  gint64 of[CAL_N_TALLIES];
  gboolean lacks_io; /* some process's could not be read */

  /* These are known only of the processes that have been waited for. */
  gint64 voluntary, involuntary; /* switches */
  gint64 peak;                   /* the resident bytes of the largest */

  gboolean is_final; /* every process was waited for */
  gboolean is_stale; /* a process went unseen, and counts as it was last read */
} CalCounts;

/* Main thread only, with the run's lock held. */
typedef struct CalTally CalTally;

/* It reads nothing until it is started. RUN is borrowed. */
CalTally *cal_tally_new (CalRun *run);
void cal_tally_free (CalTally *self);

/* For a source's open(); any number may call it. PID is the recording's. */
void cal_tally_start (CalTally *self, int pid);

/* Call it instead, and first, when attaching. If the processes HAVE_CHILDREN, which are no part of
 * the run, the times leave out all children, since the kernel does not tell them apart. */
void cal_tally_attach (CalTally *self, gboolean have_children);

/* Like wait4() for any child, without waiting. Call cal_tally_add_child() if it was the run's. */
int cal_tally_wait (CalTally *self, int *status, struct rusage *usage);
void cal_tally_add_child (CalTally *self, const struct rusage *usage);

/* Keeps up with attached processes, which nobody tells us of when they end. Call it often. */
void cal_tally_poll (CalTally *self);

/* Since the start. Call it once the children that have ended are waited for. */
const CalCounts *cal_tally_finish (CalTally *self);

/* Why the counts may be too low, or NULL. */
const char *cal_counts_doubt (const CalCounts *counts);
