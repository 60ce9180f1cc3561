/* The same code, which is fast or slow by how it is built. */

#include <assert.h>
#include <stdlib.h>

#define N 1024

int weight (int value);

static int heap[N];
volatile long sink;

#ifdef CHECKED
__attribute__ ((noinline)) int
is_sorted (const int *values)
{
  for (int i = 1; i < N; i++)
    if (values[i - 1] > values[i])
      return 0;
  return 1;
}
#endif

#ifndef SHARED
int weight (int value) { return value * 3 + 1; } /* the hot line */
#endif

#ifndef LIBRARY
__attribute__ ((noinline)) long
score (const int *values, long seed)
{
  long sum = 0;

#ifdef CHECKED
  assert (is_sorted (values)); /* assertions */
#endif
  for (int i = 0; i < N; i++) sum += weight (values[i]) ^ seed; /* the hot line */
  return sum;
}

int
main (int argc, char **argv)
{
  for (long round = 0, rounds = atol (argv[argc - 1]); round < rounds; round++)
    sink = score (heap, round);
  return 0;
}
#endif
