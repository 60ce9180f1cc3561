#include "preload.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

/* Shares the timer's signal with the program, which sees the action and the mask that it asked for.
 * The signal stays unblocked, since worker threads often block everything, unless the program has a
 * handler for it. */

static bool is_started;
static struct sigaction programs_action;

static PER_THREAD bool hides_blocking;
static PER_THREAD bool is_holding_back; /* a signal of the program's is pending */

static bool
is_handler (const struct sigaction *action)
{
  return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool
change_mask (int how, bool with_signal)
{
  uint64_t bit = (uint64_t)1 << (TIMER_SIGNAL - 1), set = with_signal ? bit : 0, old = 0;

  syscall (SYS_rt_sigprocmask, how, &set, &old, sizeof set);
  return old & bit;
}

void
signals_set_blocked (bool blocked)
{
  change_mask (blocked ? SIG_BLOCK : SIG_UNBLOCK, true);
}

/* The program believes it blocked, so now it is, and is sent again. The timer pauses, or sigwait()
 * would return its signals too. */
static void
hold_back (siginfo_t *info, ucontext_t *context)
{
  int pid = getpid ();

  sampler_set_running (false);
  is_holding_back = true;
  sigaddset (&context->uc_sigmask, TIMER_SIGNAL);
  if (info->si_code == SI_TKILL)
    syscall (SYS_rt_tgsigqueueinfo, pid, syscall (SYS_gettid), TIMER_SIGNAL, info);
  else if (syscall (SYS_rt_sigqueueinfo, pid, TIMER_SIGNAL, info) != 0)
    kill (pid, TIMER_SIGNAL);
}

static void
pass_on (siginfo_t *info, ucontext_t *context)
{
  struct sigaction action = programs_action;
  sigset_t mask;

  if (!is_handler (&action))
    return;
  if (action.sa_flags & SA_RESETHAND)
    programs_action.sa_handler = SIG_DFL;
  sigorset (&mask, &context->uc_sigmask, &action.sa_mask);
  if (!(action.sa_flags & SA_NODEFER))
    sigaddset (&mask, TIMER_SIGNAL);
  syscall (SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof (uint64_t));
  action.sa_sigaction (TIMER_SIGNAL, info, context);
}

static void
on_signal (int number, siginfo_t *info, void *context)
{
  int saved = errno;

  if (sampler_sent (info))
    sampler_take (context);
  else if (hides_blocking)
    hold_back (info, context);
  else
    pass_on (info, context);
  errno = saved;
}

static bool
install_handler (struct sigaction *old)
{
  struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK };

  /* This blocks cancellation too, which sigfillset() leaves out. */
  memset (&action.sa_mask, 0xff, sizeof action.sa_mask);
  action.sa_flags
      |= is_handler (&programs_action) ? programs_action.sa_flags & SA_RESTART : SA_RESTART;
  return originals ()->sigaction (TIMER_SIGNAL, &action, old) == 0;
}

bool
signals_start (void)
{
  is_started = install_handler (&programs_action);
  return is_started;
}

void
signals_start_thread (bool was_blocked)
{
  if (is_handler (&programs_action)) {
    change_mask (SIG_BLOCK, was_blocked);
    return;
  }
  hides_blocking = was_blocked || change_mask (SIG_BLOCK, false);
  signals_set_blocked (false);
}

bool
signals_hide_blocking (void)
{
  return hides_blocking;
}

bool
signals_are_lost (void)
{
  struct {
    void *handler;
    uint64_t rest[3];
  } action = { 0 };

  syscall (SYS_rt_sigaction, TIMER_SIGNAL, NULL, &action, sizeof (uint64_t));
  return action.handler != (void *)on_signal || change_mask (SIG_BLOCK, false);
}

static int
share_action (const struct sigaction *action, struct sigaction *old)
{
  struct sigaction before = programs_action;

  if (action) {
    bool was_blocked = change_mask (SIG_BLOCK, true);

    programs_action = *action;
    install_handler (NULL);
    if (is_handler (action)) {
      was_blocked |= hides_blocking;
      hides_blocking = false;
    }
    signals_set_blocked (was_blocked);
  }
  if (old)
    *old = before;
  return 0;
}

static bool
is_shared (int number)
{
  return number == TIMER_SIGNAL && process_is_sampled ();
}

EXPORT int
sigaction (int number, const struct sigaction *action, struct sigaction *old)
{
  struct sigaction guarded;

  if (is_shared (number))
    return share_action (action, old);

  /* An alternate stack may have room for only one handler at a time. */
  if (is_started && action && action->sa_flags & SA_ONSTACK && is_handler (action)) {
    guarded = *action;
    sigaddset (&guarded.sa_mask, TIMER_SIGNAL);
    action = &guarded;
  }
  return originals ()->sigaction (number, action, old);
}

static sighandler_t
share_handler (sighandler_t handler, int flags)
{
  struct sigaction old;

  share_action (&(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, &old);
  return old.sa_handler;
}

EXPORT sighandler_t
signal (int number, sighandler_t handler)
{
  return is_shared (number) ? share_handler (handler, SA_RESTART)
                            : originals ()->signal (number, handler);
}

/* This is signal() for programs that are compiled as strict ISO C. */
EXPORT sighandler_t
__sysv_signal (int number, sighandler_t handler)
{
  return is_shared (number) ? share_handler (handler, SA_RESETHAND | SA_NODEFER)
                            : originals ()->sysv_signal (number, handler);
}

EXPORT int
pthread_sigmask (int how, const sigset_t *set, sigset_t *old)
{
  bool hid = hides_blocking, is_named = set && sigismember (set, TIMER_SIGNAL);
  bool is_affected = is_named || (set && how == SIG_SETMASK && hid);
  sigset_t own;

  if (is_affected && how >= SIG_BLOCK && how <= SIG_SETMASK && process_is_sampled ()) {
    hides_blocking = is_named && how != SIG_UNBLOCK && !is_handler (&programs_action);
    if (hides_blocking && !is_holding_back) {
      own = *set;
      sigdelset (&own, TIMER_SIGNAL);
      set = &own;
    } else if (is_holding_back && (!is_named || how == SIG_UNBLOCK)) {
      is_holding_back = false;
      sampler_set_running (true);
    }
  }

  int failure = originals ()->pthread_sigmask (how, set, old);
  if (!failure && old && hid)
    sigaddset (old, TIMER_SIGNAL);
  return failure;
}

EXPORT int
sigprocmask (int how, const sigset_t *set, sigset_t *old)
{
  int failure = pthread_sigmask (how, set, old);

  if (failure)
    errno = failure;
  return failure ? -1 : 0;
}
