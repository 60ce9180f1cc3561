#pragma once

#include "collect/spec.h"
#include "store/project.h"

/* Copies of measured programs in the user's cache folder, so that a build can be measured again
 * after it has been replaced. Any thread. */

gboolean cal_spec_is_remote (const CalSpec *spec);

/* The specification of a run, with the directory that it ran in unless that is the current one. */
CalSpec *cal_spec_of_run (const CalRunInfo *info, GError **error);

/* Keeps the program of RUN, of the project at PROJECT, with its source and the libraries that it
 * finds through $ORIGIN. It does nothing if they are the system's, too large, or no longer what was
 * measured. */
void cal_keep_build (const char *project, const CalRun *run);

/* Removes the copies whose runs are gone, and all but the newest few of those of no baseline. */
void cal_sweep_kept_builds (void);

/* Tells the copies that a project has a new path. */
void cal_kept_builds_follow (const char *old_project, const char *project);

/* A specification that measures the very build that RUN did: its own, or else one that names the
 * kept copy. Fails, naming the file that has changed, if there is no such specification. */
CalSpec *cal_spec_of_same_build (const CalRun *run, gboolean prefers_copy, GError **error);

gboolean cal_is_kept_build (const char *path);
