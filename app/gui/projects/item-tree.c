#include "projects/item-tree.h"

#include "projects/item-renderer.h"

#define DRAG_TARGET "application/x-opencaliper-runs"

struct _CalItemTree {
  GtkTreeView parent_instance;
  GtkTreeStore *rows;
  gboolean holds_selection; /* while a press on one of several selected rows may become a drag */
};

G_DEFINE_TYPE (CalItemTree, cal_item_tree, GTK_TYPE_TREE_VIEW)

static guint dropped_signal;

/* The store holds an array of one item, so that an equal item can replace it without a signal. */
static GPtrArray *
cell_at (CalItemTree *self, GtkTreeIter *row)
{
  g_autoptr (GPtrArray) cell = NULL;

  gtk_tree_model_get (GTK_TREE_MODEL (self->rows), row, 0, &cell, -1);
  return cell;
}

static CalItem *
item_at (CalItemTree *self, GtkTreeIter *row)
{
  return cell_at (self, row)->pdata[0];
}

static CalItem *
item_at_path (CalItemTree *self, GtkTreePath *path)
{
  GtkTreeIter row;

  return gtk_tree_model_get_iter (GTK_TREE_MODEL (self->rows), &row, path) ? item_at (self, &row)
                                                                           : NULL;
}

static void update_rows (CalItemTree *self, GtkTreeIter *parent, const GPtrArray *items,
                         GPtrArray *to_unfold);

static void
insert_row (CalItemTree *self, GtkTreeIter *row, GtkTreeIter *parent, int position, CalItem *item)
{
  g_autoptr (GPtrArray) cell = g_ptr_array_new_full (1, (GDestroyNotify)cal_item_unref);

  g_ptr_array_add (cell, cal_item_ref (item));
  gtk_tree_store_insert_with_values (self->rows, row, parent, position, 0, cell, -1);
}

static gboolean
is_unfolded (CalItemTree *self, GtkTreeIter *row)
{
  g_autoptr (GtkTreePath) path = gtk_tree_model_get_path (GTK_TREE_MODEL (self->rows), row);

  return gtk_tree_view_row_expanded (GTK_TREE_VIEW (self), path);
}

static gboolean
test_expand_row (GtkTreeView *tree, GtkTreeIter *row, GtkTreePath *path)
{
  CalItemTree *self = CAL_ITEM_TREE (tree);
  g_autoptr (GPtrArray) unused
      = g_ptr_array_new_with_free_func ((GDestroyNotify)gtk_tree_iter_free);

  if (item_at (self, row)->kind == CAL_ITEM_RUNS)
    update_rows (self, row, cal_item_children (item_at (self, row)), unused);
  return FALSE;
}

static void
update_row (CalItemTree *self, GtkTreeIter *row, CalItem *item, GPtrArray *to_unfold)
{
  GtkTreeModel *model = GTK_TREE_MODEL (self->rows);
  GPtrArray *cell = cell_at (self, row);
  g_autoptr (CalItem) old = cell->pdata[0];

  cell->pdata[0] = cal_item_ref (item);
  if (!cal_item_looks_like (old, item)) {
    g_autoptr (GtkTreePath) path = gtk_tree_model_get_path (model, row);

    gtk_tree_model_row_changed (model, path, row);
  }

  gboolean has_rows = gtk_tree_model_iter_has_child (model, row);
  if (item->kind == CAL_ITEM_RUNS && !has_rows)
    insert_row (self, NULL, row, 0, item); /* never seen; it only makes the row one to unfold */
  if (item->kind == CAL_ITEM_RUNS ? !has_rows || !is_unfolded (self, row) : old == item && has_rows)
    return;

  /* A row folds when it loses its last child, even if others come at once. */
  if (item->children->len && (!has_rows || is_unfolded (self, row)))
    g_ptr_array_add (to_unfold, gtk_tree_iter_copy (row));
  update_rows (self, row, cal_item_children (item), to_unfold);
}

static void
update_rows (CalItemTree *self, GtkTreeIter *parent, const GPtrArray *items, GPtrArray *to_unfold)
{
  GtkTreeModel *model = GTK_TREE_MODEL (self->rows);
  g_autoptr (GHashTable) wanted = g_hash_table_new (g_str_hash, g_str_equal);
  GtkTreeIter row;
  gboolean more = gtk_tree_model_iter_children (model, &row, parent);

  for (guint i = 0; more && i < items->len; i++)
    g_hash_table_add (wanted, ((CalItem *)items->pdata[i])->key);
  for (guint i = 0; i < items->len; i++) {
    CalItem *item = items->pdata[i];

    while (more && !g_hash_table_contains (wanted, item_at (self, &row)->key))
      more = gtk_tree_store_remove (self->rows, &row);
    if (!more || !g_str_equal (item_at (self, &row)->key, item->key))
      insert_row (self, &row, parent, i, item);
    update_row (self, &row, item, to_unfold);
    g_hash_table_remove (wanted, item->key);
    more = gtk_tree_model_iter_next (model, &row);
  }
  while (more)
    more = gtk_tree_store_remove (self->rows, &row);
}

void
cal_item_tree_show (CalItemTree *self, const GPtrArray *projects)
{
  g_autoptr (GPtrArray) to_unfold
      = g_ptr_array_new_with_free_func ((GDestroyNotify)gtk_tree_iter_free);

  /* The view spends nothing on rows that are added under a folded one. */
  update_rows (self, NULL, projects, to_unfold);
  for (guint i = 0; i < to_unfold->len; i++) {
    g_autoptr (GtkTreePath) path
        = gtk_tree_model_get_path (GTK_TREE_MODEL (self->rows), to_unfold->pdata[i]);

    gtk_tree_view_expand_row (GTK_TREE_VIEW (self), path, FALSE);
  }
}

static GtkTreeSelection *
selection_of (gpointer self)
{
  return gtk_tree_view_get_selection (self);
}

GPtrArray *
cal_item_tree_selected (CalItemTree *self)
{
  GPtrArray *items = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_item_unref);
  g_autolist (GtkTreePath) paths = gtk_tree_selection_get_selected_rows (selection_of (self), NULL);
  GtkTreePath *last = NULL;

  for (GList *path = paths; path; path = path->next) {
    CalItem *item = item_at_path (self, path->data);

    if (item && !(last && gtk_tree_path_is_ancestor (last, path->data))) {
      g_ptr_array_add (items, cal_item_ref (item));
      last = path->data;
    }
  }
  return items;
}

static gboolean
select_under (CalItemTree *self, GtkTreeIter *parent, const CalRunSet *set)
{
  GtkTreeModel *model = GTK_TREE_MODEL (self->rows);
  GtkTreeIter row;

  for (gboolean more = gtk_tree_model_iter_children (model, &row, parent); more;
       more = gtk_tree_model_iter_next (model, &row)) {
    const CalItem *item = item_at (self, &row);

    if (!g_str_equal (item->project, set->project))
      continue;
    if (item->kind == CAL_ITEM_RUNS && item->set->infos->len == set->infos->len
        && cal_run_set_first (item->set)->id == cal_run_set_first (set)->id) {
      g_autoptr (GtkTreePath) path = gtk_tree_model_get_path (model, &row);
      g_autoptr (GtkTreePath) above = gtk_tree_model_get_path (model, parent);

      gtk_tree_view_expand_to_path (GTK_TREE_VIEW (self), above);
      gtk_tree_view_set_cursor (GTK_TREE_VIEW (self), path, NULL, FALSE);
      return TRUE;
    }
    if ((!item->set || is_unfolded (self, &row)) && select_under (self, &row, set))
      return TRUE;
  }
  return FALSE;
}

void
cal_item_tree_select (CalItemTree *self, const CalRunSet *set)
{
  select_under (self, NULL, set);
}

static gboolean
query_tooltip (GtkWidget *widget, int x, int y, gboolean by_key, GtkTooltip *tooltip)
{
  g_autoptr (GtkTreePath) path = NULL;
  g_autofree char *markup = NULL;
  GtkTreeIter row;

  if (!gtk_tree_view_get_tooltip_context (GTK_TREE_VIEW (widget), &x, &y, by_key, NULL, &path,
                                          &row))
    return FALSE;
  markup = cal_item_tooltip (item_at (CAL_ITEM_TREE (widget), &row));
  gtk_tooltip_set_markup (tooltip, markup);
  gtk_tree_view_set_tooltip_row (GTK_TREE_VIEW (widget), tooltip, path);
  return TRUE;
}

static GtkTreePath *
path_at (gpointer self, int x, int y)
{
  GtkTreePath *path = NULL;

  gtk_tree_view_get_path_at_pos (self, x, y, &path, NULL, NULL, NULL);
  return path;
}

static gboolean
button_pressed (CalItemTree *self, GdkEventButton *event)
{
  g_autoptr (GtkTreePath) path = path_at (self, event->x, event->y);
  gboolean is_selected = path && gtk_tree_selection_path_is_selected (selection_of (self), path);
  gboolean handled;

  if (!gdk_event_triggers_context_menu ((GdkEvent *)event)) {
    self->holds_selection = is_selected && !(event->state & (GDK_CONTROL_MASK | GDK_SHIFT_MASK))
                            && gtk_tree_selection_count_selected_rows (selection_of (self)) > 1;
    return GDK_EVENT_PROPAGATE;
  }
  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (!path)
    gtk_tree_selection_unselect_all (selection_of (self));
  else if (!is_selected)
    gtk_tree_view_set_cursor (GTK_TREE_VIEW (self), path, NULL, FALSE);
  g_signal_emit_by_name (self, "popup-menu", &handled);
  return GDK_EVENT_STOP;
}

static gboolean
button_released (CalItemTree *self, GdkEventButton *event)
{
  g_autoptr (GtkTreePath) path = self->holds_selection ? path_at (self, event->x, event->y) : NULL;

  self->holds_selection = FALSE;
  if (path)
    gtk_tree_view_set_cursor (GTK_TREE_VIEW (self), path, NULL, FALSE);
  return GDK_EVENT_PROPAGATE;
}

static gboolean
may_select (GtkTreeSelection *selection, GtkTreeModel *model, GtkTreePath *path,
            gboolean is_selected, gpointer self)
{
  return !CAL_ITEM_TREE (self)->holds_selection;
}

static void
drag_began (CalItemTree *self)
{
  self->holds_selection = FALSE;
}

/* The folder or project that the selected runs would go to, or NULL. */
static GtkTreePath *
drop_place (CalItemTree *self, int x, int y)
{
  g_autoptr (GPtrArray) dragged = cal_item_tree_selected (self);
  GtkTreePath *path = NULL;

  for (guint i = 0; i < dragged->len; i++)
    if (((CalItem *)dragged->pdata[i])->kind != CAL_ITEM_RUNS)
      return NULL;
  if (!gtk_tree_view_get_dest_row_at_pos (GTK_TREE_VIEW (self), x, y, &path, NULL))
    return NULL;
  while (!(item_at_path (self, path)->kind & (CAL_ITEM_PROJECT | CAL_ITEM_FOLDER)))
    gtk_tree_path_up (path);
  return path;
}

static gboolean
drag_motion (GtkWidget *widget, GdkDragContext *drag, int x, int y, guint time)
{
  gboolean is_ours = gtk_drag_get_source_widget (drag) == widget;
  g_autoptr (GtkTreePath) path = is_ours ? drop_place (CAL_ITEM_TREE (widget), x, y) : NULL;
  gboolean may_move = gdk_drag_context_get_actions (drag) & GDK_ACTION_MOVE; /* not with Ctrl */

  gtk_tree_view_set_drag_dest_row (GTK_TREE_VIEW (widget), path, GTK_TREE_VIEW_DROP_INTO_OR_AFTER);
  if (path)
    gdk_drag_status (drag, may_move ? GDK_ACTION_MOVE : GDK_ACTION_COPY, time);
  return path != NULL;
}

static gboolean
drag_drop (GtkWidget *widget, GdkDragContext *drag, int x, int y, guint time)
{
  CalItemTree *self = CAL_ITEM_TREE (widget);
  gboolean is_ours = gtk_drag_get_source_widget (drag) == widget;
  g_autoptr (GtkTreePath) path = is_ours ? drop_place (self, x, y) : NULL;

  if (!path)
    return FALSE;
  g_signal_emit (self, dropped_signal, 0, item_at_path (self, path),
                 gdk_drag_context_get_selected_action (drag) == GDK_ACTION_COPY);
  gtk_drag_finish (drag, TRUE, FALSE, time);
  return TRUE;
}

/* GtkTreeView would take Left and Right for moving between columns. */
static gboolean
key_press_event (GtkWidget *widget, GdkEventKey *event)
{
  GtkTreeView *tree = GTK_TREE_VIEW (widget);
  g_autoptr (GtkTreePath) path = NULL;

  gtk_tree_view_get_cursor (tree, &path, NULL);
  if (!path || (event->keyval != GDK_KEY_Left && event->keyval != GDK_KEY_Right)
      || event->state & gtk_accelerator_get_default_mod_mask ())
    return GTK_WIDGET_CLASS (cal_item_tree_parent_class)->key_press_event (widget, event);
  if (event->keyval == GDK_KEY_Right)
    gtk_tree_view_expand_row (tree, path, FALSE);
  else if (!gtk_tree_view_collapse_row (tree, path) && gtk_tree_path_get_depth (path) > 1
           && gtk_tree_path_up (path))
    gtk_tree_view_set_cursor (tree, path, NULL, FALSE);
  return GDK_EVENT_STOP;
}

static void
show_item (GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model, GtkTreeIter *row,
           gpointer self)
{
  cal_item_renderer_set (CAL_ITEM_RENDERER (cell), item_at (self, row));
}

static void
cal_item_tree_init (CalItemTree *self)
{
  static const GtkTargetEntry target = { (char *)DRAG_TARGET, GTK_TARGET_SAME_WIDGET, 0 };
  GtkTreeView *tree = GTK_TREE_VIEW (self);

  self->rows = gtk_tree_store_new (1, G_TYPE_PTR_ARRAY);
  g_object_set (self, "model", self->rows, "headers-visible", FALSE, "enable-search", FALSE,
                "has-tooltip", TRUE, NULL);
  gtk_tree_view_insert_column_with_data_func (
      tree, 0, NULL, g_object_new (CAL_TYPE_ITEM_RENDERER, NULL), show_item, self, NULL);
  gtk_tree_selection_set_mode (selection_of (self), GTK_SELECTION_MULTIPLE);
  gtk_tree_selection_set_select_function (selection_of (self), may_select, self, NULL);

  gtk_tree_view_enable_model_drag_source (tree, GDK_BUTTON1_MASK, &target, 1,
                                          GDK_ACTION_MOVE | GDK_ACTION_COPY);
  gtk_drag_dest_set (GTK_WIDGET (self), 0, &target, 1, GDK_ACTION_MOVE | GDK_ACTION_COPY);
  g_signal_connect (self, "drag-begin", G_CALLBACK (drag_began), NULL);
  g_signal_connect (self, "button-press-event", G_CALLBACK (button_pressed), NULL);
  g_signal_connect (self, "button-release-event", G_CALLBACK (button_released), NULL);
}

static void
finalize (GObject *object)
{
  g_object_unref (CAL_ITEM_TREE (object)->rows);
  G_OBJECT_CLASS (cal_item_tree_parent_class)->finalize (object);
}

static void
cal_item_tree_class_init (CalItemTreeClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = finalize;
  GTK_TREE_VIEW_CLASS (klass)->test_expand_row = test_expand_row;
  widget->query_tooltip = query_tooltip;
  widget->key_press_event = key_press_event;
  widget->drag_motion = drag_motion;
  widget->drag_drop = drag_drop;
  dropped_signal = g_signal_new ("dropped", CAL_TYPE_ITEM_TREE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 2, CAL_TYPE_ITEM, G_TYPE_BOOLEAN);
}
