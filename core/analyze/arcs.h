#pragma once

#include "analyze/reshape.h"

/* Totals for the metrics that have call arcs in the place of stacks. */

/* Gives the view's stacks the arcs that pass its filter. */
void cal_view_take_arcs (CalView *view, const CalShape *shape);

/* COSTS has the own costs of N_GROUPS groups of whole functions. Adds what they call. */
void cal_arcs_add_calls (const CalStacks *stacks, CalId metric, const CalId *group_of_step,
                         guint n_groups, CalCost *costs);

/* The same for groups that are lines or instructions. */
void cal_arcs_add_calls_of_places (const CalStacks *stacks, CalId metric,
                                   const CalId *group_of_step, guint n_groups, CalCost *costs);
