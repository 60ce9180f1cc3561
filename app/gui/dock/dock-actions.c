#include "dock/dock-private.h"

static CalDockPage *
current_page (CalDock *self)
{
  if (self->current && gtk_widget_get_parent (GTK_WIDGET (self->current)))
    return self->current;
  return cal_area_front (&self->areas[CAL_AREA_CENTRE]);
}

static void
close_view (GSimpleAction *action, GVariant *unused, gpointer self)
{
  CalDockPage *page = current_page (self);

  if (page)
    cal_dock_close (self, page->view);
}

static void
move_view (GSimpleAction *action, GVariant *name, gpointer self)
{
  CalAreaId area = cal_area_find (g_variant_get_string (name, NULL));
  CalDockPage *page = current_page (self);

  if (!page || area == CAL_N_AREAS)
    return;
  cal_dock_place (self, page, area);
  cal_dock_present (self, page->view);
}

static void
reset (GSimpleAction *action, GVariant *unused, gpointer self)
{
  cal_dock_reset_layout (self);
}

static void
switch_area (GSimpleAction *action, GVariant *shown, gpointer self)
{
  CalAreaId area = cal_area_find (g_action_get_name (G_ACTION (action)));

  CAL_DOCK (self)->areas[area].folded = !g_variant_get_boolean (shown);
  cal_dock_update (self);
}

void
cal_dock_add_actions (CalDock *self)
{
  static const GActionEntry entries[] = {
    { "close", close_view },
    { "move", move_view, "s" },
    { "reset", reset },
    { "left", .state = "true", .change_state = switch_area },
    { "right", .state = "true", .change_state = switch_area },
    { "bottom", .state = "true", .change_state = switch_area },
  };

  self->actions = g_simple_action_group_new ();
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), entries, G_N_ELEMENTS (entries),
                                   self);
}
