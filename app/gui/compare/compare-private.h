#pragma once

#include "advisor/advice-list.h"
#include "compare/compare-view.h"
#include "compare/comparison.h"
#include "widgets/code-view.h"
#include "widgets/empty-state.h"
#include "widgets/flame-graph.h"
#include "widgets/table-view.h"
#include "widgets/worker.h"

typedef enum {
  CAL_COMPARE_DIFF,
  CAL_COMPARE_FLAME,
  CAL_COMPARE_SEARCH,
  CAL_COMPARE_TREE,
  CAL_COMPARE_BRANCH,
  CAL_COMPARE_SOURCE,
  CAL_COMPARE_N_WORKERS,
} CalCompareWork;

typedef struct {
  GtkLabel *title, *caveat;
  GtkStack *stack;
  CalCodeView *code;
  CalEmptyState *empty;
} CalSourceSide;

struct _CalCompareView {
  GtkBin parent;

  char *projects[CAL_N_SIDES];
  GArray *ids[CAL_N_SIDES];
  GCancellable *cancel;
  CalWorker *workers[CAL_COMPARE_N_WORKERS];
  CalComparison *comparison; /* NULL until the runs are loaded */
  CalId selected;            /* a pair, or CAL_NONE */
  gboolean flame_is_stale, tree_is_stale;

  GtkStack *stack;
  CalEmptyState *failure;
  GtkWidget *banner, *offer_pairs, *offer_repeats;
  CalAdviceList *advice;
  GtkImage *icon;
  GtkLabel *sentence, *culprit, *notes, *legend;
  GtkComboBoxText *metric;
  GtkToggleButton *shares, *my_code, *by_base, *bottom_up;
  GtkEntry *search;
  GtkNotebook *pages;
  GtkWidget *flame_page, *tree_page;
  CalTableView *functions, *tree, *totals, *conditions;
  CalFlameGraph *flame;
  GtkBox *sources;
  CalSourceSide source[CAL_N_SIDES];
};

/* What is typed in the search field, or NULL. */
const char *cal_compare_search_text (CalCompareView *self);

void cal_compare_select (CalCompareView *self, CalKey key);

/* The flame graph and the tree. Each is computed only while it can be seen. */
void cal_compare_stacks_set_up (CalCompareView *self);
void cal_compare_stacks_invalidate (CalCompareView *self);
void cal_compare_stacks_search (CalCompareView *self);

/* Both sides' source of the selected function. */
void cal_compare_source_set_up (CalCompareView *self);
void cal_compare_source_refresh (CalCompareView *self);
