#pragma once

#include "advise/advice.h"
#include "analyze/compare/diff.h"
#include "store/project.h"

/* Applies the rules to runs, one run at a time, so that no figure mixes them. For one thread at a
 * time. */
typedef struct CalAdvisor CalAdvisor;

/* Reads the advice options of SETTINGS, which may be NULL, and loads the rules. */
CalAdvisor *cal_advisor_new (const CalSettings *settings);
void cal_advisor_free (CalAdvisor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalAdvisor, cal_advisor_free)

void cal_advisor_add_view (CalAdvisor *self, CalView *view);

/* A stored run. */
typedef struct {
  CalProject *project;
  const CalRunInfo *info;
} CalCandidate;

/* Adds those of CANDIDATES that have a program that --analysis-focus names, and are of the newest
 * build of their programs. */
gboolean cal_advisor_add_stored (CalAdvisor *self, GArray *candidates, GCancellable *cancel,
                                 GError **error);

/* Adds to CANDIDATES the runs (CalRunInfo) of a project that have ended: those of the command of
 * LIKE, or all if that is NULL. */
void cal_add_candidates (GArray *candidates, CalProject *project, const GPtrArray *runs,
                         const CalRunInfo *like);

/* The CalAdvice that passes the options, best first. Call it once. */
GPtrArray *cal_advisor_finish (CalAdvisor *self);

/* Borrowed CalDiagnostic: broken rules, and runs that were left out. */
GArray *cal_advisor_notes (const CalAdvisor *self);

/* Borrowed gint64: the runs that it has drawn on. */
const GArray *cal_advisor_run_ids (const CalAdvisor *self);

const CalSettings *cal_advisor_settings (const CalAdvisor *self);

/* The CalAdvice that explains why the new side of a diff costs more; empty if it does not. Adds
 * broken rules to NOTES, unless that is NULL. */
GPtrArray *cal_explain_regression (CalDiff *diff, GArray *notes);
