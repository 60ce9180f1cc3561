#pragma once

#include "projects/edits.h"

#include <gtk/gtk.h>

/* Dialogs that complete an edit and start it. They keep a reference to it. PARENT is any widget of
 * the window. */

typedef struct {
  const char *title, *label, *accept;
  gboolean may_be_empty;
} CalQuestion;

/* Asks for the edit's TEXT, offering the one that it has. */
void cal_ask_for_text (gpointer parent, CalQuestion question, CalEdit *edit);

/* For cal_edit_merge() and cal_edit_share(). */
void cal_ask_to_merge (gpointer parent, CalEdit *edit);
void cal_ask_to_share (gpointer parent, CalEdit *edit);

/* Starts an edit at once. If it takes long, a dialog says TITLE and offers to cancel it. */
void cal_edit_start_watched (gpointer parent, const char *title, CalEdit *edit);
