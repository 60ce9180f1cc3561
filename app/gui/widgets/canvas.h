#pragma once

#include <gtk/gtk.h>

/* The base of the drawn widgets. It stays the size of its viewport inside a GtkScrolledWindow,
 * however tall its content, keeps its picture between frames, and takes focus and context menus.
 * It has the signals "key-selected" and "key-activated". */
#define CAL_TYPE_CANVAS (cal_canvas_get_type ())
G_DECLARE_DERIVABLE_TYPE (CalCanvas, cal_canvas, CAL, CANVAS, GtkDrawingArea)

struct _CalCanvasClass {
  GtkDrawingAreaClass parent;
  const char *menu; /* the id of the widget's own part of the context menu, or NULL */

  /* Called when the size or the font has changed. */
  void (*lay_out) (CalCanvas *self);

  /* These draw in the viewport's coordinates. The picture is kept; the overlay is not. */
  void (*paint) (CalCanvas *self, cairo_t *cr, int width, int height);
  void (*overlay) (CalCanvas *self, cairo_t *cr, int width, int height);
};

/* NAME is for screen readers. MENU, which may be NULL, heads the context menu. */
void cal_canvas_set_up (gpointer self, const char *name, GMenuModel *menu);

/* The rest is for subclasses. */

void cal_canvas_repaint (gpointer self);
void cal_canvas_set_content_height (gpointer self, int height);
int cal_canvas_scroll_offset (gpointer self);
void cal_canvas_scroll_to_show (gpointer self, double top, double bottom);
int cal_canvas_line_height (gpointer self);
int cal_canvas_digit_width (gpointer self);
void cal_canvas_select (gpointer self, guint64 key);
void cal_canvas_activate (gpointer self, guint64 key);
