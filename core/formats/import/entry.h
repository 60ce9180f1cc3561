#pragma once

#include "formats/import/input.h"

/* Enters what a file holds in a run, within the limits. Those that can fail set the input's error,
 * at the line or the byte OFFSET that is being read. */
typedef struct {
  CalRun *run;
  CalInput *input;
  guint64 offset;
  gint64 total;
  CalIndexMap frames;  /* by address and location */
  GHashTable *modules; /* by path */
} CalEntry;

void cal_entry_clear (CalEntry *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalEntry, cal_entry_clear)

/* A new metric, numbered if its name is taken. CAL_NONE if there are too many. */
CalId cal_entry_add_metric (CalEntry *self, const char *name, CalUnit unit);

/* Counts VALUE towards the most that a run's weights and arcs may add up to. */
gboolean cal_entry_allow (CalEntry *self, guint64 value);

gboolean cal_entry_allow_depth (CalEntry *self, guint64 depth);
gboolean cal_entry_add_sample (CalEntry *self, CalSample sample);

/* For files that name their own code. */

/* A process with one thread, for a file that tells of none. Returns the thread. */
CalId cal_entry_add_task (CalEntry *self, gint64 pid, const char *name);

/* PATH may be NULL, for code that is in no module that the file names. */
CalId cal_entry_module (CalEntry *self, const char *path);

/* CAL_NONE for a path that is empty or stands for none. */
CalId cal_entry_file (CalEntry *self, const char *path);

/* The names of placeholders, as our own exports have them, give the placeholders. */
CalId cal_entry_function (CalEntry *self, CalId module, const char *name, CalId file, guint32 line);

/* ADDRESS is 0 if the file has none. */
CalId cal_entry_frame (CalEntry *self, guint64 address, CalId location);
