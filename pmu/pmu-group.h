#pragma once

#include "pmu-names.h"

/* Tries events on this thread, to learn what a core can count at once. */

/* Returns 0 if the events (struct perf_event_attr) open as one group, and then get counters
 * together; EBUSY if they get none, as when the kernel's watchdog holds one; or another errno. */
int cal_pmu_try_group (const CalPmuCore *core, const struct perf_event_attr *attrs, guint n_attrs);
