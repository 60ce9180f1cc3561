#pragma once

#include "collect/spec.h"

/* Launches a program or attaches to processes, measures them with all that they start, and stores
 * the run. */

/* Where a run goes, and what it is a part of. */
typedef struct {
  const char *project;
  gint64 group_id;               /* absent to start a group */
  const char *pair, *git_commit; /* or NULL */
} CalPlacement;

typedef struct {
  char *project; /* where the run is: the project asked for, or a rescue file */
  gint64 run_id;
  char *rescue_cause;  /* why it is not in the project asked for, or NULL */
  int exit_status;     /* as a shell reports it; 0 if the program was left running */
  gint64 left_running; /* the program's pid if it was, else CAL_ABSENT */
  gboolean cut_short;  /* by Stop, Kill or a signal */
} CalOutcome;

void cal_outcome_clear (CalOutcome *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalOutcome, cal_outcome_clear)

/* Returns when the run is stored. Call it on the main thread, with no other thread running: it
 * forks, and handles signals. CHANNEL is a socket that speaks collect/channel.h, or -1; the
 * collector sends STARTED, PROGRESS and FINISHING on it, and the caller sends the last message. */
gboolean cal_collect (const CalSpec *spec, const CalPlacement *placement, int channel,
                      CalOutcome *outcome, GError **error);
