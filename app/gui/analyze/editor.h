#pragma once

#include <gtk/gtk.h>

/* Opens a source file with the "editor-command" setting, or else the desktop's text editor, and
 * tells the user if that fails. */
void cal_open_in_editor (GtkWidget *widget, const char *path, gint64 line);
