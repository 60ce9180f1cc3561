/* Work whose counts of instructions and accesses are known exactly. */

#include "spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096

#if defined __x86_64__
#define TWO_INSTRUCTIONS "1: dec %0; jnz 1b"
#else
#define TWO_INSTRUCTIONS "1: subs %0, %0, #1; b.ne 1b"
#endif

#define RUN(instructions)                                                                          \
  for (long rounds = (instructions) / 2; rounds; rounds = 0)                                       \
  __asm__ volatile(TWO_INSTRUCTIONS : "+r"(rounds) : : "cc")

static long amount;
volatile long watched, neighbour, wide[16];

NOINLINE static void
heavy (void)
{
  RUN (amount / 4 * 3);
}

NOINLINE static void
light (void)
{
  RUN (amount / 4);
}

NOINLINE static void *
split (void *unused)
{
  heavy ();
  light ();
  KEEP_FRAME ();
  return NULL;
}

NOINLINE static void *
writer (void *unused)
{
  for (long i = 0; i < 3 * amount; i++) {
    watched = i; /* the write */
    neighbour = i;
    wide[9] = i;
  }
  return NULL;
}

NOINLINE static void
reader (void)
{
  for (long i = 0; i < amount; i++)
    (void)watched; /* the read */
}

NOINLINE static void *
fault (void *unused)
{
  volatile char *pages
      = mmap (NULL, amount * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  madvise ((void *)pages, amount * PAGE, MADV_NOHUGEPAGE);
  for (long i = 0; i < amount; i++) {
    pages[i * PAGE] = 1;
    RUN (20000);
  }
  return NULL;
}

static void
in_thread (void *(*work) (void *))
{
  pthread_t thread;

  pthread_create (&thread, NULL, work, NULL);
  pthread_join (thread, NULL);
}

int
main (int argc, char **argv)
{
  amount = atol (argv[2]);
  if (strcmp (argv[1], "split") == 0) {
    split (NULL);
  } else if (strcmp (argv[1], "family") == 0) {
    /* The amount four times: before a fork, in a thread, in a child, and after an exec. */
    split (NULL);
    in_thread (split);
    if (fork () == 0)
      _exit (split (NULL) != NULL);
    wait (NULL);
    execl (argv[0], argv[0], "split", argv[2], NULL);
  } else if (strcmp (argv[1], "access") == 0) {
    in_thread (writer);
    reader ();
  } else {
    fault (NULL);
    in_thread (fault);
  }
  return 0;
}
