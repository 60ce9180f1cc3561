#pragma once

#include "projects/item.h"

#include <gtk/gtk.h>

/* The list of the Projects view. It emits "dropped" with the CalItem that the selected runs were
 * dragged to, and whether to copy them. */
#define CAL_TYPE_ITEM_TREE (cal_item_tree_get_type ())
G_DECLARE_FINAL_TYPE (CalItemTree, cal_item_tree, CAL, ITEM_TREE, GtkTreeView)

/* Shows these CalItem, changing only the rows that differ, which keeps the selection, what is
 * unfolded and the scrolling. */
void cal_item_tree_show (CalItemTree *self, const GPtrArray *projects);

/* The selected CalItem from the top down, without those under a selected one. Free the array. */
GPtrArray *cal_item_tree_selected (CalItemTree *self);

/* Selects the row of SET and brings it into sight, if there is one. */
void cal_item_tree_select (CalItemTree *self, const CalRunSet *set);
