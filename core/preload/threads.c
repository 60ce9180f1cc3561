#include "preload.h"

#include <errno.h>
#include <sys/syscall.h>

/* Starts a timer in each new thread. */

/* Room for the frames that call a thread's function. The thread's descriptor lies above them. */
#define OUTER_FRAMES 2048

/* It is passed in the new thread's signal stack, as free() would give the thread a heap. */
typedef struct {
  union {
    void *(*posix) (void *);
    thrd_start_t c11;
  };
  void *argument;
  int creator;
  bool is_blocked;
} Start;

static pthread_key_t end_key;

static void
end_thread (void *unused)
{
  CalLetter *letter = process_is_sampled () ? post_begin_task (CAL_LETTER_END) : NULL;

  sampler_stop ();
  if (letter)
    post_send (letter);
  signal_stack_remove ();
}

bool
threads_start (void)
{
  return pthread_key_create (&end_key, end_thread) == 0
         && pthread_setspecific (end_key, &end_key) == 0;
}

/* Not inlined, so that its callers can end in a jump and stay out of the thread's stacks. */
__attribute__ ((noinline)) static void
begin_thread (Start *start)
{
  CalLetter *letter = post_begin_task (CAL_LETTER_START);

  if (letter) {
    letter->task.parent_pid = letter->pid;
    letter->task.parent_tid = start->creator;
    post_send (letter);
  }
  pthread_setspecific (end_key, &end_key);
  signal_stack_install (start);
  signals_start_thread (start->is_blocked);
  sampler_start ((uintptr_t)__builtin_frame_address (0) + OUTER_FRAMES);
  errno = 0;
}

static void *
run_posix_thread (void *data)
{
  Start start = *(Start *)data;

  begin_thread (data);
  return start.posix (start.argument);
}

static int
run_c11_thread (void *data)
{
  Start start = *(Start *)data;

  begin_thread (data);
  return start.c11 (start.argument);
}

/* NULL if the thread is not to be sampled. */
static Start *
new_start (void *argument)
{
  process_start ();

  Start *start = process_is_sampled () ? signal_stack_new () : NULL;
  if (start)
    *start = (Start){ .argument = argument,
                      .creator = syscall (SYS_gettid),
                      .is_blocked = signals_hide_blocking () };
  return start;
}

EXPORT int
pthread_create (pthread_t *thread, const pthread_attr_t *attributes, void *(*function) (void *),
                void *argument)
{
  Start *start = new_start (argument);

  if (!start)
    return originals ()->pthread_create (thread, attributes, function, argument);
  start->posix = function;

  int failure = originals ()->pthread_create (thread, attributes, run_posix_thread, start);
  if (failure)
    signal_stack_free (start);
  return failure;
}

EXPORT int
thrd_create (thrd_t *thread, thrd_start_t function, void *argument)
{
  Start *start = new_start (argument);

  if (!start)
    return originals ()->thrd_create (thread, function, argument);
  start->c11 = function;

  int result = originals ()->thrd_create (thread, run_c11_thread, start);
  if (result != thrd_success)
    signal_stack_free (start);
  return result;
}
