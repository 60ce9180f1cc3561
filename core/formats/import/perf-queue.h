#pragma once

#include "formats/import/perf-header.h"

/* Puts a recording's records in the order of their times. perf copies each processor's ring in
 * turn, and marks the end of a round; nothing after the next round is older than anything in this
 * one. */
typedef struct CalPerfQueue CalPerfQueue;

/* OFFSET is where the record is in the file. */
typedef void (*CalPerfDeliver) (CalPerfEvent *event, const CalPmuRecord *record, guint64 offset,
                                gpointer data);

CalPerfQueue *cal_perf_queue_new (CalPerfDeliver deliver, gpointer data);
void cal_perf_queue_free (CalPerfQueue *self);

/* Copies a record of the kernel's, which need not be aligned. The copy is good until the next call,
 * and is queued only by cal_perf_queue_keep(). */
const struct perf_event_header *cal_perf_queue_copy (CalPerfQueue *self, CalCursor record);

/* FALSE if the record is damaged. */
gboolean cal_perf_queue_keep (CalPerfQueue *self, CalPerfEvent *event, guint64 offset);

void cal_perf_queue_end_round (CalPerfQueue *self);
void cal_perf_queue_drain (CalPerfQueue *self);
