#pragma once

#include "collect/recording.h"
#include "collect/waits/probe.h"

/* Finds what a blocked thread waits for, and enters it in the run. Use it with the run's lock held.
 */
typedef struct CalWaitObjects CalWaitObjects;

CalWaitObjects *cal_wait_objects_new (CalRecording *recording);
void cal_wait_objects_free (CalWaitObjects *self);

/* STACK is the thread's, if only its innermost frame. */
CalId cal_wait_objects_find (CalWaitObjects *self, CalTask task, const CalProbeAnswer *answer,
                             CalId stack);

/* The object of all waits that were not seen. */
CalId cal_wait_objects_unknown (CalWaitObjects *self);

/* The number that a lock of this kind has where glibc keeps the holder's; 0 for other kinds. It is
 * a thread's only if the lock is glibc's. */
int cal_lock_holder (CalObjectKind kind, const CalProbeAnswer *answer);
