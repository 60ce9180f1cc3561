#pragma once

#include "collect/waits/objects.h"
#include "collect/waits/thread.h"

/* Matches what a round of probes found with the waits that the switch records tell of. */
typedef struct {
  CalRecording *recording;
  CalWaitObjects *objects;
  GHashTable *threads; /* tid to CalWaitThread */

  int failure; /* the last errno that kept a stack from being read */
  gboolean is_only_memory_denied;
  gint64 n_seen, n_denied;
} CalSightings;

/* Gives a cause to the wait that the thread's answer is about. Every record up to the answer's
 * times must have been taken in; IS_SURE says that none was lost. */
void cal_sightings_add_cause (CalSightings *self, CalWaitThread *thread, gboolean is_sure);

/* Adds the holder, if it is a wait for a lock. Call it once all the round's threads have causes. */
void cal_sightings_add_holder (CalSightings *self, CalWaitThread *thread);
