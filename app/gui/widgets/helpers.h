#pragma once

#include <gtk/gtk.h>

/* Small things that several views do. New widgets are visible. */

void cal_widget_add_class (GtkWidget *widget, const char *style);
void cal_widget_set_class (GtkWidget *widget, const char *style, gboolean present);

/* What a screen reader calls the widget. */
void cal_set_accessible_name (GtkWidget *widget, const char *name);

/* A flat button with an icon. NAME is its tooltip and accessible name. */
GtkWidget *cal_flat_button_new (const char *icon_name, const char *name);

/* A label that starts at the left and wraps. TEXT and the style class may be NULL. */
GtkWidget *cal_paragraph_new (const char *text, const char *style);

/* Shows the menu ID of ui/menus.ui, with the actions that WIDGET sees: at the pointer during a
 * click, and otherwise at the widget. */
void cal_show_menu (GtkWidget *widget, const char *id);

/* The menu ID of ui/menus.ui; not a new reference. */
GMenu *cal_menu (const char *id);

/* Adds an item whose label is the user's text, and takes a floating TARGET. */
void cal_menu_add (GMenu *menu, const char *text, const char *action, GVariant *target);

void cal_action_set_enabled (gpointer action_map, const char *name, gboolean enabled);

void cal_set_clipboard (GtkWidget *widget, const char *text);

/* PATH as valid UTF-8, with ~ for the home folder. */
char *cal_display_path (const char *path);

/* Shows CHOOSER, which it takes, and passes on the local path that the user accepts, if any. */
typedef void (*CalPathFunc) (gpointer object, const char *path);
void cal_choose_path (GtkFileChooserNative *chooser, CalPathFunc chosen, gpointer object);
