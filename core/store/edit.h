#pragma once

#include "store/project.h"

/* Changes to a project opened for writing. Each is all or nothing. IDS is a GArray of gint64; a run
 * that is gone or still running is an error. */

typedef enum {
  CAL_LABEL_NAME,
  CAL_LABEL_NOTE,
  CAL_LABEL_FOLDER, /* made if it is new */
} CalLabel;

/* NULL or empty TEXT takes the label away. */
gboolean cal_project_label_runs (CalProject *self, const GArray *ids, CalLabel label,
                                 const char *text, GError **error);

/* Makes these runs, which may be none, the project's only baseline. */
gboolean cal_project_set_baseline (CalProject *self, const GArray *ids, GError **error);

/* Also drops the snapshots that only these runs used. */
gboolean cal_project_delete_runs (CalProject *self, const GArray *ids, GError **error);

/* Takes a run that was cut short out of its group and its pair, whose means it would spoil. */
gboolean cal_project_set_run_apart (CalProject *self, gint64 id, GError **error);

/* The names, sorted. */
GStrv cal_project_list_folders (CalProject *self, GError **error);
gboolean cal_project_add_folder (CalProject *self, const char *name, GError **error);

/* With a NULL NEW_NAME the folder goes, and its runs stay in the project. */
gboolean cal_project_rename_folder (CalProject *self, const char *name, const char *new_name,
                                    GError **error);

/* A name and the text from cal_spec_to_text(), then the next name, sorted by name. */
GStrv cal_project_list_specs (CalProject *self, GError **error);

/* Replaces one of the same name. With a NULL TEXT, deletes it. */
gboolean cal_project_save_spec (CalProject *self, const char *name, const char *text,
                                GError **error);
