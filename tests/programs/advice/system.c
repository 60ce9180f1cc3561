#define _GNU_SOURCE
#include "cases.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int is_fixed;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void
run_threads (long count, void *(*body) (void *))
{
  pthread_t *threads = calloc (count, sizeof *threads);

  for (long i = 0; i < count; i++)
    pthread_create (&threads[i], NULL, body, (void *)i);
  for (long i = 0; i < count; i++)
    pthread_join (threads[i], NULL);
  free (threads);
}

static void
tiny_writes (int fixed)
{
  FILE *out = fopen ("written", "w");

  for (long i = 0; i < scaled (400000); i++)
    sink = fixed ? putc ('x', out) : write (fileno (out), "x", 1); /* tiny-writes */
  fclose (out);
}

static void
tiny_reads (int fixed)
{
  FILE *in = fopen ("/dev/zero", "r");
  char byte;

  for (long i = 0; i < scaled (1500000); i++)
    sink = fixed ? getc (in) : read (fileno (in), &byte, 1); /* tiny-reads */
}

static void
syncing (int fixed)
{
  int log = open ("log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  long count = scaled (1000);

  for (long i = 1; i <= count; i++) {
    sink = write (log, "one record\n", 11);
    if (!fixed || i == count)
      fsync (log); /* syncing */
  }
}

static void
path_lookups (int fixed)
{
  struct stat status;

  for (long i = 0; i < scaled (500000); i++) {
    if (!fixed || i == 0)
      stat ("/usr/lib/../bin/../share", &status); /* path-lookups */
    sink = status.st_size;
  }
}

static void *
contend (void *unused)
{
  for (long i = 0; i < scaled (40); i++) {
    if (is_fixed)
      work (2000);
    pthread_mutex_lock (&lock); /* lock-contention */
    if (!is_fixed)
      work (2000);
    sink++;
    pthread_mutex_unlock (&lock);
  }
  return NULL;
}

static void
lock_contention (int fixed)
{
  run_threads (4, contend);
}

static void *
send_requests (void *unused)
{
  for (long i = 0; i < scaled (10); i++) {
    if (is_fixed)
      usleep (8000);
    pthread_mutex_lock (&lock);
    if (!is_fixed)
      usleep (8000); /* blocking-under-lock */
    sink++;
    pthread_mutex_unlock (&lock);
  }
  return NULL;
}

static void
blocking_under_lock (int fixed)
{
  run_threads (4, send_requests);
}

static void
lock_overhead (int fixed)
{
  for (long batch = 0; batch < scaled (15000); batch++)
    for (int i = 0; i < 1000; i++) {
      if (!fixed || i == 0)
        pthread_mutex_lock (&lock); /* lock-overhead */
      sink = i;
      if (!fixed || i == 999)
        pthread_mutex_unlock (&lock); /* lock-overhead */
    }
}

static long counter;

static void *
count_events (void *unused)
{
  volatile long own = 0;

  for (long i = 0, count = scaled (15000000); i < count; i++)
    if (is_fixed)
      own++;
    else
      __atomic_fetch_add (&counter, 1, __ATOMIC_RELAXED); /* atomics */
  __atomic_fetch_add (&counter, own, __ATOMIC_RELAXED);
  return NULL;
}

static void
atomics (int fixed)
{
  run_threads (2, count_events);
}

static void *
count_own_events (void *index)
{
  static volatile long counters[32] __attribute__ ((aligned (128)));
  volatile long *own = &counters[(long)index * (is_fixed ? 16 : 1)];

  for (long i = 0, count = scaled (10000000); i < count; i++)
    __atomic_fetch_add (own, 1, __ATOMIC_RELAXED); /* false-sharing */
  return NULL;
}

static void
false_sharing (int fixed)
{
  run_threads (2, count_own_events);
}

static sem_t asked, answered;
static volatile long turn, answer;

static void *
spin_for_result (void *index)
{
  if (index) {
    work (scaled (200000));
    turn = 1;
    sem_post (&answered);
  } else if (is_fixed) {
    sem_wait (&answered);
  } else {
    while (!turn) {} /* spinning */
  }
  return NULL;
}

static void
spinning (int fixed)
{
  run_threads (2, spin_for_result);
}

static void *
exchange (void *is_server)
{
  for (long i = 1; i <= scaled (60); i++)
    if (is_server) {
      sem_wait (&asked);
      work (100);
      answer = i;
      sem_post (&answered);
    } else {
      sem_post (&asked);
      if (is_fixed)
        sem_wait (&answered);
      else
        do
          usleep (5000); /* sleep-polling */
        while (answer != i);
    }
  return NULL;
}

static void
sleep_polling (int fixed)
{
  pthread_t server;

  pthread_create (&server, NULL, exchange, &server);
  exchange (NULL);
  pthread_join (server, NULL);
}

static void *
do_share (void *unused)
{
  work (scaled (is_fixed ? 150000 : 60000));
  return NULL;
}

static void
serial_phase (int fixed)
{
  if (!fixed)
    work (scaled (180000));
  run_threads (2, do_share);
}

static void *
do_uneven_share (void *index)
{
  work (scaled (is_fixed ? 150000 : index ? 260000 : 40000));
  return NULL;
}

static void
uneven_threads (int fixed)
{
  run_threads (2, do_uneven_share);
}

static pthread_barrier_t barrier;
static long n_workers;

static void *
step_together (void *unused)
{
  for (long step = 0; step < scaled (600); step++) {
    work (128 / n_workers + 1);
    pthread_barrier_wait (&barrier); /* too-many-threads */
  }
  return NULL;
}

static void
too_many_threads (int fixed)
{
  n_workers = sysconf (_SC_NPROCESSORS_ONLN) * (fixed ? 1 : 32);
  pthread_barrier_init (&barrier, NULL, n_workers);
  run_threads (n_workers, step_together);
}

static void *
small_task (void *unused)
{
  work (2);
  return NULL;
}

static void
thread_churn (int fixed)
{
  for (long i = 0; i < scaled (3000); i++) {
    pthread_t thread;

    if (fixed) {
      small_task (NULL);
      continue;
    }
    pthread_create (&thread, NULL, small_task, NULL); /* thread-churn */
    pthread_join (thread, NULL);                      /* thread-churn */
  }
}

static void
process_churn (int fixed)
{
  for (long i = 0; i < scaled (150); i++)
    sink = fixed ? access ("/usr", F_OK) : system ("test -e /usr"); /* process-churn */
}

static void
plain_work (int fixed)
{
  work (scaled (200000));
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "tiny-writes", tiny_writes },
    { "tiny-reads", tiny_reads },
    { "syncing", syncing },
    { "path-lookups", path_lookups },
    { "lock-contention", lock_contention },
    { "blocking-under-lock", blocking_under_lock },
    { "lock-overhead", lock_overhead },
    { "atomics", atomics },
    { "false-sharing", false_sharing },
    { "spinning", spinning },
    { "sleep-polling", sleep_polling },
    { "serial-phase", serial_phase },
    { "uneven-threads", uneven_threads },
    { "too-many-threads", too_many_threads },
    { "thread-churn", thread_churn },
    { "process-churn", process_churn },
    { "plain-work", plain_work },
    { NULL },
  };

  is_fixed = argc > 2 && strcmp (argv[2], "fixed") == 0;
  sem_init (&asked, 0, 0);
  sem_init (&answered, 0, 0);
  return run_case (cases, argc, argv);
}
