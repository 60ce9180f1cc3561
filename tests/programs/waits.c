/* Waits for one of each blocking primitive, each on a thread of its own, and prints how long. */
#define _GNU_SOURCE
#include "blocked.h"
#include "spin.h"

#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define PAUSE 400000

static pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t *heap_lock;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t meeting, start;
static sem_t tickets;
static int own_futex, is_released;
static int bytes[2], polled[2], sockets[2], connection[2];
static struct {
  long padding;
  pthread_mutex_t lock;
} cache = { 0, PTHREAD_MUTEX_INITIALIZER };

static NOINLINE void
on_mutex (void)
{
  TIMED (pthread_mutex_lock (&big_lock));
}

static NOINLINE void
on_member_mutex (void)
{
  TIMED (pthread_mutex_lock (&cache.lock));
}

static NOINLINE void
on_heap_mutex (void)
{
  TIMED (pthread_mutex_lock (heap_lock));
}

static NOINLINE void
on_condition (void)
{
  pthread_mutex_lock (&queue_lock);
  TIMED (while (!is_released) pthread_cond_wait (&has_work, &queue_lock));
  pthread_mutex_unlock (&queue_lock);
}

static NOINLINE void
on_rwlock (void)
{
  TIMED (pthread_rwlock_rdlock (&table_lock));
}

static NOINLINE void
on_semaphore (void)
{
  TIMED (CHECK (sem_wait (&tickets) == 0));
}

static NOINLINE void
on_barrier (void)
{
  TIMED (pthread_barrier_wait (&meeting));
}

static NOINLINE void
on_futex (void)
{
  TIMED (syscall (SYS_futex, &own_futex, FUTEX_WAIT_PRIVATE, 0, NULL));
}

static void *
dawdle (void *unused)
{
  usleep (PAUSE);
  return NULL;
}

static NOINLINE void
on_join (void)
{
  pthread_t thread;

  pthread_create (&thread, NULL, dawdle, NULL);
  pthread_setname_np (thread, "dawdler");
  TIMED (pthread_join (thread, NULL));
}

static NOINLINE void
on_pipe (void)
{
  char byte;

  TIMED (CHECK (read (bytes[0], &byte, 1) == 1));
}

static NOINLINE void
on_socket (void)
{
  char byte;

  TIMED (CHECK (recv (sockets[0], &byte, 1, 0) == 1));
}

static NOINLINE void
on_connection (void)
{
  char byte;

  TIMED (CHECK (read (connection[0], &byte, 1) == 1));
}

static NOINLINE void
on_file (void)
{
  int file = open ("locked.txt", O_RDONLY);

  TIMED (CHECK (flock (file, LOCK_EX) == 0));
}

static NOINLINE void
on_poll (void)
{
  TIMED (CHECK (poll (&(struct pollfd){ polled[0], POLLIN }, 1, -1) == 1));
}

static NOINLINE void
on_epoll (void)
{
  struct epoll_event event = { EPOLLIN };
  int set = epoll_create1 (0);

  epoll_ctl (set, EPOLL_CTL_ADD, polled[0], &event);
  TIMED (CHECK (epoll_wait (set, &event, 1, -1) == 1));
}

static NOINLINE void
on_sleep (void)
{
  TIMED (CHECK (usleep (PAUSE) == 0));
}

static NOINLINE void
on_signal (void)
{
  sigset_t none;

  sigemptyset (&none);
  TIMED (sigtimedwait (&none, NULL, &(struct timespec){ 0, PAUSE * 1000 }));
}

static NOINLINE void
on_child (void)
{
  int child = fork ();

  if (child == 0)
    _exit (usleep (PAUSE));
  TIMED (CHECK (waitpid (child, NULL, 0) == child));
}

static void (*const waiters[]) (void) = {
  on_mutex,   on_member_mutex, on_heap_mutex, on_condition, on_rwlock, on_semaphore,
  on_barrier, on_futex,        on_join,       on_pipe,      on_socket, on_connection,
  on_file,    on_poll,         on_epoll,      on_sleep,     on_signal, on_child,
};

#define N_WAITERS (sizeof waiters / sizeof *waiters)

static void *
wait_for_one (void *index)
{
  pthread_barrier_wait (&start);
  waiters[(size_t)index]();
  KEEP_FRAME ();
  return NULL;
}

static void
connect_to_self (void)
{
  struct sockaddr_in address = { AF_INET, 0, { htonl (INADDR_LOOPBACK) } };
  socklen_t size = sizeof address;
  int listener = socket (AF_INET, SOCK_STREAM, 0);

  CHECK (bind (listener, &address, size) == 0 && listen (listener, 1) == 0);
  getsockname (listener, &address, &size);
  connection[0] = socket (AF_INET, SOCK_STREAM, 0);
  CHECK (connect (connection[0], &address, size) == 0);
  connection[1] = accept (listener, NULL, NULL);
  dprintf (2, "port %d\n", ntohs (address.sin_port));
}

static NOINLINE void
hold_busily (void)
{
  SPIN (PAUSE / 2000);
}

static NOINLINE void
hold_asleep (void)
{
  usleep (PAUSE / 2);
  KEEP_FRAME ();
}

static void
release_all (int file)
{
  pthread_mutex_unlock (&big_lock);
  pthread_mutex_unlock (&cache.lock);
  pthread_mutex_unlock (heap_lock);
  pthread_rwlock_unlock (&table_lock);
  pthread_mutex_lock (&queue_lock);
  is_released = own_futex = 1;
  pthread_mutex_unlock (&queue_lock);
  pthread_cond_signal (&has_work);
  syscall (SYS_futex, &own_futex, FUTEX_WAKE_PRIVATE, 1);
  sem_post (&tickets);
  flock (file, LOCK_UN);
  CHECK (write (bytes[1], "", 1) + write (polled[1], "", 1) + write (sockets[1], "", 1)
             + write (connection[1], "", 1)
         == 4);
  pthread_barrier_wait (&meeting);
}

int
main (void)
{
  pthread_t threads[N_WAITERS];
  int file = open ("locked.txt", O_RDWR | O_CREAT, 0600);

  heap_lock = calloc (1, sizeof *heap_lock);
  dprintf (2, "heap %p\n", (void *)heap_lock);
  sem_init (&tickets, 0, 0);
  pthread_barrier_init (&meeting, NULL, 2);
  pthread_barrier_init (&start, NULL, N_WAITERS + 1);
  CHECK (pipe (bytes) == 0 && pipe (polled) == 0 && flock (file, LOCK_EX) == 0);
  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
  dprintf (2, "pipe %d\nsocket %d\n", bytes[0], sockets[0]);
  connect_to_self ();
  for (size_t i = 0; i < N_WAITERS; i++)
    pthread_create (&threads[i], NULL, wait_for_one, (void *)i);

  pthread_mutex_lock (&big_lock);
  pthread_mutex_lock (&cache.lock);
  pthread_mutex_lock (heap_lock);
  pthread_rwlock_wrlock (&table_lock);
  pthread_barrier_wait (&start);
  hold_busily ();
  hold_asleep ();
  release_all (file);
  for (size_t i = 0; i < N_WAITERS; i++)
    pthread_join (threads[i], NULL);
}
