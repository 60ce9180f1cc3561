#pragma once

#include "model/run.h"

/* Makes one run of several, one at a time, so that they need not all be in memory. Metrics of the
 * same name add up; the others stand side by side. */
typedef struct CalMerger CalMerger;

typedef enum {
  CAL_POOL_EXECUTABLE, /* processes of the same name become one */
  CAL_POOL_MODULE,     /* all processes become one */
  CAL_POOL_NONE,
} CalPooling;

typedef enum {
  CAL_MERGE_SUM,  /* the runs follow each other in time */
  CAL_MERGE_MEAN, /* the runs lie over each other, and each weight is a mean per run */
} CalMergeKind;

CalMerger *cal_merger_new (CalMergeKind kind, CalPooling pooling);
void cal_merger_free (CalMerger *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalMerger, cal_merger_free)

/* Copies RUN. Fails, changing nothing, if it has a metric that cannot be added to its namesake. */
gboolean cal_merger_add (CalMerger *self, const CalRun *run, GError **error);

/* Call it once, after adding at least one run. */
CalRun *cal_merger_finish (CalMerger *self);

/* Fails, saying why, if two metrics of one name do not measure the same thing. */
gboolean cal_metrics_are_alike (const CalMetric *a, const CalMetric *b, GError **error);
