#pragma once

#include "projects/workspace.h"

/* Work on project files. It is done off the main thread, since another writer may hold a file for
 * a while, and in the order of starting. The application does not end before it has. */
typedef struct CalEdit CalEdit;
typedef gboolean (*CalEditFunc) (CalEdit *edit, GError **error);

struct CalEdit {
  CalWorkspace *workspace;
  CalEditFunc apply;
  void (*done) (CalEdit *edit); /* on the main thread, unless the window has gone; may be NULL */
  gpointer data;

  /* What the edit is about; see below. It owns these. */
  GPtrArray *sets;
  char *project, *name, *text;
  int option;

  GCancellable *cancel;
  gint64 new_id;
  gboolean succeeded, has_ended;
};

/* SETS and PROJECT may be NULL. */
CalEdit *cal_edit_new (CalWorkspace *workspace, CalEditFunc apply, GPtrArray *sets,
                       const char *project);
CalEdit *cal_edit_ref (CalEdit *self);
void cal_edit_unref (CalEdit *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalEdit, cal_edit_unref)

/* The workspace reports a failure. */
void cal_edit_start (CalEdit *self);

/* Gives the sets the CalLabel OPTION, which is TEXT. */
gboolean cal_edit_label (CalEdit *edit, GError **error);

/* Makes the one set the baseline of its project if OPTION is true, and else leaves that none. */
gboolean cal_edit_baseline (CalEdit *edit, GError **error);

/* Keeps a copy of the program of the one set. */
gboolean cal_edit_keep_build (CalEdit *edit, GError **error);

/* In PROJECT, these rename NAME to TEXT. A folder is added, with the sets, if there is no NAME,
 * and either is removed if there is no TEXT. */
gboolean cal_edit_folder (CalEdit *edit, GError **error);
gboolean cal_edit_spec (CalEdit *edit, GError **error);

/* Saves the specification NAME, which is its text, in PROJECT as TEXT. Leaves the one that it
 * replaced, or NULL, in NAME. */
gboolean cal_edit_save_spec (CalEdit *edit, GError **error);

/* Renames the file PROJECT to TEXT, and leaves the new path in NAME. */
gboolean cal_edit_rename_project (CalEdit *edit, GError **error);

/* Moves the sets to the folder TEXT, or the top, of PROJECT; copies them if OPTION is true. */
gboolean cal_edit_transfer (CalEdit *edit, GError **error);

/* Moves the sets to the trash project, or deletes those that are in it. */
gboolean cal_edit_delete (CalEdit *edit, GError **error);

/* Writes the sets to the new file PROJECT, without the CalOmission OPTION. */
gboolean cal_edit_share (CalEdit *edit, GError **error);

/* Stores the sum of the sets in PROJECT as NEW_ID, named TEXT, with the CalPooling OPTION. */
gboolean cal_edit_merge (CalEdit *edit, GError **error);
