#pragma once

#include <gtk/gtk.h>

/* The manual, from the pages of docs/. */

/* Has F1 open the manual at LINK, such as "window.md#collect", while the focus is in WIDGET. LINK
 * is static. */
void cal_set_help_link (GtkWidget *widget, const char *link);

/* Opens the manual at what has WINDOW's focus. */
void cal_show_help (GtkWindow *window);
