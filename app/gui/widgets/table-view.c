#include "widgets/table-view.h"

#include "formats/writers.h"
#include "widgets/empty-state.h"
#include "widgets/support.h"
#include "widgets/worker.h"

#include <glib/gi18n.h>

/* Up to this many rows take less time to sort than a trip to another thread. */
#define SMALL_TABLE 500
#define TALLEST_FIT 400
#define FEW_ROWS 4

/* Opening a row takes longer the deeper it is, and stacks can be thousands deep. */
#define MOST_OPENED 200

struct _CalTableView {
  GtkBin parent;
  GtkStack *stack;
  GtkScrolledWindow *scroller;
  GtkTreeView *tree;
  GtkTreeSelection *selection;
  GtkWidget *empty;
  GMenuModel *menu;

  CalWorker *worker;
  CalTable *table;
  CalTableStyle style; /* owns its search */
  CalSort sort;
  char *shape;          /* what the columns were chosen for */
  gboolean is_reshaped; /* the tree view still has the columns of another shape */
  CalTableModel *model; /* in the tree view */
  CalKey key;
  GtkTreeIter wanted;
  gboolean has_wanted;
  gboolean is_quiet; /* the selection is being changed, and not by the user */
};

G_DEFINE_FINAL_TYPE (CalTableView, cal_table_view, GTK_TYPE_BIN)

static guint key_selected, key_activated, children_wanted;

static GtkTreePath *
path_of (CalTableView *self, GtkTreeIter *iter)
{
  return gtk_tree_model_get_path (GTK_TREE_MODEL (self->model), iter);
}

static CalRow
row_at (CalTableView *self, GtkTreePath *path)
{
  GtkTreeIter iter;

  gtk_tree_model_get_iter (GTK_TREE_MODEL (self->model), &iter, path);
  return cal_table_model_get (self->model, &iter);
}

static GArray *
selected_rows (CalTableView *self)
{
  g_autolist (GtkTreePath) paths = gtk_tree_selection_get_selected_rows (self->selection, NULL);
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (GtkTreeIter));
  GtkTreeIter iter;

  for (GList *path = paths; path; path = path->next)
    if (gtk_tree_model_get_iter (GTK_TREE_MODEL (self->model), &iter, path->data))
      g_array_append_val (rows, iter);
  return rows;
}

/* 0 unless just one row is selected. */
static CalKey
selected_key (CalTableView *self)
{
  g_autoptr (GArray) rows = selected_rows (self);

  return rows->len == 1
             ? cal_row_key (cal_table_model_get (self->model, CAL_AT (rows, GtkTreeIter, 0)))
             : 0;
}

/* Opens the rows under TOP, or in the whole model, whose children are known. */
static void
open_known_rows (CalTableView *self, GtkTreeIter *top)
{
  GtkTreeModel *model = GTK_TREE_MODEL (self->model);
  g_autoptr (GArray) parents = g_array_new (FALSE, FALSE, sizeof (GtkTreeIter));
  GtkTreeIter parent, child;

  for (guint next = 0;; next++) {
    for (gboolean more = gtk_tree_model_iter_children (model, &child, top); more;
         more = gtk_tree_model_iter_next (model, &child))
      if (gtk_tree_model_iter_n_children (model, &child) > 0)
        g_array_append_val (parents, child);
    if (next == parents->len || next == MOST_OPENED)
      return;
    parent = g_array_index (parents, GtkTreeIter, next);
    top = &parent;

    g_autoptr (GtkTreePath) path = path_of (self, &parent);
    gtk_tree_view_expand_row (self->tree, path, FALSE);
  }
}

static void
attach_model (CalTableView *self)
{
  gtk_tree_view_set_model (self->tree, GTK_TREE_MODEL (self->model));
  if (!self->style.collapsed
      && !(gtk_tree_model_get_flags (GTK_TREE_MODEL (self->model)) & GTK_TREE_MODEL_LIST_ONLY))
    open_known_rows (self, NULL);
}

static void
move_cursor (CalTableView *self, GtkTreePath *path)
{
  g_autoptr (GtkTreePath) first = gtk_tree_path_new_first ();
  GtkWidget *tree = GTK_WIDGET (self->tree);

  gtk_tree_view_set_cursor (self->tree, path, NULL, FALSE);
  /* A view that has no height yet would scroll just past the row. */
  if (gtk_tree_path_compare (path, first) == 0 || gtk_widget_get_allocated_height (tree) <= 1)
    gtk_tree_view_scroll_to_cell (self->tree, path, NULL, TRUE, 0, 0);
}

static void
show_key (CalTableView *self, gboolean scroll)
{
  GtkTreeIter iter;

  if (!self->model || (self->key && selected_key (self) == self->key))
    return;
  self->is_quiet = TRUE;
  gtk_tree_selection_unselect_all (self->selection);
  if (self->key && cal_table_model_find (self->model, self->key, &iter)) {
    g_autoptr (GtkTreePath) path = path_of (self, &iter);

    if (scroll && !cal_table_model_is_revealed (self->model, &iter)) {
      gtk_tree_view_set_model (self->tree, NULL);
      cal_table_model_reveal (self->model, &iter);
      attach_model (self);
    }
    if (scroll)
      move_cursor (self, path);
    else
      gtk_tree_selection_select_path (self->selection, path);
  }
  self->is_quiet = FALSE;
}

static void rebuild (CalTableView *self);

static void
on_header_clicked (GtkTreeViewColumn *view_column, CalTableView *self)
{
  guint column = cal_table_columns_index (view_column);

  if (self->is_reshaped || !self->table)
    return;
  self->sort.descending = column == self->sort.column
                              ? !self->sort.descending
                              : self->table->columns[column].type == CAL_COLUMN_QUANTITY;
  self->sort.column = column;
  rebuild (self);
}

static void
update_columns (CalTableView *self)
{
  if (self->is_reshaped) {
    g_autoptr (GArray) columns = cal_table_columns_choose (self->table, &self->style);

    cal_table_columns_build (self->tree, self->table, columns, &self->style);
  }
  for (guint i = 0; i < gtk_tree_view_get_n_columns (self->tree); i++) {
    GtkTreeViewColumn *column = gtk_tree_view_get_column (self->tree, i);

    if (self->is_reshaped)
      g_signal_connect (column, "clicked", G_CALLBACK (on_header_clicked), self);
    gtk_tree_view_column_set_sort_indicator (column,
                                             cal_table_columns_index (column) == self->sort.column);
    gtk_tree_view_column_set_sort_order (column, self->sort.descending ? GTK_SORT_DESCENDING
                                                                       : GTK_SORT_ASCENDING);
  }
  self->is_reshaped = FALSE;
}

static void
show_empty (CalTableView *self)
{
  const CalTable *table = self->table;

  if (table && table->n_rows > 0) {
    g_autofree char *hint = g_strdup_printf (
        _ ("No row contains “%s”. Change the search, or clear it."), self->style.search);

    cal_empty_state_set (CAL_EMPTY_STATE (self->empty), NULL, _ ("No Matches"), hint);
  } else {
    cal_empty_state_set (CAL_EMPTY_STATE (self->empty), NULL,
                         self->style.empty_title ? self->style.empty_title : _ ("Nothing to Show"),
                         table && table->note ? table->note : self->style.empty_hint);
  }
  gtk_stack_set_visible_child (self->stack, self->empty);
}

static void
set_model (CalTableView *self, CalTableModel *model)
{
  gboolean is_new_shape = self->is_reshaped;

  self->is_quiet = TRUE;
  self->has_wanted = FALSE;
  gtk_tree_view_set_model (self->tree, NULL);
  g_set_object (&self->model, model);
  if (model && cal_table_model_n_top_rows (model) > 0) {
    update_columns (self);
    attach_model (self);
    /* A scrollbar is taller than one row. */
    if (gtk_scrolled_window_get_propagate_natural_height (self->scroller))
      g_object_set (self->scroller, "vscrollbar-policy",
                    self->table->n_rows == 1 ? GTK_POLICY_NEVER : GTK_POLICY_AUTOMATIC, NULL);
    gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->scroller));
    /* After a sort or a filter, the top of the table is what the user came to see. */
    show_key (self, is_new_shape && !self->table->parents);
  } else {
    g_clear_object (&self->model);
    show_empty (self);
  }
  self->is_quiet = FALSE;
}

typedef struct {
  CalTable *table;
  CalSort sort;
  char *search;
  CalTableModel *model;
} Sorting;

static void
sorting_compute (gpointer data)
{
  Sorting *job = data;

  job->model = cal_table_model_new (job->table, job->sort, job->search);
}

static void
sorting_show (gpointer job, gpointer self)
{
  set_model (self, ((Sorting *)job)->model);
}

static void
sorting_free (gpointer data)
{
  Sorting *job = data;

  cal_table_unref (job->table);
  g_free (job->search);
  g_clear_object (&job->model);
  g_free (job);
}

static void
rebuild (CalTableView *self)
{
  cal_worker_cancel (self->worker);
  if (!self->table || self->table->n_rows <= SMALL_TABLE) {
    g_autoptr (CalTableModel) model
        = self->table ? cal_table_model_new (self->table, self->sort, self->style.search) : NULL;

    set_model (self, model);
    return;
  }

  Sorting job = { cal_table_ref (self->table), self->sort, g_strdup (self->style.search) };
  cal_worker_run (self->worker, (CalJobType){ sorting_compute, sorting_show, sorting_free },
                  g_memdup2 (&job, sizeof job));
}

/* Tables of one shape keep the user's order and column widths. */
static void
update_shape (CalTableView *self)
{
  const CalTableStyle *style = &self->style;
  g_autoptr (GString) shape = g_string_new (style->columns);

  g_string_append_printf (shape, "|%s|%p", self->table->id, (const void *)style->metric);
  for (guint i = 0; i < self->table->n_columns; i++)
    g_string_append_printf (shape, "|%s", self->table->columns[i].id);
  if (g_strcmp0 (shape->str, self->shape) == 0)
    return;
  g_free (self->shape);
  self->shape = g_strdup (shape->str);
  self->is_reshaped = TRUE;
  self->sort = (CalSort){
    style->sort ? cal_table_find_column (self->table, style->sort, style->metric) : CAL_NONE,
    TRUE,
  };
}

static void
set_search (CalTableView *self, const char *search)
{
  char *copy = search && *search ? g_strdup (search) : NULL;

  g_free ((char *)self->style.search);
  self->style.search = copy;
}

void
cal_table_view_show (CalTableView *self, CalTable *table, const CalTableStyle *style)
{
  g_autoptr (CalTable) old_table = self->table;
  const char *old_search = self->style.search;

  self->table = table ? cal_table_ref (table) : NULL;
  self->style = *style;
  self->style.search = old_search;
  set_search (self, style->search);
  if (table)
    update_shape (self);
  rebuild (self);
}

void
cal_table_view_search (CalTableView *self, const char *search)
{
  set_search (self, search);
  if (self->table && !self->table->parents)
    rebuild (self);
  gtk_widget_queue_draw (GTK_WIDGET (self->tree));
}

void
cal_table_view_select (CalTableView *self, CalKey key)
{
  self->key = key;
  show_key (self, TRUE);
}

void
cal_table_view_deselect_unless (CalTableView *self, CalKey key)
{
  if (self->key != key)
    cal_table_view_select (self, 0);
}

static gboolean
on_test_expand (GtkTreeView *tree, GtkTreeIter *iter, GtkTreePath *path, CalTableView *self)
{
  if (!cal_table_model_lacks_children (self->model, iter)) {
    cal_table_columns_fit_depth (tree, gtk_tree_path_get_depth (path) + 1);
    return FALSE;
  }
  self->wanted = *iter;
  self->has_wanted = TRUE;
  g_signal_emit (self, children_wanted, 0);
  return TRUE;
}

GArray *
cal_table_view_wanted_path (CalTableView *self)
{
  GArray *ids = g_array_new (FALSE, FALSE, sizeof (CalId));
  GtkTreeIter iter = self->wanted, child;

  do {
    CalId id = CAL_KEY_ID (cal_row_key (cal_table_model_get (self->model, &iter)));

    g_array_prepend_val (ids, id);
    child = iter;
  } while (gtk_tree_model_iter_parent (GTK_TREE_MODEL (self->model), &iter, &child));
  return ids;
}

void
cal_table_view_graft (CalTableView *self, CalTable *children)
{
  if (!self->has_wanted)
    return;

  GtkTreeIter iter = self->wanted;
  g_autoptr (GtkTreePath) path = path_of (self, &iter);

  self->has_wanted = FALSE;
  cal_table_model_graft (self->model, &iter, children);
  if (children->n_rows == 0)
    gtk_tree_model_row_has_child_toggled (GTK_TREE_MODEL (self->model), path, &iter);
  else if (gtk_tree_view_expand_row (self->tree, path, FALSE))
    open_known_rows (self, &iter);
}

static void
on_selection_changed (CalTableView *self)
{
  CalKey key = self->is_quiet ? 0 : selected_key (self);

  if (key) {
    self->key = key;
    g_signal_emit (self, key_selected, 0, key);
  }
}

static void
on_row_activated (GtkTreeView *tree, GtkTreePath *path, GtkTreeViewColumn *column,
                  CalTableView *self)
{
  CalRow row = row_at (self, path);

  if (g_signal_has_handler_pending (self, key_activated, 0, FALSE))
    g_signal_emit (self, key_activated, 0, cal_row_key (row));
  else if (!gtk_tree_view_collapse_row (tree, path))
    gtk_tree_view_expand_row (tree, path, FALSE);
}

static void
on_scrolled (GtkAdjustment *adjustment, CalTableView *self)
{
  double below = gtk_adjustment_get_upper (adjustment) - gtk_adjustment_get_value (adjustment);

  if (self->model && !self->is_quiet && below < 3 * gtk_adjustment_get_page_size (adjustment))
    cal_table_model_reveal_more (self->model);
}

static gboolean
on_query_tooltip (GtkTreeView *tree, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip,
                  CalTableView *self)
{
  g_autoptr (GtkTreePath) path = NULL;
  GtkTreeViewColumn *column = gtk_tree_view_get_expander_column (tree);

  if (!gtk_tree_view_get_tooltip_context (tree, &x, &y, by_keyboard, NULL, &path, NULL)
      || (!by_keyboard && !gtk_tree_view_get_path_at_pos (tree, x, y, NULL, &column, NULL, NULL))
      || !column)
    return FALSE;

  CalRow row = row_at (self, path);
  guint index = cal_table_columns_index (column);
  guint inlined = cal_table_find_column (row.table, "inlined", NULL);

  if (!cal_table_columns_cuts (column, row, &self->style))
    return FALSE;
  cal_tooltip_set_name (tooltip, cal_table_cell (row.table, row.row, index)->text,
                        inlined != CAL_NONE
                                && cal_table_cell (row.table, row.row, inlined)->number == 1
                            ? _ ("Inlined")
                            : NULL);
  gtk_tree_view_set_tooltip_cell (tree, tooltip, path, column, NULL);
  return TRUE;
}

static gboolean
show_menu (CalTableView *self)
{
  /* The first sections act on the selection, so they need a row that stands for something. */
  cal_popup_menu (self->tree, selected_key (self) ? self->menu : NULL, cal_analyze_menu ("table"));
  return TRUE;
}

static gboolean
on_button_press (GtkTreeView *tree, GdkEventButton *event, CalTableView *self)
{
  g_autoptr (GtkTreePath) path = NULL;
  gboolean is_on_row
      = event->window == gtk_tree_view_get_bin_window (tree)
        && gtk_tree_view_get_path_at_pos (tree, event->x, event->y, &path, NULL, NULL, NULL);
  gboolean is_selected = is_on_row && gtk_tree_selection_path_is_selected (self->selection, path);

  if (!gdk_event_triggers_context_menu ((GdkEvent *)event)) {
    /* The row may have been selected for the user, with no signal. */
    if (is_selected && event->type == GDK_BUTTON_PRESS && event->button == GDK_BUTTON_PRIMARY)
      on_selection_changed (self);
    return FALSE;
  }
  gtk_widget_grab_focus (GTK_WIDGET (tree));
  if (is_on_row && !is_selected)
    gtk_tree_view_set_cursor (tree, path, NULL, FALSE);
  on_selection_changed (self);
  return show_menu (self);
}

static void
copy_rows (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  CalTableView *self = data;

  if (!self->model)
    return;

  g_autoptr (GArray) rows = selected_rows (self);
  g_autoptr (CalTable) table = cal_table_model_export (self->model, rows->len ? rows : NULL);
  g_autoptr (GString) text = g_string_new (NULL);

  cal_write_csv (text, table, '\t');
  cal_set_clipboard (GTK_WIDGET (self), text->str);
}

static void
save_table (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  CalTableView *self = data;

  if (!self->model)
    return;

  g_autoptr (CalTable) table = cal_table_model_export (self->model, NULL);
  cal_save_table (self, table);
}

/* Right opens a row, and Left closes it or else goes to its parent. */
static gboolean
step_in_tree (CalTableView *self, gboolean inwards)
{
  g_autoptr (GtkTreePath) path = NULL;

  gtk_tree_view_get_cursor (self->tree, &path, NULL);
  if (!path || !self->table || !self->table->parents)
    return FALSE;
  if (inwards)
    gtk_tree_view_expand_row (self->tree, path, FALSE);
  else if (!gtk_tree_view_collapse_row (self->tree, path) && gtk_tree_path_get_depth (path) > 1
           && gtk_tree_path_up (path))
    gtk_tree_view_set_cursor (self->tree, path, NULL, FALSE);
  return TRUE;
}

static gboolean
on_key_press (GtkWidget *tree, GdkEventKey *event, CalTableView *self)
{
  GdkModifierType modifiers = event->state & gtk_accelerator_get_default_mod_mask ();
  guint key = gdk_keyval_to_lower (event->keyval);

  if (!gtk_widget_is_focus (tree))
    return FALSE;
  if (modifiers == 0 && (key == GDK_KEY_Left || key == GDK_KEY_Right))
    return step_in_tree (self, key == GDK_KEY_Right);
  if (modifiers == GDK_CONTROL_MASK && key == GDK_KEY_c)
    copy_rows (NULL, NULL, self);
  else if (modifiers == GDK_CONTROL_MASK && key == GDK_KEY_s)
    save_table (NULL, NULL, self);
  else
    return FALSE;
  return TRUE;
}

void
cal_table_view_set_up (CalTableView *self, const char *name, GMenuModel *menu)
{
  cal_set_accessible_name (GTK_WIDGET (self->tree), name);
  g_set_object (&self->menu, menu);
}

void
cal_table_view_fit_rows (CalTableView *self)
{
  g_object_set (self->scroller, "propagate-natural-height", TRUE, "max-content-height", TALLEST_FIT,
                "shadow-type", GTK_SHADOW_IN, NULL);
}

void
cal_table_view_fit_few_rows (CalTableView *self)
{
  int row_height = cal_widget_line_height (self->tree) + 4;

  g_object_set (self->scroller, "propagate-natural-height", TRUE, "max-content-height",
                (FEW_ROWS + 1) * row_height, NULL);
}

static void
destroy (GtkWidget *widget)
{
  CalTableView *self = CAL_TABLE_VIEW (widget);

  self->is_quiet = TRUE;
  g_clear_pointer (&self->worker, cal_worker_free);
  GTK_WIDGET_CLASS (cal_table_view_parent_class)->destroy (widget);
  g_clear_object (&self->model);
  g_clear_object (&self->menu);
  g_clear_pointer (&self->table, cal_table_unref);
  g_clear_pointer (&self->shape, g_free);
  set_search (self, NULL);
}

static void
grab_focus (GtkWidget *widget)
{
  GtkWidget *tree = GTK_WIDGET (CAL_TABLE_VIEW (widget)->tree);

  if (gtk_widget_get_mapped (tree))
    gtk_widget_grab_focus (tree);
}

static void
cal_table_view_class_init (CalTableViewClass *class)
{
  GTK_WIDGET_CLASS (class)->grab_focus = grab_focus;
  GTK_WIDGET_CLASS (class)->destroy = destroy;
  key_selected = cal_key_signal_new (class, "key-selected");
  key_activated = cal_key_signal_new (class, "key-activated");
  children_wanted = g_signal_new ("children-wanted", CAL_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0,
                                  NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
cal_table_view_init (CalTableView *self)
{
  static const GActionEntry actions[] = { { "copy", copy_rows }, { "save", save_table } };

  self->worker = cal_worker_new (self);
  self->tree = g_object_new (GTK_TYPE_TREE_VIEW, "fixed-height-mode", TRUE, "enable-search", FALSE,
                             "has-tooltip", TRUE, NULL);
  self->selection = gtk_tree_view_get_selection (self->tree);
  self->scroller = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->tree, NULL);
  self->stack = g_object_new (GTK_TYPE_STACK, "child", self->scroller, "homogeneous", FALSE, NULL);
  self->empty = cal_empty_state_new (NULL, "", NULL);
  gtk_container_add (GTK_CONTAINER (self->stack), self->empty);
  gtk_container_add (GTK_CONTAINER (self), GTK_WIDGET (self->stack));
  gtk_widget_show_all (GTK_WIDGET (self));
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->scroller));
  cal_widget_add_class (GTK_WIDGET (self->tree), "figures");
  gtk_tree_selection_set_mode (self->selection, GTK_SELECTION_MULTIPLE);
  cal_widget_add_actions (self, "table", actions, G_N_ELEMENTS (actions), self);

  g_signal_connect_swapped (self->selection, "changed", G_CALLBACK (on_selection_changed), self);
  g_signal_connect (self->tree, "row-activated", G_CALLBACK (on_row_activated), self);
  g_signal_connect (self->tree, "test-expand-row", G_CALLBACK (on_test_expand), self);
  g_signal_connect (self->tree, "query-tooltip", G_CALLBACK (on_query_tooltip), self);
  g_signal_connect (self->tree, "button-press-event", G_CALLBACK (on_button_press), self);
  g_signal_connect (self->tree, "key-press-event", G_CALLBACK (on_key_press), self);
  g_signal_connect_swapped (self->tree, "popup-menu", G_CALLBACK (show_menu), self);
  g_signal_connect (gtk_scrolled_window_get_vadjustment (self->scroller), "value-changed",
                    G_CALLBACK (on_scrolled), self);
}
