#pragma once

#include "console/terminal.h"

/* The terminal of the newest run, and of each older one whose program is still running. */
#define CAL_TYPE_CONSOLE_VIEW (cal_console_view_get_type ())
G_DECLARE_FINAL_TYPE (CalConsoleView, cal_console_view, CAL, CONSOLE_VIEW, GtkStack)

GtkWidget *cal_console_view_new (void);

/* Adds a terminal in front for COMMAND, and drops those whose programs have exited. */
VteTerminal *cal_console_view_add_terminal (CalConsoleView *self, const char *command);

/* Whether a program is running in any of the terminals. */
gboolean cal_console_view_is_busy (CalConsoleView *self);
