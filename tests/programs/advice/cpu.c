#include "cases.h"

#include <math.h>
#include <regex.h>
#include <time.h>

#define N 4096

static float xs[N], ys[N];
static unsigned numbers[N];

APART static void
blend (float *to, const float *from, int n)
{
  for (int i = 0; i < n; i++) to[i] = to[i] * 0.5F + from[i]; /* scalar-loop */
}

APART __attribute__ ((optimize ("O3"))) static void
blend_vectorised (float *restrict to, const float *restrict from, int n)
{
  for (int i = 0; i < n; i++)
    to[i] = to[i] * 0.5F + from[i];
}

static void
scalar_loop (int fixed)
{
  for (long i = 0; i < scaled (60000); i++)
    (fixed ? blend_vectorised : blend) (xs, ys, N);
}

APART static unsigned long
probe (unsigned long slot, unsigned long size, long count)
{
  for (long i = 0; i < count; i++)
    slot = (slot * 5 + i) % size; /* division */
  return slot;
}

APART static unsigned long
probe_masked (unsigned long slot, unsigned long size, long count)
{
  for (long i = 0; i < count; i++)
    slot = (slot * 5 + i) & (size - 1);
  return slot;
}

static void
division (int fixed)
{
  sink = (fixed ? probe_masked : probe) (1, 1 << 20, scaled (30000000));
}

APART static double
cubes (int fixed, double power)
{
  double sum = 0;

  for (int i = 0; i < N && !fixed; i++)
    sum += pow (i + 0.5, power); /* math-in-loop */
  for (int i = 0; i < N && fixed; i++)
    sum += (i + 0.5) * (i + 0.5) * (i + 0.5);
  return sum;
}

static void
math_in_loop (int fixed)
{
  for (long i = 0; i < scaled (2500); i++)
    sink = cubes (fixed, 3);
}

APART static unsigned
number_at (int index)
{
  return numbers[index] ^ index;
}

static void
tiny_function (int fixed)
{
  unsigned sum = 0;

  for (long round = 0; round < scaled (20000); round++) {
    for (int i = 0; i < N && !fixed; i++)
      sum += number_at (i); /* tiny-function */
    for (int i = 0; i < N && fixed; i++)
      sum += numbers[i] ^ i;
    sink = sum;
  }
}

APART static void
strlen_in_loop (int fixed)
{
  long size = 100000;
  char *text = calloc (size + 1, 1);

  memset (text, 'a', size);
  for (long round = 0; round < scaled (2); round++) {
    for (size_t i = 0; !fixed && i < strlen (text); i++) /* strlen-in-loop */
      text[i] ^= ' ';
    for (size_t i = 0, length = strlen (text); fixed && i < length; i++)
      text[i] ^= ' ';
  }
  sink = text[7];
}

static void
clock_polling (int fixed)
{
  struct timespec now;

  for (long i = 0; i < scaled (5000000); i++) {
    if (!fixed || i % 1024 == 0)
      clock_gettime (CLOCK_MONOTONIC, &now); /* clock-polling */
    sink = now.tv_nsec;
  }
}

static void
formatting (int fixed)
{
  char text[32];

  for (long i = 0; i < scaled (2500000); i++) {
    char *start = text + sizeof text;

    if (!fixed)
      snprintf (text, sizeof text, "%ld", i); /* formatting */
    for (long rest = i; fixed && rest; rest /= 10)
      *--start = '0' + rest % 10;
    __asm__ volatile ("" : : "r"(start) : "memory");
  }
}

static void
pattern_compiling (int fixed)
{
  regex_t pattern;

  for (long i = 0; i < scaled (12000); i++) {
    if (i > 0 && !fixed)
      regfree (&pattern);
    if (i == 0 || !fixed)
      regcomp (&pattern, "^(GET|POST|PUT) /[a-z]{1,12}", REG_EXTENDED | REG_NOSUB); /* pattern-compiling */
    sink = regexec (&pattern, "x", 0, NULL, 0);
  }
}

static char names[N][12];

APART static int
find_name (const char *name)
{
  for (int i = 0; i < N; i++)
    if (strcmp (names[i], name) == 0) /* linear-search */
      return i;
  return -1;
}

static int
compare_names (const void *a, const void *b)
{
  return strcmp (a, b);
}

static void
linear_search (int fixed)
{
  for (int i = 0; i < N; i++)
    sprintf (names[i], "name%05d", i);
  for (long i = 0; i < scaled (25000); i++)
    sink = fixed ? !bsearch (names[i % N], names, N, sizeof *names, compare_names)
                 : find_name (names[i % N]);
}

APART static long
sum_odd (int fixed)
{
  unsigned long seed = 1;
  long sum = 0;

  for (long i = 0, count = scaled (30000000); i < count; i++) {
    unsigned number = next_random (&seed);

    if (fixed)
      sum += number * (number & 1);
    else if (number & 1) { __asm__ volatile (""); sum += number; } /* branch-misses */
  }
  return sum;
}

static void
branch_misses (int fixed)
{
  sink = sum_odd (fixed);
}

#define UNROLLED(count) __asm__ volatile (".rept " #count "\n.nops 8\n.endr")

static void
front_end (int fixed)
{
  for (long i = 0, count = scaled (15000); i < count; i++) {
    if (!fixed)
      UNROLLED (32768); /* front-end */
    for (int part = 0; fixed && part < 512; part++)
      UNROLLED (64);
  }
}

static long keys[N];

APART static long
find_key (long key)
{
  for (long i = 0; i < N; i++) if (keys[i] == key) return i; /* linear-search */
  return -1;
}

static int
compare_keys (const void *a, const void *b)
{
  return *(const long *)a - *(const long *)b;
}

static void
key_search (int fixed)
{
  for (int i = 0; i < N; i++)
    keys[i] = i;
  for (long i = 0; i < scaled (200000); i++)
    sink = fixed ? !bsearch (&keys[i % N], keys, N, sizeof *keys, compare_keys) : find_key (i % N);
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "scalar-loop", scalar_loop },
    { "division", division },
    { "math-in-loop", math_in_loop },
    { "tiny-function", tiny_function },
    { "strlen-in-loop", strlen_in_loop },
    { "clock-polling", clock_polling },
    { "formatting", formatting },
    { "pattern-compiling", pattern_compiling },
    { "linear-search", linear_search },
    { "key-search", key_search },
    { "branch-misses", branch_misses },
    { "front-end", front_end },
    { NULL },
  };

  return run_case (cases, argc, argv);
}
