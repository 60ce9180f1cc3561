#include "collect/poller.h"

#include "model/language.h"
#include "pmu-event.h"

#include <sched.h>

struct CalPoller {
  CalRecording *recording;
  CalPoll poll;
  gpointer data;
  GThread *thread;
  GAsyncQueue *stop;
  gboolean was_started;

  GArray *live; /* CalId: the threads that had not ended when last looked at */
  guint n_seen; /* of the run's threads */

  GMutex lock;     /* guards the rest */
  GArray *threads; /* CalLiveThread; replaced, and never changed */
  GArray *results;
};

CalPoller *
cal_poller_new (CalRecording *recording, CalPoll poll, gsize result_size, gpointer data)
{
  CalPoller *self = g_new (CalPoller, 1);

  *self = (CalPoller){
    recording,
    poll,
    data,
    .stop = g_async_queue_new (),
    .live = g_array_new (FALSE, FALSE, sizeof (CalId)),
    .threads = g_array_new (FALSE, FALSE, sizeof (CalLiveThread)),
    .results = g_array_new (FALSE, FALSE, result_size),
  };
  return self;
}

void
cal_poller_free (CalPoller *self)
{
  cal_poller_stop (self);
  g_async_queue_unref (self->stop);
  g_array_unref (self->live);
  g_array_unref (self->threads);
  g_array_unref (self->results);
  g_free (self);
}

static void
move_results (GArray *from, GArray *to)
{
  g_array_append_vals (to, from->data, from->len);
  g_array_set_size (from, 0);
}

static gpointer
keep_polling (gpointer data)
{
  CalPoller *self = data;
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, g_array_get_element_size (self->results));
  gint64 rest;

  sched_setscheduler (0, SCHED_BATCH, &(struct sched_param){ 0 });
  do {
    g_mutex_lock (&self->lock);
    g_autoptr (GArray) threads = g_array_ref (self->threads);
    g_mutex_unlock (&self->lock);

    rest = self->poll (threads, cal_pmu_now () - self->recording->origin, found, self->data);

    g_mutex_lock (&self->lock);
    move_results (found, self->results);
    g_mutex_unlock (&self->lock);
  } while (!g_async_queue_timeout_pop (self->stop, rest / CAL_MICROSECOND));
  return NULL;
}

/* Returns whether anything changed. */
static gboolean
update_live (CalPoller *self)
{
  const GArray *threads = self->recording->run->threads;
  gboolean changed = self->n_seen < threads->len;

  for (; self->n_seen < threads->len; self->n_seen++)
    g_array_append_val (self->live, self->n_seen);
  for (guint i = self->live->len; i-- > 0;)
    if (CAL_AT (threads, CalThread, g_array_index (self->live, CalId, i))->end != CAL_ABSENT) {
      g_array_remove_index_fast (self->live, i);
      changed = TRUE;
    }
  return changed;
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  return ((const CalLiveThread *)a)->pid - ((const CalLiveThread *)b)->pid;
}

static GArray *
list_threads (const CalPoller *self)
{
  const CalRun *run = self->recording->run;
  GArray *list = g_array_sized_new (FALSE, FALSE, sizeof (CalLiveThread), self->live->len);

  for (guint i = 0; i < self->live->len; i++) {
    const CalThread *thread
        = CAL_AT (run->threads, CalThread, g_array_index (self->live, CalId, i));
    const CalProcess *process = CAL_AT (run->processes, CalProcess, thread->process);
    CalLiveThread live = { process->pid, thread->tid };

    if (process->origin == CAL_ORIGIN_FORK && process->ppid != CAL_ABSENT)
      live.forked_from = process->ppid;
    g_array_append_val (list, live);
  }
  g_array_sort (list, compare_pids);
  return list;
}

void
cal_poller_exchange (CalPoller *self, GArray *results)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (update_live (self)) {
    g_array_unref (self->threads);
    self->threads = list_threads (self);
  }
  if (results)
    move_results (self->results, results);
  if (!self->was_started)
    self->thread = cal_thread_start ("poller", keep_polling, self, NULL);
  self->was_started = TRUE;
}

void
cal_poller_stop (CalPoller *self)
{
  g_async_queue_push (self->stop, self);
  g_clear_pointer (&self->thread, g_thread_join);
}

gint64
cal_poller_effort (void)
{
  struct timespec time;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * CAL_SECOND + time.tv_nsec;
}
