#pragma once

#include <gtk/gtk.h>

/* A paned with a main child and, at one edge, a side child that keeps its size in pixels. It emits
 * "dragged" when the user moves the divider. */
#define CAL_TYPE_SIDE_PANED (cal_side_paned_get_type ())
G_DECLARE_FINAL_TYPE (CalSidePaned, cal_side_paned, CAL, SIDE_PANED, GtkPaned)

CalSidePaned *cal_side_paned_new (GtkPositionType edge, GtkWidget *side, GtkWidget *middle);

/* The side child gets this size, as far as the minimum of each child allows. */
void cal_side_paned_set_size (CalSidePaned *self, int size);
int cal_side_paned_get_size (CalSidePaned *self);
