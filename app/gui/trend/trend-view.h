#pragma once

#include "projects/open-project.h"

#include <gtk/gtk.h>

/* How a total or a function's cost has gone over a project's runs, which it follows. It emits
 * "run-activated" with the id of a group's newest run. */
#define CAL_TYPE_TREND_VIEW (cal_trend_view_get_type ())
G_DECLARE_FINAL_TYPE (CalTrendView, cal_trend_view, CAL, TREND_VIEW, GtkBox)

GtkWidget *cal_trend_view_new (CalOpenProject *project);
CalOpenProject *cal_trend_view_project (CalTrendView *self);

/* Shows only the runs of this command, if there are any. */
void cal_trend_view_choose_command (CalTrendView *self, const char *command);
