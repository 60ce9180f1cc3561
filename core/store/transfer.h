#pragma once

#include "store/project.h"

/* Runs from one project to another. IDS is a GArray of gint64. */

typedef enum {
  CAL_OMIT_NOTHING = 0,
  CAL_OMIT_SOURCE = 1 << 0, /* source files and machine code; names and line numbers stay */
  CAL_OMIT_HOST = 1 << 1,   /* see cal_run_redact() */
} CalOmission;

/* Adds the runs to the project at PATH, which is made if need be. Groups stay groups, and a run
 * that is there already only gains the note, and the name if it has none. Appends each run's id
 * there to NEW_IDS, unless that is NULL. */
gboolean cal_project_copy_runs (CalProject *self, const GArray *ids, const char *path,
                                CalOmission omit, GArray *new_ids, GCancellable *cancel,
                                GError **error);

/* The same, and then deletes them here. */
gboolean cal_project_move_runs (CalProject *self, const GArray *ids, const char *path,
                                GArray *new_ids, GCancellable *cancel, GError **error);

/* Writes a new project with just these runs. It appears whole or not at all, and replaces no file.
 */
gboolean cal_project_share_runs (CalProject *self, const GArray *ids, const char *path,
                                 CalOmission omit, GCancellable *cancel, GError **error);

/* Takes things out of a run that nobody else refers to. Host details are the host's name, kernel
 * and processor, the directory, the specification with its variables, and the user's name in paths.
 */
void cal_run_redact (CalRun *run, CalOmission omit);
