/* Each kind of miss, planted in a function NAME_bad beside a twin NAME_good that does the same
 * work.
 */

#include "spin.h"

#include <string.h>
#include <sys/mman.h>

#define SIDE 512
#define PAGE 4096
#define N_PAGES 4096
#define N_CHOICES 300000

static int matrix[SIDE][SIDE];
static unsigned char choices[N_CHOICES];
static volatile long sink;

NOINLINE static void
matrix_bad (void)
{
  for (int column = 0; column < SIDE; column++)
    for (int row = 0; row < SIDE; row++)
      sink = ((volatile int *)matrix[row])[column]; /* dcache */
}

NOINLINE static void
matrix_good (void)
{
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < SIDE; column++)
      sink = ((volatile int *)matrix[row])[column];
}

NOINLINE static void
stride_bad (const volatile char *memory)
{
  for (int offset = 0; offset < 32; offset++)
    for (long page = 0; page < N_PAGES; page++)
      sink = (unsigned char)memory[page * PAGE + offset]; /* dtlb */
}

NOINLINE static void
stride_good (const volatile char *memory)
{
  for (long page = 0; page < N_PAGES; page++)
    for (int offset = 0; offset < 32; offset++)
      sink = (unsigned char)memory[page * PAGE + offset];
}

/* So many pieces of code of one jump each, that far apart. */
#if defined __x86_64__
#define HOPS(count, gap)                                                                           \
  __asm__ volatile(".rept " #count "\n jmp 1f\n .balign " #gap "\n1:\n .endr")
#else
#define HOPS(count, gap) __asm__ volatile(".rept " #count "\n b 1f\n .balign " #gap "\n1:\n .endr")
#endif

NOINLINE static void
body_bad (void)
{
  for (int i = 0; i < 50; i++)
    HOPS (2048, 64); /* icache */
}

NOINLINE static void
body_good (void)
{
  for (int i = 0; i < 50 * 32; i++)
    HOPS (64, 64);
}

NOINLINE static void
spread_bad (void)
{
  for (int i = 0; i < 200; i++)
    HOPS (200, 4096); /* itlb */
}

NOINLINE static void
spread_good (void)
{
  for (int i = 0; i < 200; i++)
    HOPS (200, 64);
}

NOINLINE static void
choice_bad (void)
{
  for (int i = 0; i < N_CHOICES; i++)
    if (choices[i] & 1) /* branch */
      sink = i;
}

NOINLINE static void
choice_good (void)
{
  for (int i = 0; i < N_CHOICES; i++)
    if (choices[i] & 2)
      sink = i;
}

int
main (int argc, char **argv)
{
  const char *kind = argv[1];
  char *memory = mmap (NULL, (long)N_PAGES * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned long random = 1;

  madvise (memory, (long)N_PAGES * PAGE, MADV_NOHUGEPAGE);
  for (int i = 0; strcmp (kind, "choice") == 0 && i < N_CHOICES; i++) {
    random = random * 6364136223846793005UL + 1442695040888963407UL;
    choices[i] = random >> 63 | (i >= N_CHOICES / 2) << 1;
  }

  /* Real counters need more work than a simulation does. */
  for (int round = 0; round < (argc > 2 ? 300 : 1); round++)
    if (strcmp (kind, "matrix") == 0) {
      matrix[round][0] = argc;
      matrix_bad (), matrix_good ();
    } else if (strcmp (kind, "stride") == 0) {
      stride_bad (memory), stride_good (memory);
    } else if (strcmp (kind, "body") == 0) {
      body_bad (), body_good ();
    } else if (strcmp (kind, "spread") == 0) {
      spread_bad (), spread_good ();
    } else {
      choice_bad (), choice_good ();
    }
  return 0;
}
