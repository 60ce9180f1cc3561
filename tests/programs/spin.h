#pragma once

#include <time.h>

#define NOINLINE __attribute__ ((noinline))

static inline long
thread_microseconds (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Uses so much CPU time in the calling function itself, however busy the machine is. */
#define SPIN(milliseconds)                                                                         \
  for (long spin_end = thread_microseconds () + (milliseconds)*1000;                               \
       thread_microseconds () < spin_end;)                                                         \
    for (int spin_round = 0; spin_round < 400000; spin_round++)                                    \
  __asm__ volatile("")

/* Keeps the call before it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("")
