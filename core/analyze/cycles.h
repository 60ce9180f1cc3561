#pragma once

#include "model/types.h"

typedef struct {
  CalId from;
  CalId to; /* CAL_NONE if it leaves the graph */
  gint64 value;
} CalEdge;

/* For each of N_NODES nodes, a node that stands for all those that it both reaches and is reached
 * by along EDGES (CalEdge). */
CalId *cal_find_cycles (const GArray *edges, guint n_nodes);
