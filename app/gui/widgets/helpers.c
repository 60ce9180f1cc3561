#include "widgets/helpers.h"

void
cal_widget_add_class (GtkWidget *widget, const char *style)
{
  gtk_style_context_add_class (gtk_widget_get_style_context (widget), style);
}

void
cal_widget_set_class (GtkWidget *widget, const char *style, gboolean present)
{
  if (present)
    cal_widget_add_class (widget, style);
  else
    gtk_style_context_remove_class (gtk_widget_get_style_context (widget), style);
}

void
cal_set_accessible_name (GtkWidget *widget, const char *name)
{
  atk_object_set_name (gtk_widget_get_accessible (widget), name);
}

GtkWidget *
cal_flat_button_new (const char *icon_name, const char *name)
{
  GtkWidget *button = gtk_button_new_from_icon_name (icon_name, GTK_ICON_SIZE_MENU);

  g_object_set (button, "visible", TRUE, "relief", GTK_RELIEF_NONE, "focus-on-click", FALSE,
                "valign", GTK_ALIGN_CENTER, "tooltip-text", name, NULL);
  cal_set_accessible_name (button, name);
  return button;
}

GtkWidget *
cal_paragraph_new (const char *text, const char *style)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "visible", TRUE, "label", text, "xalign", 0.0,
                                   "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);

  if (style)
    cal_widget_add_class (label, style);
  return label;
}

GMenu *
cal_menu (const char *id)
{
  static GtkBuilder *menus;

  if (!menus)
    menus = gtk_builder_new_from_resource ("/org/opencaliper/Caliper/ui/menus.ui");
  return G_MENU (gtk_builder_get_object (menus, id));
}

void
cal_show_menu (GtkWidget *widget, const char *id)
{
  GtkWidget *menu = g_object_get_data (G_OBJECT (widget), id);
  GdkEvent *event = gtk_get_current_event ();

  if (!menu) {
    menu = gtk_menu_new_from_model (G_MENU_MODEL (cal_menu (id)));
    cal_widget_add_class (menu, GTK_STYLE_CLASS_CONTEXT_MENU);
    gtk_menu_attach_to_widget (GTK_MENU (menu), widget, NULL);
    g_object_set_data (G_OBJECT (widget), id, menu);
    g_signal_connect_object (widget, "destroy", G_CALLBACK (gtk_widget_destroy), menu,
                             G_CONNECT_SWAPPED);
  }

  if (event && event->type == GDK_BUTTON_PRESS)
    gtk_menu_popup_at_pointer (GTK_MENU (menu), event);
  else
    gtk_menu_popup_at_widget (GTK_MENU (menu), widget, GDK_GRAVITY_CENTER, GDK_GRAVITY_NORTH_WEST,
                              event);
  g_clear_pointer (&event, gdk_event_free);
}

void
cal_menu_add (GMenu *menu, const char *text, const char *action, GVariant *target)
{
  g_autoptr (GString) label = g_string_new (text);
  g_autoptr (GMenuItem) item = NULL;

  g_string_replace (label, "_", "__", 0); /* one alone would mark a mnemonic */
  item = g_menu_item_new (label->str, NULL);
  g_menu_item_set_action_and_target_value (item, action, target);
  g_menu_append_item (menu, item);
}

void
cal_action_set_enabled (gpointer action_map, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled (G_SIMPLE_ACTION (g_action_map_lookup_action (action_map, name)),
                               enabled);
}

void
cal_set_clipboard (GtkWidget *widget, const char *text)
{
  gtk_clipboard_set_text (gtk_widget_get_clipboard (widget, GDK_SELECTION_CLIPBOARD), text, -1);
}

char *
cal_display_path (const char *path)
{
  const char *home = g_get_home_dir ();
  gsize length = strlen (home);
  gboolean at_home
      = length > 1 && g_str_has_prefix (path, home) && (!path[length] || path[length] == '/');
  g_autofree char *shortened = at_home ? g_strconcat ("~", path + length, NULL) : NULL;

  return g_filename_display_name (at_home ? shortened : path);
}

static void
chooser_responded (GtkFileChooser *chooser, int response, gpointer object)
{
  CalPathFunc chosen = g_object_get_data (G_OBJECT (chooser), "cal-chosen");
  g_autofree char *path = gtk_file_chooser_get_filename (chooser);

  if (response == GTK_RESPONSE_ACCEPT && path)
    chosen (object, path);
  g_object_unref (chooser);
}

void
cal_choose_path (GtkFileChooserNative *chooser, CalPathFunc chosen, gpointer object)
{
  g_object_set_data (G_OBJECT (chooser), "cal-chosen", chosen);
  g_signal_connect_object (chooser, "response", G_CALLBACK (chooser_responded), object, 0);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}
