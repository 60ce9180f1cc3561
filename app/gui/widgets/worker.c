#include "widgets/worker.h"

typedef struct {
  CalJobType type;
  gpointer data;
  CalWorker *worker; /* NULL once the worker is freed */
  gboolean is_wanted;
} Job;

struct CalWorker {
  gpointer owner;
  Job *running, *waiting;
};

static void start_waiting (CalWorker *self);

static void
job_free (Job *job)
{
  job->type.free (job->data);
  g_free (job);
}

static void
compute (GTask *task, gpointer source, gpointer data, GCancellable *cancel)
{
  Job *job = data;

  job->type.compute (job->data);
  g_task_return_boolean (task, TRUE);
}

static void
computed (GObject *source, GAsyncResult *result, gpointer data)
{
  Job *job = data;
  CalWorker *self = job->worker;

  if (self) {
    self->running = NULL;
    if (job->is_wanted)
      job->type.show (job->data, self->owner);
    else
      start_waiting (self);
  }
  job_free (job);
}

static void
start_waiting (CalWorker *self)
{
  if (self->running || !self->waiting)
    return;
  self->running = g_steal_pointer (&self->waiting);

  g_autoptr (GTask) task = g_task_new (NULL, NULL, computed, self->running);
  g_task_set_task_data (task, self->running, NULL);
  g_task_run_in_thread (task, compute);
}

CalWorker *
cal_worker_new (gpointer owner)
{
  CalWorker *self = g_new0 (CalWorker, 1);

  self->owner = owner;
  return self;
}

void
cal_worker_free (CalWorker *self)
{
  cal_worker_cancel (self);
  if (self->running)
    self->running->worker = NULL;
  g_free (self);
}

void
cal_worker_run (CalWorker *self, CalJobType type, gpointer job)
{
  cal_worker_cancel (self);
  self->waiting = g_new (Job, 1);
  *self->waiting = (Job){ type, job, self, TRUE };
  start_waiting (self);
}

void
cal_worker_cancel (CalWorker *self)
{
  g_clear_pointer (&self->waiting, job_free);
  if (self->running)
    self->running->is_wanted = FALSE;
}

gboolean
cal_worker_is_busy (const CalWorker *self)
{
  return self->waiting || (self->running && self->running->is_wanted);
}

static void
run_release (GTask *task, gpointer source, gpointer data, GCancellable *cancel)
{
  Job *job = data;

  job->type.free (job->data);
  g_task_return_boolean (task, TRUE);
}

void
cal_release_later (gpointer data, GDestroyNotify release)
{
  if (!data)
    return;

  g_autoptr (GTask) task = g_task_new (NULL, NULL, NULL, NULL);
  Job job = { { .free = release }, data };

  g_task_set_task_data (task, g_memdup2 (&job, sizeof job), g_free);
  g_task_run_in_thread (task, run_release);
}
