/* Takes ever-changing paths through a few functions, for the given seconds of CPU time. */

#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

static void descend (unsigned long path, int depth);

#define STEP(name)                                                                                 \
  __attribute__ ((noinline)) static void name (unsigned long path, int depth)                      \
  {                                                                                                \
    for (volatile int i = 0; i < 200; i++)                                                         \
      sink += __LINE__;                                                                            \
    descend (path, depth);                                                                         \
    sink++;                                                                                        \
  }

STEP (north)
STEP (east)
STEP (south)
STEP (west)

static inline __attribute__ ((always_inline)) void
descend (unsigned long path, int depth)
{
  static void (*const steps[]) (unsigned long, int) = { north, east, south, west };

  if (depth > 0)
    steps[path % 4](path / 4, depth - 1);
}

int
main (int argc, char **argv)
{
  clock_t end = (clock_t)(strtod (argv[1], NULL) * CLOCKS_PER_SEC);

  while (clock () < end)
    for (int i = 0; i < 1000; i++)
      descend (random (), 10);
  return 0;
}
