/* Programs of which only a part is to be measured. */

#include "spin.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long
now (void)
{
  struct timespec time;

  clock_gettime (CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int
collector_has_signal (void)
{
  char path[64], text[4096] = "";

  sprintf (path, "/proc/%d/status", getppid ());

  int fd = open (path, O_RDONLY);
  if (read (fd, text, sizeof text - 1) < 0)
    exit (1);
  close (fd);
  return strtoull (strstr (text, "ShdPnd:") + 7, NULL, 16) != 0;
}

/* Once the collector has taken the second, it has acted on the first. */
static void
tell_collector (int signal)
{
  for (int i = 0; i < 2; i++) {
    kill (getppid (), signal);
    while (collector_has_signal ())
      usleep (500);
  }
}

static void
work_in_kernel (long milliseconds)
{
  static char buffer[1 << 20];
  int fd = open ("/dev/zero", O_RDONLY);

  for (long end = thread_microseconds () + milliseconds * 1000; thread_microseconds () < end;)
    if (read (fd, buffer, sizeof buffer) < 0)
      exit (1);
  close (fd);
}

NOINLINE static void *
unwanted (void *unused)
{
  SPIN (60);
  work_in_kernel (60);
  usleep (100000);
  return NULL;
}

NOINLINE static void
wanted (void)
{
  SPIN (150);
  usleep (100000);
  KEEP_FRAME ();
}

static void *
bystander (void *unused)
{
  for (;;)
    pause ();
}

/* Prints the least and the most time for which it can have been measured. */
static void
with_pauses (void)
{
  long least = 0, most = 0;
  pthread_t thread;

  pthread_create (&thread, NULL, bystander, NULL);
  for (int round = 0; round < 2; round++) {
    pthread_create (&thread, NULL, unwanted, NULL);
    unwanted (NULL);
    pthread_join (thread, NULL);

    most -= now ();
    tell_collector (SIGRTMIN + 1);
    least -= now ();
    wanted ();
    least += now ();
    tell_collector (SIGRTMIN);
    most += now ();
  }
  unwanted (NULL);
  printf ("%ld %ld\n", least, most);
}

#define CLOCKED(end)                                                                               \
  while (thread_microseconds () < (end))                                                           \
    for (int spin_round = 0; spin_round < 20000; spin_round++)                                     \
  __asm__ volatile("")

NOINLINE static void
short_phase (long end)
{
  CLOCKED (end);
}

NOINLINE static void
long_phase (long end)
{
  CLOCKED (end);
  __asm__ volatile("nop");
}

/* Each millisecond of CPU time has a short phase and a long one. Prints the short one's share. */
static void
in_step (void)
{
  long start = thread_microseconds (), in_short = 0;

  for (long cycle = start; cycle < start + 600000; cycle += 1000) {
    in_short -= thread_microseconds ();
    short_phase (cycle + 300);
    in_short += thread_microseconds ();
    long_phase (cycle + 1000);
  }
  printf ("%f\n", (double)in_short / (thread_microseconds () - start));
}

NOINLINE static void
nest (int depth)
{
  if (depth > 0)
    nest (depth - 1);
  else
    SPIN (60);
  KEEP_FRAME ();
}

/* Works, and then has a fork work and run the rest of the command line. */
static void
in_family (char **rest)
{
  SPIN (60);
  work_in_kernel (20);
  if (!*rest)
    return;
  if (fork () == 0) {
    SPIN (60);
    execv (*rest, rest);
  }
  wait (NULL);
}

int
main (int argc, char **argv)
{
  if (strcmp (argv[1], "pauses") == 0) {
    with_pauses ();
  } else if (strcmp (argv[1], "in-step") == 0) {
    in_step ();
  } else if (strcmp (argv[1], "nest") == 0) {
    nest (20);
  } else if (strcmp (argv[1], "both-modes") == 0) {
    SPIN (150);
    work_in_kernel (150);
  } else if (strcmp (argv[1], "endless") == 0) {
    puts ("ready");
    fflush (stdout);
    for (;;)
      nest (1);
  } else {
    in_family (argv + 2);
  }
}
