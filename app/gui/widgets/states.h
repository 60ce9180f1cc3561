#pragma once

#include "analyze/states.h"

#include <gtk/gtk.h>

/* Thread states as they are drawn. They differ in pattern or weight as well as in colour. */

/* Fills the current path. */
void cal_fill_state (cairo_t *cr, gpointer widget, CalThreadState state);

/* A sample of the state's pattern beside LABEL, which it takes. The widget is visible. */
GtkWidget *cal_state_key_new (CalThreadState state, GtkWidget *label);

/* How time divides into the states: a bar above a legend that has the figures. */
#define CAL_TYPE_STATE_BAR (cal_state_bar_get_type ())
G_DECLARE_FINAL_TYPE (CalStateBar, cal_state_bar, CAL, STATE_BAR, GtkBox)

void cal_state_bar_set (CalStateBar *self, const gint64 times[CAL_N_STATES]);
