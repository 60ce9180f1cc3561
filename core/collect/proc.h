#pragma once

#include "model/types.h"
#include "pmu-record.h"

/* What /proc and the kernel tell of other processes. A process can go at any moment, so each of
 * these can come back empty. */

typedef struct {
  gint64 user, system; /* nanoseconds */
} CalUsage;

typedef struct {
  int pid, ppid;
  CalUsage usage;                    /* with that of the children it has waited for */
  gint64 minor_faults, major_faults; /* likewise */
  CalUsage own_usage;
  char state; /* the letter that ps shows */
} CalProcEntry;

gboolean cal_proc_read (int pid, CalProcEntry *entry);

/* The contents of the file that FORMAT names, or NULL. */
char *cal_proc_text (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* The number after KEY in TEXT, which may be NULL; or CAL_ABSENT. */
gint64 cal_proc_number (const char *text, const char *key);

/* A CalProcEntry for every process on the machine. */
GArray *cal_proc_list (void);

/* The numbers (int) of a process's threads, the oldest first. */
GArray *cal_proc_threads (int pid);

/* Where a link such as "exe" leads, or NULL. */
char *cal_proc_link (int pid, const char *name);

typedef void (*CalMappingHandler) (const CalPmuMapping *mapping, gpointer data);
void cal_proc_mappings (int pid, CalMappingHandler handler, gpointer data);

/* The same for lines of a maps file. */
void cal_parse_mappings (const char *text, CalMappingHandler handler, gpointer data);

/* The command line of PID, provided that it still runs EXECUTABLE; else NULL. */
char *cal_proc_command (int pid, const char *executable);

/* The CPU time of a live thread, or CAL_ABSENT. */
gint64 cal_proc_thread_time (int pid, int tid);

/* The letter that ps shows for a thread, or 0. */
char cal_proc_thread_state (int pid, int tid);

/* The time that a hypervisor has taken from all CPUs since boot. */
gint64 cal_proc_stolen_time (void);

/* The time since boot that all CPUs were not idle, stolen time included. */
gint64 cal_proc_busy_time (void);

/* The CPU's model, or NULL. */
char *cal_proc_processor (void);

/* Whether FD may be kept for a convenience. The mapped files have the better claim to descriptors.
 */
gboolean cal_proc_can_spare (int fd);

/* A descriptor for cal_proc_exit_status(), or -1. */
int cal_proc_watch (int pid);

typedef enum {
  CAL_EXIT_KNOWN,
  CAL_EXIT_NOT_YET, /* until its parent has waited for it */
  CAL_EXIT_UNTOLD,  /* before Linux 6.15 */
} CalExitState;

/* STATUS is as wait() gives it. */
CalExitState cal_proc_exit_status (int watch, int *status);
