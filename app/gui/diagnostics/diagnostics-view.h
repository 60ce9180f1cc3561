#pragma once

#include "collect/form.h"
#include "model/run.h"

#include <gtk/gtk.h>

/* What is doubtful about one run, and what this machine can measure, each with cause and remedy. */
#define CAL_TYPE_DIAGNOSTICS_VIEW (cal_diagnostics_view_get_type ())
G_DECLARE_FINAL_TYPE (CalDiagnosticsView, cal_diagnostics_view, CAL, DIAGNOSTICS_VIEW,
                      GtkScrolledWindow)

/* It offers to check the host that FORM names, too. */
GtkWidget *cal_diagnostics_view_new (CalForm *form);

/* RUN may be NULL. */
void cal_diagnostics_view_set_run (CalDiagnosticsView *self, CalRun *run);
