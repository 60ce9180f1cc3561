#pragma once

#include "pmu-record.h"

/* The records of several events, in the order of their times. */
typedef struct CalPmuStream CalPmuStream;

typedef void (*CalPmuHandler) (const CalPmuRecord *record, gpointer data);

/* An event with a ring on each CPU. */
typedef struct CalPmuEvent CalPmuEvent;

typedef struct {
  struct perf_event_attr attr; /* the stream sets the clock, watermark, read format and inherit */
  gsize ring_size;             /* a power of two; 0 for an event that only counts */
  gboolean urgent;             /* wake at every record, and not when a ring is a quarter full */
  CalPmuHandler handler;
  gpointer data;
  gboolean stays;      /* on the tasks that it is put on: those that they start do not inherit it */
  const GArray *cpus;  /* borrowed: the CPUs (int) that get rings, if not all */
  CalPmuEvent *leader; /* of its group, which takes its turns as one; or NULL */

  /* An event with the same sample type whose rings and handler this one shares, to take turns with
   * it; or NULL. It starts paused. Close it first. */
  CalPmuEvent *stands_in_for;
} CalPmuRequest;

/* Adds the rings' descriptors to EPOLL, which is borrowed. */
CalPmuStream *cal_pmu_stream_new (int epoll);
void cal_pmu_stream_free (CalPmuStream *self);

/* Opens an event, which the stream owns, on no task as yet. NULL with errno set on failure: ENOBUFS
 * if locked memory does not suffice. */
CalPmuEvent *cal_pmu_stream_open (CalPmuStream *self, const CalPmuRequest *request);

/* Puts all the events on a task, or none. Returns 0 or an errno: EMFILE if that takes a descriptor
 * above the one given. */
int cal_pmu_stream_follow (CalPmuStream *self, int tid, int highest_descriptor);

/* Puts the events on CPUS (int), and those that tell of tasks and mappings on all of them. CGROUP
 * is a descriptor, or -1. Returns 0 or an errno. */
int cal_pmu_stream_follow_cpus (CalPmuStream *self, const GArray *cpus, int cgroup);

/* Takes them off all tasks, and off those that inherited them. */
void cal_pmu_stream_unfollow_all (CalPmuStream *self);

/* Puts one event on a task that is running, and starts it; a leader goes before its members.
 * Returns 0 or an errno. */
int cal_pmu_event_follow (CalPmuEvent *self, int tid);
void cal_pmu_event_unfollow (CalPmuEvent *self, int tid);

/* For events that no exec starts. */
void cal_pmu_stream_start (CalPmuStream *self);

/* Holds the events that sample or count, those that are opened later too, or lets them go on as
 * they were. Those that tell of tasks, switches or tracepoints are never held. */
void cal_pmu_stream_pause (CalPmuStream *self, gboolean paused);

/* Closes an event, which may be NULL, and drops its records. */
void cal_pmu_stream_close (CalPmuStream *self, CalPmuEvent *event);

/* Hands over every record from before the call. A record's causes come before it.
 * Returns the time up to which it has. */
gint64 cal_pmu_stream_drain (CalPmuStream *self);

/* Stops all the events, and hands over what is left. */
void cal_pmu_stream_stop (CalPmuStream *self);

/* Its count, with that of the tasks that inherited it. */
guint64 cal_pmu_event_count (const CalPmuEvent *self);

/* For an event that only counts: gives HANDLER a READ record, with no pid, for each task that it
 * was put on. */
void cal_pmu_event_read_tasks (const CalPmuEvent *self, CalPmuHandler handler, gpointer data);

typedef struct {
  guint64 count;
  guint64 enabled, running; /* its tasks' CPU time, and the part for which it had a counter */
} CalPmuReading;

/* For an event that only counts. */
CalPmuReading cal_pmu_event_read (const CalPmuEvent *self);

/* Pauses an event, or lets it go on, in all its tasks. */
void cal_pmu_event_enable (CalPmuEvent *self, gboolean enabled);

/* How often a ring of small records was found full. It costs nothing, and tells of a loss at once.
 */
guint64 cal_pmu_event_overflows (const CalPmuEvent *self);

/* How many records found no room in a ring. */
guint64 cal_pmu_event_lost (const CalPmuEvent *self);
