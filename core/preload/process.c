#include "preload.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

/* The start and end of a process. */

CalInjection injection;

static Originals found;
static atomic_bool has_originals;
static int sampled_pid;
static PER_THREAD int forking_tid;

const Originals *
originals (void)
{
  if (!has_originals) {
#define FIND(name) found.name = dlsym (RTLD_NEXT, #name);
    FOR_EACH_WRAPPED (FIND)
#undef FIND
    has_originals = true;
  }
  return &found;
}

bool
process_is_sampled (void)
{
  return sampled_pid != 0 && sampled_pid == syscall (SYS_getpid);
}

static void
before_fork (void)
{
  forking_tid = syscall (SYS_gettid);
}

static void
after_fork (void)
{
  int saved = errno, parent = sampled_pid;

  /* In a new PID namespace, its numbers would mean nothing to the collector. */
  if (getppid () == 0)
    mailbox = NULL;
  sampled_pid = getpid ();
  maps_after_fork ();

  CalLetter *letter = post_begin_task (CAL_LETTER_START);
  if (letter) {
    letter->task.parent_pid = parent;
    letter->task.parent_tid = forking_tid;
    post_send (letter);
  }
  sampler_start (0);
  errno = saved;
}

static void
announce_program (char **argv)
{
  CalLetter *letter = post_begin_task (CAL_LETTER_PROGRAM);
  size_t size = 0;

  if (!letter)
    return;

  char *text = (char *)(letter + 1);
  for (; *argv && size + strlen (*argv) < post_room (); argv++)
    size = stpcpy (text + size, *argv) + 1 - text;
  letter->size = size;
  post_send (letter);
}

static bool
take_injection (void)
{
  const char *library = cal_environment_find (environ, CAL_PRELOAD_PREFIX);
  const char *path = cal_environment_find (environ, CAL_MAILBOX_PREFIX);

  if (!library || !path)
    return false;
  cal_injection_init (&injection, library, path);
  cal_injection_undo (environ);
  return true;
}

void
process_start (void)
{
  extern void *stack_end __asm__("__libc_stack_end");
  static bool was_tried;

  if (was_tried || !environ || syscall (SYS_gettid) != getpid ())
    return;
  was_tried = true;

  int saved = errno;
  originals ();
  if (take_injection () && post_open (injection.mailbox) && signals_start () && threads_start ()) {
    sampled_pid = getpid ();
    pthread_atfork (before_fork, NULL, after_fork);

    /* The arguments follow their count, where the stack starts. */
    announce_program ((char **)stack_end + 1);
    maps_send ();
    signal_stack_install (signal_stack_new ());
    signals_start_thread (false);
    sampler_start ((uintptr_t)stack_end + 64);
  }
  errno = saved;
}

__attribute__ ((constructor)) static void
on_load (void)
{
  process_start ();
}

/* The timers go on, as other libraries' destructors are still to come. */
__attribute__ ((destructor)) static void
announce_exit (void)
{
  CalLetter *letter = process_is_sampled () ? post_begin_task (CAL_LETTER_EXIT) : NULL;

  if (letter)
    post_send (letter);
}

EXPORT void
_exit (int status)
{
  announce_exit ();
  originals ()->_exit (status);
  __builtin_unreachable ();
}

EXPORT void
_Exit (int status)
{
  _exit (status);
}

/* AddressSanitizer refuses to run unless it is the first library. */
EXPORT const char *sanitizer_options (void) __asm__("__asan_default_options");

const char *
sanitizer_options (void)
{
  return "verify_asan_link_order=0";
}
