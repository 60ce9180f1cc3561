#include "dock/side-paned.h"

struct _CalSidePaned {
  GtkPaned parent_instance;
  gboolean side_is_first;
  gboolean allocating;
  int size;
  int extent; /* its own size when the position was last set; 0 to set it again */
};

G_DEFINE_TYPE (CalSidePaned, cal_side_paned, GTK_TYPE_PANED)

static guint dragged_signal;

/* Turns a position of the divider into a size of the side child, and the other way round. */
static int
from_side (CalSidePaned *self, int distance)
{
  return self->side_is_first ? distance : MAX (self->extent - distance, 0);
}

static void
cal_side_paned_size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  CalSidePaned *self = CAL_SIDE_PANED (widget);
  GtkWidgetClass *parent = GTK_WIDGET_CLASS (cal_side_paned_parent_class);
  int extent = gtk_orientable_get_orientation (GTK_ORIENTABLE (self)) == GTK_ORIENTATION_HORIZONTAL
                   ? allocation->width
                   : allocation->height;

  self->allocating = TRUE;
  if (extent != self->extent) {
    self->extent = extent;
    gtk_paned_set_position (GTK_PANED (self), from_side (self, self->size));
  }
  parent->size_allocate (widget, allocation);
  self->allocating = FALSE;
}

static void
position_changed (CalSidePaned *self)
{
  if (self->allocating || !self->extent)
    return;
  self->size = from_side (self, gtk_paned_get_position (GTK_PANED (self)));
  g_signal_emit (self, dragged_signal, 0);
}

static void
cal_side_paned_init (CalSidePaned *self)
{
  g_signal_connect (self, "notify::position", G_CALLBACK (position_changed), NULL);
}

static void
cal_side_paned_class_init (CalSidePanedClass *klass)
{
  GTK_WIDGET_CLASS (klass)->size_allocate = cal_side_paned_size_allocate;
  dragged_signal = g_signal_new ("dragged", CAL_TYPE_SIDE_PANED, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

CalSidePaned *
cal_side_paned_new (GtkPositionType edge, GtkWidget *side, GtkWidget *middle)
{
  gboolean horizontal = edge == GTK_POS_LEFT || edge == GTK_POS_RIGHT;
  CalSidePaned *self
      = g_object_new (CAL_TYPE_SIDE_PANED, "visible", TRUE, "orientation",
                      horizontal ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL, NULL);

  /* With these flags GtkPaned leaves the position as it was set when its own size changes. */
  self->side_is_first = edge == GTK_POS_LEFT || edge == GTK_POS_TOP;
  gtk_paned_pack1 (GTK_PANED (self), self->side_is_first ? side : middle, FALSE, FALSE);
  gtk_paned_pack2 (GTK_PANED (self), self->side_is_first ? middle : side, TRUE, FALSE);
  return self;
}

void
cal_side_paned_set_size (CalSidePaned *self, int size)
{
  self->size = size;
  self->extent = 0;
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

int
cal_side_paned_get_size (CalSidePaned *self)
{
  return self->size;
}
