#pragma once

#include "collect/waits/sightings.h"

/* LOST counts switch records, and INTERVAL is the time between rounds of probes. */
void cal_waits_diagnose (const CalBooks *books, const CalSightings *sightings, guint64 lost,
                         gint64 interval);

/* Adds the blocked time of each system call, unless the run has exact figures for them. */
void cal_waits_add_figures (const CalBooks *books);
