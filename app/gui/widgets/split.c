#include "widgets/split.h"

#include "settings.h"

#include <math.h>

struct _CalSplit {
  GtkPaned parent;
  char *key;
  int wide_from;
  int length; /* that the position was last set for */
  gboolean is_allocating;
  int position; /* as the last allocation left it */
};

G_DEFINE_FINAL_TYPE (CalSplit, cal_split, GTK_TYPE_PANED)

enum {
  PROP_KEY = 1,
  PROP_WIDE_FROM,
};

static void
size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  CalSplit *self = CAL_SPLIT (widget);
  GtkOrientable *orientable = GTK_ORIENTABLE (self);

  self->is_allocating = TRUE;
  if (self->wide_from > 0)
    gtk_orientable_set_orientation (orientable, allocation->width >= self->wide_from
                                                    ? GTK_ORIENTATION_HORIZONTAL
                                                    : GTK_ORIENTATION_VERTICAL);
  self->length = gtk_orientable_get_orientation (orientable) == GTK_ORIENTATION_HORIZONTAL
                     ? allocation->width
                     : allocation->height;
  /* Otherwise GtkPaned adds each change of size to the position that was set for it. */
  gtk_container_child_set (GTK_CONTAINER (self), gtk_paned_get_child1 (GTK_PANED (self)), "resize",
                           FALSE, NULL);
  gtk_container_child_set (GTK_CONTAINER (self), gtk_paned_get_child2 (GTK_PANED (self)), "resize",
                           TRUE, NULL);
  gtk_paned_set_position (
      GTK_PANED (self),
      lround (self->length * (1 - g_settings_get_double (cal_gui_settings (), self->key))));
  GTK_WIDGET_CLASS (cal_split_parent_class)->size_allocate (widget, allocation);
  self->position = gtk_paned_get_position (GTK_PANED (self));
  self->is_allocating = FALSE;
}

static void
remember (CalSplit *self)
{
  int position = gtk_paned_get_position (GTK_PANED (self));

  /* GTK holds notifications back until an allocation is over. */
  if (!self->is_allocating && self->length > 0 && position != self->position)
    g_settings_set_double (cal_gui_settings (), self->key,
                           CLAMP (1 - (double)position / self->length, 0, 1));
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id == PROP_KEY)
    CAL_SPLIT (object)->key = g_value_dup_string (value);
  else
    CAL_SPLIT (object)->wide_from = g_value_get_int (value);
}

static void
finalize (GObject *object)
{
  g_free (CAL_SPLIT (object)->key);
  G_OBJECT_CLASS (cal_split_parent_class)->finalize (object);
}

static void
cal_split_class_init (CalSplitClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);
  GParamFlags flags = G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS;

  object_class->set_property = set_property;
  object_class->finalize = finalize;
  GTK_WIDGET_CLASS (class)->size_allocate = size_allocate;
  g_object_class_install_property (object_class, PROP_KEY,
                                   g_param_spec_string ("key", NULL, NULL, NULL, flags));
  g_object_class_install_property (
      object_class, PROP_WIDE_FROM,
      g_param_spec_int ("wide-from", NULL, NULL, 0, G_MAXINT, 0, flags));
}

static void
cal_split_init (CalSplit *self)
{
  g_signal_connect (self, "notify::position", G_CALLBACK (remember), NULL);
}
