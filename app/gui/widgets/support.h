#pragma once

#include "model/table.h"
#include "widgets/helpers.h"

#include <gtk/gtk.h>

/* Small things that the widgets which show a run have in common. */

#define CAL_ANALYZE_RESOURCE(name) "/org/opencaliper/Caliper/ui/analyze/" name

/* A menu from menus.ui; not a new reference. */
GMenuModel *cal_analyze_menu (const char *id);

/* Gives a widget a new action group, and returns it; not a new reference. */
GActionMap *cal_widget_add_actions (gpointer widget, const char *prefix,
                                    const GActionEntry *entries, guint n_entries, gpointer data);

/* Declares a signal that carries a CalKey. Widgets emit "key-selected" when the user picks
 * something, and "key-activated" when they ask to go into it. */
guint cal_key_signal_new (gpointer class, const char *name);

/* What a screen reader says of the place that the keyboard is at inside a drawing. */
void cal_widget_set_accessible_description (gpointer widget, const char *description);

/* Names each button under WIDGET that has only an icon after its tooltip. */
void cal_name_icon_buttons (GtkWidget *widget);

gboolean cal_widget_is_dark (gpointer widget);
GdkRGBA cal_widget_text_colour (gpointer widget, double alpha);
GdkRGBA cal_widget_accent_colour (gpointer widget, double alpha);
GdkRGBA cal_rgba (guint32 rgb, double alpha);

/* The colour of cost, on any background. */
GdkRGBA cal_heat_colour (double alpha);

void cal_set_source (cairo_t *cr, GdkRGBA colour);
void cal_fill_rectangle (cairo_t *cr, GdkRGBA colour, double x, double y, double width,
                         double height);

/* The height of a line of the widget's text, and the width of one of its digits. */
int cal_widget_line_height (gpointer widget);
int cal_widget_digit_width (gpointer widget);

/* One line of text in the current colour, ellipsized to WIDTH. */
void cal_draw_text (cairo_t *cr, PangoLayout *layout, const char *text, double x, double y,
                    double width);

/* A short name without as many of its outer scopes as it takes to fit in ROOM characters. */
const char *cal_name_tail (const char *name, int room);

/* Sets a tooltip to plain TEXT, cut if it would fill the screen, above DETAIL, which may be NULL.
 */
void cal_tooltip_set_name (GtkTooltip *tooltip, const char *text, const char *detail);

/* Shows the sections of FIRST and SECOND, either of which may be NULL, at the current event. */
void cal_popup_menu (gpointer widget, GMenuModel *first, GMenuModel *second);

void cal_show_error (gpointer widget, const char *title, const char *message);

/* Any thread. The content of a file to save, made from DATA. */
typedef GBytes *(*CalExportFunc) (gpointer data, GError **error);

/* Asks where to save, then exports and writes off the main thread. Takes DATA. */
void cal_save_as (gpointer widget, const char *suggested_name, CalExportFunc export, gpointer data,
                  GDestroyNotify free_data);

/* The same, for a table as CSV. */
void cal_save_table (gpointer widget, CalTable *table);
