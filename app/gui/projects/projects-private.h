#pragma once

#include "projects/edits.h"
#include "projects/item-tree.h"
#include "projects/projects-view.h"

struct _CalProjectsView {
  GtkBox parent_instance;
  CalItemTree *tree;
  GtkEntry *search;
  GtkWidget *empty, *notice, *notice_text, *undo_button;

  CalWorkspace *workspace;
  GActionMap *actions;
  GHashTable *items; /* the CalItem of each project, by path */
  gboolean is_updating;

  /* What the notice is about. A deletion of runs is only done when the notice goes, and anything
   * else is undone by an edit. Either may be NULL. */
  CalEdit *deletion, *undoing;
  guint notice_timer;
};

/* Shows TEXT with Undo. Takes whichever of the two edits is not NULL. */
void cal_projects_view_offer_undo (CalProjectsView *self, const char *text, CalEdit *deletion,
                                   CalEdit *undoing);
void cal_projects_view_undo (CalProjectsView *self);
void cal_projects_view_dismiss (CalProjectsView *self);

/* projects-actions.c */
void cal_projects_view_add_actions (CalProjectsView *self);
void cal_projects_view_update_actions (CalProjectsView *self);
void cal_projects_view_show_menu (CalProjectsView *self);

/* Moves or copies the selected runs to a folder, or the top if that is NULL. */
void cal_projects_view_transfer (CalProjectsView *self, const char *project, const char *folder,
                                 gboolean copy);
