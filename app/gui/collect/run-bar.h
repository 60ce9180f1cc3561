#pragma once

#include "collect/runner.h"

/* The quick way to measure, for the header bar: a command, a measurement and Run, which give way
 * to the progress, Kill and Stop during a run. It uses the window's actions. */
#define CAL_TYPE_RUN_BAR (cal_run_bar_get_type ())
G_DECLARE_FINAL_TYPE (CalRunBar, cal_run_bar, CAL, RUN_BAR, GtkStack)

GtkWidget *cal_run_bar_new (CalForm *form, CalRunner *runner);
void cal_run_bar_focus (CalRunBar *self);

/* Says what Run Again would measure, or why it cannot. */
void cal_run_bar_explain_again (CalRunBar *self, const char *hint);

/* Binds an entry to the form's command. It shows the form's errors, and Enter runs. */
void cal_bind_command_entry (GtkEntry *entry, CalForm *form);

/* Activates win.run from a widget of the window, if that is enabled. */
void cal_activate_run (GtkWidget *widget);
