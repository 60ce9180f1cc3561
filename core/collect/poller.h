#pragma once

#include "collect/recording.h"

/* Reads /proc on a thread of its own, because a read can wait for the program's locks. Call these
 * on the collector's main thread, with the run's lock held. */
typedef struct CalPoller CalPoller;

typedef struct {
  int pid, tid;
  int forked_from; /* the parent's pid, until the process execs; otherwise 0 */
} CalLiveThread;

/* Runs on the poller's thread, and may not touch the run. It gets the live threads, by pid, and the
 * time in the run. It appends what it finds to RESULTS, and returns how long to rest. */
typedef gint64 (*CalPoll) (const GArray *threads, gint64 time, GArray *results, gpointer data);

CalPoller *cal_poller_new (CalRecording *recording, CalPoll poll, gsize result_size, gpointer data);
void cal_poller_free (CalPoller *self);

/* Tells the thread, which the first call starts, of the run's threads. Moves its results to the end
 * of RESULTS, which may be NULL if it makes none. */
void cal_poller_exchange (CalPoller *self, GArray *results);

/* After this, DATA is the caller's again. */
void cal_poller_stop (CalPoller *self);

/* The CPU time of the calling thread, for a poll to pace itself by. */
gint64 cal_poller_effort (void);
