#pragma once

#include "formats/import/input.h"
#include "pmu-record.h"

/* What a recording says of itself: its events, its machine and the builds of its binaries. A file
 * has these around its records, and a pipe among them. */

typedef struct {
  struct perf_event_attr attr;
  char *name;   /* or NULL */
  CalId metric; /* CAL_NONE until it is given one */
  gint64 n_samples, total;
} CalPerfEvent;

typedef struct {
  CalInput *input;
  CalRunInfo *info;
  GPtrArray *events;     /* CalPerfEvent */
  CalIndexMap event_ids; /* the kernel's ids, to indexes */
  GHashTable *build_ids; /* by path, in hexadecimal */
  guint branch_depth;    /* of the processor's branch records */
  gboolean is_one_of_several_files;

  /* The time of day at a time of the records' clock, if the recording tells it. */
  gint64 day_time, clock_time;
} CalPerfHeader;

void cal_perf_header_init (CalPerfHeader *self, CalInput *input, CalRunInfo *info);
void cal_perf_header_clear (CalPerfHeader *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalPerfHeader, cal_perf_header_clear)

/* ATTRIBUTES may be of any version. IDS are 8 bytes each. OFFSET is for an error. */
gboolean cal_perf_header_add_event (CalPerfHeader *self, CalCursor attributes, CalCursor ids,
                                    guint64 offset);

/* These take what they can, and pass over what is damaged: samples do without it. */
gboolean cal_perf_feature_is_wanted (guint feature);
void cal_perf_header_take_feature (CalPerfHeader *self, guint64 feature, CalCursor data);
void cal_perf_header_take_build_ids (CalPerfHeader *self, CalCursor records);
void cal_perf_header_take_update (CalPerfHeader *self, CalCursor body);
void cal_perf_header_take_event_type (CalPerfHeader *self, CalCursor body);

/* NULL if no event has this id. */
CalPerfEvent *cal_perf_header_find_event (const CalPerfHeader *self, guint64 id);

/* As it was recorded, or else as perf would spell it. */
char *cal_perf_event_name (const CalPerfEvent *event);
