/* Twenty-one functions with fixed amounts of work, a third of it in hot(). The argument is the work
 * in thousands of steps. -DHOT_PERCENT changes hot()'s work, and -DPADDING moves every address. */
#include <stdlib.h>

#ifndef HOT_PERCENT
#define HOT_PERCENT 100
#endif

#ifdef PADDING
__asm__(".text\n.skip 12288\n");
#endif

/* Each step waits for the last, so its speed does not depend on where the code lies. */
#define WORK(steps, salt)                                                                          \
  for (long i = 0; i < (steps); i++)                                                               \
  value = (value ^ value >> 9) * 6364136223846793005UL + (salt)

#define STAGE(n)                                                                                   \
  __attribute__ ((noinline)) static unsigned long stage##n (unsigned long value, long steps)       \
  {                                                                                                \
    WORK (steps, n);                                                                               \
    return value;                                                                                  \
  }

#define FIVE(each, tens) each (tens##1) each (tens##2) each (tens##3) each (tens##4) each (tens##5)
#define TWENTY(each) FIVE (each, 1) FIVE (each, 2) FIVE (each, 3) FIVE (each, 4)
#define CALL(n) value = stage##n (value, steps);

TWENTY (STAGE)

__attribute__ ((noinline)) static unsigned long
hot (unsigned long value, long steps)
{
  WORK (steps * HOT_PERCENT / 10, 7); /* the hot line */
  return value;
}

int
main (int argc, char **argv)
{
  const int rounds = 7;
  long steps = (argc > 1 ? strtol (argv[1], NULL, 10) : 100000) * 1000 / 30 / rounds;
  unsigned long value = argc;

  for (int round = 0; round < rounds; round++) {
    TWENTY (CALL)
    value = hot (value, steps);
  }
  return value == 0;
}
