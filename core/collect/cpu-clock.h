#pragma once

#include "collect/unsampled.h"

/* Private to the "cpu-clock" source. */

/* What the default limits allow on up to 64 CPUs. */
#define CAL_USUAL_RING ((gsize)512 * 1024)

/* The size of each CPU's sample buffer: what a sampling period and a stack size call for, and what
 * the limits on locked memory leave of that. */
gsize cal_cpu_clock_wanted_ring (gint64 period, gsize stack_size);
gsize cal_cpu_clock_affordable_ring (gsize wanted);

typedef struct {
  CalTimeFacts facts;
  CalUnsampled unsampled;
  gboolean clock_ran;     /* it does not in a program that the kernel refuses to have measured */
  gint64 short_task_time; /* what a task that was too short typically ran for */
  guint64 lost_sideband;
  guint64 throttles;
  int kernel_failure; /* the errno that kept the kernel from being sampled */
  gsize ring_size, wanted_ring_size;
  gsize reduced_stack_size; /* or 0 if it is as asked for */
} CalClockReport;

void cal_cpu_clock_diagnose (CalRun *run, const CalClockReport *report);
