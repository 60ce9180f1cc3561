#pragma once

#include "advisor/advice-list.h"
#include "projects/run-set.h"

/* All the advice on some runs. */
#define CAL_TYPE_ADVISOR_VIEW (cal_advisor_view_get_type ())
G_DECLARE_FINAL_TYPE (CalAdvisorView, cal_advisor_view, CAL, ADVISOR_VIEW, GtkStack)

GtkWidget *cal_advisor_view_new (void);

/* SETS are CalRunSets. One alone is joined by the earlier runs of its command. They are read once
 * the view is on the screen, or is told to catch up. */
void cal_advisor_view_set_runs (CalAdvisorView *self, GPtrArray *sets);
void cal_advisor_view_catch_up (CalAdvisorView *self);

CalAdviceList *cal_advisor_view_list (CalAdvisorView *self);

/* The run that a piece of the list's advice came from, and its project's path; both borrowed. */
const CalRunInfo *cal_advisor_view_find_run (CalAdvisorView *self, const CalAdvice *advice,
                                             const char **project);
