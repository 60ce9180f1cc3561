#pragma once

#include "analyze/view.h"

/* A row for each moment at which a thread was sampled, by thread and then by time: tid, sample (its
 * number in the thread), time, cpu, a delta for each metric, function, line, address and module.
 * Keys are the instructions. */
CalTable *cal_view_trace (CalView *view);

/* Whether other events were read with each sample, so that samples share their moment. */
gboolean cal_run_is_trace (const CalRun *run);
