#pragma once

#include "model/run.h"

#include <gio/gio.h>

/* An open project file. It holds no lock between calls. Use each handle on one thread at a time. */
typedef struct CalProject CalProject;

typedef enum {
  CAL_PROJECT_READ,
  CAL_PROJECT_WRITE,
  CAL_PROJECT_CREATE, /* write, and make the file if it is not there */
} CalProjectMode;

CalProject *cal_project_open (const char *path, CalProjectMode mode, GError **error);
void cal_project_close (CalProject *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalProject, cal_project_close)

const char *cal_project_path (const CalProject *self);

/* Whether PATH is a project of any version. */
gboolean cal_is_project (const char *path);

/* profile.caliper, in $CALIPER_DATABASES or else in the current directory. */
char *cal_project_default_path (void);

/* The CalRunInfo of every run, oldest first. */
GPtrArray *cal_project_list_runs (CalProject *self, GError **error);

/* Whether a run is being stored in it, or a series is between two runs. RUNS is its list. */
gboolean cal_project_is_in_use (CalProject *self, const GPtrArray *runs);

CalRun *cal_project_load_run (CalProject *self, gint64 id, GCancellable *cancel, GError **error);
