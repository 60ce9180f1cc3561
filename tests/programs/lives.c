/* Threads and processes that live and end as the first argument says. */
#include "spin.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char **command;

NOINLINE static void
in_parent (void)
{
  SPIN (100);
}

NOINLINE static void
in_child (void)
{
  SPIN (150);
}

/* Tells the test that it has got this far, and waits for a byte or the end of its input. */
static void
meet_test (void)
{
  char byte;

  if (write (STDOUT_FILENO, "ready\n", 6) < 0 || read (STDIN_FILENO, &byte, 1) < 0)
    exit (1);
}

static void *
named_worker (void *name)
{
  prctl (PR_SET_NAME, name);
  in_child ();
  return NULL;
}

static void *
brief_worker (void *unused)
{
  SPIN (0.3);
  return NULL;
}

static void *
crowd_worker (void *unused)
{
  SPIN (5);
  return NULL;
}

static void *
exec_worker (void *unused)
{
  execl (command[0], command[0], "spin", NULL);
  return NULL;
}

static void
spin (void)
{
  in_child ();
}

static void
threads (void)
{
  static char names[2][8] = { "left", "right" };
  pthread_t workers[2];

  for (int i = 0; i < 2; i++)
    pthread_create (&workers[i], NULL, named_worker, names[i]);
  for (int i = 0; i < 2; i++)
    pthread_join (workers[i], NULL);
}

static void
brief_threads (void)
{
  for (int i = 0; i < 1000; i++) {
    pthread_t worker;

    pthread_create (&worker, NULL, brief_worker, NULL);
    pthread_join (worker, NULL);
  }
}

static void
crowd (void)
{
  pthread_t workers[200];

  meet_test ();
  for (int i = 0; i < 200; i++)
    pthread_create (&workers[i], NULL, crowd_worker, NULL);
  for (int i = 0; i < 200; i++)
    pthread_join (workers[i], NULL);
  meet_test ();
}

static void
forks (void)
{
  if (fork () == 0) {
    in_child ();
    _exit (7);
  }
  in_parent ();
  wait (NULL);
}

static void
vforks (void)
{
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  if (vfork () == 0) {
    in_child ();
    _exit (0);
  }
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  wait (NULL);
}

static void
unwaited (void)
{
  signal (SIGCHLD, SIG_IGN);
  for (int i = 0; i < 3; i++)
    if (fork () == 0) {
      in_child ();
      _exit (0);
    }
  wait (NULL);
}

static void
daemonize (void)
{
  if (fork () != 0)
    return;
  setsid ();
  if (fork () == 0) {
    in_child ();
    _exit (5);
  }
  _exit (0);
}

static void
execs (void)
{
  in_parent ();
  execl (command[2], command[2], "spin", NULL);
}

static void
exec_in_thread (void)
{
  pthread_t worker;

  pthread_create (&worker, NULL, exec_worker, NULL);
  pthread_join (worker, NULL);
}

static void
crashes (void)
{
  in_parent ();
  raise (SIGSEGV);
}

static void
waits (void)
{
  in_parent ();
  meet_test ();
  in_child ();
}

static void
system_calls (void)
{
  static char buffer[1 << 20];
  int zero = open ("/dev/zero", O_RDONLY);

  in_parent ();
  for (long end = thread_microseconds () + 300000; thread_microseconds () < end;)
    if (read (zero, buffer, sizeof buffer) < 0)
      exit (1);
}

int
main (int argc, char **argv)
{
  static const struct {
    const char *name;
    void (*run) (void);
  } lives[] = {
    { "spin", spin },         { "threads", threads }, { "brief", brief_threads },
    { "crowd", crowd },       { "fork", forks },      { "vfork", vforks },
    { "daemon", daemonize },  { "exec", execs },      { "thread-exec", exec_in_thread },
    { "crash", crashes },     { "wait", waits },      { "system", system_calls },
    { "unwaited", unwaited },
  };

  command = argv;
  for (size_t i = 0; argc > 1 && i < sizeof lives / sizeof *lives; i++)
    if (strcmp (argv[1], lives[i].name) == 0) {
      lives[i].run ();
      return 0;
    }
  return 2;
}
