#pragma once

#include "analyze/flame.h"
#include "widgets/canvas.h"

/* Draws a CalFlame, and zooms it off the main thread. It emits "zoomed" when it shows another. */
#define CAL_TYPE_FLAME_GRAPH (cal_flame_graph_get_type ())
G_DECLARE_FINAL_TYPE (CalFlameGraph, cal_flame_graph, CAL, FLAME_GRAPH, CalCanvas)

void cal_flame_graph_set_flame (CalFlameGraph *self, CalFlame *flame);
void cal_flame_graph_set_root_on_top (CalFlameGraph *self, gboolean root_on_top);

/* Dims the functions whose byte in MATCHES is 0; NULL dims none. */
void cal_flame_graph_set_matches (CalFlameGraph *self, GBytes *matches);

/* Outlines every box of a function. */
void cal_flame_graph_select (CalFlameGraph *self, CalId function);

gboolean cal_flame_graph_is_zoomed (CalFlameGraph *self);

/* The actions reset-zoom, save-svg and save-png, for buttons outside the widget. */
GActionGroup *cal_flame_graph_actions (CalFlameGraph *self);
