#pragma once

#include "projects/open-project.h"

#include <gtk/gtk.h>

/* The runs of the open project, newest first. It emits "run-activated" with a run's id. */
#define CAL_TYPE_PROJECTS_VIEW (cal_projects_view_get_type ())
G_DECLARE_FINAL_TYPE (CalProjectsView, cal_projects_view, CAL, PROJECTS_VIEW, GtkStack)

GtkWidget *cal_projects_view_new (void);
void cal_projects_view_set_project (CalProjectsView *self, CalOpenProject *project);

/* Selects a run, now or once it is listed. */
void cal_projects_view_select (CalProjectsView *self, gint64 run_id);
