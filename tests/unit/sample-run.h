#pragma once

#include "model/run.h"

/* Runs with known content. Each has the metrics "cpu" and "faults", and threads 0 and 1 in process
 * 0 and thread 2 in its child. */
CalRun *sample_run_new (void);

/* STACK is functions from the root, parted by ";" for a call and ">" for inlining. "name:12" is on
 * line 12. Names that start with "lib" are in a system library; the others are in app.c of "app".
 */
void sample_run_add (CalRun *run, const char *stack, gint64 time, CalId thread, CalId metric,
                     gint64 weight);

/* Random stacks over a few functions, so with much recursion. */
CalRun *sample_run_new_random (GRand *random, guint n_samples);

/* CAL_NONE if the run has no function of that name. */
CalId sample_run_function (const CalRun *run, const char *name);
