#include "dock/dock-private.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

#define LONGEST_TITLE 32

G_DEFINE_TYPE (CalDockPage, cal_dock_page, GTK_TYPE_BOX)

static void
cal_dock_page_finalize (GObject *object)
{
  CalDockPage *self = CAL_DOCK_PAGE (object);

  g_free (self->id);
  g_object_unref (self->tab);
  G_OBJECT_CLASS (cal_dock_page_parent_class)->finalize (object);
}

static void
cal_dock_page_init (CalDockPage *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 4);

  self->label = gtk_label_new (NULL);
  self->close_button = cal_flat_button_new ("window-close-symbolic", _ ("Close"));
  gtk_widget_set_can_focus (self->close_button, FALSE);
  gtk_box_pack_start (GTK_BOX (box), self->label, TRUE, TRUE, 0);
  gtk_container_add (GTK_CONTAINER (box), self->close_button);

  self->tab = g_object_ref_sink (g_object_new (GTK_TYPE_EVENT_BOX, "visible-window", FALSE, NULL));
  gtk_container_add (GTK_CONTAINER (self->tab), box);
  gtk_widget_show_all (self->tab);
}

static void
cal_dock_page_class_init (CalDockPageClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cal_dock_page_finalize;
}

CalDockPage *
cal_dock_page_new (const char *id, GtkWidget *view)
{
  CalDockPage *self = g_object_new (CAL_TYPE_DOCK_PAGE, "visible", TRUE, NULL);

  self->id = g_strdup (id);
  self->view = view;
  gtk_box_pack_start (GTK_BOX (self), view, TRUE, TRUE, 0);
  return self;
}

void
cal_dock_page_set_title (CalDockPage *self, const char *title, const char *tooltip)
{
  gboolean is_long = g_utf8_strlen (title, -1) > LONGEST_TITLE;

  /* A tab is as narrow as its label lets it be, so only long titles may be cut. */
  g_object_set (self->label, "label", title, "width-chars", is_long ? LONGEST_TITLE : -1,
                "ellipsize", is_long ? PANGO_ELLIPSIZE_MIDDLE : PANGO_ELLIPSIZE_NONE, NULL);
  gtk_widget_set_tooltip_text (self->tab, tooltip);
  cal_set_accessible_name (GTK_WIDGET (self), title);
}
