#pragma once

#include <gtk/gtk.h>

/* A page of the manual as widgets. Images come from the resource folder FOLDER. A label that is a
 * heading has its anchor as its name. FOLLOW gets each link that is clicked, and says if it took
 * it. */
GtkWidget *cal_markdown_new (const char *text, const char *folder,
                             gboolean (*follow) (gpointer data, const char *link), gpointer data);
