#pragma once

#include "analyze/analysis.h"

#include <gtk/gtk.h>

/* The controls that all panes share: history, metric, search and the filter's chips. */
#define CAL_TYPE_TOOLBAR (cal_toolbar_get_type ())
G_DECLARE_FINAL_TYPE (CalToolbar, cal_toolbar, CAL, TOOLBAR, GtkBox)

GtkWidget *cal_toolbar_new (CalAnalysis *analysis);
void cal_toolbar_focus_search (CalToolbar *self);
