#include "dock/dock-private.h"

/* Closed views are listed too, so that one that a later version adds starts open. */
#define CLOSED "closed"

const char *const cal_area_names[] = { "left", "centre", "right", "bottom" };

static const int default_sizes[CAL_N_AREAS] = { 256, 0, 360, 200 };

CalAreaId
cal_area_find (const char *name)
{
  CalAreaId id = 0;

  while (id < CAL_N_AREAS && !g_str_equal (cal_area_names[id], name))
    id++;
  return id;
}

void
cal_dock_reset_layout (CalDock *self)
{
  CalDockPage *front = cal_area_front (&self->areas[CAL_AREA_CENTRE]);

  for (guint i = 0; i < self->pages->len; i++)
    cal_dock_place (self, self->pages->pdata[i], CAL_N_AREAS);
  for (guint i = 0; i < self->pages->len; i++)
    cal_dock_place (self, self->pages->pdata[i], CAL_DOCK_PAGE (self->pages->pdata[i])->home);
  for (guint i = 0; i < CAL_N_AREAS; i++) {
    self->areas[i].size = default_sizes[i];
    self->areas[i].folded = FALSE;
  }
  cal_dock_update (self);
  if (front)
    cal_dock_present (self, front->view);
}

static GVariant *
save_area (const CalArea *area)
{
  CalDockPage *front = cal_area_front (area);
  GVariantBuilder views;

  g_variant_builder_init (&views, G_VARIANT_TYPE_STRING_ARRAY);
  for (int i = 0; i < gtk_notebook_get_n_pages (area->notebook); i++) {
    CalDockPage *page = CAL_DOCK_PAGE (gtk_notebook_get_nth_page (area->notebook, i));

    if (!page->is_document)
      g_variant_builder_add (&views, "s", page->id);
  }
  return g_variant_new ("(sibsas)", cal_area_names[area->id], area->size, area->folded,
                        front && !front->is_document ? front->id : "", &views);
}

GVariant *
cal_dock_save_layout (CalDock *self)
{
  GVariantBuilder layout, closed;

  g_variant_builder_init (&layout, G_VARIANT_TYPE ("a(sibsas)"));
  for (guint i = 0; i < CAL_N_AREAS; i++)
    g_variant_builder_add_value (&layout, save_area (&self->areas[i]));

  g_variant_builder_init (&closed, G_VARIANT_TYPE_STRING_ARRAY);
  for (guint i = 0; i < self->pages->len; i++)
    if (!gtk_widget_get_parent (self->pages->pdata[i]))
      g_variant_builder_add (&closed, "s", CAL_DOCK_PAGE (self->pages->pdata[i])->id);
  g_variant_builder_add (&layout, "(sibsas)", CLOSED, 0, FALSE, "", &closed);
  return g_variant_builder_end (&layout);
}

void
cal_dock_restore_layout (CalDock *self, GVariant *layout)
{
  const char *name, *front, **views;
  gboolean folded;
  GVariantIter areas;
  int size;

  g_variant_iter_init (&areas, layout);
  while (g_variant_iter_loop (&areas, "(&sib&s^a&s)", &name, &size, &folded, &front, &views)) {
    CalAreaId id = cal_area_find (name);

    for (guint i = 0; views[i]; i++) {
      CalDockPage *page = cal_dock_find_page (self, views[i]);

      if (!page)
        continue;
      cal_dock_place (self, page, id);
      if (id < CAL_N_AREAS && (i == 0 || g_str_equal (page->id, front)))
        gtk_notebook_set_current_page (self->areas[id].notebook, -1);
    }
    if (id < CAL_N_AREAS) {
      self->areas[id].size = CLAMP (size, 0, G_MAXINT16);
      self->areas[id].folded = folded;
    }
  }
  cal_dock_update (self);
}
