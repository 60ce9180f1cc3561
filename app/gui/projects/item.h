#pragma once

#include "projects/open-project.h"

/* A row of the Projects view, with the rows under it. Main thread. */

typedef enum {
  CAL_ITEM_PROJECT = 1 << 0,
  CAL_ITEM_FOLDER = 1 << 1,
  CAL_ITEM_RUNS = 1 << 2, /* a run or a group */
  CAL_ITEM_SPECS = 1 << 3,
  CAL_ITEM_SPEC = 1 << 4,
  CAL_ITEM_DATASET = 1 << 5,
} CalItemKind;

typedef struct {
  CalItemKind kind;
  char *key; /* tells it from its siblings, for as long as it exists */
  char *project;
  char *name;          /* of a folder, of a specification, or of the pane that shows a dataset */
  char *spec;          /* a specification's text */
  CalRunSet *set;      /* of runs and their datasets */
  GPtrArray *children; /* see cal_item_children() */

  /* Title and figure, over detail and aside, over note. Only the title is never NULL. */
  char *title, *figure, *detail, *aside, *note;
  const char *icon;
  gboolean is_bold, has_problem;
} CalItem;

#define CAL_TYPE_ITEM (cal_item_get_type ())
GType cal_item_get_type (void);

CalItem *cal_item_ref (CalItem *self);
void cal_item_unref (CalItem *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalItem, cal_item_unref)

/* A project, with those of its runs and specifications that have every word of SEARCH. */
CalItem *cal_item_of_project (CalOpenProject *project, gboolean is_current, const char *search);

/* Those of runs are made only now, since few are ever unfolded. */
const GPtrArray *cal_item_children (CalItem *self);

gboolean cal_item_looks_like (const CalItem *self, const CalItem *other);

/* All that the row shows, for a screen reader. */
char *cal_item_text (const CalItem *self);

/* Markup. */
char *cal_item_tooltip (const CalItem *self);
