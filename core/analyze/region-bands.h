#pragma once

#include "model/run.h"

/* Regions as a timeline draws them: each in a row under those that hold it. Any thread. */

#define CAL_MOST_BAND_ROWS 3

typedef struct {
  gint64 start, end;
  CalId thread, name;
  guint row;
  guint count; /* of regions, where several are too close to draw apart */
} CalBand;

/* The CalBands from START up to END, by thread and then by start. GRAIN is the time of a pixel. */
GArray *cal_run_bands (const CalRun *run, gint64 start, gint64 end, gint64 grain);
