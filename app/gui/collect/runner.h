#pragma once

#include "collect/form.h"

#include <vte/vte.h>

/* Makes runs, one at a time, by starting `caliper` in a terminal and speaking to it. It emits
 * "changed" as its state or figures do, and at the end of a run either "finished", with the
 * project's path and the run's id, or "failed", with a message. */
#define CAL_TYPE_RUNNER (cal_runner_get_type ())
G_DECLARE_FINAL_TYPE (CalRunner, cal_runner, CAL, RUNNER, GObject)

typedef enum {
  CAL_RUNNER_IDLE,
  CAL_RUNNER_STARTING,
  CAL_RUNNER_MEASURING,
  CAL_RUNNER_FINISHING,
} CalRunnerState;

CalRunner *cal_runner_new (void);
CalRunnerState cal_runner_state (CalRunner *self);

/* ARGUMENTS are those of `caliper`, but for the project. The runner must be idle and the terminal
 * unused. */
void cal_runner_start (CalRunner *self, GStrv arguments, const char *project,
                       VteTerminal *terminal);

/* The whole command, as one would type it. */
char *cal_runner_command_line (GStrv arguments, const char *project);

/* Whether Stop and Kill have something to act on, as they do between the runs of a series. */
gboolean cal_runner_can_stop (CalRunner *self);

/* Both finish the run. Stop leaves the program running, and Kill ends it. */
void cal_runner_stop (CalRunner *self);
void cal_runner_kill (CalRunner *self);

gboolean cal_runner_can_pause (CalRunner *self);
gboolean cal_runner_is_paused (CalRunner *self);
void cal_runner_toggle_pause (CalRunner *self);

/* Has BUTTON say "Pause" or "Resume", whichever applies. */
void cal_runner_bind_pause_button (CalRunner *self, GtkButton *button);

/* A label that follows the runner: "Measuring · 2.4 s · 2,391 samples". */
GtkWidget *cal_runner_status_label (CalRunner *self);
