#include "collect/process-picker.h"

#include "collect/proc.h"
#include "model/units.h"
#include "widgets/dialog.h"

#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_COMMAND 400

enum {
  CHOSEN,
  NAME,
  PID,
  TIME,
  TIME_TEXT,
  COMMAND,
  N_COLUMNS
};

typedef struct {
  int pid;
  gint64 time;
  char *name, *command;
} Candidate;

/* It lives as long as its dialog. */
typedef struct {
  gpointer window;
  CalPickFunc picked;
  GtkWidget *dialog, *search, *view, *status;
  GtkListStore *store;
  GtkTreeModel *filter;
  GCancellable *cancel;
} Picker;

static void
candidate_clear (gpointer data)
{
  g_free (((Candidate *)data)->name);
  g_free (((Candidate *)data)->command);
}

static gboolean
is_users (int pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d", pid);
  struct stat status;

  return stat (path, &status) == 0 && (status.st_uid == getuid () || getuid () == 0);
}

/* Reading a command line can wait for that process. Those without one are the kernel's, have ended,
 * or may not be measured. */
static void
list_candidates (GTask *task, gpointer source, gpointer data, GCancellable *cancel)
{
  g_autoptr (GArray) all = cal_proc_list ();
  GArray *candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));

  g_array_set_clear_func (candidates, candidate_clear);
  for (guint i = 0; i < all->len; i++) {
    const CalProcEntry *entry = CAL_AT (all, CalProcEntry, i);
    g_autofree char *executable = is_users (entry->pid) ? cal_proc_link (entry->pid, "exe") : NULL;
    g_autofree char *command = executable ? cal_proc_command (entry->pid, executable) : NULL;
    g_autofree char *name = command ? cal_proc_text ("/proc/%d/comm", entry->pid) : NULL;

    if (!name)
      continue;

    Candidate candidate = {
      entry->pid,
      entry->own_usage.user + entry->own_usage.system,
      g_utf8_make_valid (g_strchomp (name), -1),
      g_strdelimit (g_utf8_make_valid (command, MIN (strlen (command), LONGEST_COMMAND)), "\n\r\t",
                    ' '),
    };
    g_array_append_val (candidates, candidate);
  }
  g_task_return_pointer (task, candidates, (GDestroyNotify)g_array_unref);
}

static GStrv
chosen_pids (const Picker *self)
{
  g_autoptr (GStrvBuilder) pids = g_strv_builder_new ();
  GtkTreeModel *model = GTK_TREE_MODEL (self->store);
  GtkTreeIter row;

  for (gboolean more = gtk_tree_model_get_iter_first (model, &row); more;
       more = gtk_tree_model_iter_next (model, &row)) {
    gboolean is_chosen;
    int pid;

    gtk_tree_model_get (model, &row, CHOSEN, &is_chosen, PID, &pid, -1);

    g_autofree char *text = g_strdup_printf ("%d", pid);
    if (is_chosen)
      g_strv_builder_add (pids, text);
  }
  return g_strv_builder_end (pids);
}

static void
update_status (Picker *self)
{
  g_auto (GStrv) pids = chosen_pids (self);
  guint n_chosen = g_strv_length (pids);
  g_autofree char *count = g_strdup_printf (
      ngettext ("%u process is chosen. It is not stopped, and goes on after the run.",
                "%u processes are chosen. They are not stopped, and go on after the run.",
                n_chosen),
      n_chosen);

  gtk_label_set_text (GTK_LABEL (self->status),
                      n_chosen > 0 ? count
                      : gtk_tree_model_iter_n_children (self->filter, NULL) > 0
                          ? _ ("Choose one process or more.")
                          : _ ("None of your processes matches."));
  gtk_dialog_set_response_sensitive (GTK_DIALOG (self->dialog), GTK_RESPONSE_ACCEPT, n_chosen > 0);
}

static void
candidates_listed (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GArray) candidates = g_task_propagate_pointer (G_TASK (result), NULL);
  Picker *self = data;

  if (!candidates)
    return; /* the dialog has gone */
  for (guint i = 0; i < candidates->len; i++) {
    const Candidate *candidate = CAL_AT (candidates, Candidate, i);
    g_autofree char *time = cal_format_quantity (CAL_UNIT_NANOSECONDS, candidate->time);

    gtk_list_store_insert_with_values (self->store, NULL, 0, NAME, candidate->name, PID,
                                       candidate->pid, TIME, candidate->time, TIME_TEXT, time,
                                       COMMAND, candidate->command, -1);
  }
  update_status (self);
}

/* Each word of the search must be somewhere in the row. */
static gboolean
is_shown (GtkTreeModel *model, GtkTreeIter *row, gpointer data)
{
  g_autofree char *search
      = g_utf8_casefold (gtk_entry_get_text (GTK_ENTRY (((Picker *)data)->search)), -1);
  g_auto (GStrv) words = g_strsplit (search, " ", -1);
  g_autofree char *name = NULL, *command = NULL;
  int pid;

  gtk_tree_model_get (model, row, NAME, &name, PID, &pid, COMMAND, &command, -1);

  g_autofree char *text = g_strdup_printf ("%s %d %s", name, pid, command),
                  *folded = g_utf8_casefold (text, -1);
  for (char **word = words; *word; word++)
    if (!strstr (folded, *word))
      return FALSE;
  return TRUE;
}

static void
search_changed (Picker *self)
{
  gtk_tree_model_filter_refilter (GTK_TREE_MODEL_FILTER (self->filter));
  update_status (self);
}

static void
toggle (Picker *self, GtkTreeIter *shown)
{
  GtkTreeIter row;
  gboolean is_chosen;

  gtk_tree_model_get (self->filter, shown, CHOSEN, &is_chosen, -1);
  gtk_tree_model_filter_convert_iter_to_child_iter (GTK_TREE_MODEL_FILTER (self->filter), &row,
                                                    shown);
  gtk_list_store_set (self->store, &row, CHOSEN, !is_chosen, -1);
  update_status (self);
}

static void
row_activated (Picker *self, GtkTreePath *path)
{
  GtkTreeIter shown;

  if (gtk_tree_model_get_iter (self->filter, &shown, path))
    toggle (self, &shown);
}

/* Enter takes the only match, if nothing is chosen yet. */
static void
search_activated (Picker *self)
{
  g_auto (GStrv) pids = chosen_pids (self);
  GtkTreeIter shown;

  if (!pids[0] && gtk_tree_model_iter_n_children (self->filter, NULL) == 1
      && gtk_tree_model_get_iter_first (self->filter, &shown))
    toggle (self, &shown);
  else if (!pids[0])
    gtk_widget_grab_focus (self->view);
  if (pids[0] || gtk_tree_model_iter_n_children (self->filter, NULL) == 1)
    gtk_dialog_response (GTK_DIALOG (self->dialog), GTK_RESPONSE_ACCEPT);
}

static void
accepted (GtkWidget *dialog, gpointer data)
{
  Picker *self = data;
  g_auto (GStrv) pids = chosen_pids (self);

  self->picked (self->window, pids);
}

static void
picker_free (gpointer data)
{
  Picker *self = data;

  g_object_unref (self->cancel);
  g_object_unref (self->filter);
  g_object_unref (self->store);
  g_free (self);
}

static void
add_column (GtkTreeView *view, const char *title, int column, gboolean is_number)
{
  GtkCellRenderer *cell = gtk_cell_renderer_text_new ();
  GtkTreeViewColumn *added
      = gtk_tree_view_column_new_with_attributes (title, cell, "text", column, NULL);

  g_object_set (cell, "xalign", is_number ? 1.0 : 0.0, "xpad", 6, "ellipsize",
                column == COMMAND ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE, NULL);
  g_object_set (added, "alignment", is_number ? 1.0 : 0.0, "expand", column == COMMAND, NULL);
  gtk_tree_view_append_column (view, added);
}

static GtkWidget *
new_list (Picker *self)
{
  GtkWidget *scroller = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy",
                                      GTK_POLICY_NEVER, "shadow-type", GTK_SHADOW_IN,
                                      "height-request", 320, "width-request", 660, NULL);

  self->view = g_object_new (GTK_TYPE_TREE_VIEW, "visible", TRUE, "model", self->filter,
                             "enable-search", FALSE, "activate-on-single-click", TRUE, NULL);

  GtkTreeView *view = GTK_TREE_VIEW (self->view);
  gtk_tree_view_insert_column_with_attributes (view, -1, "",
                                               g_object_new (GTK_TYPE_CELL_RENDERER_TOGGLE, "xpad",
                                                             6, "mode",
                                                             GTK_CELL_RENDERER_MODE_INERT, NULL),
                                               "active", CHOSEN, NULL);
  add_column (view, _ ("Name"), NAME, FALSE);
  add_column (view, _ ("PID"), PID, TRUE);
  add_column (view, _ ("CPU time"), TIME_TEXT, TRUE);
  add_column (view, _ ("Command"), COMMAND, FALSE);
  cal_set_accessible_name (self->view, _ ("Processes"));
  g_signal_connect_swapped (view, "row-activated", G_CALLBACK (row_activated), self);
  gtk_container_add (GTK_CONTAINER (scroller), self->view);
  return scroller;
}

void
cal_pick_processes (gpointer window, CalPickFunc picked)
{
  Picker *self = g_new (Picker, 1);

  *self = (Picker){
    window,
    picked,
    cal_dialog_new (window, _ ("Attach to Processes"), _ ("_Attach"), accepted, self, picker_free),
    g_object_new (GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _ ("Search by name, PID or command"),
                  NULL),
    .status = cal_paragraph_new (_ ("Looking for processes…"), GTK_STYLE_CLASS_DIM_LABEL),
    .store = gtk_list_store_new (N_COLUMNS, G_TYPE_BOOLEAN, G_TYPE_STRING, G_TYPE_INT, G_TYPE_INT64,
                                 G_TYPE_STRING, G_TYPE_STRING),
    .cancel = g_cancellable_new (),
  };
  gtk_tree_sortable_set_sort_column_id (GTK_TREE_SORTABLE (self->store), TIME, GTK_SORT_DESCENDING);
  self->filter = gtk_tree_model_filter_new (GTK_TREE_MODEL (self->store), NULL);
  gtk_tree_model_filter_set_visible_func (GTK_TREE_MODEL_FILTER (self->filter), is_shown, self,
                                          NULL);

  cal_set_accessible_name (self->search, _ ("Search Processes"));
  cal_dialog_add (self->dialog, NULL, NULL, self->search);
  cal_dialog_add (self->dialog, NULL, NULL, new_list (self));
  cal_dialog_add (self->dialog, NULL, NULL, self->status);
  gtk_dialog_set_response_sensitive (GTK_DIALOG (self->dialog), GTK_RESPONSE_ACCEPT, FALSE);
  g_signal_connect_swapped (self->search, "changed", G_CALLBACK (search_changed), self);
  g_signal_connect_swapped (self->search, "activate", G_CALLBACK (search_activated), self);
  g_signal_connect_swapped (self->search, "stop-search", G_CALLBACK (gtk_window_close),
                            self->dialog);
  g_signal_connect_swapped (self->dialog, "destroy", G_CALLBACK (g_cancellable_cancel),
                            self->cancel);
  gtk_widget_grab_focus (self->search);
  gtk_widget_show (self->dialog);

  g_autoptr (GTask) task = g_task_new (NULL, self->cancel, candidates_listed, self);
  g_task_run_in_thread (task, list_candidates);
}
