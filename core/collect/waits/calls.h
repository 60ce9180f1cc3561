#pragma once

#include "collect/waits/probe.h"

/* What a system call waits for, as far as its number and arguments tell. */
typedef enum {
  CAL_CALL_OTHER,
  CAL_CALL_FUTEX,
  CAL_CALL_DESCRIPTOR, /* the first argument */
  CAL_CALL_PATH,       /* the first argument */
  CAL_CALL_PATH_AT,    /* the second */
  CAL_CALL_POLL,
  CAL_CALL_SLEEP,
  CAL_CALL_CHILD,
  CAL_CALL_SIGNAL,
  CAL_CALL_SEMAPHORE,
} CalCallKind;

CalCallKind cal_call_kind (const CalProbeAnswer *answer);
