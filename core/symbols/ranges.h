#pragma once

#include "model/types.h"

/* An index by address: a GArray of CalRange, which is filled, sorted or flattened, and searched. */

typedef struct {
  guint64 start;
  guint32 size;
  guint32 value;
} CalRange;

GArray *cal_ranges_new (void);

/* Ignores a range that is backwards, or larger than any code is. */
void cal_ranges_add (GArray *ranges, guint64 start, guint64 end, guint32 value);

/* By start; equal starts keep their order. */
void cal_ranges_sort (GArray *ranges);

/* Sorts, and cuts the ranges so that none overlap. The one that starts last wins, and of those the
 * one added last. */
void cal_ranges_flatten (GArray *ranges);

/* How many of the sorted ranges start at or before ADDRESS. */
guint cal_ranges_rank (const GArray *ranges, guint64 address);

/* The flattened range that holds ADDRESS, or NULL. Lowers *LIMIT, unless that is NULL, to the next
 * address that has another answer. */
const CalRange *cal_ranges_find (const GArray *ranges, guint64 address, guint64 *limit);

static inline guint64
cal_range_end (const CalRange *range)
{
  return range->start + range->size;
}
