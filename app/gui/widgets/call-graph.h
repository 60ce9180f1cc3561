#pragma once

#include "model/table.h"
#include "widgets/canvas.h"

/* Draws a function between its callers and callees, as many as fit, which it picks off the main
 * thread. Clicking one activates it; a context menu selects it. */
#define CAL_TYPE_CALL_GRAPH (cal_call_graph_get_type ())
G_DECLARE_FINAL_TYPE (CalCallGraph, cal_call_graph, CAL, CALL_GRAPH, CalCanvas)

/* CALLS is from cal_view_calls(), and FUNCTIONS from cal_view_costs(). */
void cal_call_graph_show (CalCallGraph *self, CalTable *calls, CalTable *functions,
                          const CalMetric *metric, CalId function);
