#pragma once

#include "analyze/timeline.h"
#include "widgets/canvas.h"

/* A lane for each thread, which it lays out off the main thread. It shades the times and threads
 * that the view's filter leaves out. Keys are threads; "range-selected" (gint64 start, gint64 end)
 * follows a drag, and "region-selected" (the key of its name) a click on a region. */
#define CAL_TYPE_TIMELINE_VIEW (cal_timeline_view_get_type ())
G_DECLARE_FINAL_TYPE (CalTimelineView, cal_timeline_view, CAL, TIMELINE_VIEW, CalCanvas)

void cal_timeline_view_set_view (CalTimelineView *self, CalView *view, CalId metric);

/* The actions zoom-in, zoom-out and zoom-fit, for buttons outside the widget. */
GActionGroup *cal_timeline_view_actions (CalTimelineView *self);
