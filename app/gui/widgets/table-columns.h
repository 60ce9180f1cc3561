#pragma once

#include "widgets/table-model.h"

/* The columns of a CalTableView: which there are, how wide, and what their cells show. */

typedef struct {
  const char *columns;     /* ids with spaces between, in order; NULL for all that people read */
  const CalMetric *metric; /* its figures come first; or NULL */
  gboolean only_metric;    /* leave other metrics out */
  const char *sort;   /* the id of the column to sort by at first; NULL for the table's order */
  const char *search; /* filters a flat table, and marks the matches in a tree; or NULL */
  gboolean full_names;
  gboolean collapsed;                   /* otherwise a tree is opened as far as its table goes */
  const char *empty_title, *empty_hint; /* the table's note replaces the hint */
  gboolean with_counts; /* the calls that were counted follow the metric's figures */
  const char *wide; /* ids of the columns that share the spare room, in place of the first text */
} CalTableStyle;

/* The columns (guint) of TABLE that STYLE shows, in order. */
GArray *cal_table_columns_choose (const CalTable *table, const CalTableStyle *style);

/* Replaces the columns of TREE. Cells read STYLE as they are drawn, so it must outlive them. */
void cal_table_columns_build (GtkTreeView *tree, const CalTable *table, const GArray *columns,
                              const CalTableStyle *style);

/* The column of the table that a column of the tree view shows. */
guint cal_table_columns_index (GtkTreeViewColumn *column);

/* Whether a cell may show less than its whole text. */
gboolean cal_table_columns_cuts (GtkTreeViewColumn *column, CalRow row, const CalTableStyle *style);

/* Widens the column that holds a tree's expanders, so that names stay legible at DEPTH. */
void cal_table_columns_fit_depth (GtkTreeView *tree, int depth);
