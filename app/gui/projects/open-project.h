#pragma once

#include "projects/run-set.h"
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

/* Those from here to the next gap need such a reading. The first two are as in store/edit.h. */
const char *const *cal_open_project_folders (CalOpenProject *self);
const char *const *cal_open_project_specs (CalOpenProject *self);
/* INFOS are some of the project's runs. */
CalRunSet *cal_open_project_set (CalOpenProject *self, gpointer *infos, guint n_infos);
/* The group that has this run, or NULL. */
CalRunSet *cal_open_project_find_group (CalOpenProject *self, gint64 id);
/* The group with which SET was measured in pairs, and the baseline. Either may be NULL. */
CalRunSet *cal_open_project_partner (CalOpenProject *self, const CalRunSet *set);
CalRunSet *cal_open_project_baseline (CalOpenProject *self);
/* The runs of SET as they are now. NULL if all are gone. */
CalRunSet *cal_open_project_renew (CalOpenProject *self, const CalRunSet *set);
/* Treats its runs among SETS as gone, or no longer, while the file still has them. */
void cal_open_project_hide (CalOpenProject *self, const GPtrArray *sets, gboolean hidden);

/* Why the last reading failed, or NULL. */
const GError *cal_open_project_error (CalOpenProject *self);

/* Returns how many readings will have ended once one has seen the file as it is now. */
guint cal_open_project_refresh (CalOpenProject *self);
guint cal_open_project_n_readings (CalOpenProject *self);

/* The path that the project at PATH has when it is open. */
char *cal_project_real_path (const char *path);

/* What people call the project at PATH. */
char *cal_project_title (const char *path);
