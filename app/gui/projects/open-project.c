#include "projects/open-project.h"

#include "analyze/group.h"
#include "store/edit.h"

#include <stdlib.h>

#define SETTLE_MS 100

/* A collector that is killed changes no file, so running runs are looked at again. */
#define POLL_MS 2000

typedef struct {
  GPtrArray *runs;
  GStrv folders, specs;
} Listing;

struct _CalOpenProject {
  GObject parent_instance;
  char *path;
  CalIfMissing if_missing;
  Listing *listing;
  GHashTable *hidden; /* see hidden_key() */
  GPtrArray *runs;    /* the listing's, without those */
  guint n_readings;
  GError *error;
  GFileMonitor *monitor;
  guint timer;
  gboolean reading, stale;
};

G_DEFINE_TYPE (CalOpenProject, cal_open_project, G_TYPE_OBJECT)

static guint changed_signal;

static void
listing_free (Listing *self)
{
  g_clear_pointer (&self->runs, g_ptr_array_unref);
  g_strfreev (self->folders);
  g_strfreev (self->specs);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Listing, listing_free)

static void
read_runs (GTask *task, gpointer source, gpointer if_missing, GCancellable *cancel)
{
  const char *path = CAL_OPEN_PROJECT (source)->path;
  gboolean missing = !g_file_test (path, G_FILE_TEST_EXISTS);
  gboolean create = missing && GPOINTER_TO_INT (if_missing) == CAL_IF_MISSING_CREATE;
  g_autoptr (CalProject) project = NULL;
  g_autoptr (Listing) listing = g_new0 (Listing, 1);
  GError *error = NULL;

  if (missing && GPOINTER_TO_INT (if_missing) == CAL_IF_MISSING_WAIT)
    *listing = (Listing){ g_ptr_array_new (), g_new0 (char *, 1), g_new0 (char *, 1) };
  else if ((project
            = cal_project_open (path, create ? CAL_PROJECT_CREATE : CAL_PROJECT_READ, &error))
           && (listing->runs = cal_project_list_runs (project, &error))
           && (listing->folders = cal_project_list_folders (project, &error)))
    listing->specs = cal_project_list_specs (project, &error);

  if (listing->specs)
    g_task_return_pointer (task, g_steal_pointer (&listing), (GDestroyNotify)listing_free);
  else
    g_task_return_error (task, error);
}

/* A file that is replaced has the old ids again, and a run that comes back has its old UUID. */
static char *
hidden_key (const CalRunInfo *info)
{
  return g_strdup_printf ("%ld %s", (long)info->id, info->uuid);
}

static void
leave_hidden_out (CalOpenProject *self)
{
  const GPtrArray *all = self->listing->runs;

  g_clear_pointer (&self->runs, g_ptr_array_unref);
  self->runs = g_ptr_array_sized_new (all->len);
  for (guint i = 0; i < all->len; i++) {
    g_autofree char *key = hidden_key (all->pdata[i]);

    if (!g_hash_table_contains (self->hidden, key))
      g_ptr_array_add (self->runs, all->pdata[i]);
  }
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
  Listing *listing;

  g_clear_error (&self->error);
  if ((listing = g_task_propagate_pointer (G_TASK (result), &self->error))) {
    g_clear_pointer (&self->listing, listing_free);
    self->listing = listing;
    leave_hidden_out (self);
    self->if_missing = CAL_IF_MISSING_WAIT;
  }
  self->reading = FALSE;
  self->n_readings++;
  if (self->stale || has_running_run (self))
    refresh_in (self, self->stale ? SETTLE_MS : POLL_MS);
  g_signal_emit (self, changed_signal, 0);
}

guint
cal_open_project_refresh (CalOpenProject *self)
{
  g_autoptr (GTask) task = NULL;

  self->stale = self->reading;
  if (self->reading)
    return self->n_readings + 2;
  self->reading = TRUE;
  task = g_task_new (self, NULL, runs_read, NULL);
  g_task_set_task_data (task, GINT_TO_POINTER (self->if_missing), NULL);
  g_task_run_in_thread (task, read_runs);
  return self->n_readings + 1;
}

guint
cal_open_project_n_readings (CalOpenProject *self)
{
  return self->n_readings;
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

char *
cal_project_real_path (const char *path)
{
  g_autofree char *real = realpath (path, NULL);

  return g_canonicalize_filename (real ? real : path, NULL);
}

CalOpenProject *
cal_open_project_new (const char *path, CalIfMissing if_missing)
{
  CalOpenProject *self = g_object_new (CAL_TYPE_OPEN_PROJECT, NULL);
  g_autoptr (GFile) file = NULL;

  self->path = cal_project_real_path (path);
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

const char *const *
cal_open_project_folders (CalOpenProject *self)
{
  return (const char *const *)self->listing->folders;
}

const char *const *
cal_open_project_specs (CalOpenProject *self)
{
  return (const char *const *)self->listing->specs;
}

CalRunSet *
cal_open_project_set (CalOpenProject *self, gpointer *infos, guint n_infos)
{
  return cal_run_set_new (self->path, self->listing->runs, infos, n_infos);
}

CalRunSet *
cal_open_project_partner (CalOpenProject *self, const CalRunSet *set)
{
  const CalRunInfo *own = cal_run_set_first (set);

  for (guint i = 0; own->pair && i < self->runs->len; i++) {
    const CalRunInfo *info = self->runs->pdata[i];

    if (g_strcmp0 (info->pair, own->pair) == 0 && info->group_id != own->group_id)
      return cal_open_project_find_group (self, info->id);
  }
  return NULL;
}

CalRunSet *
cal_open_project_baseline (CalOpenProject *self)
{
  g_autoptr (GPtrArray) marked = g_ptr_array_new ();

  for (guint i = 0; i < self->runs->len; i++)
    if (((CalRunInfo *)self->runs->pdata[i])->baseline == 1)
      g_ptr_array_add (marked, self->runs->pdata[i]);
  return marked->len ? cal_open_project_set (self, marked->pdata, marked->len) : NULL;
}

CalRunSet *
cal_open_project_find_group (CalOpenProject *self, gint64 id)
{
  g_autoptr (GPtrArray) groups = cal_group_runs (self->runs);

  for (guint i = groups->len; i-- > 0;) {
    GPtrArray *group = groups->pdata[i];

    for (guint run = 0; run < group->len; run++)
      if (((CalRunInfo *)group->pdata[run])->id == id)
        return cal_open_project_set (self, group->pdata, group->len);
  }
  return NULL;
}

CalRunSet *
cal_open_project_renew (CalOpenProject *self, const CalRunSet *set)
{
  g_autoptr (GPtrArray) left = g_ptr_array_new ();
  guint next = 0;

  for (guint i = 0; i < self->runs->len; i++) {
    CalRunInfo *info = self->runs->pdata[i];

    while (next < set->infos->len && ((CalRunInfo *)set->infos->pdata[next])->id < info->id)
      next++;
    if (next < set->infos->len
        && g_strcmp0 (((CalRunInfo *)set->infos->pdata[next])->uuid, info->uuid) == 0)
      g_ptr_array_add (left, info);
  }
  return left->len ? cal_open_project_set (self, left->pdata, left->len) : NULL;
}

void
cal_open_project_hide (CalOpenProject *self, const GPtrArray *sets, gboolean hidden)
{
  for (guint i = 0; i < sets->len; i++) {
    const CalRunSet *set = sets->pdata[i];

    for (guint run = 0; g_str_equal (set->project, self->path) && run < set->infos->len; run++) {
      g_autofree char *key = hidden_key (set->infos->pdata[run]);

      if (hidden)
        g_hash_table_add (self->hidden, g_steal_pointer (&key));
      else
        g_hash_table_remove (self->hidden, key);
    }
  }
  leave_hidden_out (self);
  g_signal_emit (self, changed_signal, 0);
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
  self->hidden = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

static void
cal_open_project_finalize (GObject *object)
{
  CalOpenProject *self = CAL_OPEN_PROJECT (object);

  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_object (&self->monitor);
  g_clear_pointer (&self->runs, g_ptr_array_unref);
  g_clear_pointer (&self->listing, listing_free);
  g_hash_table_unref (self->hidden);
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
