#pragma once

#include "store/project.h"

/* Stores a run piece by piece while it is being collected, so that a killed run keeps what it had.
 * Use it on one thread at a time. */
typedef struct CalRunWriter CalRunWriter;

/* Creates the project if need be, stores what RUN has so far, and sets RUN's id and group. RUN must
 * have its metrics, and a name for each frame. */
CalRunWriter *cal_run_writer_new (const char *path, CalRun *run, GError **error);

/* Releases the run's lock. A run whose last commit said "running" then reads as interrupted. */
void cal_run_writer_free (CalRunWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalRunWriter, cal_run_writer_free)

/* Copies out what is new in RUN, names apart, and drops RUN's samples, arcs and branches. It
 * neither compresses nor waits, so it may be called with the lock held that guards RUN. */
void cal_run_writer_take (CalRunWriter *self, CalRun *run);

/* Stores what was taken, and what is new in NAMES, which must cover every frame taken. If the
 * project cannot be written, the run moves to a rescue file; it is an error only if that fails too.
 */
gboolean cal_run_writer_commit (CalRunWriter *self, const CalNames *names, GError **error);

/* Takes out of the project a run whose program never started. */
void cal_run_writer_abandon (CalRunWriter *self);

/* Where the run is now. */
const char *cal_run_writer_path (const CalRunWriter *self);
gint64 cal_run_writer_id (const CalRunWriter *self);

/* Why the run moved to a rescue file, or NULL if it did not. */
const GError *cal_run_writer_rescue_cause (const CalRunWriter *self);

/* Stores a finished run in one step, dropping its samples. Returns its id, or CAL_ABSENT. */
gint64 cal_run_store (CalRun *run, const char *path, GError **error);

/* Stores the names, snapshots and diagnostics of a run that was loaded from PROJECT, in the place
 * of those that it has there. All or nothing. */
gboolean cal_project_replace_names (CalProject *project, const CalRun *run, GError **error);
