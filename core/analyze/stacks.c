#include "analyze/arcs.h"

/* The number of nodes with a weight in or under them, in each node's subtree. */
static guint *
measure_subtrees (const CalNode *tree, guint n_nodes, const gint64 *weights, guint n_metrics,
                  guint *n_kept)
{
  guint *sizes = cal_bulk_new (guint, n_nodes);

  *n_kept = 0;
  for (guint node = n_nodes; node-- > 0;) {
    gboolean kept = sizes[node] > 0;

    for (guint metric = 0; metric < n_metrics; metric++)
      kept |= weights[(gsize)node * n_metrics + metric] != 0;
    if (kept) {
      sizes[node]++;
      *(tree[node].parent == CAL_NONE ? n_kept : &sizes[tree[node].parent]) += sizes[node];
    }
  }
  return sizes;
}

CalStacks *
cal_stacks_new (GArray *steps, const CalNode *tree, guint n_nodes, const CalId *first_steps,
                const gint64 *weights, guint n_metrics)
{
  CalStacks *self = g_new0 (CalStacks, 1);
  g_autofree guint *places = measure_subtrees (tree, n_nodes, weights, n_metrics, &self->n_nodes);
  guint next_root = 0;

  self->steps = g_array_ref (steps);
  self->n_metrics = n_metrics;
  self->nodes = cal_bulk_new (CalStackNode, self->n_nodes);
  self->sums = g_new (gint64 *, n_metrics);
  for (guint metric = 0; metric < n_metrics; metric++)
    self->sums[metric] = cal_bulk_new (gint64, self->n_nodes + 1);

  /* A node's size gives way to its place. Its end grows as its children take theirs. */
  for (guint node = 0; node < n_nodes; node++) {
    if (places[node] == 0)
      continue;

    CalId parent = tree[node].parent == CAL_NONE ? CAL_NONE : places[tree[node].parent];
    guint *next = parent == CAL_NONE ? &next_root : &self->nodes[parent].end;
    guint place = *next;

    *next += places[node];
    places[node] = place;
    self->nodes[place] = (CalStackNode){ first_steps[tree[node].frame], parent, place + 1 };
    for (guint metric = 0; metric < n_metrics; metric++)
      self->sums[metric][place + 1] = weights[(gsize)node * n_metrics + metric];
  }

  for (guint metric = 0; metric < n_metrics; metric++)
    for (guint node = 0; node < self->n_nodes; node++)
      self->sums[metric][node + 1] += self->sums[metric][node];
  return self;
}

void
cal_stacks_free (CalStacks *self)
{
  for (guint metric = 0; metric < self->n_metrics; metric++)
    g_free (self->sums[metric]);
  g_clear_pointer (&self->arcs, g_array_unref);
  g_free (self->sums);
  g_free (self->nodes);
  g_array_unref (self->steps);
  g_free (self);
}

void
cal_stacks_sum_metric (const CalStacks *self, CalId metric, const CalId *group_of_step,
                       CalCost *costs)
{
  for (CalId node = 0; node < self->n_nodes; node++) {
    CalId last = cal_stacks_last_step (self, node);

    for (CalId step = self->nodes[node].step; step <= last; step++)
      if (group_of_step[step] != CAL_NONE)
        cal_cost_add_subtree (&costs[group_of_step[step]], self, metric, node);
    if (group_of_step[last] != CAL_NONE)
      costs[group_of_step[last]].self += cal_stacks_self (self, metric, node);
  }
}

static CalCost *
sum (const CalStacks *self, const CalId *group_of_step, guint n_groups, gboolean of_places)
{
  CalCost *all = cal_bulk_new (CalCost, (gsize)n_groups * self->n_metrics);

  for (guint metric = 0; n_groups > 0 && metric < self->n_metrics; metric++) {
    CalCost *costs = all + (gsize)metric * n_groups;

    cal_stacks_sum_metric (self, metric, group_of_step, costs);
    if (!self->metrics || self->metrics[metric].callers != CAL_CALLERS_ARCS)
      continue;
    if (self->lacks_totals)
      for (CalId group = 0; group < n_groups; group++)
        costs[group].total = costs[group].total ? CAL_ABSENT : 0;
    else if (of_places)
      cal_arcs_add_calls_of_places (self, metric, group_of_step, n_groups, costs);
    else
      cal_arcs_add_calls (self, metric, group_of_step, n_groups, costs);
  }
  return all;
}

CalCost *
cal_stacks_sum (const CalStacks *self, const CalId *group_of_step, guint n_groups)
{
  return sum (self, group_of_step, n_groups, FALSE);
}

CalCost *
cal_stacks_sum_places (const CalStacks *self, const CalId *group_of_step, guint n_groups)
{
  return sum (self, group_of_step, n_groups, TRUE);
}
