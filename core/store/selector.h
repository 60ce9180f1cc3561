#pragma once

#include "store/project.h"

/* Runs as the command line names them: PROJECT, PROJECT:X or X, where X is an id, a name, a
 * measurement, "latest", "baseline" or "group-ID". */
typedef struct {
  CalProject *project;
  GPtrArray *all; /* CalRunInfo: every run of the project */
  GArray *ids;    /* gint64: one run, or the runs of a group, oldest first */
} CalSelection;

/* TEXT may be NULL, for the latest run of DEFAULT_PROJECT. If TEXT asks only for the latest run and
 * there is none, nothing is chosen; see cal_selection_check(). A project opened for reading gives a
 * group without the runs that were interrupted, unless all were. */
CalSelection *cal_select_runs (const char *text, const char *default_project, CalProjectMode mode,
                               GError **error);
CalSelection *cal_select_baseline (const char *path, GError **error);
void cal_selection_free (CalSelection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalSelection, cal_selection_free)

/* Fails if nothing is chosen. */
gboolean cal_selection_check (const CalSelection *self, GError **error);

/* Chooses the runs of OTHER too, if they are in the same project. */
gboolean cal_selection_join (CalSelection *self, const CalSelection *other);
