#pragma once

#include <gtk/gtk.h>

/* Opens PROJECT on its first run. */
GtkWidget *cal_window_new (GtkApplication *application, const char *project);
