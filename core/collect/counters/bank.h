#pragma once

#include "collect/counters/events.h"
#include "collect/recording.h"

/* The counters of one kind of core. Events are packed into as few groups as fit, and the kernel
 * gives the groups turns. */
typedef struct CalBank CalBank;

/* Where the events of one figure are counted. It is the bank's. */
typedef struct CalInputs CalInputs;

CalBank *cal_bank_new (CalRecording *recording, const CalPmuCore *core);
void cal_bank_free (CalBank *self);

const CalCpuFamily *cal_bank_family (const CalBank *self);

/* Has the events counted in one group if they fit, and otherwise apart. NULL if one cannot be. */
CalInputs *cal_bank_place (CalBank *self, const GPtrArray *names, CalPmuModes modes);

/* Opens what has been placed. On failure, errno says why. */
gboolean cal_bank_open (CalBank *self);

/* Ends an interval. */
void cal_bank_read (CalBank *self);

typedef enum {
  CAL_SPAN_RUN,
  CAL_SPAN_INTERVAL,
} CalSpan;

/* FORMULA on the counts, each scaled up to the CPU time on these cores; that time itself, in
 * nanoseconds, if FORMULA is NULL. NaN if an event had no turn. */
double cal_inputs_evaluate (const CalInputs *self, const char *formula, CalSpan span);

/* The least part of the run's time on these cores that one of the events was counted for. */
double cal_inputs_coverage (const CalInputs *self);

gboolean cal_inputs_are_apart (const CalInputs *self);
