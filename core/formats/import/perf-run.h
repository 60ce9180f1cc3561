#pragma once

#include "formats/import/perf-header.h"

/* Makes a run of a recording's records. */
typedef struct CalPerfRun CalPerfRun;

/* What the file had that was not read, or did not have. */
typedef struct {
  gboolean is_cut;      /* the records end early, at END */
  gboolean lacks_facts; /* what follows them is missing */
  gboolean has_trace;
  guint64 end;
  guint64 unknown_records, stray_samples, trace_records, trace_bytes;
} CalPerfOmissions;

/* Both are borrowed. */
CalPerfRun *cal_perf_run_new (CalRun *run, CalPerfHeader *header);
void cal_perf_run_free (CalPerfRun *self);

/* A CalPerfDeliver. Records must come in the order of their times. */
void cal_perf_run_take (CalPerfEvent *event, const CalPmuRecord *record, guint64 offset,
                        gpointer self);

void cal_perf_run_finish (CalPerfRun *self, const CalPerfOmissions *omissions);
