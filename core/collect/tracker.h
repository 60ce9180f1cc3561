#pragma once

#include "collect/address-space.h"

/* Follows processes, threads and mappings, and enters them in the run. Records must come in the
 * order of their times. Use it with the run's lock held. */
typedef struct CalTracker CalTracker;

typedef struct {
  CalId thread;
  CalId first_thread;     /* an exec starts a new CalThread; this is the task's first one */
  CalAddressSpace *space; /* NULL once its process has ended */
} CalTask;

CalTracker *cal_tracker_new (CalRun *run, CalImages *images);

/* For a recording: it never looks at this machine's processes, and bears with missing records.
 * Times must count from the run's start. */
CalTracker *cal_tracker_new_recorded (CalRun *run, CalImages *images);

void cal_tracker_free (CalTracker *self);

/* Enters the launched program, which is about to exec. ORIGIN is the run's start on the clock of
 * the records. */
void cal_tracker_start (CalTracker *self, int pid, const char *path, gint64 origin);

/* Enters a thread that is already running, and its process unless that has been entered. */
void cal_tracker_attach (CalTracker *self, int pid, int tid, gint64 origin);

/* Enters the code that a running process has mapped, through one of its threads. */
void cal_tracker_read_mappings (CalTracker *self, int pid, int tid);

/* For a run of the whole system: from now on, a process that is not known is read from /proc when a
 * record first names it. ZERO_NAME, which is static, is for the process with the number 0. */
void cal_tracker_meet_strangers (CalTracker *self, gint64 origin, gboolean with_mappings,
                                 const char *zero_name);

/* Takes in a FORK, EXIT, COMM, MMAP or MMAP2 record, and ignores others. */
void cal_tracker_apply (CalTracker *self, const CalPmuRecord *record);

/* The task that a record is about, which is entered now if its start was missed. */
CalTask cal_tracker_task (CalTracker *self, const CalPmuRecord *record);

/* Whether PID is, or last was, one of the run's processes. */
gboolean cal_tracker_has_process (const CalTracker *self, int pid);

/* The live thread that has this number, or CAL_NONE. */
CalId cal_tracker_find_thread (const CalTracker *self, int tid);
gboolean cal_tracker_has_ended (const CalTracker *self, int tid);

/* For a process that told its own command line, which need not be read then. */
void cal_tracker_set_command (CalTracker *self, int pid, const char *command);

/* STATUS is as wait() gives it. */
void cal_tracker_set_status (CalTracker *self, int pid, int status);

/* Asks the kernel how the processes ended that others have waited for. */
void cal_tracker_poll_statuses (CalTracker *self);

/* Splits a status from wait() into the two fields that the model has. */
void cal_split_status (int status, gint64 *exit_code, gint64 *exit_signal);
