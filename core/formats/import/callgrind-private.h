#pragma once

#include "formats/import/callgrind.h"
#include "formats/import/entry.h"

struct CalCallgrind {
  CalEntry entry;
  CalMetricSource source;
  gboolean binaries_are_current;
  const CalImportOptions *options;
  CalId calls;        /* the metric, or CAL_NONE so far */
  CalIndexMap tasks;  /* by pid and thread number; number 0 gives the process */
  CalIndexMap placed; /* by address and module, the frame; only if the binaries are current */
};

typedef enum {
  CAL_POSITION_ADDRESS,
  CAL_POSITION_LINE,
  CAL_POSITION_OTHER,
} CalPositionKind;

#define CAL_MAX_POSITIONS 3

typedef struct {
  CalId metric;
  guint64 last; /* on the line before */
  guint64 sum;  /* in this part */
} CalCallgrindEvent;

/* What the header lines of a file have said so far. */
typedef struct {
  GArray *events; /* CalCallgrindEvent */
  CalPositionKind positions[CAL_MAX_POSITIONS];
  guint n_positions;
  gint64 pid, thread_number;
  char *command;
  GHashTable *units; /* by an event's name */
  CalId thread;      /* CAL_NONE until it is needed */
  gboolean has_costs;
  gboolean lacks_counts;
  gboolean ends_with_totals; /* its writer always does */
} CalCallgrindHeader;

void cal_callgrind_header_init (CalCallgrindHeader *header);
void cal_callgrind_header_clear (CalCallgrindHeader *header);

/* Takes in a line "KEY: VALUE". */
void cal_callgrind_take_header (CalCallgrind *self, CalCallgrindHeader *header, const char *key,
                                char *value);

/* The thread that costs now belong to. */
CalId cal_callgrind_thread (CalCallgrind *self, CalCallgrindHeader *header);

/* The metric for the counts of calls, or CAL_NONE if they are not to be kept. */
CalId cal_callgrind_calls_metric (CalCallgrind *self, const CalCallgrindHeader *header);

void cal_callgrind_parse (CalCallgrind *self, CalInput *input);
