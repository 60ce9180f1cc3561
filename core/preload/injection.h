#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gets the library into a program. The collector does that for the first one, and the library for
 * those that follow. Nothing here allocates, so it is safe after vfork(). */

#define CAL_PRELOAD_PREFIX "LD_PRELOAD="
#define CAL_MAILBOX_PREFIX "CALIPER_MAILBOX="

typedef struct {
  uint64_t device, inode;
} CalFileId;

typedef struct {
  char library[48], mailbox[48]; /* paths of the collector's descriptors */
  CalFileId library_id, loader_id;
} CalInjection;

typedef enum {
  CAL_OBSTACLE_NONE,
  CAL_OBSTACLE_NO_FILE,
  CAL_OBSTACLE_STATIC,
  CAL_OBSTACLE_OTHER_MACHINE,
  CAL_OBSTACLE_OTHER_LIBC,
  CAL_OBSTACLE_PRIVILEGED,
  CAL_OBSTACLE_OUT_OF_REACH,
  CAL_N_OBSTACLES,
} CalObstacle;

/* All zeros if there is no such file. */
CalFileId cal_file_id (const char *path);

/* LIBRARY ends at a colon, if it has one. The loader is the one that this process was linked for.
 */
void cal_injection_init (CalInjection *self, const char *library, const char *mailbox);

/* What would keep the library from loading if this process ran PATH. A loader that fails at it
 * prints an error, or refuses to start the program. */
CalObstacle cal_injection_check (const CalInjection *self, const char *path);

/* The value that ENVIRONMENT last gives to the variable that PREFIX starts, or NULL. */
char *cal_environment_find (char *const *environment, const char *prefix);

/* A copy of ENVIRONMENT with two more entries at its end, in ROOM of the size given. */
size_t cal_injection_size (char *const *environment);
char **cal_injection_apply (const CalInjection *self, char *const *environment, void *room);

/* Takes those entries out again, in place. */
void cal_injection_undo (char **environment);
