#pragma once

#include <gtk/gtk.h>

/* A GtkPaned that keeps the second child's share of the room in the setting that its "key" names.
 *
 * If "wide-from" is set, the children go side by side from that width on, and stack below it. */
#define CAL_TYPE_SPLIT (cal_split_get_type ())
G_DECLARE_FINAL_TYPE (CalSplit, cal_split, CAL, SPLIT, GtkPaned)
