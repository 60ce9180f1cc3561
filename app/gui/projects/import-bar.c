#include "projects/import-bar.h"

#include "formats/import/import.h"
#include "settings.h"
#include "store/run-writer.h"
#include "symbols/elf-file.h"

#include <glib/gi18n.h>
#include <unistd.h>

#define DATABASE_MAGIC "SQLite format 3"
#define TICK_MS 100
#define ALL_READ 1000

typedef struct {
  char *path, *project;
  gboolean keep_source;
  int progress; /* atomic; up to ALL_READ, or 0 if the size is unknown */
  gint64 id;
} Job;

struct _CalImportBar {
  GtkInfoBar parent_instance;
  GtkLabel *label;
  GtkProgressBar *progress;
  CalWorkspace *workspace;
  GQueue waiting; /* paths */
  GTask *task;    /* or NULL */
  guint ticker;
};

G_DEFINE_TYPE (CalImportBar, cal_import_bar, GTK_TYPE_INFO_BAR)

static guint imported_signal;

gboolean
cal_is_to_import (const char *path)
{
  char magic[sizeof DATABASE_MAGIC] = "";
  int fd = cal_open_regular (path, 0, &(struct stat){ 0 });
  gboolean is_database = fd >= 0 && read (fd, magic, sizeof magic) > 0
                         && memcmp (magic, DATABASE_MAGIC, sizeof magic) == 0;

  if (fd >= 0)
    close (fd);
  return !is_database && !g_str_has_suffix (path, ".caliper")
         && g_file_test (path, G_FILE_TEST_EXISTS);
}

static void
job_free (gpointer data)
{
  Job *job = data;

  g_free (job->path);
  g_free (job->project);
  g_free (job);
}

static void
note_progress (gint64 done, gint64 size, gpointer job)
{
  g_atomic_int_set (&((Job *)job)->progress, size > 0 ? ALL_READ * MIN (done, size) / size : 0);
}

static void
import (GTask *task, gpointer unused, gpointer data, GCancellable *cancel)
{
  Job *job = data;
  GError *error = NULL;
  CalImportOptions options = { .keep_source = job->keep_source,
                               .cancel = cancel,
                               .progress = note_progress,
                               .progress_data = job };
  g_autoptr (CalRun) run = cal_import (job->path, &options, &error);

  if (run && (job->id = cal_run_store (run, job->project, &error)) != CAL_ABSENT)
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

/* Naming and storing follow the reading, and take a time that nothing foretells. */
static gboolean
tick (gpointer data)
{
  CalImportBar *self = data;
  int progress = g_atomic_int_get (&((Job *)g_task_get_task_data (self->task))->progress);

  if (progress > 0 && progress < ALL_READ)
    gtk_progress_bar_set_fraction (self->progress, (double)progress / ALL_READ);
  else
    gtk_progress_bar_pulse (self->progress);
  gtk_widget_show (GTK_WIDGET (self));
  return G_SOURCE_CONTINUE;
}

static void
end_task (CalImportBar *self)
{
  g_clear_handle_id (&self->ticker, g_source_remove);
  g_clear_object (&self->task);
  if (g_queue_is_empty (&self->waiting))
    gtk_widget_hide (GTK_WIDGET (self));
}

static void start_next (CalImportBar *self);

static void
finished (GObject *source, GAsyncResult *result, gpointer unused)
{
  CalImportBar *self = CAL_IMPORT_BAR (source);
  const Job *job = g_task_get_task_data (G_TASK (result));
  g_autoptr (GError) error = NULL;

  if (G_TASK (result) != self->task)
    return;
  end_task (self);
  if (g_task_propagate_boolean (G_TASK (result), &error))
    g_signal_emit (self, imported_signal, 0, job->project, job->id);
  else
    cal_workspace_report (self->workspace, error->message);
  start_next (self);
}

static void
start_next (CalImportBar *self)
{
  CalOpenProject *project = cal_workspace_current (self->workspace);

  if (self->task || !project || g_queue_is_empty (&self->waiting))
    return;

  Job job = { g_queue_pop_head (&self->waiting), g_strdup (cal_open_project_path (project)),
              g_settings_get_boolean (cal_gui_settings (), "import-source") };
  g_autoptr (GCancellable) cancel = g_cancellable_new ();
  g_autofree char *name = g_filename_display_basename (job.path);
  g_autofree char *title = cal_project_title (job.project);
  g_autofree char *text = g_strdup_printf (_ ("Importing “%s” into %s…"), name, title);

  gtk_label_set_text (self->label, text);
  gtk_progress_bar_set_fraction (self->progress, 0);
  self->task = g_task_new (self, cancel, finished, NULL);
  self->ticker = g_timeout_add (TICK_MS, tick, self);
  g_task_set_task_data (self->task, g_memdup2 (&job, sizeof job), job_free);
  g_task_run_in_thread (self->task, import);
}

/* The thread is left to notice by itself. */
static void
cancel_all (CalImportBar *self)
{
  g_queue_clear_full (&self->waiting, g_free);
  if (self->task) {
    g_cancellable_cancel (g_task_get_cancellable (self->task));
    end_task (self);
  }
}

void
cal_import_bar_set_workspace (CalImportBar *self, CalWorkspace *workspace)
{
  self->workspace = g_object_ref (workspace);
  g_signal_connect_object (workspace, "changed", G_CALLBACK (start_next), self, G_CONNECT_SWAPPED);
}

void
cal_import_bar_add (CalImportBar *self, const char *path)
{
  g_queue_push_tail (&self->waiting, g_strdup (path));
  start_next (self);
}

static void
cal_import_bar_destroy (GtkWidget *widget)
{
  CalImportBar *self = CAL_IMPORT_BAR (widget);

  cancel_all (self);
  if (self->workspace)
    g_signal_handlers_disconnect_by_data (self->workspace, self);
  g_clear_object (&self->workspace);
  GTK_WIDGET_CLASS (cal_import_bar_parent_class)->destroy (widget);
}

static void
cal_import_bar_init (CalImportBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_info_bar_add_button (GTK_INFO_BAR (self), _ ("Cancel"), GTK_RESPONSE_CANCEL);
  g_signal_connect (self, "response", G_CALLBACK (cancel_all), NULL);
}

static void
cal_import_bar_class_init (CalImportBarClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  widget->destroy = cal_import_bar_destroy;
  imported_signal = g_signal_new ("imported", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_INT64);
  gtk_widget_class_set_template_from_resource (widget, "/org/opencaliper/Caliper/ui/import-bar.ui");
  gtk_widget_class_bind_template_child (widget, CalImportBar, label);
  gtk_widget_class_bind_template_child (widget, CalImportBar, progress);
}
