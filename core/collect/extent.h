#pragma once

#include "collect/spec.h"
#include "model/run.h"

/* Which part of a run is measured: its times outside the pauses, and the processes that were
 * chosen. Times are the run's. Use it with the run's lock held. */
typedef struct CalExtent CalExtent;

typedef struct {
  gint64 start, end;
} CalInterval;

CalExtent *cal_extent_new (CalRun *run, const CalSpec *spec);
void cal_extent_free (CalExtent *self);

/* From TIME on, which is later than that of the last call. */
void cal_extent_set_paused (CalExtent *self, gboolean paused, gint64 time);
gboolean cal_extent_is_paused (const CalExtent *self);
gboolean cal_extent_has_pauses (const CalExtent *self);

gboolean cal_extent_has_time (const CalExtent *self, gint64 time);
gboolean cal_extent_has_thread (CalExtent *self, CalId thread);

/* Takes the last measured part off REST, and gives it as PART. FALSE once there is none. */
gboolean cal_extent_take (const CalExtent *self, CalInterval *rest, CalInterval *part);

/* How much of the time from START to END is measured. */
gint64 cal_extent_overlap (const CalExtent *self, gint64 start, gint64 end);

/* Has the finished run say which part of it was measured, unless all was. */
void cal_extent_diagnose (CalExtent *self);
