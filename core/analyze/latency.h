#pragma once

#include "analyze/view.h"

/* How long sampled loads took, and what served them. Latencies are in processor cycles. */

gboolean cal_run_has_latency (const CalRun *run);

/* A row for each function, line, instruction or data object (LEVEL) with such samples, by their
 * summed latency. Columns: those that name the row; loads (samples), latency (their sum), mean,
 * longest; the samples in each bucket, as under_8 ... under_1024 and from_1024; and the samples
 * that each level served, by the level's name. What was not recorded is absent. */
CalTable *cal_view_latency (CalView *view, CalLevel level);

/* A row for each level that served a load: level, and the same figures up to the buckets. */
CalTable *cal_view_memory_levels (CalView *view);
