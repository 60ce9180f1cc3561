#pragma once

#include "widgets/helpers.h"

/* Finding a project to open: the recent ones, the default one, or with a file chooser. */

/* Puts PATH first among the recent projects. */
void cal_recent_add (const char *path);

/* Fills a menu with an item win.open-recent(path) for each. */
void cal_recent_fill_menu (GMenu *menu);

/* A project in the user's data folder, where there is always leave to write. It may not exist. */
char *cal_scratch_project (void);

/* Where deleted runs go, beside that. */
char *cal_trash_project (void);

/* What to open when none is named: the command line's default project if it exists, else the one
 * last open, else the scratch project. */
char *cal_starting_project (void);

void cal_choose_project (GtkWindow *window, gboolean is_new, CalPathFunc chosen);
