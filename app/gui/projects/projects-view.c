#include "projects/projects-private.h"
#include "widgets/empty-state.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

#define NOTICE_SECONDS 30

G_DEFINE_TYPE (CalProjectsView, cal_projects_view, GTK_TYPE_BOX)

static guint activated_signal, selection_signal;

static void
selection_changed (CalProjectsView *self)
{
  if (self->is_updating || !self->workspace)
    return;
  cal_projects_view_update_actions (self);
  g_signal_emit (self, selection_signal, 0);
}

/* CHANGED is the one project whose rows may differ, or NULL for any. */
static void
update (CalProjectsView *self, CalOpenProject *changed)
{
  g_autoptr (GPtrArray) projects = cal_workspace_projects (self->workspace);
  g_autoptr (GPtrArray) items = g_ptr_array_new ();
  const char *search = gtk_entry_get_text (self->search);
  gboolean is_empty = projects->len > 0;

  if (changed)
    g_hash_table_remove (self->items, cal_open_project_path (changed));
  else
    g_hash_table_remove_all (self->items);
  for (guint i = 0; i < projects->len; i++) {
    CalOpenProject *project = projects->pdata[i];
    CalItem *item = g_hash_table_lookup (self->items, cal_open_project_path (project));

    if (!item) {
      item = cal_item_of_project (project, project == cal_workspace_current (self->workspace),
                                  search);
      g_hash_table_insert (self->items, item->project, item);
    }
    is_empty &= item->children->len == 0;
    g_ptr_array_add (items, item);
  }
  self->is_updating = TRUE;
  cal_item_tree_show (self->tree, items);
  self->is_updating = FALSE;
  selection_changed (self);

  if (*search)
    cal_empty_state_set (CAL_EMPTY_STATE (self->empty), "edit-find-symbolic", _ ("No Runs Found"),
                         _ ("Search looks at names, commands, notes and commits."));
  else
    cal_empty_state_set (CAL_EMPTY_STATE (self->empty), "view-list-symbolic", _ ("No Runs Yet"),
                         _ ("Type a command above and press Run."));
  gtk_widget_set_visible (self->empty, is_empty);
}

static void
search_changed (CalProjectsView *self)
{
  update (self, NULL);
}

static void
stop_search (CalProjectsView *self)
{
  gtk_entry_set_text (self->search, "");
  gtk_widget_grab_focus (GTK_WIDGET (self->tree));
}

void
cal_projects_view_select (CalProjectsView *self, const CalRunSet *set)
{
  cal_item_tree_select (self->tree, set);
}

CalItem *
cal_projects_view_item (CalProjectsView *self, CalItemKind kinds)
{
  g_autoptr (GPtrArray) items = cal_item_tree_selected (self->tree);

  return items->len == 1 && ((CalItem *)items->pdata[0])->kind & kinds ? items->pdata[0] : NULL;
}

static void
add_sets (GPtrArray *sets, const GPtrArray *items, gboolean whole)
{
  for (guint i = 0; i < items->len; i++) {
    const CalItem *item = items->pdata[i];

    if (!item->set && whole)
      add_sets (sets, item->children, TRUE);
    else if (item->set && (!sets->len || sets->pdata[sets->len - 1] != item->set))
      g_ptr_array_add (sets, cal_run_set_ref (item->set));
  }
}

GPtrArray *
cal_projects_view_sets (CalProjectsView *self, gboolean whole)
{
  g_autoptr (GPtrArray) items = cal_item_tree_selected (self->tree);
  GPtrArray *sets = cal_run_sets_new ();

  add_sets (sets, items, whole);
  return sets;
}

static void
hide_runs (CalProjectsView *self, const GPtrArray *sets, gboolean hidden)
{
  g_autoptr (GPtrArray) projects = cal_workspace_projects (self->workspace);

  for (guint i = 0; i < projects->len; i++)
    cal_open_project_hide (projects->pdata[i], sets, hidden);
}

static void
deletion_ended (CalEdit *edit)
{
  if (!edit->succeeded)
    hide_runs (edit->data, edit->sets, FALSE);
}

void
cal_projects_view_dismiss (CalProjectsView *self)
{
  g_autoptr (CalEdit) deletion = g_steal_pointer (&self->deletion);

  if (deletion) {
    deletion->done = deletion_ended;
    cal_edit_start (deletion);
  }
  g_clear_pointer (&self->undoing, cal_edit_unref);
  g_clear_handle_id (&self->notice_timer, g_source_remove);
  gtk_widget_hide (self->notice);
}

static gboolean
notice_expired (gpointer self)
{
  cal_projects_view_dismiss (self);
  return G_SOURCE_REMOVE;
}

void
cal_projects_view_offer_undo (CalProjectsView *self, const char *text, CalEdit *deletion,
                              CalEdit *undoing)
{
  cal_projects_view_dismiss (self);
  self->deletion = deletion;
  self->undoing = undoing;
  if (deletion)
    hide_runs (self, deletion->sets, TRUE);
  gtk_label_set_text (GTK_LABEL (self->notice_text), text);
  gtk_widget_set_visible (self->undo_button, deletion || undoing);
  gtk_widget_show (self->notice);
  self->notice_timer = g_timeout_add_seconds (NOTICE_SECONDS, notice_expired, self);
}

void
cal_projects_view_notify (CalProjectsView *self, const char *text)
{
  cal_projects_view_offer_undo (self, text, NULL, NULL);
}

void
cal_projects_view_undo (CalProjectsView *self)
{
  g_autoptr (CalEdit) deletion = g_steal_pointer (&self->deletion);

  if (deletion)
    hide_runs (self, deletion->sets, FALSE);
  if (self->undoing)
    cal_edit_start (self->undoing);
  cal_projects_view_dismiss (self);
}

static void
row_activated (CalProjectsView *self, GtkTreePath *path)
{
  CalItem *item = cal_projects_view_item (self, CAL_ITEM_RUNS | CAL_ITEM_DATASET | CAL_ITEM_SPEC);
  g_autoptr (CalItem) kept = item ? cal_item_ref (item) : NULL;

  if (kept)
    g_signal_emit (self, activated_signal, 0, kept);
  else if (!gtk_tree_view_collapse_row (GTK_TREE_VIEW (self->tree), path))
    gtk_tree_view_expand_row (GTK_TREE_VIEW (self->tree), path, FALSE);
}

static void
dropped (CalProjectsView *self, CalItem *place, gboolean copy)
{
  cal_projects_view_transfer (self, place->project,
                              place->kind == CAL_ITEM_FOLDER ? place->name : NULL, copy);
}

static gboolean
show_menu (CalProjectsView *self)
{
  cal_projects_view_show_menu (self);
  return TRUE;
}

static gboolean
key_pressed (CalProjectsView *self, GdkEventKey *event)
{
  guint modifiers = event->state & gtk_accelerator_get_default_mod_mask ();
  guint key = gdk_keyval_to_lower (event->keyval);

  if (!modifiers && (key == GDK_KEY_Delete || key == GDK_KEY_F2))
    g_action_group_activate_action (G_ACTION_GROUP (self->actions),
                                    key == GDK_KEY_F2 ? "rename" : "delete", NULL);
  else if (modifiers == GDK_CONTROL_MASK && key == GDK_KEY_z)
    cal_projects_view_undo (self);
  else if (modifiers == GDK_CONTROL_MASK && key == GDK_KEY_f)
    gtk_widget_grab_focus (GTK_WIDGET (self->search));
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

GtkWidget *
cal_projects_view_new (CalWorkspace *workspace)
{
  CalProjectsView *self = g_object_new (CAL_TYPE_PROJECTS_VIEW, NULL);

  self->workspace = g_object_ref (workspace);
  g_signal_connect_swapped (workspace, "changed", G_CALLBACK (update), self);
  cal_projects_view_add_actions (self);
  update (self, NULL);
  return GTK_WIDGET (self);
}

static void
cal_projects_view_init (CalProjectsView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->items
      = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify)cal_item_unref);
  cal_set_accessible_name (GTK_WIDGET (self->tree), _ ("Runs"));
  cal_set_accessible_name (GTK_WIDGET (self->search), _ ("Search runs"));
  cal_name_icon_buttons (GTK_WIDGET (self));
  g_signal_connect_object (gtk_tree_view_get_selection (GTK_TREE_VIEW (self->tree)), "changed",
                           G_CALLBACK (selection_changed), self, G_CONNECT_SWAPPED);
}

static void
cal_projects_view_destroy (GtkWidget *widget)
{
  CalProjectsView *self = CAL_PROJECTS_VIEW (widget);

  if (self->workspace) {
    cal_projects_view_dismiss (self);
    g_signal_handlers_disconnect_by_data (self->workspace, self);
  }
  g_clear_object (&self->workspace);
  g_clear_pointer (&self->items, g_hash_table_unref);
  GTK_WIDGET_CLASS (cal_projects_view_parent_class)->destroy (widget);
}

static void
cal_projects_view_class_init (CalProjectsViewClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  widget->destroy = cal_projects_view_destroy;
  activated_signal = g_signal_new ("activated", CAL_TYPE_PROJECTS_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                   NULL, NULL, G_TYPE_NONE, 1, CAL_TYPE_ITEM);
  selection_signal = g_signal_new ("selection-changed", CAL_TYPE_PROJECTS_VIEW, G_SIGNAL_RUN_LAST,
                                   0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_type_ensure (CAL_TYPE_EMPTY_STATE);
  g_type_ensure (CAL_TYPE_ITEM_TREE);
  gtk_widget_class_set_template_from_resource (widget,
                                               "/org/opencaliper/Caliper/ui/projects-view.ui");
  gtk_widget_class_bind_template_child (widget, CalProjectsView, tree);
  gtk_widget_class_bind_template_child (widget, CalProjectsView, search);
  gtk_widget_class_bind_template_child (widget, CalProjectsView, empty);
  gtk_widget_class_bind_template_child (widget, CalProjectsView, notice);
  gtk_widget_class_bind_template_child (widget, CalProjectsView, notice_text);
  gtk_widget_class_bind_template_child (widget, CalProjectsView, undo_button);
  gtk_widget_class_bind_template_callback (widget, row_activated);
  gtk_widget_class_bind_template_callback (widget, dropped);
  gtk_widget_class_bind_template_callback (widget, show_menu);
  gtk_widget_class_bind_template_callback (widget, key_pressed);
  gtk_widget_class_bind_template_callback (widget, search_changed);
  gtk_widget_class_bind_template_callback (widget, stop_search);
  gtk_widget_class_bind_template_callback (widget, cal_projects_view_dismiss);
}
