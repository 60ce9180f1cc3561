#pragma once

#include "widgets/table-columns.h"

/* Shows any CalTable, flat or nested, of any size: sorts and searches it off the main thread,
 * copies rows and saves it as CSV. It emits "key-selected" and "key-activated", and
 * "children-wanted" when the user opens an "expandable" row that has none yet. */
#define CAL_TYPE_TABLE_VIEW (cal_table_view_get_type ())
G_DECLARE_FINAL_TYPE (CalTableView, cal_table_view, CAL, TABLE_VIEW, GtkBin)

/* NAME is for screen readers. MENU, which may be NULL, heads the context menu. */
void cal_table_view_set_up (CalTableView *self, const char *name, GMenuModel *menu);

/* Makes the view as tall as its rows, within reason, for a page that scrolls as a whole. */
void cal_table_view_fit_rows (CalTableView *self);

/* The same, up to a few rows, for a view that shares a pane. */
void cal_table_view_fit_few_rows (CalTableView *self);

/* STYLE is copied; its texts, the search apart, must be static. TABLE may be NULL. */
void cal_table_view_show (CalTableView *self, CalTable *table, const CalTableStyle *style);

/* Searches the same table anew. A tree stays open as it is. */
void cal_table_view_search (CalTableView *self, const char *search);

/* Selects the row with KEY, in this table and in later ones, without a signal. */
void cal_table_view_select (CalTableView *self, CalKey key);

/* For a table in which one key may stand for many rows, so that none is selected for it. */
void cal_table_view_deselect_unless (CalTableView *self, CalKey key);

/* The ids (CalId) of the keys from the top down to the row whose children are wanted. */
GArray *cal_table_view_wanted_path (CalTableView *self);

/* Answers the latest "children-wanted", and opens the row. */
void cal_table_view_graft (CalTableView *self, CalTable *children);
