#pragma once

#include "analyze/flame.h"

#include <gtk/gtk.h>

/* How a flame is drawn, on the screen or in a picture file. Any thread. */
typedef struct {
  CalFlame *flame;
  GBytes *matches; /* a byte for each function, 0 to dim it; or NULL */
  gboolean root_on_top, is_dark;
  int width, row_height, digit_width;
  int height; /* of all the rows; where there is more, the root keeps to its edge */
} CalFlamePainter;

int cal_flame_painter_row_top (const CalFlamePainter *self, guint depth);

/* The pixels of a box; empty if it is too thin to see. */
GdkRectangle cal_flame_painter_box (const CalFlamePainter *self, CalId box);

/* The box at a point, or CAL_NONE. */
CalId cal_flame_painter_find (const CalFlamePainter *self, double x, double y);

/* Draws HEIGHT pixels from TOP on, at the top of CR. */
void cal_flame_painter_paint (const CalFlamePainter *self, cairo_t *cr, PangoLayout *layout,
                              int top, int height);

/* The whole flame, on white, as a PNG file. */
GBytes *cal_flame_painter_png (const CalFlamePainter *self, GError **error);
