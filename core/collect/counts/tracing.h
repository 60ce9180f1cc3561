#pragma once

#include <glib.h>

/* Gets the counting code into new programs. A thread is traced only while it execs, since being
 * traced changes how signals interrupt it. Use it on one thread, whose end lets go of all. */
typedef struct CalTracing CalTracing;

/* FD is the office's file. */
CalTracing *cal_tracing_new (int fd);
void cal_tracing_free (CalTracing *self);

/* Starts on a thread that is about to exec. Returns 0 or an errno. */
int cal_tracing_begin (CalTracing *self, int pid, int tid);

/* Lets go of a thread whose exec has failed. */
void cal_tracing_cancel (CalTracing *self, int tid);

/* Does what can be done without waiting, and says whether any thread is still traced. */
gboolean cal_tracing_attend (CalTracing *self);
