#include "projects/workspace.h"

#include "projects/recent.h"
#include "settings.h"

#define KEY "open-projects"

typedef struct {
  CalOpenProject *project;
  guint reading;
  CalProjectFunc then;
  gpointer data;
  gint64 tag;
} Waiter;

struct _CalWorkspace {
  GObject parent_instance;
  GPtrArray *projects;
  CalOpenProject *current;
  GArray *waiters;
  gboolean is_shut;
};

G_DEFINE_TYPE (CalWorkspace, cal_workspace, G_TYPE_OBJECT)

static guint changed_signal, failed_signal;

static void
list_changed (CalWorkspace *self)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) paths = NULL;

  for (guint i = 0; i < self->projects->len; i++)
    if (g_utf8_validate (cal_open_project_path (self->projects->pdata[i]), -1, NULL))
      g_strv_builder_add (builder, cal_open_project_path (self->projects->pdata[i]));
  paths = g_strv_builder_end (builder);
  g_settings_set_strv (cal_gui_settings (), KEY, (const char *const *)paths);
  g_signal_emit (self, changed_signal, 0, NULL);
}

void
cal_workspace_report (CalWorkspace *self, const char *message)
{
  g_signal_emit (self, failed_signal, 0, message);
}

/* Those of a project that has gone are all called, with NULL. */
static void
call_waiters (CalWorkspace *self, CalOpenProject *project, gboolean is_gone)
{
  for (guint i = 0; i < self->waiters->len;) {
    Waiter waiter = *CAL_AT (self->waiters, Waiter, i);

    if (waiter.project != project
        || (!is_gone && waiter.reading > cal_open_project_n_readings (project))) {
      i++;
      continue;
    }
    g_array_remove_index (self->waiters, i);
    waiter.then (waiter.data, is_gone ? NULL : project, waiter.tag);
    i = 0;
  }
}

static void
drop (CalWorkspace *self, CalOpenProject *project)
{
  g_autoptr (CalOpenProject) kept = g_object_ref (project);

  g_signal_handlers_disconnect_by_data (kept, self);
  g_ptr_array_remove (self->projects, kept);
  if (self->current == kept)
    self->current = NULL;
  call_waiters (self, kept, TRUE);
}

static void
project_changed (CalWorkspace *self, CalOpenProject *project)
{
  if (!cal_open_project_runs (project)) {
    cal_workspace_report (self, cal_open_project_error (project)->message);
    drop (self, project);
    list_changed (self);
    return;
  }
  g_signal_emit (self, changed_signal, 0, project);
  call_waiters (self, project, FALSE);
}

static CalOpenProject *
find (CalWorkspace *self, const char *path)
{
  for (guint i = 0; i < self->projects->len; i++)
    if (g_str_equal (cal_open_project_path (self->projects->pdata[i]), path))
      return self->projects->pdata[i];
  return NULL;
}

CalOpenProject *
cal_workspace_find (CalWorkspace *self, const char *path)
{
  CalOpenProject *project = find (self, path);

  return project && cal_open_project_runs (project) ? project : NULL;
}

void
cal_workspace_open (CalWorkspace *self, const char *path, CalIfMissing if_missing,
                    CalProjectFunc then, gpointer data, gint64 tag)
{
  g_autofree char *real = cal_project_real_path (path);
  Waiter waiter = { find (self, real), 1, then, data, tag };

  if (!waiter.project) {
    waiter.project = cal_open_project_new (real, if_missing);
    g_signal_connect_swapped (waiter.project, "changed", G_CALLBACK (project_changed), self);
    g_ptr_array_add (self->projects, waiter.project);
    list_changed (self);
  } else if (cal_open_project_runs (waiter.project)) {
    waiter.reading = cal_open_project_refresh (waiter.project);
  }
  if (then)
    g_array_append_val (self->waiters, waiter);
}

void
cal_workspace_refresh (CalWorkspace *self)
{
  for (guint i = 0; i < self->projects->len; i++)
    cal_open_project_refresh (self->projects->pdata[i]);
}

CalOpenProject *
cal_workspace_current (CalWorkspace *self)
{
  return self->current;
}

void
cal_workspace_set_current (CalWorkspace *self, CalOpenProject *project)
{
  CalOpenProject *old = self->current;

  if (old == project)
    return;
  self->current = project;
  cal_recent_add (cal_open_project_path (project));

  /* It was only waiting for a first run. */
  if (old && !g_file_test (cal_open_project_path (old), G_FILE_TEST_EXISTS))
    drop (self, old);
  list_changed (self);
}

static void
fall_back_on (gpointer data, CalOpenProject *project, gint64 unused)
{
  if (project && !CAL_WORKSPACE (data)->current)
    cal_workspace_set_current (data, project);
}

void
cal_workspace_close (CalWorkspace *self, CalOpenProject *project)
{
  g_autoptr (GPtrArray) left = NULL;
  g_autofree char *scratch = cal_scratch_project ();

  drop (self, project);
  left = cal_workspace_projects (self);
  if (left->len)
    fall_back_on (self, left->pdata[left->len - 1], 0);
  else if (self->projects->len)
    cal_workspace_open (self, cal_open_project_path (self->projects->pdata[0]), CAL_IF_MISSING_FAIL,
                        fall_back_on, self, 0);
  else
    cal_workspace_open (self, scratch, CAL_IF_MISSING_WAIT, fall_back_on, self, 0);
  list_changed (self);
}

GPtrArray *
cal_workspace_projects (CalWorkspace *self)
{
  GPtrArray *read = g_ptr_array_new ();

  for (guint i = 0; i < self->projects->len; i++)
    if (cal_open_project_runs (self->projects->pdata[i]))
      g_ptr_array_add (read, self->projects->pdata[i]);
  return read;
}

void
cal_workspace_shut (CalWorkspace *self)
{
  self->is_shut = TRUE;
  g_array_set_size (self->waiters, 0);
  while (self->projects->len)
    drop (self, self->projects->pdata[0]);
}

gboolean
cal_workspace_is_shut (CalWorkspace *self)
{
  return self->is_shut;
}

CalWorkspace *
cal_workspace_new (void)
{
  CalWorkspace *self = g_object_new (CAL_TYPE_WORKSPACE, NULL);
  g_auto (GStrv) paths = g_settings_get_strv (cal_gui_settings (), KEY);

  for (char **path = paths; *path; path++)
    if (g_file_test (*path, G_FILE_TEST_IS_REGULAR))
      cal_workspace_open (self, *path, CAL_IF_MISSING_FAIL, NULL, NULL, 0);
  return self;
}

static void
cal_workspace_init (CalWorkspace *self)
{
  self->projects = g_ptr_array_new_with_free_func (g_object_unref);
  self->waiters = g_array_new (FALSE, FALSE, sizeof (Waiter));
}

static void
cal_workspace_finalize (GObject *object)
{
  CalWorkspace *self = CAL_WORKSPACE (object);

  cal_workspace_shut (self);
  g_ptr_array_unref (self->projects);
  g_array_unref (self->waiters);
  G_OBJECT_CLASS (cal_workspace_parent_class)->finalize (object);
}

static void
cal_workspace_class_init (CalWorkspaceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cal_workspace_finalize;
  changed_signal = g_signal_new ("changed", CAL_TYPE_WORKSPACE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, CAL_TYPE_OPEN_PROJECT);
  failed_signal = g_signal_new ("failed", CAL_TYPE_WORKSPACE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}
