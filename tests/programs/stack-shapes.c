/* Spins under stacks of the shape that the first argument names. */
#include "spin.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

NOINLINE static void
half (void)
{
  SPIN (500);
}

NOINLINE static void
three_tenths (void)
{
  SPIN (300);
}

NOINLINE static void
fifth (void)
{
  SPIN (200);
}

NOINLINE static void
leaf (void)
{
  SPIN (100);
}

static int
split (char **arguments)
{
  half ();
  three_tenths ();
  fifth ();
  return 0;
}

NOINLINE static int
descend (long depth)
{
  volatile char frame[1000];

  frame[0] = frame[sizeof frame - 1] = 0;
  if (depth > 0)
    descend (depth - 1);
  else
    leaf ();
  return frame[0];
}

static int
recursion (char **arguments)
{
  return descend (strtol (arguments[0], NULL, 10));
}

static void pong (int depth);

NOINLINE static void
ping (int depth)
{
  SPIN (10);
  pong (depth);
  KEEP_FRAME ();
}

NOINLINE static void
pong (int depth)
{
  if (depth > 0)
    ping (depth - 1);
  KEEP_FRAME ();
}

static int
mutual (char **arguments)
{
  ping (10);
  return 0;
}

static int
read_clock (char **arguments)
{
  struct timespec now;

  while (thread_microseconds () < 200000)
    for (int i = 0; i < 10000; i++)
      clock_gettime (CLOCK_MONOTONIC, &now);
  return 0;
}

static volatile sig_atomic_t handled;

static void
handler (int number)
{
  leaf (); // NOLINT(bugprone-signal-handler): it only reads a clock
  handled = 1;
}

NOINLINE static void
interrupted (void)
{
  while (!handled)
    continue;
}

static int
in_handler (char **arguments)
{
  timer_t timer;

  signal (SIGALRM, handler);
  timer_create (CLOCK_THREAD_CPUTIME_ID, NULL, &timer);
  timer_settime (timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 20000000 }, NULL);
  interrupted ();
  return 0;
}

NOINLINE __attribute__ ((noreturn)) static void
never_returns (void)
{
  leaf ();
  exit (0);
}

static int
ends_in_call (char **arguments)
{
  never_returns ();
}

/* Prints nothing, and fails unless each library lands where the first did. */
static int
plugins (char **arguments)
{
  void *first = NULL;

  for (; *arguments; arguments++) {
    void *library = dlopen (*arguments, RTLD_NOW);
    void (*work) (void) = dlsym (library, "work");

    work ();
    dlclose (library);
    if (first && first != work)
      return 1;
    first = work;
  }
  return 0;
}

/* Calls through generated code that keeps a frame pointer. */
static int
generated (char **arguments)
{
#ifdef __x86_64__
  static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
  static const unsigned code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#endif
  char *page = mmap (NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  memcpy (page, code, sizeof code);
  mprotect (page, 4096, PROT_READ | PROT_EXEC);
  __builtin___clear_cache (page, page + sizeof code);
  ((void (*) (void (*) (void)))page) (leaf);
  return 0;
}

int
main (int argc, char **argv)
{
  static const struct {
    const char *name;
    int (*run) (char **arguments);
  } shapes[] = {
    { "split", split },      { "recursion", recursion }, { "mutual", mutual },
    { "clock", read_clock }, { "handler", in_handler },  { "noreturn", ends_in_call },
    { "plugins", plugins },  { "generated", generated },
  };

  for (size_t i = 0; argc > 1 && i < sizeof shapes / sizeof *shapes; i++)
    if (strcmp (argv[1], shapes[i].name) == 0)
      exit (shapes[i].run (argv + 2));
  return 2;
}
