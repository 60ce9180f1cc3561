#pragma once

#include "model/types.h"

/* This process's place in a parallel job, as mpirun, mpiexec or srun tell it. */

/* CAL_ABSENT outside one, and in a job of one process. */
gint64 cal_job_rank (void);

/* PATH with the rank for %r (0 outside a job), the host's name for %h and the PID for %p. In a job,
 * a path with none of them gets the rank before its extension: over a network file system, writers
 * would damage a file that they shared. */
char *cal_job_own_path (const char *path);
