#pragma once

#include "unwind/arch.h"

#include <string.h>

/* Walks a stack, given a thread's registers and a copy of its memory. */

typedef struct {
  guint64 values[CAL_N_REGISTERS];
  guint64 known; /* a bit for each */
} CalRegisters;

/* VALUES are in the order of the architecture's perf_mask. */
void cal_registers_from_perf (CalRegisters *self, const CalArch *arch, const guint64 *values);

static inline gboolean
cal_registers_get (const CalRegisters *self, guint64 number, guint64 *value)
{
  if (number >= CAL_N_REGISTERS || !(self->known & CAL_REGISTER_BIT (number)))
    return FALSE;
  *value = self->values[number];
  return TRUE;
}

static inline void
cal_registers_set (CalRegisters *self, guint number, guint64 value)
{
  self->values[number] = value;
  self->known |= CAL_REGISTER_BIT (number);
}

typedef struct {
  guint64 start;
  const guint8 *bytes;
  gsize size;
} CalMemory;

static inline gboolean
cal_memory_read (const CalMemory *self, guint64 address, guint64 *value)
{
  if (self->size < sizeof *value || address - self->start > self->size - sizeof *value)
    return FALSE;
  memcpy (value, self->bytes + (address - self->start), sizeof *value);
  return TRUE;
}

/* How to get from an instruction's frame to its caller's. See cfi.h. */
typedef struct CalRule CalRule;

/* For code that has no unwind table. */
extern const CalRule cal_frame_pointer_rule;

/* Whether the rule is that of the code a signal handler returns to. No call precedes that code. */
gboolean cal_rule_is_signal (const CalRule *rule);

typedef enum {
  CAL_UNWIND_COMPLETE,
  CAL_UNWIND_END_OF_COPY,  /* the next frame is beyond the memory given */
  CAL_UNWIND_NO_TABLE,     /* code with neither an unwind table nor a frame pointer */
  CAL_UNWIND_BAD_TABLE,    /* a table that cannot be followed */
  CAL_UNWIND_UNKNOWN_CODE, /* an address outside all known code */
} CalUnwindEnd;

/* Takes a frame and returns its rule, or NULL if there is no code at ADDRESS. For a caller, that
 * is the return address less one. */
typedef const CalRule *(*CalFrameFunc) (guint64 address, gboolean is_caller, gpointer data);

/* Calls VISIT for each frame, from the innermost. REGISTERS are used up. */
CalUnwindEnd cal_unwind (const CalArch *arch, CalRegisters *registers, const CalMemory *stack,
                         CalFrameFunc visit, gpointer data);
