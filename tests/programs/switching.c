/* Threads that switch in the ways that the tests of waits need. The first argument chooses. */
#define _GNU_SOURCE
#include "blocked.h"
#include "spin.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#define MILLISECOND 1000000L

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static long deadline;
static int bulk[2];

static pthread_t
start (void *(*function) (void *), const char *name)
{
  pthread_attr_t small;
  pthread_t thread;

  pthread_attr_init (&small);
  pthread_attr_setstacksize (&small, 256 * 1024);
  CHECK (pthread_create (&thread, &small, function, NULL) == 0);
  pthread_setname_np (thread, name);
  return thread;
}

static int
goes_on (void)
{
  return nanoseconds (CLOCK_MONOTONIC) < deadline;
}

/* Each of these chains leaves its return addresses where the other's would be believed. */
#define CHAIN(color, wait)                                                                         \
  static NOINLINE void color##_inner (void)                                                        \
  {                                                                                                \
    wait;                                                                                          \
    KEEP_FRAME ();                                                                                 \
  }                                                                                                \
  static NOINLINE void color##_middle (void)                                                       \
  {                                                                                                \
    color##_inner ();                                                                              \
    KEEP_FRAME ();                                                                                 \
  }                                                                                                \
  static NOINLINE void color##_outer (void)                                                        \
  {                                                                                                \
    color##_middle ();                                                                             \
    KEEP_FRAME ();                                                                                 \
  }

static NOINLINE void
take_turns (void)
{
  pthread_mutex_lock (&shared_lock);
  CHECK (usleep (1) == 0);
  pthread_mutex_unlock (&shared_lock);
  KEEP_FRAME ();
}

CHAIN (red, CHECK (nanosleep (&(struct timespec){ 0, 20000 }, NULL) == 0))
CHAIN (green, CHECK (select (0, NULL, NULL, NULL, &(struct timeval){ 0, 20 }) == 0))
CHAIN (blue, take_turns ())

static void *
alternate (void *unused)
{
  prctl (PR_SET_TIMERSLACK, 1);
  while (goes_on ()) {
    red_outer ();
    green_outer ();
    blue_outer ();
  }
  return NULL;
}

/* These are the calls that a stop by ptrace or a signal breaks. */
static void *
wait_fragilely (void *unused)
{
  int set = epoll_create1 (0), pair[2];
  struct epoll_event event;
  sigset_t none;

  sigemptyset (&none);
  socketpair (AF_UNIX, SOCK_STREAM, 0, pair);
  setsockopt (pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 1000 },
              sizeof (struct timeval));
  while (goes_on ()) {
    CHECK (epoll_wait (set, &event, 1, 1) == 0);
    CHECK (sigtimedwait (&none, NULL, &(struct timespec){ 0, MILLISECOND }) < 0 && errno == EAGAIN);
    CHECK (recv (pair[0], &event, 1, 0) < 0 && errno == EAGAIN);
  }
  return NULL;
}

static void *
write_bulk (void *unused)
{
  static char bytes[1 << 18];

  while (goes_on ())
    CHECK (write (bulk[1], bytes, sizeof bytes) == sizeof bytes);
  close (bulk[1]);
  return NULL;
}

static void
stress (void)
{
  static char bytes[1 << 14];
  pthread_t threads[6];

  CHECK (pipe (bulk) == 0);
  for (int i = 0; i < 4; i++)
    threads[i] = start (alternate, "alternate");
  threads[4] = start (wait_fragilely, "fragile");
  threads[5] = start (write_bulk, "writer");
  while (read (bulk[0], bytes, sizeof bytes) > 0)
    usleep (100);
  for (int i = 0; i < 6; i++)
    pthread_join (threads[i], NULL);
}

static NOINLINE void
nap_briefly (void)
{
  TIMED (usleep (300));
}

static NOINLINE void
nap_longer (void)
{
  TIMED (usleep (2500));
}

static void
naps (void)
{
  while (goes_on ()) {
    for (int i = 0; i < 8; i++)
      nap_briefly ();
    nap_longer ();
  }
}

static void *
compute (void *unused)
{
  SPIN (300);
  dprintf (1, "%d %ld\n", gettid (), delay_clock ());
  return NULL;
}

static void
share_a_core (void)
{
  cpu_set_t one;

  CPU_ZERO (&one);
  CPU_SET (sched_getcpu (), &one);
  sched_setaffinity (0, sizeof one, &one);

  pthread_t first = start (compute, "compute"), second = start (compute, "compute");
  pthread_join (first, NULL);
  pthread_join (second, NULL);
}

static void *
idle (void *unused)
{
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

  pthread_mutex_lock (&lock);
  for (;;)
    pthread_cond_wait (&never, &lock);
}

static NOINLINE void
churn (void)
{
  for (;;)
    SPIN (1);
}

static void *
hold_for_ever (void *unused)
{
  pthread_mutex_lock (&shared_lock);
  churn ();
  KEEP_FRAME ();
  return NULL;
}

static void *
starve (void *unused)
{
  while (pthread_mutex_trylock (&shared_lock) == 0) {
    pthread_mutex_unlock (&shared_lock);
    usleep (1000);
  }
  pthread_mutex_lock (&shared_lock);
  KEEP_FRAME ();
  return NULL;
}

static NOINLINE void
await_order (void)
{
  char byte;

  dprintf (1, "ready\n");
  CHECK (read (0, &byte, 1) >= 0);
}

static void *
work_briefly (void *unused)
{
  for (long end = thread_microseconds () + 2000; thread_microseconds () < end;)
    for (int i = 0; i < 40000; i++)
      KEEP_FRAME ();
  return NULL;
}

static void
run_short_threads (int count)
{
  for (int done = 0; done < count; done += 4) {
    pthread_t threads[4];

    for (int i = 0; i < 4; i++)
      threads[i] = start (work_briefly, "brief");
    for (int i = 0; i < 4; i++)
      pthread_join (threads[i], NULL);
  }
}

int
main (int argc, char **argv)
{
  const char *mode = argv[1];
  int number = argc > 2 ? atoi (argv[2]) : 0;

  /* Yama may let only a process's ancestors read it. */
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  deadline = nanoseconds (CLOCK_MONOTONIC) + number * MILLISECOND;
  if (strcmp (mode, "stress") == 0) {
    stress ();
  } else if (strcmp (mode, "naps") == 0) {
    naps ();
  } else if (strcmp (mode, "share") == 0) {
    share_a_core ();
  } else if (strcmp (mode, "private") == 0) {
    prctl (PR_SET_DUMPABLE, 0);
    TIMED (usleep (number * 1000));
  } else if (strcmp (mode, "sleep") == 0) {
    dprintf (1, "ready\n");
    CHECK (sleep (number) == 0);
  } else if (strcmp (mode, "short") == 0) {
    run_short_threads (number / 10);
    await_order ();
    run_short_threads (number);
    await_order ();
  } else if (strcmp (mode, "endless") == 0) {
    dprintf (1, "ready\n");
    run_short_threads (1 << 30);
  } else {
    for (int i = 0; i < number; i++)
      start (idle, "idle");
    if (strcmp (mode, "stuck") == 0) {
      start (hold_for_ever, "holder");
      start (starve, "starved");
    }
    await_order ();
  }
}
