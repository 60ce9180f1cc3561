#include "projects/projects-view.h"

#include "analyze/facts.h"
#include "projects/run-title.h"
#include "widgets/empty-state.h"
#include "widgets/helpers.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

enum {
  COLUMN_ID,
  N_COLUMNS
};

struct _CalProjectsView {
  GtkStack parent_instance;
  GtkTreeView *list;
  GtkWidget *scroller, *empty;
  GtkListStore *rows; /* of run ids, newest first */
  CalOpenProject *project;
  gint64 selected; /* the id of a run that may not be listed yet, or 0 */
};

G_DEFINE_TYPE (CalProjectsView, cal_projects_view, GTK_TYPE_STACK)

static guint run_activated_signal;

static gint64
id_at (CalProjectsView *self, GtkTreeIter *row)
{
  gint64 id;

  gtk_tree_model_get (GTK_TREE_MODEL (self->rows), row, COLUMN_ID, &id, -1);
  return id;
}

/* NULL for a row that is about to go. */
static const CalRunInfo *
run_at (CalProjectsView *self, GtkTreeIter *row)
{
  return self->project ? cal_open_project_find_run (self->project, id_at (self, row)) : NULL;
}

/* The time of day for a run of today, and the date for an older one. */
static char *
describe_start (const CalRunInfo *run)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autoptr (GDateTime) start = g_date_time_new_from_unix_local (run->started / CAL_SECOND);

  if (run->started == CAL_ABSENT || !start)
    return g_strdup ("");
  if (g_date_time_get_year (start) != g_date_time_get_year (now))
    return g_date_time_format (start, "%x");
  if (g_date_time_get_day_of_year (start) != g_date_time_get_day_of_year (now))
    return g_date_time_format (start, _ ("%-d %b, %H:%M"));
  return g_date_time_format (start, _ ("%H:%M"));
}

/* What is unusual about how a run ended, if anything is. */
static char *
describe_status (const CalRunInfo *run)
{
  if (run->status == CAL_RUN_RUNNING)
    return g_strdup (_ ("running"));
  if (run->status == CAL_RUN_INTERRUPTED)
    return g_strdup (_ ("interrupted"));
  if (run->exit_signal != CAL_ABSENT)
    return g_strdup_printf (_ ("signal %d"), (int)run->exit_signal);
  return run->exit_code > 0 ? cal_format_exit (run->exit_code, CAL_ABSENT) : g_strdup ("");
}

static void
set_lines (GtkCellRenderer *cell, const char *first, const char *second)
{
  g_autofree char *markup
      = g_markup_printf_escaped ("%s\n<span size='small' alpha='65%%'>%s </span>", first, second);

  g_object_set (cell, "markup", markup, NULL);
}

static void
show_name (GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model, GtkTreeIter *row,
           gpointer self)
{
  const CalRunInfo *run = run_at (self, row);
  g_autofree char *title = run ? cal_run_title (run) : NULL;
  g_autofree char *start = run ? describe_start (run) : NULL;
  g_autofree char *details = run ? g_strjoin (" · ", start, run->measurement, NULL) : NULL;

  set_lines (cell, run ? title : "", run ? details : "");
}

static void
show_outcome (GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
              GtkTreeIter *row, gpointer self)
{
  const CalRunInfo *run = run_at (self, row);
  gint64 time = run && run->status != CAL_RUN_RUNNING ? run->wall : CAL_ABSENT;
  g_autofree char *wall = cal_format_quantity (CAL_UNIT_NANOSECONDS, time);
  g_autofree char *status = run ? describe_status (run) : NULL;

  set_lines (cell, wall, run ? status : "");
}

static gboolean
show_tooltip (CalProjectsView *self, int x, int y, gboolean by_key, GtkTooltip *tooltip)
{
  g_autoptr (GtkTreePath) path = NULL;
  g_autofree char *title = NULL, *date = NULL, *markup = NULL;
  const CalRunInfo *run;
  GtkTreeIter row;

  if (!gtk_tree_view_get_tooltip_context (self->list, &x, &y, by_key, NULL, &path, &row)
      || !(run = run_at (self, &row)))
    return FALSE;
  title = cal_run_title (run);
  date = cal_format_date (run->started);
  markup = g_markup_printf_escaped ("<b>%s</b>\n<tt>%s</tt>\n%s", title,
                                    run->command ? run->command : "", date);
  gtk_tooltip_set_markup (tooltip, markup);
  gtk_tree_view_set_tooltip_row (self->list, tooltip, path);
  return TRUE;
}

static void
show_selection (CalProjectsView *self)
{
  GtkTreeModel *model = GTK_TREE_MODEL (self->rows);
  GtkTreeIter row;

  for (gboolean more = gtk_tree_model_get_iter_first (model, &row); more;
       more = gtk_tree_model_iter_next (model, &row))
    if (id_at (self, &row) == self->selected) {
      g_autoptr (GtkTreePath) path = gtk_tree_model_get_path (model, &row);

      gtk_tree_view_set_cursor (self->list, path, NULL, FALSE);
      self->selected = 0;
      return;
    }
}

void
cal_projects_view_select (CalProjectsView *self, gint64 run_id)
{
  self->selected = run_id;
  show_selection (self);
}

/* In place, which keeps the selection and the scrolling. */
static void
update_rows (CalProjectsView *self, const GPtrArray *runs)
{
  GtkTreeModel *model = GTK_TREE_MODEL (self->rows);
  GtkTreeIter row;
  gboolean more = gtk_tree_model_get_iter_first (model, &row);

  for (guint position = 0; position < runs->len; position++) {
    const CalRunInfo *run = runs->pdata[runs->len - 1 - position];

    while (more && id_at (self, &row) > run->id)
      more = gtk_list_store_remove (self->rows, &row);
    if (more && id_at (self, &row) == run->id) {
      gtk_list_store_set (self->rows, &row, COLUMN_ID, run->id, -1); /* says that it has changed */
      more = gtk_tree_model_iter_next (model, &row);
    } else {
      gtk_list_store_insert_with_values (self->rows, NULL, position, COLUMN_ID, run->id, -1);
    }
  }
  while (more)
    more = gtk_list_store_remove (self->rows, &row);
}

static void
project_changed (CalProjectsView *self)
{
  const GPtrArray *runs = cal_open_project_runs (self->project);
  const GError *error = cal_open_project_error (self->project);

  if (error)
    cal_empty_state_set (CAL_EMPTY_STATE (self->empty), "dialog-warning-symbolic",
                         _ ("Cannot Read the Project"), error->message);
  else
    cal_empty_state_set (CAL_EMPTY_STATE (self->empty), "view-list-symbolic", _ ("No Runs Yet"),
                         _ ("Type a command above and press Run."));
  if (runs) {
    update_rows (self, runs);
    show_selection (self);
  }
  gtk_stack_set_visible_child (GTK_STACK (self),
                               error || (runs && !runs->len) ? self->empty : self->scroller);
}

void
cal_projects_view_set_project (CalProjectsView *self, CalOpenProject *project)
{
  if (self->project)
    g_signal_handlers_disconnect_by_data (self->project, self);
  gtk_list_store_clear (self->rows);
  self->selected = 0;
  g_set_object (&self->project, project);
  g_signal_connect_object (project, "changed", G_CALLBACK (project_changed), self,
                           G_CONNECT_SWAPPED);
  project_changed (self);
}

static const CalRunInfo *
selected_run (CalProjectsView *self)
{
  GtkTreeIter row;

  if (!gtk_tree_selection_get_selected (gtk_tree_view_get_selection (self->list), NULL, &row))
    return NULL;
  return run_at (self, &row);
}

static void
open_selected (CalProjectsView *self)
{
  const CalRunInfo *run = selected_run (self);

  if (run)
    g_signal_emit (self, run_activated_signal, 0, run->id);
}

static void
open_run (GSimpleAction *action, GVariant *unused, gpointer self)
{
  open_selected (self);
}

static void
copy_command (GSimpleAction *action, GVariant *unused, gpointer self)
{
  const CalRunInfo *run = selected_run (self);

  if (run && run->command)
    cal_set_clipboard (self, run->command);
}

static gboolean
show_menu (CalProjectsView *self)
{
  if (selected_run (self))
    cal_show_menu (GTK_WIDGET (self->list), "run-menu");
  return TRUE;
}

static gboolean
button_pressed (CalProjectsView *self, GdkEventButton *event)
{
  g_autoptr (GtkTreePath) path = NULL;

  if (!gdk_event_triggers_context_menu ((GdkEvent *)event)
      || !gtk_tree_view_get_path_at_pos (self->list, event->x, event->y, &path, NULL, NULL, NULL))
    return GDK_EVENT_PROPAGATE;
  gtk_tree_view_set_cursor (self->list, path, NULL, FALSE);
  return show_menu (self);
}

GtkWidget *
cal_projects_view_new (void)
{
  return g_object_new (CAL_TYPE_PROJECTS_VIEW, NULL);
}

static void
add_column (CalProjectsView *self, const char *title, GtkTreeCellDataFunc show, gboolean is_name)
{
  GtkCellRenderer *cell = gtk_cell_renderer_text_new ();
  GtkTreeViewColumn *column = gtk_tree_view_column_new_with_attributes (title, cell, NULL);

  g_object_set (cell, "xpad", 8, "ypad", 5, NULL);
  if (is_name)
    g_object_set (cell, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL);
  else
    g_object_set (cell, "xalign", 1.0, "alignment", PANGO_ALIGN_RIGHT, NULL);
  gtk_tree_view_column_set_cell_data_func (column, cell, show, self, NULL);
  gtk_tree_view_column_set_expand (column, is_name);
  gtk_tree_view_append_column (self->list, column);
}

static void
cal_projects_view_init (CalProjectsView *self)
{
  static const GActionEntry entries[] = { { "open", open_run }, { "copy-command", copy_command } };

  gtk_widget_init_template (GTK_WIDGET (self));
  cal_widget_add_actions (self, "projects", entries, G_N_ELEMENTS (entries), self);
  add_column (self, _ ("Run"), show_name, TRUE);
  add_column (self, _ ("Wall Time"), show_outcome, FALSE);
}

static void
cal_projects_view_destroy (GtkWidget *widget)
{
  CalProjectsView *self = CAL_PROJECTS_VIEW (widget);

  if (self->project)
    g_signal_handlers_disconnect_by_data (self->project, self);
  g_clear_object (&self->project);
  GTK_WIDGET_CLASS (cal_projects_view_parent_class)->destroy (widget);
}

static void
cal_projects_view_class_init (CalProjectsViewClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  widget->destroy = cal_projects_view_destroy;
  run_activated_signal = g_signal_new ("run-activated", CAL_TYPE_PROJECTS_VIEW, G_SIGNAL_RUN_LAST,
                                       0, NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_INT64);
  g_type_ensure (CAL_TYPE_EMPTY_STATE);
  gtk_widget_class_set_template_from_resource (widget,
                                               "/org/opencaliper/Caliper/ui/projects-view.ui");
  gtk_widget_class_bind_template_child (widget, CalProjectsView, list);
  gtk_widget_class_bind_template_child (widget, CalProjectsView, scroller);
  gtk_widget_class_bind_template_child (widget, CalProjectsView, empty);
  gtk_widget_class_bind_template_child (widget, CalProjectsView, rows);
  gtk_widget_class_bind_template_callback (widget, open_selected);
  gtk_widget_class_bind_template_callback (widget, show_tooltip);
  gtk_widget_class_bind_template_callback (widget, show_menu);
  gtk_widget_class_bind_template_callback (widget, button_pressed);
}
