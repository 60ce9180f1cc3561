#include "analyze/arcs.h"

#include "analyze/cycles.h"

/* A total is the own cost, plus the cost of the calls made, less the calls that came back in, whose
 * cost is in there twice. Where the arcs do not tell those apart, the sum is too high; it is then
 * cut down to the cost of the whole cycle of calls. */

void
cal_view_take_arcs (CalView *view, const CalShape *shape)
{
  const CalRun *run = view->run;
  CalStacks *stacks = view->stacks;

  /* These terms choose among stacks, and nothing says which part of an arc's cost they choose. */
  stacks->lacks_totals = cal_filter_has (view->filter, CAL_TERM_FOCUS)
                         || cal_filter_has (view->filter, CAL_TERM_STOP)
                         || cal_filter_has (view->filter, CAL_TERM_MODULE)
                         || cal_filter_has (view->filter, CAL_TERM_TIME)
                         || cal_filter_has (view->filter, CAL_TERM_OBJECT)
                         || cal_filter_has (view->filter, CAL_TERM_REGION);
  stacks->metrics = (const CalMetric *)run->metrics->data;
  stacks->arcs = g_array_new (FALSE, FALSE, sizeof (CalArc));
  for (guint i = 0; !stacks->lacks_totals && i < run->arcs->len; i++) {
    CalArc arc = *CAL_AT (run->arcs, CalArc, i);

    arc.site = shape->first_steps[arc.site];
    arc.callee = shape->first_steps[arc.callee];
    if (arc.site != CAL_NONE && view->kept_threads[arc.thread])
      g_array_append_val (stacks->arcs, arc);
  }
}

/* Adds VALUE once to each group that a frame's steps are in. MARKS tells which had it. */
static void
add_to_frame (const CalStacks *stacks, const CalId *group_of_step, CalId first, gint64 value,
              CalId mark, CalId *marks, CalCost *costs)
{
  for (CalId step = first; step <= cal_stacks_step (stacks, first)->last; step++) {
    CalId group = group_of_step[step];

    if (group != CAL_NONE && marks[group] != mark) {
      marks[group] = mark;
      costs[group].total += value;
    }
  }
}

static void
add_edge (GArray *edges, CalId from, CalId to, gint64 value)
{
  if (from != CAL_NONE && from != to && value > 0)
    g_array_append_vals (edges, &(CalEdge){ from, to, value }, 1);
}

/* Inlined code counts as called. */
static void
add_inline_edges (GArray *edges, const CalStacks *stacks, const CalId *group_of_step, CalId first,
                  gint64 value)
{
  for (CalId step = first; step < cal_stacks_step (stacks, first)->last; step++)
    add_edge (edges, group_of_step[step], group_of_step[step + 1], value);
}

static void
limit_to_cycles (const GArray *edges, guint n_groups, gint64 whole, CalCost *costs)
{
  g_autofree CalId *cycles = cal_find_cycles (edges, n_groups);
  g_autofree gint64 *limits = g_new0 (gint64, n_groups);

  for (CalId group = 0; group < n_groups; group++)
    limits[cycles[group]] += costs[group].self;
  for (guint i = 0; i < edges->len; i++) {
    const CalEdge *edge = CAL_AT (edges, CalEdge, i);

    if (edge->to == CAL_NONE || cycles[edge->to] != cycles[edge->from])
      limits[cycles[edge->from]] += MIN (edge->value, whole - limits[cycles[edge->from]]);
  }
  for (CalId group = 0; group < n_groups; group++)
    costs[group].total = CLAMP (costs[group].total, costs[group].self, limits[cycles[group]]);
}

void
cal_arcs_add_calls (const CalStacks *stacks, CalId metric, const CalId *group_of_step,
                    guint n_groups, CalCost *costs)
{
  g_autoptr (GArray) edges = g_array_new (FALSE, FALSE, sizeof (CalEdge));
  g_autofree CalId *marks = g_new0 (CalId, n_groups);

  for (CalId node = 0; node < stacks->n_nodes; node++)
    add_inline_edges (edges, stacks, group_of_step, stacks->nodes[node].step,
                      cal_stacks_self (stacks, metric, node));
  for (guint i = 0; i < stacks->arcs->len; i++) {
    const CalArc *arc = CAL_AT (stacks->arcs, CalArc, i);

    if (arc->metric != metric)
      continue;

    CalId callee = arc->callee == CAL_NONE ? CAL_NONE : group_of_step[arc->callee];
    add_to_frame (stacks, group_of_step, arc->site, arc->value, i + 1, marks, costs);
    if (callee != CAL_NONE && (arc->reenters || marks[callee] == i + 1))
      costs[callee].total -= arc->value;
    add_inline_edges (edges, stacks, group_of_step, arc->site, arc->value);
    add_edge (edges, group_of_step[cal_stacks_step (stacks, arc->site)->last], callee, arc->value);
  }
  limit_to_cycles (edges, n_groups, stacks->sums[metric][stacks->n_nodes], costs);
}

/* The cost of each function, for METRIC. */
static CalCost *
sum_functions (const CalStacks *stacks, CalId metric)
{
  g_autofree CalId *functions = g_new (CalId, stacks->steps->len);
  guint n_functions = 0;

  for (CalId step = 0; step < stacks->steps->len; step++) {
    functions[step] = cal_stacks_step (stacks, step)->function;
    n_functions = MAX (n_functions, functions[step] + 1);
  }

  CalCost *costs = g_new0 (CalCost, n_functions);
  cal_stacks_sum_metric (stacks, metric, functions, costs);
  cal_arcs_add_calls (stacks, metric, functions, n_functions, costs);
  return costs;
}

void
cal_arcs_add_calls_of_places (const CalStacks *stacks, CalId metric, const CalId *group_of_step,
                              guint n_groups, CalCost *costs)
{
  g_autofree CalCost *functions = sum_functions (stacks, metric);
  g_autofree CalId *marks = g_new0 (CalId, n_groups);
  g_autofree gint64 *limits = g_new0 (gint64, n_groups);
  g_auto (CalIndexMap) seen = { 0 };

  for (guint i = 0; i < stacks->arcs->len; i++) {
    const CalArc *arc = CAL_AT (stacks->arcs, CalArc, i);

    if (arc->metric == metric)
      add_to_frame (stacks, group_of_step, arc->site, arc->value, i + 1, marks, costs);
  }

  /* A place that calls back into its own function cannot cost more than the functions it is in. */
  for (CalId step = 0; step < stacks->steps->len; step++) {
    CalId group = group_of_step[step], function = cal_stacks_step (stacks, step)->function;

    if (group != CAL_NONE && cal_index_map_intern (&seen, group, function, step) == step)
      limits[group]
          += MIN (functions[function].total, stacks->sums[metric][stacks->n_nodes] - limits[group]);
  }
  for (CalId group = 0; group < n_groups; group++)
    costs[group].total = MIN (costs[group].total, limits[group]);
}
