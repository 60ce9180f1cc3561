#pragma once

#include "collect/waits/sightings.h"

/* Follows a thread off the CPU where there are no switch records. The scheduler counts its time on
 * a CPU and in the queue for one. Both counts are up to date while it is blocked, and the rest of
 * its life is then its blocked time, which goes to the waits that the probes see. Times are the
 * run's. Use it with the run's lock held. */

/* Takes in counts that the thread read while it ran. The first ones start the polling. DELAY is
 * negative if it is not known. */
void cal_polling_add_counts (const CalBooks *books, CalWaitThread *thread, gint64 time, gint64 cpu,
                             gint64 delay);

/* Sets the thread's question for a round. */
void cal_polling_ask (CalWaitThread *thread, gint64 now, gsize stack_limit);

/* Takes in the answer. */
void cal_polling_take (CalSightings *sightings, const CalBooks *books, CalWaitThread *thread);
