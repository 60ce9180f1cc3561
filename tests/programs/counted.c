/* Makes calls in known numbers, from several threads, to functions whose entries are hard to patch
 * at one level of optimisation or another. */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define APART __attribute__ ((noinline))
#else
#define APART __attribute__ ((noipa))
#endif

/* Keeps a compiler from folding, hoisting or tail-calling what comes before. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

#define N_THREADS 4

static long rounds;
static volatile int global = 3;

APART int
tiny (int x)
{
  OPAQUE (x);
  return x;
}

APART int
tiny_too (int x)
{
  OPAQUE (x);
  return x + 1;
}

APART int
reads_global (void)
{
  return global;
}

APART const char *
loops_to_entry (const char *text)
{
  while (*(const volatile char *)text++)
    continue;
  return text;
}

APART int
calls_at_once (int x)
{
  x = tiny (x);
  OPAQUE (x);
  return x;
}

APART int
calls_pointer (int (*function) (int))
{
  int x = function (1);

  OPAQUE (x);
  return x;
}

APART void
loops_around_call (void)
{
  while (reads_global () != 3)
    continue;
  __asm__ volatile("");
}

APART int
recurses (int depth)
{
  int sum = depth ? recurses (depth - 1) : 0;

  OPAQUE (sum);
  return sum + 1;
}

APART int
interprets (const volatile unsigned char *code, int sum)
{
  for (;;)
    switch (*code++) {
    case 0:
      continue;
    case 1:
      sum += 3;
      break;
    case 2:
      sum *= 5;
      break;
    case 3:
      sum ^= 77;
      break;
    case 4:
      sum -= global;
      break;
    default:
      return sum;
    }
}

APART __attribute__ ((cold)) int
rare (int x)
{
  OPAQUE (x);
  return x - 1;
}

APART int
has_cold_part (int x)
{
  if (x % 10 == 0)
    x = rare (x) * global;
  OPAQUE (x);
  return x;
}

APART int
never_called (int x)
{
  return printf ("never %d\n", x);
}

APART void *
work (void *result)
{
  static const unsigned char code[] = { 0, 1, 0, 0, 2, 3, 4, 9 };
  long sum = 0;

  for (long i = 0; i < rounds; i++) {
    sum += tiny (i) + reads_global () + calls_at_once (i) + calls_pointer (tiny_too);
    sum += loops_to_entry ("seven..") != NULL;
    sum += recurses (3) + interprets (code, 1) + has_cold_part (i);
    loops_around_call ();
  }
  *(long *)result = sum;
  return NULL;
}

int
main (int argc, char **argv)
{
  pthread_t threads[N_THREADS];
  long sums[N_THREADS];

  rounds = atol (argv[1]);
  for (int i = 0; i < N_THREADS; i++)
    pthread_create (&threads[i], NULL, work, &sums[i]);
  for (int i = 0; i < N_THREADS; i++) {
    pthread_join (threads[i], NULL);
    printf ("%ld\n", sums[i]);
  }
  return argc > 2 ? never_called (argc) < 0 : 0;
}
