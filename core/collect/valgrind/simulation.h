#pragma once

#include "collect/counters/plan.h"

/* Runs a program under Callgrind, and gathers the files that its processes write. */
typedef struct CalSimulation CalSimulation;

/* Makes a private folder for them. */
CalSimulation *cal_simulation_new (const CalSpec *spec, const CalCounterPlan *plan, GError **error);

/* Removes the folder. */
void cal_simulation_free (CalSimulation *self);

/* The command that simulates ARGV, whose program is at PATH. */
GStrv cal_simulation_command (CalSimulation *self, const char *path, char *const *argv);

/* Readable when there is something to gather. */
int cal_simulation_descriptor (const CalSimulation *self);

/* Puts the finished files where a process's next program cannot overwrite them. */
void cal_simulation_gather (CalSimulation *self);

/* Has a process that is still running write what it has, and run on unmeasured. */
void cal_simulation_release (CalSimulation *self, int pid);

/* The paths of the files gathered so far, oldest first. */
const GPtrArray *cal_simulation_files (const CalSimulation *self);

/* The file that the user knows, for a PATH that Callgrind names. */
const char *cal_simulation_original (const CalSimulation *self, const char *path);

/* Adds diagnostics on what Valgrind could not do, and on files that were lost. */
void cal_simulation_diagnose (const CalSimulation *self, GArray *diagnostics);
