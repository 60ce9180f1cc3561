#pragma once

#include "collect/marks/ring.h"
#include "collect/timers/inbox.h"
#include "collect/valgrind/simulation.h"

/* Starts a program in two steps, so that it runs only once it can be measured. */
typedef struct {
  int pid;
  char *path;         /* of the program, absolute */
  char *directory;    /* that it starts in */
  int gate;           /* -1 once it is released */
  CalInbox *inbox;    /* NULL unless timers stand in for perf events */
  CalMarkRing *marks; /* NULL unless the program may mark regions */
} CalLaunch;

/* Finds the program, and forks a child that waits. The child has this process's signals, limits
 * and descriptors as they are now, PRIVATE_FD apart. SIMULATION may be NULL. Call it with no other
 * thread running. */
gboolean cal_launch_prepare (CalLaunch *self, const CalSpec *spec, CalSimulation *simulation,
                             int private_fd, GError **error);

/* Lets the child exec, and returns when it has. */
gboolean cal_launch_release (CalLaunch *self, GError **error);

/* Ends a child that was never released. */
void cal_launch_clear (CalLaunch *self);

/* Adds a diagnostic if the kernel will refuse to measure this program, and says whether. */
gboolean cal_launch_diagnose (const CalLaunch *self, GArray *diagnostics);
