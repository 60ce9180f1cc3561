#pragma once

#include "collect/form.h"

/* These add the rows of the Collect view to a grid of labels and fields. Those for options come
 * from the option table. */
void cal_add_target_fields (GtkGrid *grid, CalForm *form);
void cal_add_measurement_fields (GtkGrid *grid, CalForm *form);
void cal_add_scope_fields (GtkGrid *grid, CalForm *form);
void cal_add_pairs_fields (GtkGrid *grid, CalForm *form);

gboolean cal_focus_first_field (GtkGrid *grid);
