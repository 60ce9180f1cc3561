#pragma once

#include "collect/address-space.h"

/* Turns registers and a stack copy into one of the run's stacks, and counts those that are cut.
 * Use it with the run's lock held. */
typedef struct CalStackBuilder CalStackBuilder;

typedef struct {
  CalId thread;
  CalAddressSpace *space; /* or NULL */
  const guint64 *kernel;  /* a perf callchain, innermost first */
  guint n_kernel;
  CalRegisters *registers; /* in user mode; used up. NULL if there are none */
  gboolean is_foreign;     /* of the registers, only the program counter can be used */
  CalMemory stack;
  gboolean filled_room; /* the copy stopped at its size limit, and not at the end of memory */
  gboolean is_wait;     /* it is no sample, and has no frame pointer */

  /* For recordings, which have stacks of many kinds. */
  const CalId *known; /* the innermost frames, found already */
  guint n_known;
  gboolean is_whole;        /* they are all that there is */
  gboolean starts_at_known; /* the registers are those of the last of them */
  const CalArch *arch;      /* NULL for this machine's */
} CalThreadState;

CalStackBuilder *cal_stack_builder_new (CalRun *run);
void cal_stack_builder_free (CalStackBuilder *self);

/* Leaves the callers that lie in IMAGE, which is borrowed, out of all stacks. */
void cal_stack_builder_hide (CalStackBuilder *self, const CalImage *image);

/* Changes the registers of a thread that is in code of ours, before each stack is unwound. */
typedef void (*CalRegisterAdjuster) (CalId thread, CalRegisters *registers, const CalMemory *stack,
                                     gpointer data);
void cal_stack_builder_set_adjuster (CalStackBuilder *self, CalRegisterAdjuster adjust,
                                     gpointer data);

/* Cuts stacks to their innermost MOST_FRAMES, unless that is 0. Without KEEPS_KERNEL, a stack ends
 * where it entered the kernel. */
void cal_stack_builder_limit (CalStackBuilder *self, guint most_frames, gboolean keeps_kernel);

/* Call it once for each sample. */
CalId cal_stack_builder_add (CalStackBuilder *self, const CalThreadState *state);

/* The same for a perf sample, with the architecture's registers. */
CalId cal_stack_builder_add_record (CalStackBuilder *self, CalId thread, CalAddressSpace *space,
                                    const CalPmuSample *sample);

/* Whether the last stack was cut. */
gboolean cal_stack_builder_was_cut (const CalStackBuilder *self);

/* Adds a diagnostic for each cause of many cut stacks. STACK_SIZE is the limit on a copy. */
void cal_stack_builder_diagnose (CalStackBuilder *self, gsize stack_size);
