#include "dock/dock-private.h"
#include "widgets/empty-state.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

/* How much of an empty area shows while a tab is being dragged. */
#define DROP_ZONE_SIZE 96

G_DEFINE_TYPE (CalDock, cal_dock, GTK_TYPE_BOX)

static guint front_changed_signal;

static CalDockPage *
page_of (GtkWidget *view)
{
  return CAL_DOCK_PAGE (gtk_widget_get_parent (view));
}

CalDockPage *
cal_area_front (const CalArea *area)
{
  int front = gtk_notebook_get_current_page (area->notebook);

  return front < 0 ? NULL : CAL_DOCK_PAGE (gtk_notebook_get_nth_page (area->notebook, front));
}

static void
update_area (CalDock *self, CalArea *area)
{
  int n_pages = gtk_notebook_get_n_pages (area->notebook);
  gboolean tabs_only = area->folded && area->id == CAL_AREA_BOTTOM;
  gboolean in_sight = n_pages > 0 && (!area->folded || tabs_only);
  GtkWidget *notebook = GTK_WIDGET (area->notebook);
  GAction *action;

  for (int i = 0; i < n_pages; i++)
    gtk_widget_set_visible (CAL_DOCK_PAGE (gtk_notebook_get_nth_page (area->notebook, i))->view,
                            !tabs_only);
  cal_widget_set_class (notebook, "folded", tabs_only);
  cal_widget_set_class (notebook, "drop-zone", self->dragging && n_pages == 0);
  if (!area->paned) {
    gtk_widget_set_visible (self->nothing_open, n_pages == 0 && !self->dragging);
    return;
  }

  gtk_widget_set_visible (notebook, in_sight || self->dragging);
  cal_side_paned_set_size (area->paned, !in_sight ? DROP_ZONE_SIZE : tabs_only ? 0 : area->size);
  action = g_action_map_lookup_action (G_ACTION_MAP (self->actions), cal_area_names[area->id]);
  g_simple_action_set_enabled (G_SIMPLE_ACTION (action), n_pages > 0);
  g_simple_action_set_state (G_SIMPLE_ACTION (action),
                             g_variant_new_boolean (n_pages > 0 && !area->folded));
}

void
cal_dock_update (CalDock *self)
{
  gboolean folded = self->areas[CAL_AREA_BOTTOM].folded;

  if (!self->pages)
    return;
  for (guint i = 0; i < CAL_N_AREAS; i++)
    update_area (self, &self->areas[i]);
  g_object_set (gtk_button_get_image (GTK_BUTTON (self->fold_button)), "icon-name",
                folded ? "pan-up-symbolic" : "pan-down-symbolic", NULL);
}

void
cal_dock_place (CalDock *self, CalDockPage *page, CalAreaId area)
{
  GtkWidget *notebook = gtk_widget_get_parent (GTK_WIDGET (page));

  if (notebook)
    gtk_container_remove (GTK_CONTAINER (notebook), GTK_WIDGET (page));
  if (area < CAL_N_AREAS)
    gtk_notebook_append_page (self->areas[area].notebook, GTK_WIDGET (page), page->tab);
}

static void
page_added (GtkNotebook *notebook, CalDockPage *page, guint index, CalArea *area)
{
  page->area = area->id;
  gtk_notebook_set_tab_reorderable (notebook, GTK_WIDGET (page), TRUE);
  gtk_notebook_set_tab_detachable (notebook, GTK_WIDGET (page), TRUE);
  if (area->dock->dragging)
    area->folded = FALSE;
  cal_dock_update (area->dock);
}

static void
page_switched (GtkNotebook *notebook, CalDockPage *page, guint index, CalDock *self)
{
  if (self->pages)
    g_signal_emit (self, front_changed_signal, 0, page->view);
}

static void
focus_entered (GtkNotebook *notebook, GtkWidget *child, CalDock *self)
{
  if (CAL_IS_DOCK_PAGE (child) && self->current != CAL_DOCK_PAGE (child)) {
    self->current = CAL_DOCK_PAGE (child);
    page_switched (notebook, self->current, 0, self);
  }
}

static void
drag_began (CalDock *self)
{
  self->dragging = TRUE;
  cal_dock_update (self);
}

static void
drag_ended (CalDock *self)
{
  self->dragging = FALSE;
  cal_dock_update (self);
}

static void
divider_dragged (CalSidePaned *paned, CalArea *area)
{
  area->size = cal_side_paned_get_size (paned);
  area->folded = FALSE;
  cal_dock_update (area->dock);
}

/* A click on the tabs of a folded area unfolds it. */
static gboolean
tabs_released (GtkNotebook *notebook, GdkEventButton *event, CalArea *area)
{
  if (area->folded && event->button == GDK_BUTTON_PRIMARY && !area->dock->dragging) {
    area->folded = FALSE;
    cal_dock_update (area->dock);
  }
  return GDK_EVENT_PROPAGATE;
}

static gboolean
show_menu_by_key (GtkNotebook *notebook, CalArea *area)
{
  if (!gtk_widget_is_focus (GTK_WIDGET (notebook)))
    return FALSE;
  area->dock->current = cal_area_front (area);
  cal_show_menu (GTK_WIDGET (notebook), "tab-menu");
  return TRUE;
}

static void
close_page (CalDockPage *page)
{
  GtkWidget *dock = gtk_widget_get_ancestor (GTK_WIDGET (page), CAL_TYPE_DOCK);

  cal_dock_close (CAL_DOCK (dock), page->view);
}

static gboolean
tab_pressed (CalDockPage *page, GdkEventButton *event)
{
  GtkWidget *notebook = gtk_widget_get_parent (GTK_WIDGET (page));

  if (gdk_event_triggers_context_menu ((GdkEvent *)event)) {
    CAL_DOCK (gtk_widget_get_ancestor (notebook, CAL_TYPE_DOCK))->current = page;
    cal_show_menu (notebook, "tab-menu");
    return GDK_EVENT_STOP;
  }
  if (event->button == GDK_BUTTON_MIDDLE && event->type == GDK_BUTTON_PRESS) {
    close_page (page);
    return GDK_EVENT_STOP;
  }
  return GDK_EVENT_PROPAGATE;
}

static CalDockPage *
add_page (CalDock *self, const char *id, const char *title, GtkWidget *view)
{
  CalDockPage *page = g_object_ref_sink (cal_dock_page_new (id, view));

  cal_dock_page_set_title (page, title, NULL);
  g_signal_connect_swapped (page->tab, "button-press-event", G_CALLBACK (tab_pressed), page);
  g_signal_connect_swapped (page->close_button, "clicked", G_CALLBACK (close_page), page);
  g_ptr_array_add (self->pages, page);
  return page;
}

void
cal_dock_add_view (CalDock *self, const char *id, const char *title, GtkWidget *view,
                   CalAreaId home)
{
  CalDockPage *page = add_page (self, id, title, view);

  page->home = home;
  cal_dock_place (self, page, home);
}

void
cal_dock_add_document (CalDock *self, const char *id, const char *title, GtkWidget *view)
{
  CalDockPage *last = self->pages->len ? self->pages->pdata[self->pages->len - 1] : NULL;
  CalDockPage *page = add_page (self, id, title, view);

  page->is_document = TRUE;
  page->home = CAL_AREA_CENTRE;
  cal_dock_place (self, page, last && last->is_document ? last->area : page->home);
}

CalDockPage *
cal_dock_find_page (CalDock *self, const char *id)
{
  for (guint i = 0; i < self->pages->len; i++)
    if (g_str_equal (CAL_DOCK_PAGE (self->pages->pdata[i])->id, id))
      return self->pages->pdata[i];
  return NULL;
}

GtkWidget *
cal_dock_find (CalDock *self, const char *id)
{
  CalDockPage *page = cal_dock_find_page (self, id);

  return page ? page->view : NULL;
}

GList *
cal_dock_documents (CalDock *self)
{
  GList *views = NULL;

  for (guint i = 0; i < self->pages->len; i++)
    if (CAL_DOCK_PAGE (self->pages->pdata[i])->is_document)
      views = g_list_prepend (views, CAL_DOCK_PAGE (self->pages->pdata[i])->view);
  return views;
}

void
cal_dock_present (CalDock *self, GtkWidget *view)
{
  CalDockPage *page = page_of (view);
  CalArea *area = &self->areas[page->area];

  if (!gtk_widget_get_parent (GTK_WIDGET (page)))
    cal_dock_place (self, page, page->area);
  area->folded = FALSE;
  cal_dock_update (self);
  gtk_notebook_set_current_page (area->notebook,
                                 gtk_notebook_page_num (area->notebook, GTK_WIDGET (page)));
  if (!gtk_container_get_focus_child (GTK_CONTAINER (page))
      && !gtk_widget_child_focus (view, GTK_DIR_TAB_FORWARD))
    gtk_widget_grab_focus (GTK_WIDGET (area->notebook));
  focus_entered (area->notebook, GTK_WIDGET (page), self);
}

void
cal_dock_close (CalDock *self, GtkWidget *view)
{
  CalDockPage *page = page_of (view);

  cal_dock_place (self, page, CAL_N_AREAS);
  if (self->current == page)
    self->current = NULL;
  if (page->is_document)
    g_ptr_array_remove (self->pages, page);
}

void
cal_dock_set_title (CalDock *self, GtkWidget *view, const char *title, const char *tooltip)
{
  cal_dock_page_set_title (page_of (view), title, tooltip);
}

void
cal_dock_make_room (CalDock *self, GtkWidget *view)
{
  self->areas[CAL_AREA_BOTTOM].folded = page_of (view)->area != CAL_AREA_BOTTOM;
  cal_dock_update (self);
}

GActionGroup *
cal_dock_actions (CalDock *self)
{
  return G_ACTION_GROUP (self->actions);
}

static GtkWidget *
init_area (CalDock *self, CalAreaId id, const char *name)
{
  CalArea *area = &self->areas[id];
  GtkWidget *notebook = g_object_new (GTK_TYPE_NOTEBOOK, "visible", TRUE, "group-name", "dock",
                                      "scrollable", TRUE, "show-border", FALSE, NULL);

  *area = (CalArea){ .dock = self, .id = id, .notebook = GTK_NOTEBOOK (notebook) };
  cal_widget_add_class (notebook, "dock-area");
  cal_set_accessible_name (notebook, name);
  g_signal_connect (notebook, "page-added", G_CALLBACK (page_added), area);
  g_signal_connect_swapped (notebook, "page-removed", G_CALLBACK (cal_dock_update), self);
  g_signal_connect_after (notebook, "switch-page", G_CALLBACK (page_switched), self);
  g_signal_connect (notebook, "set-focus-child", G_CALLBACK (focus_entered), self);
  g_signal_connect (notebook, "button-release-event", G_CALLBACK (tabs_released), area);
  g_signal_connect (notebook, "popup-menu", G_CALLBACK (show_menu_by_key), area);
  g_signal_connect_swapped (notebook, "drag-begin", G_CALLBACK (drag_began), self);
  g_signal_connect_swapped (notebook, "drag-end", G_CALLBACK (drag_ended), self);
  return notebook;
}

static GtkWidget *
add_side (CalDock *self, CalAreaId id, const char *name, GtkPositionType edge, GtkWidget *middle)
{
  CalSidePaned *paned = cal_side_paned_new (edge, init_area (self, id, name), middle);

  self->areas[id].paned = paned;
  g_signal_connect (paned, "dragged", G_CALLBACK (divider_dragged), &self->areas[id]);
  return GTK_WIDGET (paned);
}

static void
discard_page (gpointer page)
{
  gtk_widget_destroy (page);
  g_object_unref (page);
}

static void
cal_dock_init (CalDock *self)
{
  GtkWidget *whole = g_object_new (GTK_TYPE_OVERLAY, "visible", TRUE, NULL);

  self->nothing_open = cal_empty_state_new (
      "view-paged-symbolic", _ ("No View Is Open Here"),
      _ ("Open a run from Projects, drag a tab here, or choose one under Views in the main menu."));
  gtk_container_add (GTK_CONTAINER (whole), init_area (self, CAL_AREA_CENTRE, _ ("Centre area")));
  gtk_overlay_add_overlay (GTK_OVERLAY (whole), self->nothing_open);

  whole = add_side (self, CAL_AREA_BOTTOM, _ ("Bottom area"), GTK_POS_BOTTOM, whole);
  whole = add_side (self, CAL_AREA_RIGHT, _ ("Right area"), GTK_POS_RIGHT, whole);
  whole = add_side (self, CAL_AREA_LEFT, _ ("Left area"), GTK_POS_LEFT, whole);
  gtk_box_pack_start (GTK_BOX (self), whole, TRUE, TRUE, 0);

  self->fold_button = cal_flat_button_new ("pan-down-symbolic", _ ("Fold or Unfold"));
  gtk_actionable_set_action_name (GTK_ACTIONABLE (self->fold_button), "dock.bottom");
  gtk_notebook_set_action_widget (self->areas[CAL_AREA_BOTTOM].notebook, self->fold_button,
                                  GTK_PACK_END);

  self->pages = g_ptr_array_new_with_free_func (discard_page);
  cal_dock_add_actions (self);
  cal_dock_reset_layout (self);
}

static void
cal_dock_destroy (GtkWidget *widget)
{
  CalDock *self = CAL_DOCK (widget);
  g_autoptr (GPtrArray) pages = g_steal_pointer (&self->pages);

  GTK_WIDGET_CLASS (cal_dock_parent_class)->destroy (widget);
  g_clear_object (&self->actions);
}

static void
cal_dock_class_init (CalDockClass *klass)
{
  GTK_WIDGET_CLASS (klass)->destroy = cal_dock_destroy;
  front_changed_signal = g_signal_new ("front-changed", CAL_TYPE_DOCK, G_SIGNAL_RUN_LAST, 0, NULL,
                                       NULL, NULL, G_TYPE_NONE, 1, GTK_TYPE_WIDGET);
}
