#pragma once

#include <glib.h>

/* "read", or "syscall_999" for a call that the kernel headers of the build lacked. */
char *cal_system_call_name (gint64 number);
