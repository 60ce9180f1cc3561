#pragma once

#include "collect/traps/regions.h"

/* Counts one kind of trap by stack. A stack copy for each of a million faults a second would stall
 * the program, so three perf events share the work. A small record of every trap gives exact counts
 * by thread, instruction and data address. Stacks come with every trap while a budget lasts, and
 * with every few hundredth always; a trap without one takes the next that is seen at its
 * instruction. Use it with the run's lock held. */
typedef struct CalTrapCounter CalTrapCounter;

typedef struct {
  guint32 type; /* PERF_TYPE_* */
  guint64 config;
  gboolean with_kernel;
  gboolean is_frequent; /* it gets large rings */
  CalRegions *regions;  /* borrowed; NULL unless the trap has a data address */
} CalTrapKind;

/* NULL, with errno set, on failure. A frequent kind with regions keeps them up to date. */
CalTrapCounter *cal_trap_counter_new (CalRecording *recording, const CalTrapKind *kind);
void cal_trap_counter_free (CalTrapCounter *self);

/* Has each trap counted in METRIC. Call it once or twice, before the run starts. */
void cal_trap_counter_add_metric (CalTrapCounter *self, CalId metric);

/* Call it after each draining of the stream. */
void cal_trap_counter_collect (CalTrapCounter *self);

typedef struct {
  gint64 seen;            /* these are in the run */
  gint64 lost;            /* counted by the kernel, but not recorded */
  gint64 sampled;         /* of those seen, how many have another trap's callers */
  gint64 without_callers; /* and how many have none */
  gsize stack_size;
} CalTrapReport;

/* Adds the last samples, once the stream has stopped. */
CalTrapReport cal_trap_counter_finish (CalTrapCounter *self);
