#pragma once

#include <glib.h>

/* The kernel's number for a tracepoint such as "raw_syscalls/sys_enter", if this user may use it.
 * Otherwise -1, and *REASON, unless that is NULL, gets translated sentences on why and what helps.
 */
gint64 cal_tracepoint_find (const char *name, char **reason);
