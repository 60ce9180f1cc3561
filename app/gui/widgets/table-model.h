#pragma once

#include "model/table.h"

#include <gtk/gtk.h>

/* A GtkTreeModel over the rows of a CalTable, and of further tables grafted under its rows. It has
 * no columns: cell functions read the tables. A tree view spends time on every top row that it is
 * told of, so the model reveals them a page at a time. */
#define CAL_TYPE_TABLE_MODEL (cal_table_model_get_type ())
G_DECLARE_FINAL_TYPE (CalTableModel, cal_table_model, CAL, TABLE_MODEL, GObject)

typedef struct {
  guint column; /* CAL_NONE keeps the table's order */
  gboolean descending;
} CalSort;

typedef struct {
  CalTable *table;
  guint row;
} CalRow;

static inline CalKey
cal_row_key (CalRow row)
{
  return row.table->keys[row.row];
}

/* Any thread. SEARCH, unless it is NULL, keeps only the rows of a flat table that match it. */
CalTableModel *cal_table_model_new (CalTable *table, CalSort sort, const char *search);

/* Whether a text of the row contains SEARCH, in any case. */
gboolean cal_row_matches (CalRow row, const char *search);

CalRow cal_table_model_get (CalTableModel *self, const GtkTreeIter *iter);

/* Counts those that are still to be revealed. */
guint cal_table_model_n_top_rows (CalTableModel *self);

/* Reveals another page, if there is one. */
void cal_table_model_reveal_more (CalTableModel *self);

/* Finds the first row with KEY, nearest the top of the tree; it may not be revealed yet. */
gboolean cal_table_model_find (CalTableModel *self, CalKey key, GtkTreeIter *iter);
gboolean cal_table_model_is_revealed (CalTableModel *self, const GtkTreeIter *iter);

/* Reveals the rows up to ITER without a signal for each, so no view may be attached. */
void cal_table_model_reveal (CalTableModel *self, const GtkTreeIter *iter);

/* Whether a row is "expandable" in its table, and waits for its children to be grafted. */
gboolean cal_table_model_lacks_children (CalTableModel *self, const GtkTreeIter *iter);

/* Gives such a row the rows of CHILDREN, a table with the same columns. */
void cal_table_model_graft (CalTableModel *self, const GtkTreeIter *iter, CalTable *children);

/* The rows in their order, as a table; nested rows keep
 * their nesting. ROWS (GtkTreeIter), unless it is NULL, gives the only ones wanted, flat. */
CalTable *cal_table_model_export (CalTableModel *self, const GArray *rows);
