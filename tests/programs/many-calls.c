/* Makes ROUNDS times eight calls on each of some threads, and prints the nanoseconds of CPU time
 * that a call took. With -DMARKS it makes marks in place of calls. */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef MARKS
#include "caliper_control.h"
#endif

#define APART __attribute__ ((noipa))
#define CALLS_PER_ROUND 8

static long rounds;

APART long
leaf (long x)
{
  return x * 3 + 1;
}

APART long
other_leaf (long x)
{
  return x ^ x >> 7;
}

APART long
branch (long x)
{
  return leaf (x + 5) + other_leaf (x);
}

static void *
work (void *result)
{
  struct timespec start, end;
  long x = 1;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &start);
  for (long i = 0; i < rounds; i++) {
#ifdef MARKS
    for (int j = 0; j < CALLS_PER_ROUND; j++)
      CALIPER_PMU_ENABLE ();
#else
    x += branch (i) + branch (x) + leaf (i) + other_leaf (i);
#endif
  }
  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &end);
  *(double *)result = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
  return (void *)x;
}

int
main (int argc, char **argv)
{
  int n_threads = argc > 2 ? atoi (argv[2]) : 1;
  pthread_t threads[n_threads];
  double times[n_threads], sum = 0;

  rounds = atol (argv[1]);
  for (int i = 0; i < n_threads; i++)
    pthread_create (&threads[i], NULL, work, &times[i]);
  for (int i = 0; i < n_threads; i++) {
    pthread_join (threads[i], NULL);
    sum += times[i];
  }
  printf ("%f\n", sum / n_threads / rounds / CALLS_PER_ROUND);
  return 0;
}
