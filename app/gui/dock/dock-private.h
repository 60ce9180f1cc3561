#pragma once

#include "dock/dock.h"
#include "dock/side-paned.h"

/* A notebook page, which holds one view. */
#define CAL_TYPE_DOCK_PAGE (cal_dock_page_get_type ())
G_DECLARE_FINAL_TYPE (CalDockPage, cal_dock_page, CAL, DOCK_PAGE, GtkBox)

struct _CalDockPage {
  GtkBox parent_instance;
  char *id;
  GtkWidget *view;
  GtkWidget *tab, *label, *close_button;
  gboolean is_document;
  CalAreaId home, area; /* where it starts, and where it was last */
};

CalDockPage *cal_dock_page_new (const char *id, GtkWidget *view);
void cal_dock_page_set_title (CalDockPage *self, const char *title, const char *tooltip);

typedef struct {
  CalDock *dock;
  CalAreaId id;
  GtkNotebook *notebook;
  CalSidePaned *paned; /* NULL for the centre */
  int size;            /* when it is not folded */
  gboolean folded;     /* the bottom area keeps its tabs; the others vanish */
} CalArea;

struct _CalDock {
  GtkBox parent_instance;
  CalArea areas[CAL_N_AREAS];
  GPtrArray *pages;     /* every CalDockPage, open or closed */
  CalDockPage *current; /* what the actions close and move act on; or NULL */
  GSimpleActionGroup *actions;
  GtkWidget *nothing_open, *fold_button;
  gboolean dragging;
};

extern const char *const cal_area_names[];

/* CAL_N_AREAS if there is none of that name. */
CalAreaId cal_area_find (const char *name);

/* NULL if the area is empty. */
CalDockPage *cal_area_front (const CalArea *area);

CalDockPage *cal_dock_find_page (CalDock *self, const char *id);

/* Makes PAGE the last of an area, or takes it out of sight if that is CAL_N_AREAS. */
void cal_dock_place (CalDock *self, CalDockPage *page, CalAreaId area);

/* Brings the widgets and the actions in line with the areas' fields. */
void cal_dock_update (CalDock *self);

void cal_dock_add_actions (CalDock *self);
void cal_dock_reset_layout (CalDock *self);
