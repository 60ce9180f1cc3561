#pragma once

#include "analyze/merge.h"

struct CalMerger {
  CalMergeKind kind;
  CalPooling pooling;
  CalRun *run;
  guint n_runs;
  GArray *metric_runs; /* guint: how many runs have each metric */
  GHashTable *ids;     /* a text that says what a thing is, to its id in the merged run, plus 1 */
  guint n_earlier_modules; /* before the run being added */
  gboolean mixes_machines;
  char *mixed_module; /* the name of one that came in two builds, or NULL */
};

/* Whether RUN shares the timeline with the earlier ones, or follows them on it. */
static inline gboolean
cal_merger_overlaps (const CalMerger *self, const CalRun *run)
{
  return self->kind != CAL_MERGE_SUM || run->info->rank != CAL_ABSENT;
}

/* The id of the thing that the formatted text stands for, which is FRESH if it is new. */
CalId cal_merger_intern (CalMerger *self, CalId fresh, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Adds a run's modules, frames and names. Returns the merged id of each frame. */
CalId *cal_merger_add_frames (CalMerger *self, const CalRun *run);

/* Adds a run's facts and diagnostics, and at the end says what was mixed. */
void cal_merger_add_facts (CalMerger *self, const CalRun *run);
void cal_merger_finish_facts (CalMerger *self);

/* THREADS and NODES are the merged ids of the run's. Adds its regions too, OFFSET later, and
 * returns the ids of its subjects. */
CalId *cal_merger_add_subjects (CalMerger *self, const CalRun *run, const CalId *threads,
                                const CalId *nodes, gint64 offset);

/* Adds a run's arcs and branches, and at the end makes means of the arcs. */
void cal_merger_add_arcs (CalMerger *self, const CalRun *run, const CalId *metrics,
                          const CalId *threads, const CalId *frames);
void cal_merger_average_arcs (CalMerger *self);

/* Adds a run's figures and gauges, and at the end makes means of the figures. */
void cal_merger_add_usage (CalMerger *self, const CalRun *run, gint64 offset);
void cal_merger_average_usage (CalMerger *self);
