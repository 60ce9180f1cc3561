#include "model/stretches.h"

GArray *
cal_stretches_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (CalStretch));
}

void
cal_stretches_append (GArray *stretches, gint64 start, gint64 end)
{
  CalStretch *last = stretches->len ? CAL_AT (stretches, CalStretch, stretches->len - 1) : NULL;

  if (last && start <= last->end)
    last->end = MAX (last->end, end);
  else
    g_array_append_vals (stretches, &(CalStretch){ start, end }, 1);
}

/* The first that ends after TIME. */
static guint
search (const GArray *stretches, gint64 time)
{
  guint low = 0, high = stretches->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;

    if (CAL_AT (stretches, CalStretch, middle)->end <= time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

gboolean
cal_stretches_admit (const GArray *stretches, const CalRun *run, CalSample *sample)
{
  if (sample->time < 0)
    return FALSE;

  gboolean is_span = cal_metric_has_spans (CAL_AT (run->metrics, CalMetric, sample->metric));
  gint64 start = sample->time - (is_span ? sample->weight : 0);
  guint index = search (stretches, start);

  if (!is_span)
    return index < stretches->len && CAL_AT (stretches, CalStretch, index)->start <= start;
  for (sample->weight = 0; index < stretches->len; index++) {
    const CalStretch *stretch = CAL_AT (stretches, CalStretch, index);

    if (stretch->start >= sample->time)
      break;
    sample->weight += MIN (stretch->end, sample->time) - MAX (stretch->start, start);
  }
  return sample->weight > 0;
}
