#include "widgets/table-model.h"

#define PAGE 1000

/* Node 0 is the unseen parent of the top rows. Siblings are neighbours in the array. */
typedef struct {
  CalRow row;
  guint parent;
  guint first_child, n_children;
  gboolean lacks_children;
} Node;

struct _CalTableModel {
  GObject parent;
  GPtrArray *tables;
  GArray *nodes;
  CalSort sort;
  guint n_revealed;
};

static void tree_model_init (GtkTreeModelIface *interface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CalTableModel, cal_table_model, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (GTK_TYPE_TREE_MODEL, tree_model_init))

static guint
index_of (const GtkTreeIter *iter)
{
  return iter ? GPOINTER_TO_UINT (iter->user_data) : 0;
}

static Node *
node_at (gpointer self, guint index)
{
  return CAL_AT (((CalTableModel *)self)->nodes, Node, index);
}

static gboolean
point_at (GtkTreeIter *iter, guint index)
{
  *iter = (GtkTreeIter){ .stamp = index != 0, .user_data = GUINT_TO_POINTER (index) };
  return index != 0;
}

static guint
n_visible_children (gpointer self, guint index)
{
  return index ? node_at (self, index)->n_children : ((CalTableModel *)self)->n_revealed;
}

static guint
position_of (gpointer self, guint index)
{
  return index - node_at (self, node_at (self, index)->parent)->first_child;
}

static gboolean
point_at_child (gpointer self, GtkTreeIter *iter, guint parent, guint position)
{
  gboolean exists = position < n_visible_children (self, parent);

  return point_at (iter, exists ? node_at (self, parent)->first_child + position : 0);
}

static GtkTreeModelFlags
get_flags (GtkTreeModel *model)
{
  const CalTable *table = g_ptr_array_index (CAL_TABLE_MODEL (model)->tables, 0);

  return GTK_TREE_MODEL_ITERS_PERSIST | (table->parents ? 0 : GTK_TREE_MODEL_LIST_ONLY);
}

static int
get_n_columns (GtkTreeModel *model)
{
  return 0;
}

static gboolean
get_iter (GtkTreeModel *model, GtkTreeIter *iter, GtkTreePath *path)
{
  int depth;
  const int *positions = gtk_tree_path_get_indices_with_depth (path, &depth);

  point_at (iter, 0);
  for (int i = 0; i < depth; i++)
    if (!point_at_child (model, iter, index_of (iter), positions[i]))
      return FALSE;
  return depth > 0;
}

static GtkTreePath *
get_path (GtkTreeModel *model, GtkTreeIter *iter)
{
  GtkTreePath *path = gtk_tree_path_new ();

  for (guint index = index_of (iter); index; index = node_at (model, index)->parent)
    gtk_tree_path_prepend_index (path, position_of (model, index));
  return path;
}

static gboolean
iter_next (GtkTreeModel *model, GtkTreeIter *iter)
{
  guint index = index_of (iter);

  return point_at_child (model, iter, node_at (model, index)->parent,
                         position_of (model, index) + 1);
}

static gboolean
iter_nth_child (GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent, int position)
{
  return point_at_child (model, iter, index_of (parent), position);
}

static gboolean
iter_children (GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent)
{
  return iter_nth_child (model, iter, parent, 0);
}

static gboolean
iter_has_child (GtkTreeModel *model, GtkTreeIter *iter)
{
  const Node *node = node_at (model, index_of (iter));

  return node->n_children > 0 || node->lacks_children;
}

static int
iter_n_children (GtkTreeModel *model, GtkTreeIter *iter)
{
  return n_visible_children (model, index_of (iter));
}

static gboolean
iter_parent (GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *child)
{
  return point_at (iter, node_at (model, index_of (child))->parent);
}

static void
tree_model_init (GtkTreeModelIface *interface)
{
  interface->get_flags = get_flags;
  interface->get_n_columns = get_n_columns;
  interface->get_iter = get_iter;
  interface->get_path = get_path;
  interface->iter_next = iter_next;
  interface->iter_children = iter_children;
  interface->iter_has_child = iter_has_child;
  interface->iter_n_children = iter_n_children;
  interface->iter_nth_child = iter_nth_child;
  interface->iter_parent = iter_parent;
}

static void
finalize (GObject *object)
{
  g_ptr_array_unref (CAL_TABLE_MODEL (object)->tables);
  g_array_unref (CAL_TABLE_MODEL (object)->nodes);
  G_OBJECT_CLASS (cal_table_model_parent_class)->finalize (object);
}

static void
cal_table_model_class_init (CalTableModelClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
}

static void
cal_table_model_init (CalTableModel *self)
{
  self->tables = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_table_unref);
  self->nodes = g_array_new (FALSE, TRUE, sizeof (Node));
  g_array_set_size (self->nodes, 1);
}

gboolean
cal_row_matches (CalRow row, const char *search)
{
  for (guint i = 0; i < row.table->n_columns; i++) {
    const CalColumn *column = &row.table->columns[i];

    if (!cal_column_is_text (column) || column->audience == CAL_AUDIENCE_INTERNAL)
      continue;
    if (column->cells[row.row].text && strcasestr (column->cells[row.row].text, search))
      return TRUE;
    /* A function is known by its name; its module or path would match far too much. */
    if (CAL_KEY_LEVEL (cal_row_key (row)) == CAL_LEVEL_FUNCTION)
      break;
  }
  return FALSE;
}

static GArray *
choose_rows (CalTable *table, CalSort sort, const char *search)
{
  GArray *rows;
  guint n_kept = 0;

  if (sort.column == CAL_NONE) {
    rows = g_array_sized_new (FALSE, FALSE, sizeof (guint), table->n_rows);
    for (guint row = 0; row < table->n_rows; row++)
      g_array_append_val (rows, row);
  } else {
    rows = cal_table_order (table, sort.column, sort.descending);
  }
  if (!search || table->parents)
    return rows;
  for (guint i = 0; i < rows->len; i++)
    if (cal_row_matches ((CalRow){ table, g_array_index (rows, guint, i) }, search))
      g_array_index (rows, guint, n_kept++) = g_array_index (rows, guint, i);
  return g_array_set_size (rows, n_kept);
}

/* Rows count from 1 here, and 0 stands for the parent of the top rows. */
static guint
family_of (const CalTable *table, guint row)
{
  return table->parents ? table->parents[row] + 1 : 0;
}

static void
add_table (CalTableModel *self, guint under, CalTable *table, const char *search)
{
  g_autoptr (GArray) rows = choose_rows (table, self->sort, search);
  g_autofree guint *sizes = g_new0 (guint, table->n_rows + 1);
  g_autofree guint *next = g_new (guint, table->n_rows + 1);
  g_autofree guint *nodes = g_new0 (guint, table->n_rows + 1);
  guint expandable = cal_table_find_column (table, "expandable", NULL);

  g_ptr_array_add (self->tables, cal_table_ref (table));
  for (guint i = 0; i < rows->len; i++)
    sizes[family_of (table, g_array_index (rows, guint, i))]++;
  next[0] = self->nodes->len;
  for (guint family = 1; family <= table->n_rows; family++)
    next[family] = next[family - 1] + sizes[family - 1];

  nodes[0] = under;
  for (guint i = 0; i < rows->len; i++) {
    guint row = g_array_index (rows, guint, i);

    nodes[row + 1] = next[family_of (table, row)]++;
  }

  g_array_set_size (self->nodes, self->nodes->len + rows->len);
  node_at (self, under)->first_child = next[0] - sizes[0];
  node_at (self, under)->n_children = sizes[0];
  node_at (self, under)->lacks_children = FALSE;
  for (guint i = 0; i < rows->len; i++) {
    guint row = g_array_index (rows, guint, i);

    *node_at (self, nodes[row + 1]) = (Node){
      .row = { table, row },
      .parent = nodes[family_of (table, row)],
      .first_child = next[row + 1] - sizes[row + 1],
      .n_children = sizes[row + 1],
      .lacks_children = sizes[row + 1] == 0 && expandable != CAL_NONE
                        && cal_table_cell (table, row, expandable)->number == 1,
    };
  }
}

CalTableModel *
cal_table_model_new (CalTable *table, CalSort sort, const char *search)
{
  CalTableModel *self = g_object_new (CAL_TYPE_TABLE_MODEL, NULL);

  self->sort = sort;
  add_table (self, 0, table, search);
  self->n_revealed = MIN (cal_table_model_n_top_rows (self), PAGE);
  return self;
}

CalRow
cal_table_model_get (CalTableModel *self, const GtkTreeIter *iter)
{
  return node_at (self, index_of (iter))->row;
}

guint
cal_table_model_n_top_rows (CalTableModel *self)
{
  return node_at (self, 0)->n_children;
}

void
cal_table_model_reveal_more (CalTableModel *self)
{
  guint wanted = MIN (cal_table_model_n_top_rows (self), self->n_revealed + PAGE / 4);

  while (self->n_revealed < wanted) {
    guint position = self->n_revealed++;
    g_autoptr (GtkTreePath) path = gtk_tree_path_new_from_indices (position, -1);
    GtkTreeIter iter;

    point_at_child (self, &iter, 0, position);
    gtk_tree_model_row_inserted (GTK_TREE_MODEL (self), path, &iter);
    if (iter_has_child (GTK_TREE_MODEL (self), &iter))
      gtk_tree_model_row_has_child_toggled (GTK_TREE_MODEL (self), path, &iter);
  }
}

static gint64
total_of (CalRow row)
{
  guint total = cal_table_find_column (row.table, "total", NULL);

  return total == CAL_NONE ? 0 : cal_table_cell (row.table, row.row, total)->number;
}

gboolean
cal_table_model_find (CalTableModel *self, CalKey key, GtkTreeIter *iter)
{
  guint best = 0;

  /* A tree may have a function in many places. */
  for (guint index = 1; index < self->nodes->len; index++) {
    CalRow row = node_at (self, index)->row;

    if (cal_row_key (row) == key
        && (!best || total_of (row) > total_of (node_at (self, best)->row)))
      best = index;
    if (best && !row.table->parents)
      break;
  }
  return point_at (iter, best);
}

static guint
top_position_of (CalTableModel *self, guint index)
{
  while (node_at (self, index)->parent)
    index = node_at (self, index)->parent;
  return position_of (self, index);
}

gboolean
cal_table_model_is_revealed (CalTableModel *self, const GtkTreeIter *iter)
{
  return top_position_of (self, index_of (iter)) < self->n_revealed;
}

void
cal_table_model_reveal (CalTableModel *self, const GtkTreeIter *iter)
{
  self->n_revealed = CLAMP (top_position_of (self, index_of (iter)) + PAGE, self->n_revealed,
                            cal_table_model_n_top_rows (self));
}

gboolean
cal_table_model_lacks_children (CalTableModel *self, const GtkTreeIter *iter)
{
  return node_at (self, index_of (iter))->lacks_children;
}

void
cal_table_model_graft (CalTableModel *self, const GtkTreeIter *iter, CalTable *children)
{
  add_table (self, index_of (iter), children, NULL);
}

static CalId
export_row (CalTable *copy, CalRow row, CalId parent)
{
  guint id = parent == CAL_NONE ? cal_table_add_row (copy, cal_row_key (row))
                                : cal_table_add_child (copy, cal_row_key (row), parent);

  for (guint column = 0; column < copy->n_columns; column++) {
    CalCell cell = *cal_table_cell (row.table, row.row, column);

    /* The copy can keep only one table alive. */
    if (row.table != copy->origin && cal_column_is_text (&copy->columns[column]))
      cell.text = cal_table_keep (copy, cell.text);
    *cal_table_cell (copy, id, column) = cell;
  }
  return id;
}

/* The node after INDEX when each comes before its children, or 0. */
static guint
next_in_preorder (CalTableModel *self, guint index)
{
  if (node_at (self, index)->n_children)
    return node_at (self, index)->first_child;
  for (; index; index = node_at (self, index)->parent)
    if (position_of (self, index) + 1 < node_at (self, node_at (self, index)->parent)->n_children)
      return index + 1;
  return 0;
}

CalTable *
cal_table_model_export (CalTableModel *self, const GArray *rows)
{
  CalTable *copy = cal_table_select (g_ptr_array_index (self->tables, 0), NULL, 0);

  if (rows) {
    for (guint i = 0; i < rows->len; i++)
      export_row (copy, cal_table_model_get (self, CAL_AT (rows, GtkTreeIter, i)), CAL_NONE);
    return copy;
  }

  g_autofree CalId *copies = g_new (CalId, self->nodes->len);

  copies[0] = CAL_NONE;
  for (guint i = next_in_preorder (self, 0); i; i = next_in_preorder (self, i))
    copies[i] = export_row (copy, node_at (self, i)->row, copies[node_at (self, i)->parent]);
  return copy;
}
