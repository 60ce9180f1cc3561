#pragma once

#include <glib.h>

/* The names that a JIT compiler lists in /tmp/perf-PID.map. */
typedef struct CalJitMap CalJitMap;

CalJitMap *cal_jit_map_new (gint64 pid);
void cal_jit_map_free (CalJitMap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalJitMap, cal_jit_map_free)

/* Reads the lines added since the last call. */
void cal_jit_map_update (CalJitMap *self);

/* The newest name for ADDRESS, good until the next update; or NULL. */
const char *cal_jit_map_find (CalJitMap *self, guint64 address);
