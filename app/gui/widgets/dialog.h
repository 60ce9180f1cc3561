#pragma once

#include "widgets/helpers.h"

/* A small modal form with Cancel and one other button. It destroys itself on any answer. */

#define CAL_DIALOG_CHARS 52

typedef void (*CalAcceptFunc) (GtkWidget *dialog, gpointer data);

/* Not yet shown. PARENT is any widget of a window. With a NULL ACCEPT there is only Cancel. Takes
 * DATA, unless FREE_DATA is NULL. */
GtkWidget *cal_dialog_new (gpointer parent, const char *title, const char *accept,
                           CalAcceptFunc accepted, gpointer data, GDestroyNotify free_data);

/* Adds a row, and returns WIDGET. ID and LABEL may be NULL. */
GtkWidget *cal_dialog_add (GtkWidget *dialog, const char *id, const char *label, GtkWidget *widget);
void cal_dialog_add_text (GtkWidget *dialog, const char *text, const char *style);

gpointer cal_dialog_get (GtkWidget *dialog, const char *id);
