#pragma once

#include "analyze/compare/diff.h"
#include "collect/runner.h"
#include "dock/dock.h"
#include "projects/projects-view.h"
#include "widgets/worker.h"
#include "window.h"

struct _CalWindow {
  GtkApplicationWindow parent_instance;
  GtkWidget *header, *project_button, *project_label, *share_button, *menu_button, *run_bar;
  GtkWidget *banner, *banner_text, *import_bar;
  GtkWidget *body, *welcome; /* the welcome page is NULL unless it shows */
  CalDock *dock;
  CalProjectsView *projects;
  GtkWidget *collect, *console, *diagnostics, *advisor;
  GtkWidget *analyze; /* the run's view that was last in front, or NULL */

  CalForm *form;
  CalRunner *runner;
  CalWorkspace *workspace;
  CalWorker *planner; /* finds the builds that are to be measured */
  char *run_project;  /* where the last run was meant to go */
  gboolean quitting;
};

/* window.c */
void cal_window_show_error (CalWindow *self, const char *message);
void cal_window_leave_welcome (CalWindow *self);

/* window-actions.c: the commands. */
void cal_window_add_actions (CalWindow *self);
void cal_window_update_actions (CalWindow *self);

/* window-files.c. A project is opened, and any other file is imported into the current one. */
void cal_window_accept_files (CalWindow *self);
void cal_window_open_file (gpointer window, const char *path);

/* For a new window. If PATHS are none, returns that of the project that it opens instead. */
char *cal_window_open_files (CalWindow *self, const char *const *paths);

/* window-measure.c. MOST_PAIRS is static, or NULL. */
void cal_window_add_measure_actions (CalWindow *self);
void cal_window_update_measure_actions (CalWindow *self);
void cal_window_measure_pairs (CalWindow *self, CalRunSet *const sides[CAL_N_SIDES],
                               const char *most_pairs);

/* window-advice.c. An update applies the rules to the selected runs now, though none may look. */
void cal_window_add_advisor (CalWindow *self);
void cal_window_update_advice (CalWindow *self);

/* window-selection.c */
void cal_window_add_selection_actions (CalWindow *self);
void cal_window_update_selection_actions (CalWindow *self);

/* window-projects.c. A project that is opened becomes the current one. */
void cal_window_follow_workspace (CalWindow *self);
void cal_window_open_project (CalWindow *self, const char *path, CalIfMissing if_missing,
                              gboolean shows_newest);
void cal_window_open_new_run (CalWindow *self, const char *project, gint64 id);

/* Opens the group of a run, or its comparison if it was measured in pairs. A CalProjectFunc. */
void cal_window_show_result (gpointer window, CalOpenProject *project, gint64 id);

/* window-tabs.c: a tab for each open run, comparison and trend. PANE and COMMAND may be NULL. */
void cal_window_analyze (CalWindow *self, CalRunSet *set, const char *pane);
void cal_window_compare (CalWindow *self, CalRunSet *one, CalRunSet *other);
void cal_window_show_trend (CalWindow *self, CalOpenProject *project, const char *command);

/* Gives tabs their runs' new names, and closes those whose runs are gone. */
void cal_window_renew_tabs (CalWindow *self);
void cal_window_follow_tabs (CalWindow *self);
gboolean cal_window_offer_key_to_run (CalWindow *self, GdkEventKey *event);
void cal_window_add_run_shortcuts (GtkContainer *section);
