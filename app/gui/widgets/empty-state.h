#pragma once

#include <gtk/gtk.h>

/* What a pane shows in place of content: why it is empty, and what to do next. It is a vertical
 * box, so a button can be added below. */
#define CAL_TYPE_EMPTY_STATE (cal_empty_state_get_type ())
G_DECLARE_FINAL_TYPE (CalEmptyState, cal_empty_state, CAL, EMPTY_STATE, GtkBox)

/* The widget is visible. TITLE and HINT are plain text; ICON_NAME and HINT may be NULL. */
GtkWidget *cal_empty_state_new (const char *icon_name, const char *title, const char *hint);
void cal_empty_state_set (CalEmptyState *self, const char *icon_name, const char *title,
                          const char *hint);
