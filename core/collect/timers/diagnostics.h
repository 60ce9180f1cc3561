#pragma once

#include "collect/unsampled.h"
#include "preload/injection.h"

/* What the "timers" source tells the user. */

typedef struct {
  guint n_programs;
  char *example; /* the path of the first */
} CalUnserved;

typedef struct {
  CalTimeFacts facts;
  CalUnsampled unsampled;
  gboolean library_started;
  gint64 lost_others;
  int timer_failure;
  char *signal_taker; /* the first program that had taken or blocked the signal, or NULL */
  CalUnserved unserved[CAL_N_OBSTACLES];
} CalTimersReport;

/* A clause that follows "because", and a sentence or NULL. */
const char *cal_obstacle_cause (CalObstacle obstacle);
const char *cal_obstacle_remedy (CalObstacle obstacle);

/* Sets ERROR for a kernel that denies perf events with the errno DENIAL, where timers cannot serve
 * for REASON. WAY_OUT may be NULL. Returns FALSE. */
gboolean cal_timers_refuse (int denial, const char *reason, const char *way_out, GError **error);

/* Says that the run uses timers, and why. */
void cal_timers_label (CalRun *run, gint64 period, gboolean wants_waits);

void cal_timers_diagnose (CalRun *run, const CalTimersReport *report);
