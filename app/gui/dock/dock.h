#pragma once

#include <gtk/gtk.h>

/* Holds the window's views as tabs in four areas. The user resizes and folds the areas, and moves,
 * closes and reopens the views. It emits "front-changed" with a view that came to the front. */
#define CAL_TYPE_DOCK (cal_dock_get_type ())
G_DECLARE_FINAL_TYPE (CalDock, cal_dock, CAL, DOCK, GtkBox)

typedef enum {
  CAL_AREA_LEFT,
  CAL_AREA_CENTRE,
  CAL_AREA_RIGHT,
  CAL_AREA_BOTTOM,
  CAL_N_AREAS,
} CalAreaId;

/* To insert as "dock": close, move(area), reset, and the switches left, right, bottom. */
GActionGroup *cal_dock_actions (CalDock *self);

/* Adds a view that lives as long as the dock does, open or closed, and whose place is saved. */
void cal_dock_add_view (CalDock *self, const char *id, const char *title, GtkWidget *view,
                        CalAreaId home);

/* Adds a view that is destroyed when it is closed. It joins the others of its kind. */
void cal_dock_add_document (CalDock *self, const char *id, const char *title, GtkWidget *view);

/* NULL if there is no view with this id. */
GtkWidget *cal_dock_find (CalDock *self, const char *id);

/* The views that were added as documents. Free the list only. */
GList *cal_dock_documents (CalDock *self);

/* Reopens, unfolds and raises as needed to bring VIEW into sight, and gives it the keyboard. */
void cal_dock_present (CalDock *self, GtkWidget *view);
void cal_dock_close (CalDock *self, GtkWidget *view);

/* TOOLTIP may be NULL. */
void cal_dock_set_title (CalDock *self, GtkWidget *view, const char *title, const char *tooltip);

/* Folds the bottom area down to its tabs, unless VIEW is in it. */
void cal_dock_make_room (CalDock *self, GtkWidget *view);

/* Of the type a(sibsas), and floating. Restoring takes any value of that type. */
GVariant *cal_dock_save_layout (CalDock *self);
void cal_dock_restore_layout (CalDock *self, GVariant *layout);
