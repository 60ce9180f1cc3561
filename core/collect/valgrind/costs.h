#pragma once

#include "collect/recording.h"

/* Turns Callgrind's own events into the run's metrics. */
typedef struct {
  CalRecording *recording;
  CalRun *raw; /* all that Callgrind wrote, with a metric for each of its events */
} CalSimulatedCosts;

/* Adds the processes, and the samples, arcs and branches of the run's metrics. */
void cal_simulated_costs_transfer (const CalSimulatedCosts *self);

/* Adds the totals that the run is to count. */
void cal_simulated_costs_total (const CalSimulatedCosts *self);
