#pragma once

#include "collect/recording.h"

/* Measures whatever runs on the machine, on some of its CPUs or in a cgroup. */

/* Fails, with the cause and the remedy, unless this user may do that. */
gboolean cal_scope_check (const CalSpec *spec, GError **error);

/* What to show in place of a command. */
char *cal_scope_describe (const CalSpec *spec);

/* Puts the recording's events, which must all be open, on the CPUs. They stay paused. */
gboolean cal_scope_follow (CalRecording *recording, GError **error);

/* Starts the events, and has the tracker enter each process when it is first seen. */
void cal_scope_start (CalRecording *recording);

/* The thread for what belongs to none that is known. */
CalId cal_scope_unknown_thread (CalRecording *recording);

/* The CPUs (int) that are measured. */
GArray *cal_scope_cpus (const CalSpec *spec);

gboolean cal_check_cpus (const char *text, GError **error);
