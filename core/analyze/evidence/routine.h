#pragma once

#include "analyze/evidence/operation.h"

/* A code snapshot with its loops. */

typedef enum {
  CAL_CARRIES_NOTHING,
  CAL_CARRIES_SUM,   /* values that each turn only adds to */
  CAL_CARRIES_OTHER, /* ones that each turn needs from the turn before */
} CalCarried;

/* The figures leave out the loops inside it. */
typedef struct {
  guint first, last; /* its head and its last jump back, as indexes of operations */
  gboolean is_innermost;
  guint size, loads, stores;
  guint of_class[CAL_N_CLASSES];
  CalPattern pattern;     /* the least regular of its loads and stores */
  gboolean is_counted;    /* it ends by a count, and not by what it reads */
  gboolean is_contiguous; /* it walks through memory without gaps */
  CalCarried carried;
} CalLoop;

typedef struct {
  CalDisassembly *code;
  CalOperation *operations; /* one for each instruction */
  guint n_operations;
  GArray *loops; /* CalLoop */
} CalRoutine;

/* NULL if the snapshot cannot be read. */
CalRoutine *cal_routine_new (const CalCodeSnapshot *snapshot);

/* Takes NULL too. */
void cal_routine_free (CalRoutine *self);

/* The instruction that holds ADDRESS, or NULL. */
const CalOperation *cal_routine_find (const CalRoutine *self, guint64 address);
