#pragma once

#include "collect/runner.h"
#include "dock/dock.h"
#include "projects/open-project.h"
#include "window.h"

struct _CalWindow {
  GtkApplicationWindow parent_instance;
  GtkWidget *header, *project_button, *project_label, *menu_button, *run_bar;
  GtkWidget *banner, *banner_text;
  GtkWidget *body, *welcome; /* the welcome page is NULL unless it shows */
  CalDock *dock;
  GtkWidget *projects, *collect, *console, *diagnostics;
  GtkWidget *analyze; /* the run's view that was last in front, or NULL */

  CalForm *form;
  CalRunner *runner;
  CalOpenProject *project; /* NULL until the first has been read */
  CalOpenProject *opening; /* replaces it once read; or NULL */
  gint64 run_to_open;      /* in that project: an id, CAL_NEWEST_RUN or 0 */
  char *run_project;       /* where the last run was meant to go */
  gboolean quitting;
};

#define CAL_NEWEST_RUN (-1)

/* window.c */
void cal_window_show_error (CalWindow *self, const char *message);
void cal_window_leave_welcome (CalWindow *self);

/* window-actions.c: the commands. */
void cal_window_add_actions (CalWindow *self);
void cal_window_update_actions (CalWindow *self);

/* window-runs.c: the open project, and a tab for each of its open runs. */
void cal_window_open_project (CalWindow *self, const char *path, CalIfMissing if_missing,
                              gint64 run_to_open);
void cal_window_open_run (CalWindow *self, gint64 id);
void cal_window_follow_tabs (CalWindow *self);
gboolean cal_window_offer_key_to_run (CalWindow *self, GdkEventKey *event);
void cal_window_add_run_shortcuts (GtkContainer *section);
