#include "advisor/advisor-view.h"
#include "analyze/analyze-view.h"
#include "window-private.h"

#include <glib/gi18n.h>

/* Ties the Advisor to the selected runs, to Analyze and to Collect. */

static void
follow_selection (CalWindow *self)
{
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self->projects, FALSE);

  cal_advisor_view_set_runs (CAL_ADVISOR_VIEW (self->advisor), sets);
}

static void
show_count (CalWindow *self, CalAdviceList *list)
{
  guint count = cal_advice_list_n_kept (list);
  g_autofree char *title = g_strdup_printf (_ ("Advisor (%u)"), count);

  cal_dock_set_title (self->dock, self->advisor, count ? title : _ ("Advisor"), NULL);
}

static void
show_evidence (CalWindow *self, CalAdvice *advice)
{
  const char *path = NULL;
  const CalRunInfo *info
      = cal_advisor_view_find_run (CAL_ADVISOR_VIEW (self->advisor), advice, &path);
  CalOpenProject *project = info ? cal_workspace_find (self->workspace, path) : NULL;
  g_autoptr (CalRunSet) set = project ? cal_open_project_find_group (project, info->id) : NULL;
  g_autofree char *key = set ? cal_run_set_key (set) : NULL;

  if (!set)
    return;
  cal_window_analyze (self, set, NULL);
  cal_analyze_view_show_evidence (CAL_ANALYZE_VIEW (cal_dock_find (self->dock, key)), advice, TRUE);
}

static void
fill_in_collect (CalWindow *self, const CalAdvice *advice)
{
  const char *path;
  const CalRunInfo *info
      = cal_advisor_view_find_run (CAL_ADVISOR_VIEW (self->advisor), advice, &path);
  g_autoptr (GError) error = NULL;
  g_autoptr (CalSpec) spec = info ? cal_advice_next_spec (advice, info, &error) : NULL;

  if (error)
    cal_window_show_error (self, error->message);
  if (spec) {
    cal_form_set_spec (self->form, spec);
    cal_dock_present (self->dock, self->collect);
  }
}

void
cal_window_update_advice (CalWindow *self)
{
  follow_selection (self);
  cal_advisor_view_catch_up (CAL_ADVISOR_VIEW (self->advisor));
}

void
cal_window_add_advisor (CalWindow *self)
{
  self->advisor = cal_advisor_view_new ();
  cal_dock_add_view (self->dock, "advisor", _ ("Advisor"), self->advisor, CAL_AREA_CENTRE);

  CalAdviceList *list = cal_advisor_view_list (CAL_ADVISOR_VIEW (self->advisor));
  g_signal_connect_swapped (list, "refilled", G_CALLBACK (show_count), self);
  g_signal_connect_swapped (list, "show-evidence", G_CALLBACK (show_evidence), self);
  g_signal_connect_swapped (list, "measure", G_CALLBACK (fill_in_collect), self);
  g_signal_connect_swapped (self->projects, "selection-changed", G_CALLBACK (follow_selection),
                            self);
}
