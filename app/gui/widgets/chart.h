#pragma once

#include "model/units.h"
#include "widgets/canvas.h"

/* A line chart whose figures start at zero. The pointer and the arrow keys read it point by point.
 * A point that has a key can be selected and activated. It needs no scrolled window. */
#define CAL_TYPE_CHART (cal_chart_get_type ())
G_DECLARE_FINAL_TYPE (CalChart, cal_chart, CAL, CHART, CalCanvas)

typedef struct {
  gint64 x, y;
  gint64 low, high;  /* an interval around y, if low < high */
  const char *label; /* names x. Either all points have one, or x is a time in nanoseconds. */
  guint64 key;       /* or 0 */
} CalChartPoint;

/* Removes all series and the level. */
void cal_chart_reset (CalChart *self, CalUnit unit);

/* Copies POINTS, which ascend in x. Points whose y is absent are left out. The first series leads:
 * the cursor moves along its points. */
void cal_chart_add_series (CalChart *self, const char *title, const CalChartPoint *points,
                           guint n_points);

/* Draws a titled line across the chart, for a peak or a baseline. */
void cal_chart_set_level (CalChart *self, const char *title, gint64 y);
