#pragma once

#include "collect/options.h"

/* What a measurement file says. Measurements live as long as the program does. */
typedef struct {
  char *name;
  char *title, *description; /* translated */
  GStrv sources;
  GStrv tables;
  CalSettings *defaults;
} CalMeasurement;

#define CAL_DEFAULT_MEASUREMENT "scgprof"

/* Every CalMeasurement, by name. Any thread. */
const GPtrArray *cal_measurements (void);

/* NULL if there is none of that name. */
const CalMeasurement *cal_measurement_find (const char *name);
