/* Does what a sampler inside the program could disturb, as the first argument says. */
#define _GNU_SOURCE
#include "blocked.h"
#include "spin.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>

#define PAGE 4096

static char **command;

NOINLINE static void
work (void)
{
  SPIN (100);
}

/* Each returns the CPU time that it took. The comment keeps the compiler from merging them. */
#define DEFINE_PART(name)                                                                          \
  NOINLINE static long name (long rounds)                                                          \
  {                                                                                                \
    long start = nanoseconds (CLOCK_THREAD_CPUTIME_ID);                                            \
                                                                                                   \
    for (long i = 0; i < rounds; i++)                                                              \
      __asm__ volatile("# " #name);                                                                \
    return nanoseconds (CLOCK_THREAD_CPUTIME_ID) - start;                                          \
  }

DEFINE_PART (large)
DEFINE_PART (medium)
DEFINE_PART (small)

static void
split (void)
{
  long times[3] = { 0 };

  while (thread_microseconds () < 4200000) {
    long rounds = 3000000 + random () % 6000000;

    times[0] += large (6 * rounds);
    times[1] += medium (3 * rounds);
    times[2] += small (rounds);
  }
  printf ("large %ld\nmedium %ld\nsmall %ld\n", times[0], times[1], times[2]);
}

static void *
drain (void *ends)
{
  static char buffer[1 << 14];

  for (ssize_t size; (size = read (*(int *)ends, buffer, sizeof buffer));)
    CHECK (size > 0);
  return NULL;
}

/* Each write is larger than the pipe, so a signal would cut it short. */
static void
pipes (void)
{
  static char buffer[1 << 18];
  int ends[2], set = epoll_create1 (0);
  long n_rounds = 0, n_interrupted = 0, n_short = 0;
  pthread_t reader;

  CHECK (pipe (ends) == 0 && pthread_create (&reader, NULL, drain, ends) == 0);
  for (; thread_microseconds () < 400000; n_rounds++) {
    n_short += write (ends[1], buffer, sizeof buffer) != sizeof buffer;
    small (500000);
    n_interrupted += epoll_wait (set, &(struct epoll_event){ 0 }, 1, n_rounds % 4 == 0) < 0;
  }
  close (ends[1]);
  pthread_join (reader, NULL);
  printf ("interrupted %ld\nshort %ld\n", n_interrupted, n_short);
}

static int
is_blocked (int number)
{
  sigset_t mask;

  pthread_sigmask (SIG_BLOCK, NULL, &mask);
  return sigismember (&mask, number);
}

NOINLINE static void *
posix_worker (void *result)
{
  work ();
  CHECK (is_blocked (SIGURG));
  return result;
}

NOINLINE static int
c11_worker (void *unused)
{
  work ();
  CHECK (is_blocked (SIGURG));
  return -7;
}

static void
pool (void)
{
  sigset_t all;
  pthread_t posix;
  thrd_t c11;
  void *pointer;
  int number;

  sigfillset (&all);
  sigprocmask (SIG_SETMASK, &all, NULL);
  CHECK (pthread_create (&posix, NULL, posix_worker, &all) == 0);
  CHECK (thrd_create (&c11, c11_worker, NULL) == thrd_success);
  CHECK (pthread_join (posix, &pointer) == 0 && pointer == &all);
  CHECK (thrd_join (c11, &number) == thrd_success && number == -7);

  /* Only the signal that it sends itself is ever pending. */
  work ();
  CHECK (sigtimedwait (&all, NULL, &(struct timespec){ 0 }) < 0 && errno == EAGAIN);
  kill (getpid (), SIGURG);
  CHECK (sigtimedwait (&all, NULL, &(struct timespec){ 0 }) == SIGURG);
}

static volatile sig_atomic_t n_signals;

static void
count_signal (int number)
{
  n_signals++;
}

static void
handlers (void)
{
  struct sigaction old;

  CHECK (sigaction (SIGURG, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
  for (int number = 1; number < NSIG; number++)
    signal (number, count_signal);
  work ();
  CHECK (raise (SIGURG) == 0 && n_signals == 1);
  CHECK (signal (SIGURG, SIG_DFL) == count_signal);
  work ();
  CHECK (raise (SIGURG) == 0 && n_signals == 1);
}

static void
takes_signal (void)
{
  syscall (SYS_rt_sigaction, SIGURG, (long[4]){ 0 }, NULL, sizeof (long));
  work ();
  work ();
}

static void
blocks_signal (void)
{
  long all = -1;

  syscall (SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
  work ();
  work ();
  syscall (SYS_rt_sigprocmask, SIG_UNBLOCK, &all, NULL, sizeof all);
}

/* With no memory on either side. */
static stack_t
lone_stack (size_t size)
{
  char *memory = mmap (NULL, size + 2UL * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  CHECK (mprotect (memory + PAGE, size, PROT_READ | PROT_WRITE) == 0);
  return (stack_t){ .ss_sp = memory + PAGE, .ss_size = size };
}

static void *
fill_stack (void *unused)
{
  pthread_attr_t attributes;
  char *bottom;
  size_t size;

  pthread_getattr_np (pthread_self (), &attributes);
  pthread_attr_getstack (&attributes, (void **)&bottom, &size);
  *(volatile char *)alloca ((char *)&size - bottom - 768) = 0;
  work ();
  KEEP_FRAME ();
  return NULL;
}

static void
work_in_handler (int number)
{
  work ();
}

static void
small_stacks (void)
{
  ucontext_t caller, coroutine;
  pthread_attr_t attributes;
  pthread_t thread;
  stack_t stack;

  work ();
  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, PTHREAD_STACK_MIN);
  CHECK (pthread_create (&thread, &attributes, fill_stack, NULL) == 0);
  pthread_join (thread, NULL);

  getcontext (&coroutine);
  coroutine.uc_stack = lone_stack (PAGE);
  coroutine.uc_stack.ss_size = 768;
  coroutine.uc_link = &caller;
  makecontext (&coroutine, work, 0);
  CHECK (swapcontext (&caller, &coroutine) == 0);

  CHECK (sigaltstack (NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
  stack = lone_stack (sysconf (_SC_MINSIGSTKSZ) + PAGE);
  CHECK (sigaltstack (&stack, NULL) == 0);
  sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = work_in_handler, .sa_flags = SA_ONSTACK },
             NULL);
  raise (SIGUSR1);
}

static void
child (void)
{
  work ();
  CHECK (!getenv ("LD_PRELOAD") && !getenv ("CALIPER_MAILBOX"));
}

static void
expect_success (void)
{
  int status;

  CHECK (wait (&status) > 0 && status == 0);
}

static void
children (void)
{
  char *self = command[0], mode[] = "child", way[16], *argv[] = { self, mode, way, NULL };
  char *nothing[] = { NULL }, line[PAGE];
  pid_t pid;

#define FORKED(name, start, call)                                                                  \
  strcpy (way, name);                                                                              \
  if (start () == 0)                                                                               \
    _exit (call);                                                                                  \
  expect_success ()

  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.*,clang-analyzer-unix.Vfork,cert-env33-c)
  FORKED ("execve", fork, execve (self, argv, NULL));
  FORKED ("vfork", vfork, execv (self, argv));
  FORKED ("execle", fork, execle (self, self, mode, way, NULL, nothing));
  FORKED ("execlp", fork, execlp ("env", "env", "-i", self, mode, way, NULL));
  FORKED ("fexecve", fork, fexecve (open (self, O_RDONLY), argv, environ));

  strcpy (way, "posix_spawn");
  CHECK (posix_spawn (&pid, self, NULL, NULL, argv, nothing) == 0);
  expect_success ();

  snprintf (line, sizeof line, "%s child 'system'; exit 3", self);
  CHECK (system (line) == 3 << 8);
  snprintf (line, sizeof line, "%s child popen && echo \"it's $0\"", self);

  FILE *output = popen (line, "r");
  // NOLINTEND(clang-analyzer-security.insecureAPI.*,clang-analyzer-unix.Vfork,cert-env33-c)
  CHECK (fgets (line, sizeof line, output) && strcmp (line, "it's sh\n") == 0);
  CHECK (pclose (output) == 0);
}

NOINLINE static void
nap (void)
{
  usleep (200 + random () % 200);
  KEEP_FRAME ();
}

NOINLINE static void
doze (void)
{
  usleep (1500 + random () % 3000);
  KEEP_FRAME ();
}

static void
short_waits (void)
{
  long naps = 0, dozes = 0;

  for (int i = 0; i < 300; i++) {
    long start = blocked_clock ();

    for (int j = 0; j < 4; j++)
      nap ();

    long middle = blocked_clock ();
    doze ();
    naps += middle - start;
    dozes += blocked_clock () - middle;
    small (1000000);
  }
  printf ("nap %ld\ndoze %ld\n", naps, dozes);
}

static void
waits_in_plugin (void)
{
  void (*rest) (void) = dlsym (dlopen (command[2], RTLD_NOW), "rest");

  rest ();
  KEEP_FRAME ();
}

static void
scribbles (void)
{
  FILE *maps = fopen ("/proc/self/maps", "r");
  char line[PAGE], *start = NULL, *end = NULL;

  while (fgets (line, sizeof line, maps))
    if (strstr (line, "mailbox"))
      CHECK (sscanf (line, "%p-%p", &start, &end) == 2);
  CHECK (start);
  work ();
  for (int round = 0; round < 20; round++) {
    for (int *word = (int *)(start + 64); word < (int *)(start + 1024 * PAGE); word++)
      *word = random () % 8 - 1;
    usleep (5000);
  }
  fclose (maps);
}

int
main (int argc, char **argv)
{
  static const struct {
    const char *name;
    void (*run) (void);
  } deeds[] = {
    { "split", split },
    { "pipes", pipes },
    { "pool", pool },
    { "handlers", handlers },
    { "take", takes_signal },
    { "block", blocks_signal },
    { "stacks", small_stacks },
    { "child", child },
    { "children", children },
    { "waits", short_waits },
    { "plugin", waits_in_plugin },
    { "scribble", scribbles },
  };

  command = argv;
  for (size_t i = 0; argc > 1 && i < sizeof deeds / sizeof *deeds; i++)
    if (strcmp (argv[1], deeds[i].name) == 0) {
      deeds[i].run ();
      return 0;
    }
  return 2;
}
