/* Has a loop inlined from a header, clones, a cold part, and calls into libc. */

#include "symbols-inline.h"

#include <stdio.h>
#include <stdlib.h>

volatile unsigned long sink;

__attribute__ ((noinline)) static unsigned long
churn (unsigned long seed, long rounds, int unused)
{
  if (rounds < 0)
    abort ();
  return stir (seed, rounds);
}

/* GCC inlines the test, and splits the rest off. */
static void
report (long level)
{
  if (__builtin_expect (level < 5, 1))
    return;
  for (int i = 0; i < level; i++) {
    printf ("%d of %ld\n", i, level);
    printf ("%lu and %lu\n", sink, sink);
    printf ("%lx and %lx\n", sink, sink);
    fprintf (stderr, "%lo and %lo\n", sink, sink);
    fprintf (stderr, "%lu or %lu\n", sink, sink);
  }
}

void (*volatile reporter) (long) = report;

int
main (int argc, char **argv)
{
  report (argc);
  sink = churn (7, argc > 1 ? strtol (argv[1], NULL, 10) : 100000000, 0);
  report (argc + 1);
  sink = churn (7, argc, 0);
  report (argc + 2);
  return 0;
}
