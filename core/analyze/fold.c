#include "analyze/stacks.h"

/* Folding turns the stack a b a c into a c: a call into a function that is already on the path
 * goes back to it. Every call that is left really happened. */

typedef struct {
  GArray *steps;    /* CalStep: one for each node */
  GArray *nodes;    /* CalNode, whose frame is its own index */
  CalIndexMap next; /* node and called function, to the node that this leads to */
} Folding;

static CalId
enter (Folding *self, CalId from, const CalStep *step)
{
  CalId node = cal_index_map_find (&self->next, from, step->function);

  if (node != CAL_NONE)
    return node;
  node = from;
  while (node != CAL_NONE && CAL_AT (self->steps, CalStep, node)->function != step->function)
    node = CAL_AT (self->nodes, CalNode, node)->parent;
  if (node == CAL_NONE) {
    node = self->nodes->len;
    g_array_append_vals (self->nodes, &(CalNode){ from, node }, 1);
    g_array_append_vals (self->steps,
                         &(CalStep){ step->frame, step->location, step->function, node }, 1);
  }
  return cal_index_map_intern (&self->next, from, step->function, node);
}

static CalStacks *
fold (const CalStacks *stacks)
{
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (CalStep));
  g_autoptr (GArray) nodes = g_array_new (FALSE, FALSE, sizeof (CalNode));
  g_autofree CalId *folded = g_new (CalId, stacks->n_nodes);
  Folding folding = { steps, nodes };

  for (CalId node = 0; node < stacks->n_nodes; node++) {
    CalId parent = stacks->nodes[node].parent;
    CalId reached = parent == CAL_NONE ? CAL_NONE : folded[parent];

    for (CalId step = stacks->nodes[node].step; step <= cal_stacks_last_step (stacks, node); step++)
      reached = enter (&folding, reached, cal_stacks_step (stacks, step));
    folded[node] = reached;
  }
  cal_index_map_clear (&folding.next);

  g_autofree gint64 *weights = g_new0 (gint64, (gsize)nodes->len * stacks->n_metrics);
  g_autofree CalId *first_steps = g_new (CalId, nodes->len);

  for (CalId node = 0; node < nodes->len; node++)
    first_steps[node] = node;
  for (CalId node = 0; node < stacks->n_nodes; node++)
    for (CalId metric = 0; metric < stacks->n_metrics; metric++)
      weights[(gsize)folded[node] * stacks->n_metrics + metric]
          += cal_stacks_self (stacks, metric, node);
  return cal_stacks_new (steps, (const CalNode *)nodes->data, nodes->len, first_steps, weights,
                         stacks->n_metrics);
}

const CalStacks *
cal_view_folded_stacks (CalView *view)
{
  if (g_once_init_enter (&view->folded))
    g_once_init_leave (&view->folded, fold (view->stacks));
  return view->folded;
}
