#include "analyze/region-bands.h"

#include <string.h>

static int
compare_regions (gconstpointer left, gconstpointer right)
{
  const CalRegion *a = left, *b = right;

  if (a->thread != b->thread)
    return a->thread < b->thread ? -1 : 1;
  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  return (a->length < b->length) - (a->length > b->length);
}

GArray *
cal_run_bands (const CalRun *run, gint64 start, gint64 end, gint64 grain)
{
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (CalRegion));
  GArray *bands = g_array_new (FALSE, FALSE, sizeof (CalBand));
  CalId last[CAL_MOST_BAND_ROWS]; /* the latest band of each row */

  for (guint i = 0; i < run->regions->len; i++) {
    const CalRegion *region = CAL_AT (run->regions, CalRegion, i);

    if (region->start < end && region->start + region->length >= start)
      g_array_append_vals (regions, region, 1);
  }
  g_array_sort (regions, compare_regions);

  for (guint i = 0; i < regions->len; i++) {
    const CalRegion *region = CAL_AT (regions, CalRegion, i);
    CalBand band
        = { region->start, region->start + region->length, region->thread, region->name, 0, 1 };

    if (i == 0 || region->thread != region[-1].thread)
      memset (last, 0xff, sizeof last);
    while (band.row < CAL_MOST_BAND_ROWS && last[band.row] != CAL_NONE
           && CAL_AT (bands, CalBand, last[band.row])->end > band.start)
      band.row++;
    if (band.row == CAL_MOST_BAND_ROWS)
      continue;

    CalBand *before = last[band.row] == CAL_NONE ? NULL : CAL_AT (bands, CalBand, last[band.row]);

    /* Regions of other names join a band only while all of it is within a pixel. */
    if (before
        && (band.end - before->start < grain
            || (before->name == band.name && band.end - before->end < 2 * grain))) {
      before->end = band.end;
      before->count += before->name == band.name;
    } else {
      last[band.row] = bands->len;
      g_array_append_val (bands, band);
    }
  }
  return bands;
}
