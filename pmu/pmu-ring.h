#pragma once

#include "pmu-record.h"

/* Reads the ring buffer that the kernel writes an event's records to. */
typedef struct {
  struct perf_event_mmap_page *control;
  const guint8 *data;
  gsize size; /* of the data; a power of two */
  guint64 head, tail;
  guint64 *joined; /* holds a record that wraps round the end */
} CalPmuRing;

/* FALSE, with errno set, if the kernel refuses. */
gboolean cal_pmu_ring_map (CalPmuRing *self, int fd, gsize size);
void cal_pmu_ring_unmap (CalPmuRing *self);

/* Notes what the kernel has written so far. Later records stay unseen until the next call. */
void cal_pmu_ring_refresh (CalPmuRing *self);

/* The oldest record, which is good until it is consumed; or NULL. */
const struct perf_event_header *cal_pmu_ring_peek (CalPmuRing *self);

/* Gives the room of the oldest record back to the kernel. */
void cal_pmu_ring_consume (CalPmuRing *self, gsize size);
