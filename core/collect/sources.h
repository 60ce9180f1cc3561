#pragma once

#include "collect/source.h"

typedef struct {
  const CalSourceType *type;
  gpointer state;
} CalSource;

/* Opens the sources that the recording's plan names, or those that stand in for them here, and the
 * sideband. Returns an array of CalSource that frees them, or NULL on error. */
GArray *cal_sources_open (CalRecording *recording, GError **error);

#define CAL_FOR_EACH_SOURCE(sources, call, ...)                                                    \
  for (CalSource *each = (CalSource *)(sources)->data;                                             \
       each < (CalSource *)(sources)->data + (sources)->len; each++)                               \
    if (each->type->call)                                                                          \
  each->type->call (each->state, ##__VA_ARGS__)

gboolean cal_sources_can_pause (const GArray *sources);
