#pragma once

#include "projects/open-project.h"

/* The projects that the window has open, which it remembers. New runs go to the current one. It
 * emits "changed" with a project that was read, or with NULL when the list or the current project
 * changed, and "failed" with a message. Main thread. */
#define CAL_TYPE_WORKSPACE (cal_workspace_get_type ())
G_DECLARE_FINAL_TYPE (CalWorkspace, cal_workspace, CAL, WORKSPACE, GObject)

/* Starts to read the projects that were open last time. */
CalWorkspace *cal_workspace_new (void);

/* Nothing is called back after this, so the window may go. Edits still finish. */
void cal_workspace_shut (CalWorkspace *self);
gboolean cal_workspace_is_shut (CalWorkspace *self);

/* PROJECT is NULL if it could not be read. */
typedef void (*CalProjectFunc) (gpointer data, CalOpenProject *project, gint64 tag);

/* Opens a project, or reads an open one afresh, and then calls THEN unless that is NULL. */
void cal_workspace_open (CalWorkspace *self, const char *path, CalIfMissing if_missing,
                         CalProjectFunc then, gpointer data, gint64 tag);

/* If it was the current one, another takes its place: at worst the scratch project. */
void cal_workspace_close (CalWorkspace *self, CalOpenProject *project);

/* The CalOpenProject of each that has been read, in the order of opening. Free the array only. */
GPtrArray *cal_workspace_projects (CalWorkspace *self);

/* NULL unless it is open and has been read. */
CalOpenProject *cal_workspace_find (CalWorkspace *self, const char *path);

/* NULL until one has been chosen. */
CalOpenProject *cal_workspace_current (CalWorkspace *self);
void cal_workspace_set_current (CalWorkspace *self, CalOpenProject *project);

/* Reads every project afresh. */
void cal_workspace_refresh (CalWorkspace *self);

void cal_workspace_report (CalWorkspace *self, const char *message);
