#pragma once

#include <gtk/gtk.h>

/* Two runs or groups, compared. It emits "measure-again" (gboolean in_pairs) when the user accepts
 * its offer to settle a verdict that is unknown, and "swapped" when the sides have changed places.
 */
#define CAL_TYPE_COMPARE_VIEW (cal_compare_view_get_type ())
G_DECLARE_FINAL_TYPE (CalCompareView, cal_compare_view, CAL, COMPARE_VIEW, GtkBin)

/* The ids are gint64, and are copied. The runs are loaded off the main thread. */
GtkWidget *cal_compare_view_new (const char *base_project, const GArray *base_ids,
                                 const char *new_project, const GArray *new_ids);
