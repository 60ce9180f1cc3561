#pragma once

#include "collect/source.h"
#include "store/run-writer.h"

/* Names and stores a run on a thread of its own while it is collected, so that a killed run keeps
 * what it had and little is left to do at the end. */
typedef struct CalKeeper CalKeeper;

/* Starts the thread. Both arguments are borrowed, and the writer is the keeper's until it finishes.
 */
CalKeeper *cal_keeper_start (CalRecording *recording, CalRunWriter *writer);

/* Stores the rest, marks the run complete and frees SELF. Nothing may add to the run any more. */
gboolean cal_keeper_finish (CalKeeper *self, GError **error);
