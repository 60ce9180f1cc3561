#include "advisor/advisor-view.h"

#include "advise/advisor.h"
#include "widgets/empty-state.h"
#include "widgets/helpers.h"
#include "widgets/worker.h"

#include <glib/gi18n.h>

struct _CalAdvisorView {
  GtkStack parent_instance;
  GtkWidget *working, *content, *subject, *notes, *restore_button;
  CalEmptyState *empty;
  CalAdviceList *list;
  CalWorker *worker;
  GCancellable *cancel; /* of the newest job */
  GPtrArray *sets;
  char *key; /* of SETS */
  gboolean is_stale;
};

G_DEFINE_TYPE (CalAdvisorView, cal_advisor_view, GTK_TYPE_STACK)

typedef struct {
  GPtrArray *sets;
  GCancellable *cancel;
  GPtrArray *advice;
  guint n_runs;
  GString *notes;
  GError *error;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  g_ptr_array_unref (job->sets);
  g_object_unref (job->cancel);
  g_clear_pointer (&job->advice, g_ptr_array_unref);
  g_string_free (job->notes, TRUE);
  g_clear_error (&job->error);
  g_free (job);
}

static void
add_set (GArray *candidates, CalProject *project, const CalRunSet *set, gboolean is_alone)
{
  g_autoptr (GPtrArray) runs = cal_run_set_counted (set);
  const CalRunInfo *last = runs->pdata[runs->len - 1];

  for (guint i = 0; is_alone && i < set->listing->len; i++) {
    CalRunInfo *info = set->listing->pdata[i];

    if (info->id < last->id && info->group_id != last->group_id)
      g_ptr_array_add (runs, info);
  }
  cal_add_candidates (candidates, project, runs, is_alone ? last : NULL);
}

static void
compute (gpointer data)
{
  Job *job = data;
  g_autoptr (GPtrArray) projects
      = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_project_close);
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (CalCandidate));
  g_autoptr (CalAdvisor) advisor = cal_advisor_new (NULL);

  for (guint i = 0; i < job->sets->len; i++) {
    const CalRunSet *set = job->sets->pdata[i];
    CalProject *project = cal_project_open (set->project, CAL_PROJECT_READ, &job->error);

    if (!project)
      return;
    g_ptr_array_add (projects, project);
    add_set (candidates, project, set, job->sets->len == 1);
  }
  if (!cal_advisor_add_stored (advisor, candidates, job->cancel, &job->error))
    return;
  job->advice = cal_advisor_finish (advisor);
  job->n_runs = cal_advisor_run_ids (advisor)->len;

  const GArray *notes = cal_advisor_notes (advisor);
  for (guint i = 0; i < notes->len; i++)
    g_string_append_printf (job->notes, "%s%s", i ? "\n" : "",
                            CAL_AT (notes, CalDiagnostic, i)->message);
}

static char *
describe_runs (const Job *job)
{
  g_autofree char *title = cal_run_set_title (job->sets->pdata[0]);
  guint own = ((CalRunSet *)job->sets->pdata[0])->infos->len;

  if (job->sets->len > 1)
    return g_strdup_printf (ngettext ("Advice on %u run", "Advice on %u runs", job->n_runs),
                            job->n_runs);
  if (job->n_runs <= own)
    return g_strdup_printf (_ ("Advice on %s"), title);
  return g_strdup_printf (ngettext ("Advice on %s and %u earlier run of this build",
                                    "Advice on %s and %u earlier runs of this build",
                                    job->n_runs - own),
                          title, job->n_runs - own);
}

static void
show_nothing (CalAdvisorView *self, const char *title, const char *hint)
{
  cal_advice_list_set (self->list, NULL, CAL_CARDS_FULL);
  cal_empty_state_set (self->empty, "dialog-information-symbolic", title, hint);
  gtk_widget_hide (self->subject);
  gtk_widget_hide (self->notes);
  gtk_stack_set_visible_child (GTK_STACK (self), self->content);
}

static void
show (gpointer data, gpointer owner)
{
  const Job *job = data;
  CalAdvisorView *self = owner;

  if (job->error) {
    show_nothing (self, _ ("The Runs Could Not Be Read"), job->error->message);
    return;
  }

  g_autofree char *subject = describe_runs (job);
  g_object_set (self->subject, "label", subject, "visible", TRUE, NULL);
  g_object_set (self->notes, "label", job->notes->str, "visible", job->notes->len > 0, NULL);
  cal_advice_list_set (self->list, job->advice, CAL_CARDS_FULL);
  gtk_stack_set_visible_child (GTK_STACK (self), self->content);
}

static void
on_refilled (CalAdvisorView *self)
{
  guint n_dismissed = cal_advice_list_n_dismissed (self->list);
  g_autofree char *label = g_strdup_printf (
      ngettext ("Restore %u Dismissed", "Restore %u Dismissed", n_dismissed), n_dismissed);

  g_object_set (self->restore_button, "label", label, "visible", n_dismissed > 0, NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->empty), cal_advice_list_n_kept (self->list) == 0);
  cal_empty_state_set (
      self->empty, "object-select-symbolic", n_dismissed ? _ ("No Other Advice") : _ ("No Advice"),
      _ ("No rule found anything else that matters. Analyze shows where the time goes."));
}

void
cal_advisor_view_catch_up (CalAdvisorView *self)
{
  if (!self->is_stale)
    return;

  Job job
      = { g_ptr_array_ref (self->sets), g_object_ref (self->cancel), .notes = g_string_new (NULL) };
  self->is_stale = FALSE;
  cal_worker_run (self->worker, (CalJobType){ compute, show, job_free },
                  g_memdup2 (&job, sizeof job));
}

static char *
key_of (const GPtrArray *sets)
{
  GString *all = g_string_new (NULL);

  for (guint i = 0; i < sets->len; i++) {
    g_autofree char *key = cal_run_set_key (sets->pdata[i]),
                    *title = cal_run_set_title (sets->pdata[i]);

    g_string_append_printf (all, "%s %s %d\n", key, title, cal_run_set_is_running (sets->pdata[i]));
  }
  return g_string_free (all, FALSE);
}

void
cal_advisor_view_set_runs (CalAdvisorView *self, GPtrArray *sets)
{
  g_autofree char *key = key_of (sets);

  if (!self->worker || g_strcmp0 (key, self->key) == 0)
    return;
  g_free (self->key);
  self->key = g_steal_pointer (&key);
  g_clear_pointer (&self->sets, g_ptr_array_unref);
  self->sets = g_ptr_array_ref (sets);
  self->is_stale = sets->len > 0;
  cal_worker_cancel (self->worker);
  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  self->cancel = g_cancellable_new ();

  show_nothing (
      self, _ ("No Run Is Selected"),
      _ ("Measure a program, or select runs in Projects, to learn what to change and where."));
  if (self->is_stale)
    gtk_stack_set_visible_child (GTK_STACK (self), self->working);
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    cal_advisor_view_catch_up (self);
}

CalAdviceList *
cal_advisor_view_list (CalAdvisorView *self)
{
  return self->list;
}

const CalRunInfo *
cal_advisor_view_find_run (CalAdvisorView *self, const CalAdvice *advice, const char **project)
{
  for (guint i = 0; i < self->sets->len; i++) {
    const CalRunSet *set = self->sets->pdata[i];

    *project = set->project;
    for (guint j = 0; j < set->listing->len; j++)
      if (g_strcmp0 (((CalRunInfo *)set->listing->pdata[j])->uuid, advice->run_uuid) == 0)
        return set->listing->pdata[j];
  }
  return NULL;
}

GtkWidget *
cal_advisor_view_new (void)
{
  return g_object_new (CAL_TYPE_ADVISOR_VIEW, NULL);
}

static void
cal_advisor_view_init (CalAdvisorView *self)
{
  g_autoptr (GPtrArray) none = cal_run_sets_new ();

  gtk_widget_init_template (GTK_WIDGET (self));
  self->worker = cal_worker_new (self);
  g_signal_connect_swapped (self->list, "refilled", G_CALLBACK (on_refilled), self);
  g_signal_connect_swapped (self->restore_button, "clicked", G_CALLBACK (cal_advice_list_restore),
                            self->list);
  g_signal_connect (self, "map", G_CALLBACK (cal_advisor_view_catch_up), NULL);
  cal_advisor_view_set_runs (self, none);
}

static void
cal_advisor_view_destroy (GtkWidget *widget)
{
  CalAdvisorView *self = CAL_ADVISOR_VIEW (widget);

  self->is_stale = FALSE;
  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  g_clear_pointer (&self->worker, cal_worker_free);
  g_clear_pointer (&self->sets, g_ptr_array_unref);
  g_clear_pointer (&self->key, g_free);
  GTK_WIDGET_CLASS (cal_advisor_view_parent_class)->destroy (widget);
}

static void
cal_advisor_view_class_init (CalAdvisorViewClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  widget->destroy = cal_advisor_view_destroy;
  g_type_ensure (CAL_TYPE_ADVICE_LIST);
  g_type_ensure (CAL_TYPE_EMPTY_STATE);
  gtk_widget_class_set_template_from_resource (widget,
                                               "/org/opencaliper/Caliper/ui/advisor-view.ui");
  gtk_widget_class_bind_template_child (widget, CalAdvisorView, working);
  gtk_widget_class_bind_template_child (widget, CalAdvisorView, content);
  gtk_widget_class_bind_template_child (widget, CalAdvisorView, subject);
  gtk_widget_class_bind_template_child (widget, CalAdvisorView, notes);
  gtk_widget_class_bind_template_child (widget, CalAdvisorView, restore_button);
  gtk_widget_class_bind_template_child (widget, CalAdvisorView, empty);
  gtk_widget_class_bind_template_child (widget, CalAdvisorView, list);
}
