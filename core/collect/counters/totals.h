#pragma once

#include "collect/counters/selection.h"
#include "model/run.h"

/* What counting and simulating share in giving whole-run figures. */

typedef struct {
  char *label, *title;
  const CalDerived *metric; /* NULL for an event */
  const char *event;        /* borrowed from the choice or the catalog */
  CalPmuModes modes;
  gboolean was_named; /* so that its absence needs a reason */
} CalTotal;

/* The totals (CalTotal) that a choice calls for: its metrics, those that follow from its events
 * alone, its events, and the events behind its metrics. */
GArray *cal_totals_new (const CalEventChoice *choice);

/* PART, or PART divided by WHOLE for a metric, in its unit. Absent if that is undefined. */
gint64 cal_total_value (const CalTotal *self, double part, double whole);

/* Adds the figure. The result is good until the next. */
CalFigure *cal_total_add (const CalTotal *self, CalRun *run, CalMetricSource source, double part,
                          double whole);
