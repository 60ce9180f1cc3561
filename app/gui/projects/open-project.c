#include "projects/open-project.h"

#include <stdlib.h>

#define SETTLE_MS 100

/* A collector that is killed changes no file, so running runs are looked at again. */
#define POLL_MS 2000

struct _CalOpenProject {
  GObject parent_instance;
  char *path;
  CalIfMissing if_missing;
  GPtrArray *runs;
  GError *error;
  GFileMonitor *monitor;
  guint timer;
  gboolean reading, stale;
};

G_DEFINE_TYPE (CalOpenProject, cal_open_project, G_TYPE_OBJECT)

static guint changed_signal;

static void
read_runs (GTask *task, gpointer source, gpointer if_missing, GCancellable *cancel)
{
  const char *path = CAL_OPEN_PROJECT (source)->path;
  gboolean missing = !g_file_test (path, G_FILE_TEST_EXISTS);
  gboolean create = missing && GPOINTER_TO_INT (if_missing) == CAL_IF_MISSING_CREATE;
  g_autoptr (CalProject) project = NULL;
  GPtrArray *runs = NULL;
  GError *error = NULL;

  if (missing && GPOINTER_TO_INT (if_missing) == CAL_IF_MISSING_WAIT)
    runs = g_ptr_array_new ();
  else if ((project
            = cal_project_open (path, create ? CAL_PROJECT_CREATE : CAL_PROJECT_READ, &error)))
    runs = cal_project_list_runs (project, &error);

  if (runs)
    g_task_return_pointer (task, runs, (GDestroyNotify)g_ptr_array_unref);
  else
    g_task_return_error (task, error);
}

static gboolean
timer_expired (gpointer data)
{
  CalOpenProject *self = data;

  self->timer = 0;
  cal_open_project_refresh (self);
  return G_SOURCE_REMOVE;
}

static void
refresh_in (CalOpenProject *self, guint milliseconds)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  self->timer = g_timeout_add (milliseconds, timer_expired, self);
}

static gboolean
has_running_run (CalOpenProject *self)
{
  for (guint i = 0; self->runs && i < self->runs->len; i++)
    if (((CalRunInfo *)self->runs->pdata[i])->status == CAL_RUN_RUNNING)
      return TRUE;
  return FALSE;
}

static void
runs_read (GObject *source, GAsyncResult *result, gpointer unused)
{
  CalOpenProject *self = CAL_OPEN_PROJECT (source);
  GPtrArray *runs;

  g_clear_error (&self->error);
  if ((runs = g_task_propagate_pointer (G_TASK (result), &self->error))) {
    g_clear_pointer (&self->runs, g_ptr_array_unref);
    self->runs = runs;
    self->if_missing = CAL_IF_MISSING_WAIT;
  }
  self->reading = FALSE;
  if (self->stale || has_running_run (self))
    refresh_in (self, self->stale ? SETTLE_MS : POLL_MS);
  g_signal_emit (self, changed_signal, 0);
}

void
cal_open_project_refresh (CalOpenProject *self)
{
  g_autoptr (GTask) task = NULL;

  self->stale = self->reading;
  if (self->reading)
    return;
  self->reading = TRUE;
  task = g_task_new (self, NULL, runs_read, NULL);
  g_task_set_task_data (task, GINT_TO_POINTER (self->if_missing), NULL);
  g_task_run_in_thread (task, read_runs);
}

static void
file_changed (CalOpenProject *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
  /* Closing the file gives that hint, so heeding it would make each reading cause another. */
  if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT || self->stale)
    return;
  self->stale = TRUE;
  refresh_in (self, SETTLE_MS);
}

CalOpenProject *
cal_open_project_new (const char *path, CalIfMissing if_missing)
{
  CalOpenProject *self = g_object_new (CAL_TYPE_OPEN_PROJECT, NULL);
  g_autofree char *real = realpath (path, NULL);
  g_autoptr (GFile) file = NULL;

  self->path = g_canonicalize_filename (real ? real : path, NULL);
  self->if_missing = if_missing;
  file = g_file_new_for_path (self->path);
  if ((self->monitor = g_file_monitor_file (file, G_FILE_MONITOR_NONE, NULL, NULL))) {
    g_file_monitor_set_rate_limit (self->monitor, SETTLE_MS);
    g_signal_connect_object (self->monitor, "changed", G_CALLBACK (file_changed), self,
                             G_CONNECT_SWAPPED);
  }
  cal_open_project_refresh (self);
  return self;
}

const char *
cal_open_project_path (CalOpenProject *self)
{
  return self->path;
}

GPtrArray *
cal_open_project_runs (CalOpenProject *self)
{
  return self->runs;
}

const CalRunInfo *
cal_open_project_find_run (CalOpenProject *self, gint64 id)
{
  for (guint i = 0; self->runs && i < self->runs->len; i++)
    if (((CalRunInfo *)self->runs->pdata[i])->id == id)
      return self->runs->pdata[i];
  return NULL;
}

const GError *
cal_open_project_error (CalOpenProject *self)
{
  return self->error;
}

char *
cal_project_title (const char *path)
{
  char *title = g_filename_display_basename (path);
  char *suffix = strrchr (title, '.');

  if (suffix && suffix != title && g_str_equal (suffix, ".caliper"))
    *suffix = '\0';
  return title;
}

static void
cal_open_project_init (CalOpenProject *self)
{
}

static void
cal_open_project_finalize (GObject *object)
{
  CalOpenProject *self = CAL_OPEN_PROJECT (object);

  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_object (&self->monitor);
  g_clear_pointer (&self->runs, g_ptr_array_unref);
  g_clear_error (&self->error);
  g_free (self->path);
  G_OBJECT_CLASS (cal_open_project_parent_class)->finalize (object);
}

static void
cal_open_project_class_init (CalOpenProjectClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cal_open_project_finalize;
  changed_signal = g_signal_new ("changed", CAL_TYPE_OPEN_PROJECT, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}
