#include "analyze/cycles.h"

/* Tarjan's strongly connected components, without recursion: a chain of calls can be long. */

typedef struct {
  CalId next_edge; /* plus one, or 0 */
  CalId order;     /* of the visit, from 1 */
  CalId lowest;    /* the earliest open visit that it reaches */
  CalId parent;
  CalId below; /* on the stack of open nodes */
} Visit;

typedef struct {
  const CalEdge *edges;
  const CalId *following; /* by edge: the next of the same node, plus one */
  Visit *visits;
  CalId *cycles;
  CalId n_visited, open;
} Search;

static CalId
enter (Search *self, CalId node, CalId parent)
{
  Visit *visit = &self->visits[node];

  visit->order = visit->lowest = ++self->n_visited;
  visit->parent = parent;
  visit->below = self->open;
  return self->open = node;
}

static CalId
leave (Search *self, CalId node)
{
  const Visit *visit = &self->visits[node];

  if (visit->lowest < visit->order) {
    self->visits[visit->parent].lowest = MIN (self->visits[visit->parent].lowest, visit->lowest);
    return visit->parent;
  }
  while (self->cycles[node] == CAL_NONE) {
    self->cycles[self->open] = node;
    self->open = self->visits[self->open].below;
  }
  return visit->parent;
}

static CalId
advance (Search *self, CalId node)
{
  Visit *visit = &self->visits[node];

  if (visit->next_edge == 0)
    return leave (self, node);

  CalId to = self->edges[visit->next_edge - 1].to;
  visit->next_edge = self->following[visit->next_edge - 1];
  if (to == CAL_NONE || self->cycles[to] != CAL_NONE)
    return node;
  if (self->visits[to].order == 0)
    return enter (self, to, node);
  visit->lowest = MIN (visit->lowest, self->visits[to].order);
  return node;
}

CalId *
cal_find_cycles (const GArray *edges, guint n_nodes)
{
  g_autofree Visit *visits = g_new0 (Visit, n_nodes);
  g_autofree CalId *following = g_new (CalId, edges->len);
  Search search
      = { (const CalEdge *)edges->data, following, visits, g_new (CalId, n_nodes), 0, CAL_NONE };

  for (CalId node = 0; node < n_nodes; node++)
    search.cycles[node] = CAL_NONE;
  for (guint i = 0; n_nodes > 0 && i < edges->len; i++) {
    following[i] = visits[search.edges[i].from].next_edge;
    visits[search.edges[i].from].next_edge = i + 1;
  }
  for (CalId root = 0; root < n_nodes; root++)
    if (visits[root].order == 0)
      for (CalId node = enter (&search, root, CAL_NONE); node != CAL_NONE;)
        node = advance (&search, node);
  return search.cycles;
}
