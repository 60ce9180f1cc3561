#pragma once

#include "collect/proc.h"
#include "collect/tally.h"

#include <signal.h>

#define CAL_SIGNAL_PAUSE SIGRTMIN
#define CAL_SIGNAL_RESUME (SIGRTMIN + 1)

/* Makes this process the keeper of a launched program: it adopts the program's orphans, waits for
 * them, and takes signals through a descriptor. Main thread only, before any other starts. */
typedef struct {
  int signals; /* a signalfd */

  CalUsage usage;    /* of those waited for */
  GArray *strangers; /* int: children that this process had before the launch */
  sigset_t old_mask;
  struct sigaction old_actions[3];
} CalFamily;

/* Call it after the fork, so that ROOT inherits none of this. */
gboolean cal_family_init (CalFamily *self, int root, GError **error);

/* Puts the signals back as they were, and drops those that are pending. */
void cal_family_clear (CalFamily *self);

/* Waits for a child that has ended, if there is one. Returns its pid, or 0. */
int cal_family_reap (CalFamily *self, CalTally *tally, int *status);

/* Sends SIGNAL, which may be 0, to each child, and tells whether any could get it. As they end,
 * their own children become this process's. */
gboolean cal_family_signal_children (const CalFamily *self, int signal);

/* The CPU time of all that was launched, ended or not. */
CalUsage cal_family_usage (const CalFamily *self);
