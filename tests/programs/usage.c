/* Uses known amounts of memory, I/O and page faults. The first argument names a scene. */

#define _GNU_SOURCE
#include "spin.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE ((size_t)sysconf (_SC_PAGESIZE))
#define LARGEST_PAGE ((size_t)65536)
#define MB ((size_t)1 << 20)

static char big_table[300 * LARGEST_PAGE] __attribute__ ((aligned (LARGEST_PAGE)));

static NOINLINE void
touch (volatile char *memory, size_t pages)
{
  size_t page = PAGE;

  for (size_t i = 0; i < pages; i++)
    memory[i * page] = 1;
}

static char *
map_memory (size_t size, int sharing)
{
  return mmap (NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
}

/* Tells the test, and waits for its answer. */
static void
pause_for_test (void)
{
  puts ("ready");
  fflush (stdout);
  getchar ();
}

/* From the top down, as a stack grows. */
static NOINLINE void *
fill_stack (void *pages) /* NOLINT(misc-no-recursion) */
{
  volatile char *frame = __builtin_alloca (PAGE / 4);

  *frame = 1;
  if (pages)
    fill_stack ((char *)pages - 1);
  KEEP_FRAME ();
  return NULL;
}

static void
fault_on_each_kind (void)
{
  int file = open ("mapped.bin", O_RDWR | O_CREAT | O_TRUNC, 0600);
  char *block = malloc (500 * PAGE);
  pthread_t thread;

  touch (big_table, 300);
  touch (block, 500);
  free (block);
  touch (sbrk (200 * PAGE), 200);
  touch (map_memory (150 * PAGE, MAP_SHARED), 150);
  if (ftruncate (file, 100 * PAGE) == 0)
    touch (mmap (NULL, 100 * PAGE, PROT_WRITE, MAP_PRIVATE, file, 0), 100);
  fill_stack ((void *)(4 * 40L));
  pthread_create (&thread, NULL, fill_stack, (void *)(4 * 60L));
  pthread_join (thread, NULL);
}

static NOINLINE void
touch_one (char *memory)
{
  touch (memory, 1);
  KEEP_FRAME ();
}

static NOINLINE void
touch_three (char *memory)
{
  touch (memory, 3);
  KEEP_FRAME ();
}

static void
fault_from_two_callers (long rounds, int pause)
{
  char *memory = map_memory (1000 * PAGE, MAP_PRIVATE);

  for (long i = 0; i < rounds; i++) {
    touch_one (memory + i % 250 * 4 * PAGE);
    touch_three (memory + (i % 250 * 4 + 1) * PAGE);
    if (i % 250 == 249)
      madvise (memory, 1000 * PAGE, MADV_DONTNEED);
    if (pause)
      usleep (1000);
  }
}

static void
write_blocks (void)
{
  static const char block[1000];
  int sink = open ("/dev/null", O_WRONLY);

  for (int i = 0; i < 700; i++)
    if (write (sink, block, sizeof block) < 0)
      exit (1);
}

static void
write_in_children (void)
{
  for (int i = 0; i < 3; i++)
    if (fork () == 0) {
      write_blocks ();
      _exit (0);
    }
  while (wait (NULL) > 0)
    continue;
}

static NOINLINE void
nap (void)
{
  for (int i = 0; i < 50; i++)
    usleep (6000);
  KEEP_FRAME ();
}

/* Prints how often it moved. */
static void
hop (void)
{
  cpu_set_t allowed, one;
  int moves = 0;

  sched_getaffinity (0, sizeof allowed, &allowed);
  for (int i = 0; moves < 40 && CPU_COUNT (&allowed) > 1; i++) {
    int cpu = i % CPU_SETSIZE;

    CPU_ZERO (&one);
    CPU_SET (cpu, &one);
    if (CPU_ISSET (cpu, &allowed) && cpu != sched_getcpu ())
      moves += sched_setaffinity (0, sizeof one, &one) == 0;
  }
  printf ("%d\n", moves);
}

static void
share_with_child (void)
{
  touch (map_memory (40 * MB, MAP_PRIVATE), 40 * MB / PAGE);
  if (fork () == 0) {
    touch (map_memory (20 * MB, MAP_PRIVATE), 20 * MB / PAGE);
    pause_for_test ();
    _exit (0);
  }
  wait (NULL);
}

static void
go_on_in_child (void)
{
  if (fork () != 0)
    exit (wait (NULL) < 0);
}

static void
spike (void)
{
  char *memory = map_memory (64 * MB, MAP_PRIVATE);

  touch (memory, 64 * MB / PAGE);
  munmap (memory, 64 * MB);
}

static void
fault_in_kernel (void)
{
  struct rusage usage;

  if (read (open ("/dev/zero", O_RDONLY), map_memory (400 * PAGE, MAP_PRIVATE), 400 * PAGE) < 0)
    exit (1);
  getrusage (RUSAGE_SELF, &usage);
  printf ("%ld\n", usage.ru_minflt + usage.ru_majflt);
}

/* Prints how many major faults that took, which is none where files live in memory. */
static NOINLINE void
fault_from_storage (void)
{
  int file = open ("cold.bin", O_RDWR | O_CREAT | O_TRUNC, 0600);
  struct rusage before, after;

  if (write (file, big_table, 20 * PAGE) < 0 || fsync (file) != 0)
    exit (1);
  posix_fadvise (file, 0, 0, POSIX_FADV_DONTNEED);

  char *memory = mmap (NULL, 20 * PAGE, PROT_WRITE, MAP_PRIVATE, file, 0);
  madvise (memory, 20 * PAGE, MADV_RANDOM);
  getrusage (RUSAGE_SELF, &before);
  touch (memory, 20);
  getrusage (RUSAGE_SELF, &after);
  printf ("%ld\n", after.ru_majflt - before.ru_majflt);
}

int
main (int argc, char **argv)
{
  prctl (PR_SET_THP_DISABLE, 1, 0, 0, 0);
  for (int i = 1; i < argc; i++) {
    const char *scene = argv[i];

    if (strcmp (scene, "kinds") == 0)
      fault_on_each_kind ();
    else if (strcmp (scene, "callers") == 0)
      fault_from_two_callers (10, 1);
    else if (strcmp (scene, "storm") == 0)
      fault_from_two_callers (100000, 0);
    else if (strcmp (scene, "in-kernel") == 0)
      fault_in_kernel ();
    else if (strcmp (scene, "storage") == 0)
      fault_from_storage ();
    else if (strcmp (scene, "write") == 0)
      write_blocks ();
    else if (strcmp (scene, "children") == 0)
      write_in_children ();
    else if (strcmp (scene, "nap") == 0)
      nap ();
    else if (strcmp (scene, "hop") == 0)
      hop ();
    else if (strcmp (scene, "share") == 0)
      share_with_child ();
    else if (strcmp (scene, "spike") == 0)
      spike ();
    else if (strcmp (scene, "fork") == 0)
      go_on_in_child ();
    else if (strcmp (scene, "pause") == 0)
      pause_for_test ();
    else
      return 2;
  }
  return 0;
}
