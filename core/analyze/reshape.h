#pragma once

#include "analyze/stacks.h"

/* What a filter does to the shape of a run's stacks. */
typedef struct {
  GArray *steps;      /* CalStep */
  CalId *first_steps; /* by the frame of a node below */
  const CalNode *nodes;
  guint n_nodes;
  CalId *owners; /* by node of the run: the node that takes its weight, or CAL_NONE if its samples
                  * are left out; NULL if every node keeps its own */
  CalNode *own_nodes;
} CalShape;

void cal_shape_init (CalShape *self, const CalRun *run, const GArray *filter);
void cal_shape_clear (CalShape *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalShape, cal_shape_clear)
