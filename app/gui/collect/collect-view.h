#pragma once

#include "collect/runner.h"

/* Every input of a run, the command line that does the same, and Start, Stop and Kill. */
#define CAL_TYPE_COLLECT_VIEW (cal_collect_view_get_type ())
G_DECLARE_FINAL_TYPE (CalCollectView, cal_collect_view, CAL, COLLECT_VIEW, GtkBox)

GtkWidget *cal_collect_view_new (CalForm *form, CalRunner *runner);

/* The project that the command line names. */
void cal_collect_view_set_project (CalCollectView *self, const char *path);
