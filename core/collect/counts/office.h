#pragma once

#include "collect/counts/desk.h"

#include <glib.h>

/* The collector's side of the desk: the file that processes share, and a thread that answers. */
typedef struct CalOffice CalOffice;

typedef struct {
  /* Changes QUESTION into its answer. IS_PROVEN says that its pid and tid are the asker's. */
  void (*answer) (CalQuestion *question, gboolean is_proven, gpointer data);

  /* Is called between answers, and at once at the start. Returns whether to call it again soon. */
  gboolean (*attend) (gpointer data);
  gpointer data;
} CalClerk;

CalOffice *cal_office_new (GError **error);
void cal_office_free (CalOffice *self);

/* Starts the thread, and returns once that has attended for the first time. */
gboolean cal_office_open (CalOffice *self, CalClerk clerk, GError **error);

/* Ends the thread. Processes then run on without asking. */
void cal_office_close (CalOffice *self);

int cal_office_fd (const CalOffice *self);

/* The offset of SIZE new bytes in the file, which read as zero; or 0. On the office's thread. */
guint64 cal_office_allocate (CalOffice *self, guint64 size);

guint cal_office_n_setless (const CalOffice *self);
