#include "collect/counts/tracing.h"

#include "collect/counts/desk.h"
#include "collect/proc.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

#define LONG_MODE_SEGMENT 0x33

typedef struct {
  int pid, tid;
  gboolean is_cancelled;
} Trace;

struct CalTracing {
  GArray *traces;
  guint64 bootstrap[CAL_BOOTSTRAP_SIZE / 8];
};

CalTracing *
cal_tracing_new (int fd)
{
  CalTracing *self = g_new0 (CalTracing, 1);

  self->traces = g_array_new (FALSE, FALSE, sizeof (Trace));
  if (pread (fd, self->bootstrap, CAL_BOOTSTRAP_PATH, 0) == CAL_BOOTSTRAP_PATH)
    g_snprintf ((char *)self->bootstrap + CAL_BOOTSTRAP_PATH,
                CAL_BOOTSTRAP_SIZE - CAL_BOOTSTRAP_PATH, "/proc/%d/fd/%d", getpid (), fd);
  return self;
}

void
cal_tracing_free (CalTracing *self)
{
  g_array_unref (self->traces);
  g_free (self);
}

static Trace *
find (CalTracing *self, int tid)
{
  for (guint i = 0; i < self->traces->len; i++)
    if (CAL_AT (self->traces, Trace, i)->tid == tid)
      return CAL_AT (self->traces, Trace, i);
  return NULL;
}

int
cal_tracing_begin (CalTracing *self, int pid, int tid)
{
  Trace *old = find (self, tid);

  if (ptrace (PTRACE_SEIZE, tid, 0, PTRACE_O_TRACEEXEC) != 0 && !old)
    return errno;
  if (old)
    *old = (Trace){ pid, tid };
  else
    g_array_append_vals (self->traces, &(Trace){ pid, tid }, 1);
  return 0;
}

void
cal_tracing_cancel (CalTracing *self, int tid)
{
  Trace *trace = find (self, tid);

  /* It waits for an answer, which is a call that starts again unseen. */
  if (trace && ptrace (PTRACE_INTERRUPT, tid, 0, 0) == 0)
    trace->is_cancelled = TRUE;
}

static void
find_vdso_end (const CalPmuMapping *mapping, gpointer end)
{
  if (g_str_equal (mapping->path, "[vdso]"))
    *(guint64 *)end = mapping->start + mapping->size;
}

/* The vdso ends with section headers and padding. Nothing else changes until the one step that sets
 * the registers, so the program runs even if this process dies half way. */
static void
inject (const CalTracing *self, int pid)
{
  struct user_regs_struct registers;
  guint64 end = 0;

  cal_proc_mappings (pid, find_vdso_end, &end);
  if (!end || ptrace (PTRACE_GETREGS, pid, 0, &registers) != 0 || registers.cs != LONG_MODE_SEGMENT)
    return;
  registers.r12 = registers.rip;
  registers.rip = end - sizeof self->bootstrap;
  for (gsize i = 0; i < G_N_ELEMENTS (self->bootstrap); i++)
    if (ptrace (PTRACE_POKETEXT, pid, registers.rip + 8 * i, self->bootstrap[i]) != 0)
      return;
  ptrace (PTRACE_SETREGS, pid, 0, &registers);
}

/* Says whether the trace is over. It asks in place of waiting, which is the main thread's job. */
static gboolean
attend_to (const CalTracing *self, const Trace *trace)
{
  siginfo_t stop;

  /* An exec gives a thread its process's number. */
  if (ptrace (PTRACE_GETSIGINFO, trace->pid, 0, &stop) == 0
      && stop.si_code >> 8 == PTRACE_EVENT_EXEC) {
    inject (self, trace->pid);
    ptrace (PTRACE_DETACH, trace->pid, 0, 0);
    return TRUE;
  }
  if (ptrace (PTRACE_GETSIGINFO, trace->tid, 0, &stop) != 0)
    return syscall (SYS_tgkill, trace->pid, trace->tid, 0) != 0
           && (trace->is_cancelled || kill (trace->pid, 0) != 0);
  if (stop.si_code >> 8 == PTRACE_EVENT_EXEC)
    return FALSE;

  gboolean is_event = stop.si_code >> 8 == PTRACE_EVENT_STOP;
  long signal = is_event ? 0 : stop.si_signo;

  ptrace (trace->is_cancelled                    ? PTRACE_DETACH
          : is_event && stop.si_signo != SIGTRAP ? PTRACE_LISTEN
                                                 : PTRACE_CONT,
          trace->tid, 0, signal);
  return trace->is_cancelled;
}

gboolean
cal_tracing_attend (CalTracing *self)
{
  for (guint i = self->traces->len; i-- > 0;)
    if (attend_to (self, CAL_AT (self->traces, Trace, i)))
      g_array_remove_index_fast (self->traces, i);
  return self->traces->len > 0;
}
