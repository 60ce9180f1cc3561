#pragma once

#include "model/units.h"

#include <gtk/gtk.h>

/* A figure and its share, over a bar as long as the share. It is a text renderer, so that screen
 * readers get both. */
#define CAL_TYPE_SHARE_RENDERER (cal_share_renderer_get_type ())
G_DECLARE_FINAL_TYPE (CalShareRenderer, cal_share_renderer, CAL, SHARE_RENDERER,
                      GtkCellRendererText)

GtkCellRenderer *cal_share_renderer_new (void);

/* Shows no share unless WHOLE is positive. */
void cal_share_renderer_set (CalShareRenderer *self, CalUnit unit, gint64 value, gint64 whole);
