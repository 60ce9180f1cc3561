#pragma once

#include "collect/recording.h"

/* Measures processes that are already running, without stopping or signalling them. */
typedef struct {
  GArray *targets;  /* the processes asked for */
  GArray *threads;  /* CalAttachedThread: those that have the events */
  GArray *missed;   /* CalAttachedThread: those that started meanwhile, and may have none */
  guint n_left_out; /* for lack of descriptors */
  char *command, *directory;
} CalAttachment;

typedef struct {
  int pid, tid;
} CalAttachedThread;

/* Checks that the specification's processes exist and may be measured. */
gboolean cal_attachment_prepare (CalAttachment *self, const CalSpec *spec, GError **error);
void cal_attachment_clear (CalAttachment *self);

int cal_attachment_first_pid (const CalAttachment *self);

/* Whether one of the processes has a child that is not among them. */
gboolean cal_attachment_has_children (const CalAttachment *self);

/* Has the recording's events, which must all be open, follow each thread. They stay paused. */
gboolean cal_attachment_follow (CalAttachment *self, CalRecording *recording, GError **error);

/* Starts the events, and enters the processes, threads and mappings. THREADS is left with those
 * that were still there. */
gboolean cal_attachment_start (CalAttachment *self, CalRecording *recording, GError **error);

/* Whether all the processes have ended; with AND_CHILDREN, also those that they started. */
gboolean cal_attachment_has_ended (const CalAttachment *self, const CalRecording *recording,
                                   gboolean and_children);

void cal_attachment_diagnose (const CalAttachment *self, const CalRecording *recording);
