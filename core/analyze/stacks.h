#pragma once

#include "analyze/view.h"
#include "model/bulk.h"

/* The inside of a view, for the analyses of this folder. */

/* One function on a stack. A frame with inlined code is a run of steps, outermost first. */
typedef struct {
  CalId frame, location, function;
  CalId last; /* the innermost step of the same frame */
} CalStep;

typedef struct {
  CalId step;   /* the outermost of its frame */
  CalId parent; /* or CAL_NONE */
  CalId end;    /* the node after its last descendant */
} CalStackNode;

/* The stacks that have a weight, in preorder, so that a subtree is a range of nodes. */
typedef struct {
  GArray *steps; /* CalStep */
  CalStackNode *nodes;
  guint n_nodes, n_metrics;
  gint64 **sums; /* by metric: at N, the own weights of the nodes before N, added up */

  /* A view's own stacks have these; those made from them have not. */
  const CalMetric *metrics;
  GArray *arcs;          /* CalArc, with steps for frames; a hidden callee is CAL_NONE */
  gboolean lacks_totals; /* the filter cannot be applied to arcs */
} CalStacks;

struct CalView {
  CalRun *run;
  GArray *filter;
  CalStacks *stacks;
  CalStacks *folded;      /* made when first needed */
  gint64 *thread_weights; /* at thread * metrics + metric */
  gint64 *n_samples;      /* by metric */
  guint8 *kept_stacks;    /* by node of the run; NULL if all are kept */
  guint8 *kept_threads;
  guint8 *kept_subjects; /* NULL if no term looks at subjects */
  guint8 *main_threads;  /* 1 for the first thread of each process */
  guint8 *coverage;      /* CalCoverageState, by function; NULL unless a metric counts entries */
  CalId *obstacles;      /* by function: the subject that says why it was not counted, or 0 */
  GPtrArray *stretches;  /* see cal_run_region_stretches() */
  gboolean hides_idle;
  gint64 start, end;
};

/* Orders the nodes of TREE, whose frames FIRST_STEPS maps to STEPS. WEIGHTS has
 * each node's own weight at node * N_METRICS + metric. */
CalStacks *cal_stacks_new (GArray *steps, const CalNode *tree, guint n_nodes,
                           const CalId *first_steps, const gint64 *weights, guint n_metrics);
void cal_stacks_free (CalStacks *self);

/* The view's stacks with each function at most once on a path. */
const CalStacks *cal_view_folded_stacks (CalView *view);

static inline const CalStep *
cal_stacks_step (const CalStacks *self, CalId step)
{
  return CAL_AT (self->steps, CalStep, step);
}

/* The innermost step of a node, which is the one that its own weight belongs to. */
static inline CalId
cal_stacks_last_step (const CalStacks *self, CalId node)
{
  return cal_stacks_step (self, self->nodes[node].step)->last;
}

static inline gint64
cal_stacks_self (const CalStacks *self, CalId metric, CalId node)
{
  return self->sums[metric][node + 1] - self->sums[metric][node];
}

static inline gint64
cal_stacks_total (const CalStacks *self, CalId metric, CalId node)
{
  return self->sums[metric][self->nodes[node].end] - self->sums[metric][node];
}

typedef struct {
  gint64 self, total;
  CalId counted_until; /* nodes before this one are in the total already */
} CalCost;

/* Adds a node's subtree to a total, unless an ancestor's is in it. Call it in node order. */
static inline void
cal_cost_add_subtree (CalCost *cost, const CalStacks *stacks, CalId metric, CalId node)
{
  if (node >= cost->counted_until) {
    cost->total += cal_stacks_total (stacks, metric, node);
    cost->counted_until = stacks->nodes[node].end;
  }
}

/* The cost of each of N_GROUPS groups of steps, at metric * N_GROUPS + group. GROUP_OF_STEP has
 * CAL_NONE for steps that belong to none. */
CalCost *cal_stacks_sum (const CalStacks *self, const CalId *group_of_step, guint n_groups);

/* The same for groups that are lines or instructions, and so no whole functions. */
CalCost *cal_stacks_sum_places (const CalStacks *self, const CalId *group_of_step, guint n_groups);

/* Adds what the stacks alone give for one metric to COSTS, by group. */
void cal_stacks_sum_metric (const CalStacks *self, CalId metric, const CalId *group_of_step,
                            CalCost *costs);
