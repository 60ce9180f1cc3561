#pragma once

#include "model/types.h"

/* The kernel sets the sampling timer each time that a thread arrives on a CPU, and clears it when
 * the thread leaves. In a virtual machine that can take longer than a server's whole request. A
 * timer that is further off than the next tick costs nothing, so a long period is nearly free. This
 * decides when to use one. */
typedef struct {
  gboolean is_coarse;
  gint64 switch_cost; /* 0 until it is needed */
  guint n_measurements;
  gint64 debt;
  gint64 switches, time; /* at the last call */
} CalTimerBudget;

/* How many times as long the coarse period is. */
#define CAL_COARSE_FACTOR 20

/* Takes the run's switches so far, and the larger of its wall and CPU times. Returns whether
 * IS_COARSE has changed. */
gboolean cal_timer_budget_update (CalTimerBudget *self, gint64 switches, gint64 time);
