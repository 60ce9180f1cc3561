#pragma once

#include <gtk/gtk.h>

#define CAL_TYPE_WINDOW (cal_window_get_type ())
G_DECLARE_FINAL_TYPE (CalWindow, cal_window, CAL, WINDOW, GtkApplicationWindow)

/* Opens the projects among PATHS, on the first one's newest run, or else the starting project; and
 * imports the other files. */
CalWindow *cal_window_new (GtkApplication *application, const char *const *paths);

/* Closes without asking, once a run in progress is stored. */
void cal_window_quit (CalWindow *self);
