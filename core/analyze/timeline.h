#pragma once

#include "analyze/states.h"

/* A metric over time, with a lane for each thread. Any thread.
 *
 * A bin has one part, unless the metric is a thread state or the wall time. Then it has a part for
 * each CalThreadState, whichever of those metrics it is. */

typedef struct {
  CalId thread; /* CAL_NONE in the lane that sums the threads which the filter keeps */
  gint64 totals[CAL_N_STATES]; /* by part, over the whole run, before any filter */
  guint first_bin;             /* a short-lived thread has only the bins that it touched */
  GArray *bins;                /* from first_bin on, each a float for each part; or NULL */
  guint bin_size;
  gboolean is_timed; /* whether any of its samples has a time */
} CalLane;

typedef struct {
  CalView *view;
  CalId metric;
  gint64 duration;   /* of the whole run */
  gint64 start, end; /* what the bins cover */
  guint n_bins, n_parts;
  GArray *lanes;     /* CalLane: the sum, then each thread that has timed samples, heaviest first */
  double thread_top; /* the weight that fills a bin of a thread's lane */
  double sum_top;    /* and of the first lane */
} CalTimeline;

/* Covers START up to END, or the whole run if they are equal. Times and threads outside the
 * filter stay, so that they can still be chosen. The sum leaves idle time out.
 * A weight that is a time is spread over the time that led up to its sample. */
CalTimeline *cal_timeline_new (CalView *view, CalId metric, gint64 start, gint64 end, guint n_bins);
void cal_timeline_free (CalTimeline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalTimeline, cal_timeline_free)

/* The parts of the bin at INDEX from the lane's first. */
static inline float *
cal_lane_bin (const CalLane *lane, guint index)
{
  return (float *)(lane->bins->data + (gsize)index * lane->bin_size);
}

static inline double
cal_lane_weight (const CalLane *lane, guint bin, guint part)
{
  guint index = bin - lane->first_bin;

  return lane->bins && index < lane->bins->len ? cal_lane_bin (lane, index)[part] : 0;
}

/* The smallest round time (1, 2 or 5 times a power of ten) that is at least AT_LEAST. */
gint64 cal_timeline_tick (double at_least);

/* A moment in seconds, with enough decimals to tell it from one that is STEP away. */
char *cal_format_moment (gint64 time, gint64 step);
