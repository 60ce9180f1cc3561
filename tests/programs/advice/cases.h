/* Each case has a problem planted, and the advised fix: PROGRAM CASE planted|fixed [SCALE].
 * A comment with the name of a rule marks the line that its advice must name. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__ ((noipa))

typedef struct {
  const char *name;
  void (*run) (int fixed);
} Case;

static double scale = 1;
static volatile double sink;

static long
scaled (long count)
{
  return (long)(count * scale);
}

static inline unsigned
next_random (unsigned long *seed)
{
  *seed = *seed * 6364136223846793005UL + 1442695040888963407UL;
  return *seed >> 33;
}

/* About a microsecond of arithmetic for each unit, of which no rule has anything to say. */
APART static void
work (long units)
{
  unsigned long value = units;

  for (long i = 0; i < units * 500; i++)
    value = (value ^ value >> 7) * 0x9E3779B97F4A7C15UL + i; /* work */
  if (value == 1)
    sink = 1;
}

static int
run_case (const Case *cases, int argc, char **argv)
{
  if (argc > 3)
    scale = atof (argv[3]);
  for (; argc > 2 && cases->name; cases++)
    if (strcmp (cases->name, argv[1]) == 0) {
      cases->run (strcmp (argv[2], "fixed") == 0);
      return 0;
    }
  fputs ("No such case\n", stderr);
  return 2;
}
