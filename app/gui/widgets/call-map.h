#pragma once

#include "analyze/flame.h"

/* The heaviest callers and callees around a function, two calls deep, in layers. Any thread. */

#define CAL_MAP_LAYERS 5
#define CAL_MAP_CENTRE 2

typedef struct {
  CalId function;
  CalCodeKind kind;
  guint layer, position;
  gint64 self, total;
  gboolean is_recursive; /* it calls itself directly */
  char *short_name;
} CalMapNode;

typedef struct {
  guint caller, callee; /* nodes, in neighbouring layers */
  gint64 value;
  gint64 n_calls; /* absent unless they were counted, beside another metric */
} CalMapEdge;

typedef struct {
  CalRun *run;
  CalUnit unit;
  gint64 whole;
  GArray *nodes; /* CalMapNode; the first is the centre */
  GArray *edges; /* CalMapEdge */
  guint layer_sizes[CAL_MAP_LAYERS];
  guint n_left_out[CAL_MAP_LAYERS];
} CalCallMap;

/* CALLS is from cal_view_calls(), and FUNCTIONS from cal_view_costs(). */
CalCallMap *cal_call_map_new (const CalTable *calls, const CalTable *functions,
                              const CalMetric *metric, CalId function, guint widest_layer);
void cal_call_map_free (CalCallMap *self);
