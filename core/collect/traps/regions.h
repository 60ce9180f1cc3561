#pragma once

#include "collect/recording.h"

/* The memory of a run's processes besides their code, as data objects. Use it with the run's lock
 * held. */
typedef struct CalRegions CalRegions;

/* It follows forks and exits by itself. */
CalRegions *cal_regions_new (CalRecording *recording);
void cal_regions_free (CalRegions *self);

/* Takes in an MMAP2 record of data, or a LOST record of the ring that those come in. */
void cal_regions_apply (CalRegions *self, const CalPmuRecord *record);

/* The subject for an address of THREAD's process that is in no global variable. STACK_POINTER is
 * the thread's. */
CalId cal_regions_subject (CalRegions *self, CalId thread, guint64 address, guint64 stack_pointer);
