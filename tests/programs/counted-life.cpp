// What can happen to a counted program. Each case calls tick() a known number of times.

#include <asm/prctl.h>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <fstream>
#include <spawn.h>
#include <stdexcept>
#include <string>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define APART extern "C" __attribute__ ((noipa))

static char *self;
static sigjmp_buf escape;
static volatile sig_atomic_t n_signals, n_cut;
static void *root;

APART int
tick (int x)
{
  return x * 3 + 1;
}

APART void
ticks (int count)
{
  for (int i = 0; i < count; i++)
    tick (i);
}

APART void
thrower ()
{
  throw std::runtime_error ("thrown");
}

APART int
passes_exception ()
{
  thrower ();
  return 1;
}

APART void
jumper ()
{
  siglongjmp (escape, 1);
}

APART int
faults (const int *pointer)
{
  return *pointer * 5 + 77;
}

static void
unwinding ()
{
  int caught = 0;
  struct sigaction action = {};

  action.sa_handler = [] (int) { throw 1; };
  action.sa_flags = SA_NODEFER;
  sigaction (SIGSEGV, &action, nullptr);
  for (volatile int i = 0; i < 100; i = i + 1) {
    try {
      passes_exception ();
    } catch (const std::exception &) {
      caught += tick (0);
    }
    try {
      faults (nullptr);
    } catch (int) {
      caught += tick (0);
    }
    if (!sigsetjmp (escape, 0))
      jumper ();
  }
  printf ("%d\n", caught);
}

static void *
outermost ()
{
  void *frames[64];

  return frames[backtrace (frames, 64) - 1];
}

static void
signals ()
{
  itimerval timer = { { 0, 200 }, { 0, 200 } };
  long n_ticks = 0;

  root = outermost ();
  signal (SIGALRM, [] (int) {
    n_signals = n_signals + tick (0);
    n_cut = n_cut + (outermost () != root);
  });
  setitimer (ITIMER_REAL, &timer, nullptr);
  for (; n_signals < 500; n_ticks++)
    tick (0);
  signal (SIGALRM, SIG_IGN);
  printf ("%ld %d\n", n_ticks + n_signals, n_cut);
}

static void
family ()
{
  char *arguments[] = { self, const_cast<char *> ("leaf"), nullptr };
  char *nothing[] = { nullptr };
  int epoll = epoll_create1 (0);
  epoll_event event;
  pid_t pid;

  ticks (1);
  if (fork () == 0) {
    ticks (3000000);
    execv ("/etc/passwd", arguments);
    execve (self, arguments, nothing);
  }
  ticks (3000000);
  posix_spawn (&pid, self, nullptr, nullptr, arguments, environ);
  if (vfork () == 0)
    _exit (tick (0));
  if (syscall (SYS_fork) == 0)
    _exit (tick (0));

  // The children's SIGCHLD would interrupt this if the program were being traced.
  printf ("%d %d\n", epoll, epoll_wait (epoll, &event, 1, 100));
  fflush (stdout);
  while (wait (nullptr) > 0)
    continue;
  std::thread ([&] { execv (self, arguments); }).join ();
}

static void
crowd ()
{
  for (int wave = 0; wave < 2; wave++) {
    std::vector<std::thread> threads;
    std::atomic<int> started (0);

    for (int i = 0; i < 300; i++)
      threads.emplace_back ([&] {
        for (started++; started < 300;)
          usleep (20000);
        ticks (1000);
      });
    for (auto &thread : threads)
      thread.join ();
  }
}

static int
count_mappings ()
{
  std::ifstream maps ("/proc/self/maps");
  int count = 0;

  for (std::string line; getline (maps, line);)
    count++;
  return count;
}

static void
plugins ()
{
  int before = 0;

  for (int i = 0; i < 30; i++) {
    void *library = dlopen (i % 3 ? "./libone.so" : "./libtwo.so", RTLD_NOW);

    reinterpret_cast<int (*) (int (*) (int))> (dlsym (library, "plugin_run")) (tick);
    dlclose (library);
    before = i == 0 ? count_mappings () : before;
  }
  printf ("%d\n", count_mappings () - before);
}

static void
outlives ()
{
  printf ("%d\n", getpid ());
  fflush (stdout);
  while (access ("go", F_OK) != 0)
    usleep (tick (3000));
  crowd ();
  family ();
}

static void
takes_segment ()
{
  static long area[4] = { 42 }, value;

  syscall (SYS_arch_prctl, ARCH_SET_GS, area);
  ticks (10);
  __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
  printf ("%ld\n", value);
}

int
main (int, char **argv)
{
  const struct {
    std::string name;
    void (*run) ();
  } cases[] = {
    { "leaf", [] { ticks (100); } },
    { "crash", [] { ticks (1234), raise (SIGKILL); } },
    { "unwinding", unwinding },
    { "signals", signals },
    { "family", family },
    { "crowd", crowd },
    { "plugins", plugins },
    { "outlives", outlives },
    { "segment", takes_segment },
  };

  self = argv[0];
  for (const auto &each : cases)
    if (each.name == argv[1])
      each.run ();
  return 0;
}
