#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
  do                                                                                               \
    if (!(condition)) {                                                                            \
      perror (#condition);                                                                         \
      _exit (1);                                                                                   \
    }                                                                                              \
  while (0)

static inline long
nanoseconds (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* How long this thread has been ready to run without running, by the scheduler's own count. */
static inline long
delay_clock (void)
{
  char text[96] = "", *rest;
  int file = open ("/proc/thread-self/schedstat", O_RDONLY);

  CHECK (read (file, text, sizeof text - 1) > 0);
  close (file);
  strtol (text, &rest, 10);
  return strtol (rest, NULL, 10);
}

/* A clock that runs only while this thread is blocked, however busy the machine is. */
static inline long
blocked_clock (void)
{
  long delay, time;

  do {
    delay = delay_clock ();
    time = nanoseconds (CLOCK_MONOTONIC) - nanoseconds (CLOCK_THREAD_CPUTIME_ID);
  } while (delay != delay_clock ());
  return time - delay;
}

/* Prints the function, the line, and the nanoseconds for which the statement was blocked. */
#define TIMED(...)                                                                                 \
  do {                                                                                             \
    long blocked_before = blocked_clock ();                                                        \
    __VA_ARGS__;                                                                                   \
    dprintf (1, "%s %d %ld\n", __func__, __LINE__, blocked_clock () - blocked_before);             \
  } while (0)
