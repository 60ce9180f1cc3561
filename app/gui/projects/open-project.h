#pragma once

#include "store/project.h"

/* A project that the window has open: its list of runs, read off the main thread and kept up to
 * date as other processes write. It emits "changed" after each reading. Main thread. */
#define CAL_TYPE_OPEN_PROJECT (cal_open_project_get_type ())
G_DECLARE_FINAL_TYPE (CalOpenProject, cal_open_project, CAL, OPEN_PROJECT, GObject)

typedef enum {
  CAL_IF_MISSING_FAIL,
  CAL_IF_MISSING_CREATE,
  CAL_IF_MISSING_WAIT, /* it has no runs, and the first one creates the file */
} CalIfMissing;

CalOpenProject *cal_open_project_new (const char *path, CalIfMissing if_missing);

/* Absolute, and with links followed. */
const char *cal_open_project_path (CalOpenProject *self);

/* The CalRunInfo of every run, oldest first. NULL until a reading has succeeded. */
GPtrArray *cal_open_project_runs (CalOpenProject *self);

/* NULL if the project has no such run. */
const CalRunInfo *cal_open_project_find_run (CalOpenProject *self, gint64 id);

/* Why the last reading failed, or NULL. */
const GError *cal_open_project_error (CalOpenProject *self);

void cal_open_project_refresh (CalOpenProject *self);

/* What people call the project at PATH. */
char *cal_project_title (const char *path);
