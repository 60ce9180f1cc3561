#pragma once

#include "collect/tracker.h"

/* Accounts for the CPU time that no sample saw, so that a metric's total is the kernel's. */

typedef struct {
  CalId thread;   /* the task's latest CalThread */
  gint64 sampled; /* the weight of its samples */
  gint64 clocked; /* its time on a CPU, or 0 if that is not known */

  /* The same by the switch records, with the cost of each switch; or 0. It is used instead, so that
   * the task's times on and off the CPU add up. */
  gint64 switched;

  gint64 discarded;     /* the part of SAMPLED that was of programs which -p left out */
  gboolean is_left_out; /* its last program is one of those */
  gint64 mark,
      before_mark; /* its clock at the last pause or resumption, and the part that was measured */
} CalAccount;

typedef struct {
  gint64 total, system; /* the kernel's figures for the whole run */
  gint64 dropped;       /* the weight of the samples that were lost or throttled */
  gint64 period;
  guint n_timers; /* each task has this many, and each can end with a period unfinished */
  gboolean kernel_sampled;
  gint64 coarse_period; /* of a second event that took turns with the first; or 0 */
  gint64 paused_system; /* the system time that is taken to lie in the pauses, but may not */
  gint64 trimmed;       /* off samples that were for the unfinished periods of other tasks */
} CalTimeFacts;

typedef struct {
  gint64 in_kernel, too_short, lost;
  gint64 unexplained; /* the part of LOST that the kernel did not report as such */
} CalUnsampled;

/* An empty array of CalAccount. */
GArray *cal_accounts_new (void);

/* It is good until the next call. */
CalAccount *cal_accounts_find (GArray *accounts, CalTask task);

/* Sets the facts' totals from the run's. Those omit children that nobody waited for, which CLOCKED,
 * the sum of all threads' clocks, has; they are then made absent. */
void cal_time_facts_add_totals (CalTimeFacts *facts, CalRunInfo *info, gint64 clocked);

/* For a run with pauses, whose accounts have only the time that was measured. */
void cal_time_facts_reduce_to_clocks (CalTimeFacts *facts, const GArray *accounts);

CalUnsampled cal_unsampled_split (const GArray *accounts, const CalTimeFacts *facts);

/* Adds samples without a time, sharing each kind among the threads that it can have come from.
 * Returns what it added, which lacks the shares of the tasks that are left out. */
CalUnsampled cal_unsampled_add (CalRun *run, CalId metric, const GArray *accounts,
                                const CalTimeFacts *facts, const CalUnsampled *unsampled);
