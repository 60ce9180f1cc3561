#include "analyze/analyze-view.h"

#include <glib/gi18n.h>

/* A row with no keys starts a group. One with no action is a widget's own, and is only listed. */
static const struct {
  const char *title, *keys, *action;
} shortcuts[] = {
  { N_ ("Analyze") },
  { N_ ("Summary"), "<Alt>1", "page::summary" },
  { N_ ("Functions"), "<Alt>2", "page::costs" },
  { N_ ("Flame graph"), "<Alt>3", "page::flame" },
  { N_ ("Call tree"), "<Alt>4", "page::tree" },
  { N_ ("Call graph"), "<Alt>5", "page::graph" },
  { N_ ("Source of the selection"), "<Alt>6", "detail::source" },
  { N_ ("Its callers and callees"), "<Alt>7", "detail::callers" },
  { N_ ("Waits"), "<Alt>8", "page::waits" },
  { N_ ("Data"), "<Alt>9", "page::data" },
  { N_ ("Memory and system usage"), "<Alt>0", "page::usage" },
  { N_ ("Search"), "<Primary>f", "search" },
  { N_ ("Back"), "<Alt>Left", "back" },
  { N_ ("Forward"), "<Alt>Right", "forward" },

  { N_ ("Filters") },
  { N_ ("My code only"), "<Primary>m", "my-code" },
  { N_ ("Focus on the function"), "<Primary><Shift>f", "focus" },
  { N_ ("Hide the function"), "<Primary><Shift>h", "skip" },
  { N_ ("Remove all filters"), "<Primary><Shift>x", "clear-filter" },

  { N_ ("Tables and Source") },
  { N_ ("Go into a row"), "Return" },
  { N_ ("Open or close a tree’s row"), "Right Left" },
  { N_ ("Copy rows"), "<Primary>c" },
  { N_ ("Save as CSV"), "<Primary>s" },
  { N_ ("Next hottest line"), "<Primary>j", "hot-line" },
  { N_ ("Open in editor"), "<Primary>e", "open-editor" },

  { N_ ("Flame Graph and Timeline") },
  { N_ ("Zoom to a box, or filter by a thread"), "Return" },
  { N_ ("Zoom the flame graph out a step"), "BackSpace" },
  { N_ ("Zoom the timeline"), "plus minus" },
  { N_ ("Filter by the time on show"), "space" },
  { N_ ("Reset the zoom"), "Escape" },
};

void
cal_analyze_view_add_shortcuts (GtkContainer *section)
{
  GtkWidget *group = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++) {
    const char *title = _ (shortcuts[i].title);

    if (shortcuts[i].keys) {
      gtk_container_add (GTK_CONTAINER (group),
                         g_object_new (GTK_TYPE_SHORTCUTS_SHORTCUT, "visible", TRUE, "title", title,
                                       "accelerator", shortcuts[i].keys, NULL));
    } else {
      group = g_object_new (GTK_TYPE_SHORTCUTS_GROUP, "visible", TRUE, "title", title, NULL);
      gtk_container_add (section, group);
    }
  }
}

gboolean
cal_analyze_view_handle_key (CalAnalyzeView *self, GdkEventKey *event)
{
  GActionGroup *actions = gtk_widget_get_action_group (GTK_WIDGET (self), "analyze");

  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++) {
    g_autofree char *name = NULL;
    g_autoptr (GVariant) target = NULL;
    GdkModifierType modifiers;
    guint key;

    if (!shortcuts[i].action)
      continue;
    gtk_accelerator_parse (shortcuts[i].keys, &key, &modifiers);
    if (gdk_keyval_to_lower (event->keyval) == key
        && (event->state & gtk_accelerator_get_default_mod_mask ()) == modifiers
        && g_action_parse_detailed_name (shortcuts[i].action, &name, &target, NULL)
        && g_action_group_has_action (actions, name)) {
      g_action_group_activate_action (actions, name, target);
      return TRUE;
    }
  }
  return FALSE;
}
