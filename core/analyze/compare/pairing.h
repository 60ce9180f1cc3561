#pragma once

#include "model/run.h"

/* Tells which functions of two sides are the same function. It goes by module, name and source
 * file, never by address, and the same under a swap of the sides. */

typedef enum {
  CAL_SIDE_BASE,
  CAL_SIDE_NEW,
  CAL_N_SIDES,
} CalSide;

/* A function on either side or both. Its texts are the new side's where it has it. */
typedef struct {
  const char *name, *module, *file; /* the file may be NULL */
  const CalRun *run;                /* one that has the function */
  CalId function;                   /* in that run */
} CalPair;

typedef struct CalPairing CalPairing;

/* RUNS has each side's CalRuns, which must outlive the pairing. */
CalPairing *cal_pairing_new (GPtrArray *const runs[CAL_N_SIDES]);
void cal_pairing_free (CalPairing *self);

/* CalPair. The placeholders come first, in their usual order. */
const GArray *cal_pairing_pairs (const CalPairing *self);

/* The pair of each function of RUN, which is one of a side's runs or their mean. Any thread. */
CalId *cal_pairing_map (const CalPairing *self, CalSide side, const CalRun *run);
