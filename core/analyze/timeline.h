#pragma once

#include "analyze/view.h"

/* A metric over time, with a lane for each thread. Any thread. */

typedef struct {
  CalId thread;    /* CAL_NONE in the lane that sums the threads which the filter keeps */
  gint64 total;    /* over the whole run, before any filter */
  guint first_bin; /* a short-lived thread has only the bins that it touched */
  GArray *bins;    /* float: the weight in each bin from first_bin on; or NULL */
} CalLane;

typedef struct {
  CalView *view;
  CalId metric;
  gint64 duration;   /* of the whole run */
  gint64 start, end; /* what the bins cover */
  guint n_bins;
  GArray *lanes;     /* CalLane: the sum, then each thread that has timed samples, heaviest first */
  double thread_top; /* the weight that fills a bin of a thread's lane */
  double sum_top;    /* and of the first lane */
} CalTimeline;

/* Covers START up to END, or the whole run if they are equal. Only the terms of the filter that
 * look at stacks remove samples, so that times and threads outside the filter can still be chosen.
 * A weight that is a time is spread over the time that led up to its sample. */
CalTimeline *cal_timeline_new (CalView *view, CalId metric, gint64 start, gint64 end, guint n_bins);
void cal_timeline_free (CalTimeline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalTimeline, cal_timeline_free)

static inline double
cal_lane_weight (const CalLane *lane, guint bin)
{
  guint index = bin - lane->first_bin;

  return lane->bins && index < lane->bins->len ? g_array_index (lane->bins, float, index) : 0;
}

/* The smallest round time (1, 2 or 5 times a power of ten) that is at least AT_LEAST. */
gint64 cal_timeline_tick (double at_least);

/* A moment in seconds, with enough decimals to tell it from one that is STEP away. */
char *cal_format_moment (gint64 time, gint64 step);
