#pragma once

#include "analyze/view.h"

/* The regions that a program marked. */

/* For each thread, NULL or the stretches (see stretches.h) in the regions that FILTER names. NULL
 * if it names none. */
GPtrArray *cal_run_region_stretches (const CalRun *run, const GArray *filter);

/* A row for each name, whose key is its object: how often and how long it was, and what each metric
 * has in it. The view's own regions are not applied. */
CalTable *cal_view_regions (CalView *view);

static inline gboolean
cal_run_has_regions (const CalRun *run)
{
  return run->regions->len > 0;
}
