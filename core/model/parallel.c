#include "model/parallel.h"

#include "model/language.h"

#define MAX_THREADS 4

typedef struct {
  CalParallelJob job;
  gpointer data;
  int count, next;
} Work;

static gpointer
take_jobs (gpointer data)
{
  Work *work = data;

  for (int index; (index = g_atomic_int_add (&work->next, 1)) < work->count;)
    work->job (index, work->data);
  return NULL;
}

void
cal_parallel_for (guint count, CalParallelJob job, gpointer data)
{
  Work work = { job, data, count };
  guint n_threads = MIN (MIN (count, g_get_num_processors ()), MAX_THREADS);
  GThread *others[MAX_THREADS];

  for (guint i = 1; i < n_threads; i++)
    others[i] = cal_thread_start ("job", take_jobs, &work, NULL);
  take_jobs (&work);
  for (guint i = 1; i < n_threads; i++)
    g_clear_pointer (&others[i], g_thread_join);
}
