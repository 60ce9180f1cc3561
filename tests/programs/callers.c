/* Work with known calls: heavy() has three times the work of light(), and even() and odd() call
 * each other. With a second argument it keeps touching new memory too. */

#include <stdlib.h>
#include <sys/mman.h>

#define APART __attribute__ ((noinline))
#define PAGE 4096

static volatile unsigned long sink;
char table[64 * PAGE];

static inline __attribute__ ((always_inline)) void
step (long i)
{
  sink += i;
}

APART static void
work (long count)
{
  for (long i = 0; i < count; i++)
    step (i);
}

APART static void
heavy (long count)
{
  work (3 * count);
  sink++;
}

APART static void
light (long count)
{
  work (count);
  sink--;
}

static void odd (int depth, long count);

APART static void
even (int depth, long count) /* NOLINT(misc-no-recursion) */
{
  if (depth > 0)
    odd (depth - 1, count);
  work (count);
  sink++;
}

APART static void
odd (int depth, long count) /* NOLINT(misc-no-recursion) */
{
  even (depth - 1, count);
  sink--;
}

APART static void
touch (volatile char *memory, long size)
{
  for (long i = 0; i < size; i += PAGE)
    memory[i] = 1;
}

int
main (int argc, char **argv)
{
  long count = strtol (argv[1], NULL, 10);

  for (int round = 0; round < 10; round++) {
    heavy (count);
    light (count);
    even (6, count / 8);
    if (argc > 2) {
      touch (table, sizeof table);
      touch (mmap (NULL, sizeof table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
             sizeof table);
    }
  }
  return 0;
}
