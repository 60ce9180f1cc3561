/* Spends known CPU times inside and outside marked regions, on two threads. It is C and C++. */

#define _POSIX_C_SOURCE 200809L

#include "caliper_control.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

static inline __attribute__ ((always_inline)) void
spin (long milliseconds)
{
  struct timespec start, now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &start);
  do {
    for (long i = 0; i < 100000; i++)
      __asm__ volatile("");
    clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec
           < milliseconds * 1000000);
}

#define STEP(name, milliseconds)                                                                   \
  static __attribute__ ((noinline)) void name (void)                                               \
  {                                                                                                \
    spin (milliseconds);                                                                           \
  }

STEP (warm_up, 61)
STEP (read_input, 82)
STEP (parse_one, 40)
STEP (background, 153)

static void *
helper (void *unused)
{
  CALIPER_REGION_BEGIN ("never ended");
  background ();
  return unused;
}

int
main (void)
{
  struct timespec nap = { 0, 50000000 };
  pthread_t thread;

  errno = 42;
  CALIPER_PMU_DISABLE ();
  printf ("%d\n", errno);
  pthread_create (&thread, NULL, helper, NULL);
  warm_up ();
  CALIPER_PMU_TAKE_SAMPLE_1 ();

  CALIPER_REGION_BEGIN ("load");
  read_input ();
  nanosleep (&nap, NULL);
  for (int i = 0; i < 3; i++) {
    CALIPER_REGION ("parse");
    CALIPER_PMU_ENABLE ();
    CALIPER_PMU_ENABLE ();
    parse_one ();
    CALIPER_PMU_DISABLE ();
  }
  CALIPER_REGION_END ("load");
  CALIPER_PMU_TAKE_SAMPLE_2 ();
  return pthread_join (thread, NULL);
}
