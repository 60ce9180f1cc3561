#include "analyze/tree.h"

#include "analyze/columns.h"

#include <glib/gi18n.h>

/* A row of a call tree is a set of places in the stacks that have the same functions on the way to
 * them. Its children are found by moving each place one step on, and grouping by function. The walk
 * keeps its own stack, as stacks can be thousands deep. */

enum {
  FUNCTION,
  TOTAL,
  SELF,
  MODULE,
  INLINED,
  EXPANDABLE,
  BASE,
};

/* The hot path goes on into a child that has at least this part of its parent. */
#define HOT_SHARE 0.4

typedef struct {
  CalId node, step;
  gint64 weight, base;
} Place;

/* A row that is yet to be visited. Its places are the last in the pool when its turn comes. */
typedef struct {
  CalId function, parent_row;
  guint depth; /* counting the request's path */
  guint n_places;
  gint64 total, base;
  gboolean is_hot;
} Branch;

typedef struct {
  Place *data;
  gsize length, room;
} Places;

typedef struct {
  const CalStacks *stacks;
  const CalTreeRequest *request;
  CalTable *table;
  Places pool, next;
  GArray *branches;
  guint *slots; /* by function, while grouping: its branch plus 1, then where its next place goes */
} Walk;

static inline void
reserve (Places *places, gsize more)
{
  if (G_UNLIKELY (places->length + more > places->room)) {
    places->room = MAX (2 * places->room, places->length + more + 256);
    places->data = g_renew (Place, places->data, places->room);
  }
}

/* Going up, places meet; neighbours that do become one. */
static inline void
add_place (Places *places, CalId node, CalId step, gint64 weight, gint64 base)
{
  Place *last = places->length ? &places->data[places->length - 1] : NULL;

  if (last && last->node == node && last->step == step) {
    last->weight += weight;
    last->base += base;
  } else if (weight > 0 || base > 0) {
    reserve (places, 1);
    places->data[places->length++] = (Place){ node, step, weight, base };
  }
}

static void
add_nodes (Walk *self, CalId first, CalId end)
{
  for (CalId node = first; node < end; node = self->stacks->nodes[node].end)
    add_place (&self->next, node, self->stacks->nodes[node].step,
               cal_stacks_total (self->stacks, self->request->metric, node),
               self->request->has_baseline
                   ? cal_stacks_total (self->stacks, self->request->baseline, node)
                   : 0);
}

static void
start (Walk *self)
{
  const CalStacks *stacks = self->stacks;

  if (!self->request->bottom_up) {
    add_nodes (self, 0, stacks->n_nodes);
    return;
  }
  for (CalId node = 0; node < stacks->n_nodes; node++) {
    gint64 weight = cal_stacks_self (stacks, self->request->metric, node);
    gint64 base
        = self->request->has_baseline ? cal_stacks_self (stacks, self->request->baseline, node) : 0;

    if (weight > 0 || base > 0)
      add_place (&self->next, node, cal_stacks_last_step (stacks, node), weight, base);
  }
}

/* Moves places one step on, into self->next. Returns the weight that goes no further. */
static gint64
advance (Walk *self, const Place *places, guint n_places)
{
  const CalStacks *stacks = self->stacks;
  gint64 ended = 0;

  self->next.length = 0;
  for (const Place *place = places; place < places + n_places; place++) {
    const CalStackNode *node = &stacks->nodes[place->node];

    if (!self->request->bottom_up) {
      if (place->step < cal_stacks_step (stacks, place->step)->last) {
        add_place (&self->next, place->node, place->step + 1, place->weight, place->base);
      } else {
        ended += cal_stacks_self (stacks, self->request->metric, place->node);
        add_nodes (self, place->node + 1, node->end);
      }
    } else if (place->step > node->step) {
      add_place (&self->next, place->node, place->step - 1, place->weight, place->base);
    } else if (node->parent != CAL_NONE) {
      add_place (&self->next, node->parent, cal_stacks_last_step (stacks, node->parent),
                 place->weight, place->base);
    } else {
      ended += place->weight;
    }
  }
  return ended;
}

static inline gint64
heft (const Branch *branch)
{
  return MAX (branch->total, branch->base);
}

static int
lightest_first (const void *left, const void *right)
{
  const Branch *a = left, *b = right;

  if (heft (a) != heft (b))
    return heft (a) < heft (b) ? -1 : 1;
  return a->function > b->function ? -1 : 1;
}

static gboolean
is_wanted (const CalTreeRequest *request, const Branch *branch)
{
  return branch->depth <= request->path_length
             ? branch->function == request->path[branch->depth - 1]
             : heft (branch) >= request->min_total;
}

/* Groups self->next by function into branches under PARENT, the heaviest on top. */
static void
branch_out (Walk *self, const Branch *parent, CalId parent_row)
{
  const CalStep *steps = (const CalStep *)self->stacks->steps->data;
  const Place *places = self->next.data;
  guint first = self->branches->len, kept = first;

  for (gsize i = 0; i < self->next.length; i++) {
    CalId function = steps[places[i].step].function;

    if (!self->slots[function])
      self->slots[function]
          = g_array_append_vals (self->branches,
                                 &(Branch){ function, parent_row, parent->depth + 1 }, 1)
                ->len;

    Branch *branch = CAL_AT (self->branches, Branch, self->slots[function] - 1);
    branch->n_places++;
    branch->total += places[i].weight;
    branch->base += places[i].base;
  }

  Branch *branches = (Branch *)self->branches->data;
  for (guint i = first; i < self->branches->len; i++) {
    self->slots[branches[i].function] = 0;
    if (is_wanted (self->request, &branches[i]))
      branches[kept++] = branches[i];
  }
  g_array_set_size (self->branches, kept);
  if (kept == first)
    return;
  qsort (branches + first, kept - first, sizeof (Branch), lightest_first);
  branches[kept - 1].is_hot
      = parent->is_hot
        && (parent_row == CAL_NONE || heft (&branches[kept - 1]) >= HOT_SHARE * heft (parent));

  reserve (&self->pool, self->next.length);
  for (guint i = first; i < kept; i++) {
    self->slots[branches[i].function] = self->pool.length + 1;
    self->pool.length += branches[i].n_places;
  }
  for (gsize i = 0; i < self->next.length; i++) {
    guint *slot = &self->slots[steps[places[i].step].function];

    if (*slot)
      self->pool.data[(*slot)++ - 1] = places[i];
  }
  for (guint i = first; i < kept; i++)
    self->slots[branches[i].function] = 0;
}

static gboolean
all_inlined (const Walk *self, const Place *places, guint n_places)
{
  for (guint i = 0; i < n_places; i++) {
    CalId location = cal_stacks_step (self->stacks, places[i].step)->location;

    if (cal_names_location (self->table->run->names, location)->inlined_into == CAL_NONE)
      return FALSE;
  }
  return TRUE;
}

static void
visit (Walk *self, Branch branch)
{
  const CalTreeRequest *request = self->request;
  CalTable *table = self->table;
  g_assert (self->pool.data != NULL);

  const Place *places = self->pool.data + (self->pool.length -= branch.n_places);
  gint64 ended = advance (self, places, branch.n_places);

  if (branch.depth <= request->path_length) {
    branch_out (self, &branch, CAL_NONE);
    return;
  }

  guint row = cal_table_add_child (table, CAL_KEY (CAL_LEVEL_FUNCTION, branch.function),
                                   branch.parent_row);
  cal_set_function (table, row, FUNCTION, MODULE, branch.function);
  cal_table_cell (table, row, TOTAL)->number = branch.total;
  cal_table_cell (table, row, SELF)->number = ended;
  cal_table_cell (table, row, INLINED)->number = all_inlined (self, places, branch.n_places);
  cal_table_cell (table, row, EXPANDABLE)->number = self->next.length > 0;
  if (request->has_baseline)
    cal_table_cell (table, row, BASE)->number = branch.base;
  if (request->max_depth == 0 || branch.depth - request->path_length < request->max_depth
      || branch.is_hot)
    branch_out (self, &branch, row);
}

CalTable *
cal_view_tree (CalView *view, const CalTreeRequest *request)
{
  CalTable *table = request->bottom_up
                        ? cal_table_new (view->run, "caller_tree", _ ("Bottom-up call tree"))
                        : cal_table_new (view->run, "call_tree", _ ("Top-down call tree"));
  g_autoptr (GArray) branches = g_array_new (FALSE, FALSE, sizeof (Branch));
  g_autofree guint *slots = g_new0 (guint, view->run->names->functions->len);
  Walk walk = {
    request->fold_recursion ? cal_view_folded_stacks (view) : view->stacks,
    request,
    table,
    .branches = branches,
    .slots = slots,
  };

  cal_add_column (table, CAL_SHOW_FUNCTION);
  cal_add_metric_column (table, CAL_SHOW_TOTAL, view, request->metric);
  cal_add_metric_column (table, CAL_SHOW_SELF, view, request->metric);
  cal_add_column (table, CAL_SHOW_MODULE);
  cal_add_internal_column (table, "inlined");
  cal_add_internal_column (table, "expandable");
  if (request->has_baseline) {
    cal_add_metric_column (table, CAL_SHOW_TOTAL, view, request->baseline);
    table->columns[BASE].id = "base";
  }

  table->note = cal_metric_why_no_stacks (CAL_AT (view->run->metrics, CalMetric, request->metric));
  if (table->note)
    return table;

  start (&walk);
  branch_out (&walk, &(Branch){ .is_hot = request->hot_path }, CAL_NONE);
  while (branches->len > 0) {
    Branch branch = g_array_index (branches, Branch, branches->len - 1);

    g_array_set_size (branches, branches->len - 1);
    visit (&walk, branch);
  }
  g_free (walk.pool.data);
  g_free (walk.next.data);
  return table;
}

CalTable *
cal_view_hot_paths (CalView *view, CalId metric, guint limit)
{
  CalTreeRequest request = { metric, .min_total = cal_view_total (view, metric) / 32 };
  g_autoptr (CalTable) tree = NULL;
  g_autoptr (GArray) order = NULL;

  /* A tree cut at some weight holds every stack that is as heavy. Cut lower until those suffice. */
  do {
    request.min_total /= 32;
    g_clear_pointer (&tree, cal_table_unref);
    g_clear_pointer (&order, g_array_unref);
    tree = cal_view_tree (view, &request);
    order = cal_table_order (tree, SELF, TRUE);
  } while (request.min_total > 0 && limit > 0
           && (order->len < limit
               || cal_table_cell (tree, g_array_index (order, guint, limit - 1), SELF)->number
                      < request.min_total));

  CalTable *table = cal_table_new (view->run, "hot_paths", _ ("Hot call paths"));
  guint name = cal_add_column (table, CAL_SHOW_FUNCTION);
  guint cost = cal_add_metric_column (table, CAL_SHOW_SELF, view, metric);
  guint module = cal_add_column (table, CAL_SHOW_MODULE);

  table->note = tree->note;
  for (guint i = 0; i < MIN (limit, order->len); i++) {
    guint leaf = g_array_index (order, guint, i);
    guint top = table->n_rows;

    if (cal_table_cell (tree, leaf, SELF)->number == 0)
      break;
    for (CalId row = leaf; row != CAL_NONE; row = tree->parents[row])
      cal_set_function (table,
                        cal_table_add_child (table, tree->keys[row], row == leaf ? CAL_NONE : top),
                        name, module, CAL_KEY_ID (tree->keys[row]));
    *cal_table_cell (table, top, cost) = *cal_table_cell (tree, leaf, SELF);
  }
  return table;
}
