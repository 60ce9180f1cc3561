/* A small server's troubles: two threads queue for a lock that a third holds while it works, and a
 * pool of idle workers waits far longer than they do. */

#define _GNU_SOURCE
#include "spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define N_ROUNDS 8
#define N_THREADS 7
#define BLOCK_SIZE ((size_t)6 << 20)

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static _Atomic int is_done;
static char *volatile blocks[N_ROUNDS];
static volatile char thumbnails[BLOCK_SIZE / 4];

static NOINLINE void
rebuild_index (int round)
{
  blocks[round] = memset (malloc (BLOCK_SIZE), 1, BLOCK_SIZE);
  SPIN (60); /* under the lock */
}

static void *
index_photos (void *unused)
{
  pthread_setname_np (pthread_self (), "indexer");
  for (int round = 0; round < N_ROUNDS; round++) {
    pthread_mutex_lock (&cache_lock);
    rebuild_index (round);
    pthread_mutex_unlock (&cache_lock);
    usleep (20000);
  }
  return NULL;
}

static NOINLINE void
find_photo (void)
{
  pthread_mutex_lock (&cache_lock); /* the long wait */
  pthread_mutex_unlock (&cache_lock);
  KEEP_FRAME ();
}

static NOINLINE void
draw_thumbnail (void)
{
  for (size_t i = 0; i < sizeof thumbnails; i += 1024)
    thumbnails[i] = 1; /* touches the global */
  SPIN (3);
}

static void *
serve (void *unused)
{
  pthread_setname_np (pthread_self (), "server");
  while (!is_done) {
    find_photo ();
    draw_thumbnail ();
  }
  return NULL;
}

static void *
wait_for_work (void *unused)
{
  pthread_setname_np (pthread_self (), "pool");
  pthread_mutex_lock (&pool_lock);
  while (!is_done)
    pthread_cond_wait (&has_work, &pool_lock);
  pthread_mutex_unlock (&pool_lock);
  return NULL;
}

int
main (void)
{
  pthread_t threads[N_THREADS];

  for (int i = 0; i < N_THREADS; i++)
    pthread_create (&threads[i], NULL, i == 0 ? index_photos : i < 3 ? serve : wait_for_work, NULL);
  pthread_join (threads[0], NULL);
  pthread_mutex_lock (&pool_lock);
  is_done = 1;
  pthread_cond_broadcast (&has_work);
  pthread_mutex_unlock (&pool_lock);
  for (int i = 1; i < N_THREADS; i++)
    pthread_join (threads[i], NULL);
  return 0;
}
