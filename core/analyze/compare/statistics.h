#pragma once

#include "model/units.h"

/* One figure from each run of a side. */
typedef struct {
  const double *values;
  guint count;
} CalSeries;

double cal_series_mean (CalSeries series);

/* 0 for fewer than two values. */
double cal_series_deviation (CalSeries series);

/* "1.17 s ± 40.2 ms"; with one value, just that. */
char *cal_format_spread (CalUnit unit, CalSeries series);

/* The chance that an interval of a CalEstimate misses the true change. */
#define CAL_INTERVAL_RISK 0.01

typedef struct {
  double base, change; /* means */
  double low, high;    /* the interval of the change; NaN with one run on a side */
  double p;            /* the chance of such a change from noise alone; 1 with one run on a side */
} CalEstimate;

/* Student's test on the differences if PAIRED, and else Welch's. No run is taken to be more exact
 * than RESOLUTION, which is positive, so that a few equal counts are no proof. */
CalEstimate cal_test_change (CalSeries base, CalSeries changed, gboolean paired, double resolution);
