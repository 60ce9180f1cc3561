#include "widgets/empty-state.h"

struct _CalEmptyState {
  GtkBox parent_instance;
  GtkWidget *icon, *title, *hint;
};

G_DEFINE_TYPE (CalEmptyState, cal_empty_state, GTK_TYPE_BOX)

static GtkWidget *
add_label (CalEmptyState *self, const char *style)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "visible", TRUE, "wrap", TRUE, "wrap-mode",
                                   PANGO_WRAP_WORD_CHAR, "justify", GTK_JUSTIFY_CENTER,
                                   "max-width-chars", 56, NULL);

  gtk_style_context_add_class (gtk_widget_get_style_context (label), style);
  gtk_container_add (GTK_CONTAINER (self), label);
  return label;
}

static void
cal_empty_state_init (CalEmptyState *self)
{
  g_object_set (self, "visible", TRUE, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 6,
                "margin", 12, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
  gtk_style_context_add_class (gtk_widget_get_style_context (GTK_WIDGET (self)), "empty-state");

  self->icon = g_object_new (GTK_TYPE_IMAGE, "pixel-size", 48, "margin-bottom", 6, "opacity", 0.35,
                             "no-show-all", TRUE, NULL);
  gtk_container_add (GTK_CONTAINER (self), self->icon);
  self->title = add_label (self, "title");
  self->hint = add_label (self, GTK_STYLE_CLASS_DIM_LABEL);
}

static void
cal_empty_state_class_init (CalEmptyStateClass *klass)
{
}

void
cal_empty_state_set (CalEmptyState *self, const char *icon_name, const char *title,
                     const char *hint)
{
  g_object_set (self->icon, "icon-name", icon_name, "visible", icon_name != NULL, NULL);
  gtk_label_set_text (GTK_LABEL (self->title), title);
  gtk_label_set_text (GTK_LABEL (self->hint), hint ? hint : "");
}

GtkWidget *
cal_empty_state_new (const char *icon_name, const char *title, const char *hint)
{
  CalEmptyState *self = g_object_new (CAL_TYPE_EMPTY_STATE, NULL);

  cal_empty_state_set (self, icon_name, title, hint);
  return GTK_WIDGET (self);
}
