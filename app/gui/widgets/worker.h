#pragma once

#include <gio/gio.h>

/* Runs jobs off the main thread, one at a time, and the newest wins: a job that is overtaken is
 * freed without being shown, and without being started if it still waits. Analyses cannot be
 * interrupted, so this keeps a held-down key from piling them up. Main thread only. */
typedef struct CalWorker CalWorker;

typedef struct {
  void (*compute) (gpointer job);              /* on another thread; touches no widget */
  void (*show) (gpointer job, gpointer owner); /* on the main thread */
  GDestroyNotify free;                         /* on the main thread */
} CalJobType;

CalWorker *cal_worker_new (gpointer owner);

/* Nothing is shown after this, so the owner may go. */
void cal_worker_free (CalWorker *self);

void cal_worker_run (CalWorker *self, CalJobType type, gpointer job);
void cal_worker_cancel (CalWorker *self);

/* Whether a job is still to be shown. */
gboolean cal_worker_is_busy (const CalWorker *self);

/* Any thread. Calls RELEASE on another thread, unless DATA is NULL: giving a large analysis back to
 * the system takes longer than a frame. */
void cal_release_later (gpointer data, GDestroyNotify release);
