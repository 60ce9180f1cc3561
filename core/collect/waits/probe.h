#pragma once

#include "model/types.h"

/* Looks at threads through /proc and process_vm_readv(), which never wake them. A thread can run at
 * any moment, so each answer has the times between which it was read, on cal_pmu_now()'s clock. */

typedef enum {
  CAL_PROBE_NOTHING, /* not asked for, or the thread is gone */
  CAL_PROBE_RUNNABLE,
  CAL_PROBE_BLOCKED,
  CAL_PROBE_DENIED,
} CalProbeState;

#define CAL_NO_CALL (-1)

/* What the scheduler has counted since the thread started. */
typedef struct {
  gint64 cpu;
  gint64 delay; /* the time it was ready to run, up to its last arrival on a CPU */
  gint64 arrivals;
} CalSchedule;

typedef struct {
  CalProbeState state;
  int failure; /* the errno that kept the state or the stack from being read, or 0 */
  gint64 began, has_call, has_memory;
  gint64 asked_schedule, has_schedule;
  gint64 earlier_arrivals; /* before the call was read, if a guard was wanted */

  int call; /* the system call's number, or CAL_NO_CALL */
  guint64 arguments[6], sp, pc;
  guint8 *stack; /* from SP up, or NULL */
  gsize stack_size;
  gint32 futex[6]; /* the memory from the futex's address, rounded down to 8 bytes; or zeros */
  char *path;      /* of the file or socket that the call is about, or NULL */
  guint mode;      /* its type, as in st_mode; or 0 */
  char *peer;      /* a socket's protocol and address, or NULL */
  gboolean is_stopped;

  CalSchedule schedule; /* no arrivals if it is not known */
} CalProbeAnswer;

typedef struct {
  int pid, tid;
  gboolean wants_call, wants_schedule, wants_guard;
  gsize stack_limit; /* 0 for neither stack nor path */
  guint64 stack_top; /* where an earlier stack ended, or 0 */
  CalProbeAnswer answer;

  guint n_reads;
  int call_file, schedule_file;
} CalProbe;

void cal_probe_init (CalProbe *self, int pid, int tid);
void cal_probe_clear (CalProbe *self);
void cal_probe_drop_answer (CalProbe *self);

/* Does the reading on a thread of its own, because a read can take many milliseconds. */
typedef struct CalProber CalProber;

typedef struct {
  GPtrArray *probes; /* CalProbe; the prober's until the round is back */
  gint64 ended;
  gint64 cost; /* CPU time */
} CalRound;

CalProber *cal_prober_new (GError **error);

/* Waits for the round that is out, if there is one. */
void cal_prober_free (CalProber *self);

/* One round at a time. */
void cal_prober_send (CalProber *self, CalRound *round);

/* Whether the round that was sent is back. */
gboolean cal_prober_is_done (CalProber *self);
