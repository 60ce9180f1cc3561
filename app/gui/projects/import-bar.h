#pragma once

#include "projects/workspace.h"

#include <gtk/gtk.h>

/* Imports files into the current project, one after another, and shows only while it does, with the
 * progress and a button to cancel. It emits "imported" with the project's path and the run's id,
 * and has the workspace report what fails. */
#define CAL_TYPE_IMPORT_BAR (cal_import_bar_get_type ())
G_DECLARE_FINAL_TYPE (CalImportBar, cal_import_bar, CAL, IMPORT_BAR, GtkInfoBar)

/* Call it once, before the next. */
void cal_import_bar_set_workspace (CalImportBar *self, CalWorkspace *workspace);

void cal_import_bar_add (CalImportBar *self, const char *path);

/* Whether PATH is to be imported, as opposed to opened as a project. */
gboolean cal_is_to_import (const char *path);
