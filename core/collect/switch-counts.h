#pragma once

#include "collect/recording.h"

/* What the kernel's switch records, which an ordinary user may have, say of a run's threads. The
 * sources share one count, the recording's. Use these with the run's lock held. */

typedef struct {
  gint64 voluntary, involuntary, migrations;
  gint64 preempted, blocked, running; /* nanoseconds */
} CalSwitches;

CalSwitchCounts *cal_switch_counts_new (CalRecording *recording);
void cal_switch_counts_free (CalSwitchCounts *self);

/* For a source's open(); any number may call it. */
void cal_switch_counts_start (CalSwitchCounts *self);

/* A source that has switch records of its own, with their CPUs, passes them on, to save the kernel
 * from writing each twice. It names its EVENT first, in open(). */
void cal_switch_counts_share (CalSwitchCounts *self, CalPmuEvent *event);
void cal_switch_counts_add (CalSwitchCounts *self, const CalPmuRecord *record);

/* Up to each thread's last switch. */
CalSwitches cal_switch_counts_so_far (const CalSwitchCounts *self);

/* Has HANDLER told of each record: WHERE has its time, thread and CPU. */
typedef void (*CalSwitchHandler) (CalSample where, const CalSwitches *added, gpointer data);
void cal_switch_counts_listen (CalSwitchCounts *self, CalSwitchHandler handler, gpointer data);

typedef struct {
  CalSwitches sum;
  const char *doubt;       /* why they are absent or partial, or NULL */
  const char *count_doubt; /* the same for the voluntary and involuntary switches */
} CalSwitchTotals;

/* For a source's finish(), if it has started the recording's tally too. */
CalSwitchTotals cal_switch_counts_finish (CalSwitchCounts *self);
