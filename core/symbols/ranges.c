#include "symbols/ranges.h"

#include <string.h>

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

GArray *
cal_ranges_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (CalRange));
}

void
cal_ranges_add (GArray *ranges, guint64 start, guint64 end, guint32 value)
{
  CalRange range = { start, end - start, value };

  if (start <= end && end - start <= G_MAXUINT32)
    g_array_append_val (ranges, range);
}

/* A radix sort: on a large program's symbols it takes a fraction of qsort's time. */
void
cal_ranges_sort (GArray *ranges)
{
  CalRange *from = (CalRange *)ranges->data;
  guint64 varying = 0;
  gboolean sorted = TRUE;

  for (guint i = 1; i < ranges->len; i++) {
    varying |= from[i].start ^ from[0].start;
    sorted &= from[i - 1].start <= from[i].start;
  }
  if (sorted)
    return;

  g_autofree CalRange *spare = g_new (CalRange, ranges->len);
  CalRange *to = spare;

  for (guint shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
    guint places[DIGITS + 1] = { 0 };
    CalRange *emptied = from;

    for (guint i = 0; i < ranges->len; i++)
      places[(from[i].start >> shift) % DIGITS + 1]++;
    for (guint digit = 1; digit < DIGITS; digit++)
      places[digit] += places[digit - 1];
    for (guint i = 0; i < ranges->len; i++)
      to[places[(from[i].start >> shift) % DIGITS]++] = from[i];
    from = to;
    to = emptied;
  }
  if (from == spare)
    memcpy (to, from, ranges->len * sizeof *from);
}

static gboolean
is_flat (const GArray *ranges)
{
  const CalRange *all = (const CalRange *)ranges->data;

  for (guint i = 1; i < ranges->len; i++)
    if (cal_range_end (&all[i - 1]) > all[i].start)
      return FALSE;
  return TRUE;
}

void
cal_ranges_flatten (GArray *ranges)
{
  cal_ranges_sort (ranges);
  if (is_flat (ranges))
    return;

  gsize count;
  g_autofree CalRange *all = g_array_steal (ranges, &count);
  gsize n_open = 0; /* the ranges begun and not ended, stacked in the slots already read */
  guint64 done = 0;

  for (gsize i = 0; i <= count; i++) {
    guint64 next = i < count ? all[i].start : G_MAXUINT64;

    while (n_open > 0 && done < next) {
      const CalRange *top = &all[n_open - 1];
      guint64 end = MIN (cal_range_end (top), next);

      if (end > done) {
        cal_ranges_add (ranges, done, end, top->value);
        done = end;
      }
      if (cal_range_end (top) <= next)
        n_open--;
    }
    done = next;
    if (i < count)
      all[n_open++] = all[i];
  }
}

guint
cal_ranges_rank (const GArray *ranges, guint64 address)
{
  guint low = 0, high = ranges->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;

    if (CAL_AT (ranges, CalRange, middle)->start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const CalRange *
cal_ranges_find (const GArray *ranges, guint64 address, guint64 *limit)
{
  guint rank = cal_ranges_rank (ranges, address);
  const CalRange *all = (const CalRange *)ranges->data;
  gboolean is_inside = rank > 0 && address < cal_range_end (&all[rank - 1]);

  if (limit && is_inside)
    *limit = MIN (*limit, cal_range_end (&all[rank - 1]));
  else if (limit && rank < ranges->len)
    *limit = MIN (*limit, all[rank].start);
  return is_inside ? &all[rank - 1] : NULL;
}
