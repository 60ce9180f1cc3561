#pragma once

#include <glib.h>

typedef void (*CalParallelJob) (guint index, gpointer data);

/* Runs JOB for each index below COUNT, on a few threads. Unlike a GThreadPool's, they are gone when
 * it returns, so the caller may go on to fork and to handle signals. */
void cal_parallel_for (guint count, CalParallelJob job, gpointer data);
