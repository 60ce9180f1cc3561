#pragma once

#include <gtk/gtk.h>

/* Runs `caliper fetch-symbols` on stored runs, once the user has chosen a server. It emits
 * "fetched" when they may have changed. */
#define CAL_TYPE_FETCH_DIALOG (cal_fetch_dialog_get_type ())
G_DECLARE_FINAL_TYPE (CalFetchDialog, cal_fetch_dialog, CAL, FETCH_DIALOG, GtkDialog)

/* IDS is a GArray of gint64. */
GtkWidget *cal_fetch_dialog_new (GtkWindow *parent, const char *project, const GArray *ids);
