#pragma once

#include "projects/item.h"
#include "projects/workspace.h"

#include <gtk/gtk.h>

/* The open projects, and the commands that edit them, as the action group "projects". It emits
 * "selection-changed", and "activated" with a CalItem that is a run, a dataset or a specification.
 * Its menus use the window's actions for the rest. */
#define CAL_TYPE_PROJECTS_VIEW (cal_projects_view_get_type ())
G_DECLARE_FINAL_TYPE (CalProjectsView, cal_projects_view, CAL, PROJECTS_VIEW, GtkBox)

GtkWidget *cal_projects_view_new (CalWorkspace *workspace);

void cal_projects_view_select (CalProjectsView *self, const CalRunSet *set);

/* The one selected row, if it is of one of KINDS; else NULL. Borrowed. */
CalItem *cal_projects_view_item (CalProjectsView *self, CalItemKind kinds);

/* The CalRunSet of each selected run or group from the top down; with WHOLE, also of those in
 * selected folders and projects. */
GPtrArray *cal_projects_view_sets (CalProjectsView *self, gboolean whole);

/* Asks for a name, and saves the text of a specification under it in the current project. */
void cal_projects_view_save_spec (CalProjectsView *self, const char *text);

/* Says something at the foot of the view for a while. */
void cal_projects_view_notify (CalProjectsView *self, const char *text);
