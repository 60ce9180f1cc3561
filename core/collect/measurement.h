#pragma once

#include "collect/options.h"

/* What a measurement file says. Measurements live as long as the program does. */
typedef struct {
  char *name;
  char *path;                /* of a file that was named by its path; else NULL */
  char *title, *description; /* translated */
  GStrv sources;
  GStrv events;    /* to sample, where the processor can; or NULL */
  GStrv simulated; /* the metrics that a simulation fills; NULL if it is never simulated */
  char *instead;   /* translated: what to use on a machine that cannot do it; or NULL */
  GStrv tables;
  CalSettings *defaults;
} CalMeasurement;

#define CAL_DEFAULT_MEASUREMENT "overview"

/* Every CalMeasurement that is built in or in the user's folder, by name. Any thread. */
const GPtrArray *cal_measurements (void);

/* NULL if there is none of that name. */
const CalMeasurement *cal_measurement_find (const char *name);

/* The same, and WORD may be the path of a file that ends in .ini. */
const CalMeasurement *cal_measurement_open (const char *word, GError **error);

/* What to give cal_measurement_open() to get this one. */
static inline const char *
cal_measurement_word (const CalMeasurement *self)
{
  return self->path ? self->path : self->name;
}

/* Whether it counts calls or coverage, by patches or else by a simulation. */
gboolean cal_measurement_counts (const CalMeasurement *self);
