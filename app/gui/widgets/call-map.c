#include "widgets/call-map.h"

#include "analyze/calls.h"
#include "symbols/demangle.h"

typedef struct {
  CalCallMap *map;
  const CalTable *functions;
  const CalMetric *metric;
  const CalCell *callers, *callees, *values;
  guint n_calls;
  const CalCell *counts; /* or NULL */
} Builder;

/* A function that might join a layer, with the heaviest of its calls to the layer before. */
typedef struct {
  CalId function;
  guint anchor;
  gint64 value;
} Candidate;

static void
node_clear (gpointer node)
{
  g_free (((CalMapNode *)node)->short_name);
}

static gint64
cost_of (const Builder *self, guint row, const char *id)
{
  guint column = cal_table_find_column (self->functions, id, self->metric);

  return row == CAL_NONE ? 0 : MAX (cal_table_cell (self->functions, row, column)->number, 0);
}

static gint64
count_of (const Builder *self, guint call)
{
  return self->counts ? self->counts[call].number : CAL_ABSENT;
}

/* A call that was counted is drawn, though no sample was taken in it. */
static gboolean
is_drawn (const Builder *self, guint call)
{
  return self->values[call].number > 0 || count_of (self, call) > 0;
}

static void
add_node (Builder *self, CalId function, guint layer)
{
  CalCallMap *map = self->map;
  guint row = cal_table_find_row (self->functions, CAL_KEY (CAL_LEVEL_FUNCTION, function));
  CalMapNode node = {
    .function = function,
    .kind = cal_code_kind (map->run, function),
    .layer = layer,
    .position = map->layer_sizes[layer]++,
    .self = cost_of (self, row, "self"),
    .total = cost_of (self, row, "total"),
    .short_name = cal_shorten_name (cal_names_function (map->run->names, function)->name),
  };

  g_array_append_val (map->nodes, node);
}

/* By function: its node in LAYER plus 1, or 0. */
static guint *
index_layer (const CalCallMap *map, guint layer)
{
  guint *nodes = g_new0 (guint, map->run->names->functions->len);

  for (guint i = 0; i < map->nodes->len; i++)
    if (CAL_AT (map->nodes, CalMapNode, i)->layer == layer)
      nodes[CAL_AT (map->nodes, CalMapNode, i)->function] = i + 1;
  return nodes;
}

static int
heaviest_first (gconstpointer left, gconstpointer right)
{
  const Candidate *a = left, *b = right;

  return (a->value < b->value) - (a->value > b->value);
}

static int
by_anchor (gconstpointer left, gconstpointer right)
{
  return (int)((const Candidate *)left)->anchor - (int)((const Candidate *)right)->anchor;
}

static void
add_layer (Builder *self, guint layer, guint widest)
{
  CalCallMap *map = self->map;
  gboolean is_above = layer < CAL_MAP_CENTRE;
  const CalCell *inner = is_above ? self->callees : self->callers;
  const CalCell *outer = is_above ? self->callers : self->callees;
  g_autofree guint *anchors = index_layer (map, is_above ? layer + 1 : layer - 1);
  g_autofree guint8 *is_seen = g_new0 (guint8, map->run->names->functions->len);
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));
  guint n_distinct = 0;

  for (guint call = 0; call < self->n_calls; call++) {
    Candidate candidate
        = { outer[call].number, anchors[inner[call].number], self->values[call].number };

    if (!candidate.anchor || !is_drawn (self, call))
      continue;
    if (outer[call].number == inner[call].number)
      CAL_AT (map->nodes, CalMapNode, candidate.anchor - 1)->is_recursive = TRUE;
    else
      g_array_append_val (candidates, candidate);
  }
  g_array_sort (candidates, heaviest_first);
  for (guint i = 0; i < candidates->len; i++) {
    Candidate candidate = g_array_index (candidates, Candidate, i);

    if (!is_seen[candidate.function])
      g_array_index (candidates, Candidate, n_distinct++) = candidate;
    is_seen[candidate.function] = TRUE;
  }
  g_array_set_size (candidates, MIN (n_distinct, widest));
  map->n_left_out[layer] = n_distinct - candidates->len;

  /* Keeping each near the node that it hangs from saves most crossings. */
  g_array_sort (candidates, by_anchor);
  for (guint i = 0; i < candidates->len; i++)
    add_node (self, CAL_AT (candidates, Candidate, i)->function, layer);
}

static void
add_edges (Builder *self, guint upper_layer)
{
  g_autofree guint *upper = index_layer (self->map, upper_layer);
  g_autofree guint *lower = index_layer (self->map, upper_layer + 1);

  for (guint call = 0; call < self->n_calls; call++) {
    CalId caller = self->callers[call].number, callee = self->callees[call].number;
    CalMapEdge edge = { upper[caller] - 1, lower[callee] - 1, MAX (self->values[call].number, 0),
                        count_of (self, call) };

    if (upper[caller] && lower[callee] && caller != callee && is_drawn (self, call))
      g_array_append_val (self->map->edges, edge);
  }
}

CalCallMap *
cal_call_map_new (const CalTable *calls, const CalTable *functions, const CalMetric *metric,
                  CalId function, guint widest_layer)
{
  CalCallMap *map = g_new0 (CalCallMap, 1);
  const CalColumn *values = &calls->columns[cal_table_find_column (calls, "value", metric)];
  guint counts = cal_table_find_counts (calls, "value", metric);
  Builder builder = {
    map,
    functions,
    metric,
    calls->columns[cal_table_find_column (calls, "caller_id", NULL)].cells,
    calls->columns[cal_table_find_column (calls, "callee_id", NULL)].cells,
    values->cells,
    calls->n_rows,
    counts == CAL_NONE ? NULL : calls->columns[counts].cells,
  };

  map->run = cal_run_ref (calls->run);
  map->unit = metric->unit;
  map->whole = functions->columns[cal_table_find_column (functions, "self", metric)].whole;
  map->nodes = g_array_new (FALSE, FALSE, sizeof (CalMapNode));
  map->edges = g_array_new (FALSE, FALSE, sizeof (CalMapEdge));
  g_array_set_clear_func (map->nodes, node_clear);

  add_node (&builder, function, CAL_MAP_CENTRE);
  for (guint distance = 1; distance <= CAL_MAP_CENTRE; distance++) {
    add_layer (&builder, CAL_MAP_CENTRE - distance, widest_layer);
    add_layer (&builder, CAL_MAP_CENTRE + distance, widest_layer);
  }
  for (guint layer = 0; layer + 1 < CAL_MAP_LAYERS; layer++)
    add_edges (&builder, layer);
  return map;
}

void
cal_call_map_free (CalCallMap *self)
{
  cal_run_unref (self->run);
  g_array_unref (self->nodes);
  g_array_unref (self->edges);
  g_free (self);
}
