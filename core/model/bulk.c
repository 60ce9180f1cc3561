#include "model/bulk.h"

#include <sys/mman.h>

#define HUGE_PAGE ((guintptr)2 << 20)

gpointer
cal_bulk_alloc (gsize size, gsize count)
{
  char *memory = g_malloc0_n (count, size);
  guintptr start = ((guintptr)memory + HUGE_PAGE - 1) & -HUGE_PAGE;
  guintptr end = ((guintptr)memory + size * count) & -HUGE_PAGE;

  if (start < end)
    madvise ((void *)start, end - start, MADV_HUGEPAGE);
  return memory;
}

CalId *
cal_preorder_places (const CalNode *nodes, guint n_nodes)
{
  CalId *places = cal_bulk_new (CalId, n_nodes);
  g_autofree guint *below = cal_bulk_new (guint, n_nodes);
  guint next_root = 0;

  /* Going up, a node's place is first counted back from the end of its parent's subtree. */
  for (guint node = n_nodes; node-- > 0;)
    if (nodes[node].parent != CAL_NONE)
      places[node] = below[nodes[node].parent] += below[node] + 1;
  for (guint node = 0; node < n_nodes; node++) {
    CalId parent = nodes[node].parent;

    if (parent == CAL_NONE) {
      places[node] = next_root;
      next_root += below[node] + 1;
    } else {
      places[node] = places[parent] + below[parent] + 1 - places[node];
    }
  }
  return places;
}

void
cal_run_order_stacks (CalRun *run)
{
  CalNode *nodes = (CalNode *)run->nodes->data;
  CalId *stacks = (CalId *)run->samples.stack->data;
  guint n_nodes = run->nodes->len;
  g_autofree CalId *places = cal_preorder_places (nodes, n_nodes);
  g_autofree CalNode *ordered = cal_bulk_new (CalNode, n_nodes);

  for (CalId node = 0; node < n_nodes; node++)
    ordered[places[node]]
        = (CalNode){ nodes[node].parent == CAL_NONE ? CAL_NONE : places[nodes[node].parent],
                     nodes[node].frame };
  g_array_append_vals (g_array_set_size (run->nodes, 0), ordered, n_nodes);
  for (guint i = 0, n_samples = run->samples.stack->len; i < n_samples; i++)
    stacks[i] = places[stacks[i]];
  for (guint i = 0; i < run->subjects->len; i++) {
    CalId *stack = &CAL_AT (run->subjects, CalSubject, i)->holder_stack;

    *stack = *stack == CAL_NONE ? CAL_NONE : places[*stack];
  }
  cal_index_map_clear (&run->node_ids);
  cal_index_map_clear (&run->subject_ids);
}
