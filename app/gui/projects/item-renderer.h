#pragma once

#include "projects/item.h"

#include <gtk/gtk.h>

/* Draws a CalItem in up to three lines. It knows a row's height without laying out its text. */
#define CAL_TYPE_ITEM_RENDERER (cal_item_renderer_get_type ())
G_DECLARE_FINAL_TYPE (CalItemRenderer, cal_item_renderer, CAL, ITEM_RENDERER, GtkCellRendererText)

void cal_item_renderer_set (CalItemRenderer *self, CalItem *item);
