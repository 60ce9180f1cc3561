#include "widgets/share-renderer.h"

#include "widgets/support.h"

#include <math.h>

/* As wide as a digit, which keeps the figures to the left of the shares in line. */
#define FIGURE_SPACE "\u2007"

struct _CalShareRenderer {
  GtkCellRendererText parent;
  double share;
};

G_DEFINE_FINAL_TYPE (CalShareRenderer, cal_share_renderer, GTK_TYPE_CELL_RENDERER_TEXT)

static void
render (GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget, const GdkRectangle *background,
        const GdkRectangle *area, GtkCellRendererState state)
{
  double width = ceil (area->width * CAL_SHARE_RENDERER (cell)->share);

  cal_fill_rectangle (cr,
                      state & GTK_CELL_RENDERER_SELECTED ? cal_widget_text_colour (widget, 0.25)
                                                         : cal_heat_colour (0.36),
                      area->x + area->width - width, area->y + 1, width, area->height - 2);
  GTK_CELL_RENDERER_CLASS (cal_share_renderer_parent_class)
      ->render (cell, cr, widget, background, area, state);
}

static void
cal_share_renderer_class_init (CalShareRendererClass *class)
{
  GTK_CELL_RENDERER_CLASS (class)->render = render;
}

static void
cal_share_renderer_init (CalShareRenderer *self)
{
  g_object_set (self, "xalign", 1.0, NULL);
}

GtkCellRenderer *
cal_share_renderer_new (void)
{
  return g_object_new (CAL_TYPE_SHARE_RENDERER, NULL);
}

void
cal_share_renderer_set (CalShareRenderer *self, CalUnit unit, gint64 value, gint64 whole)
{
  g_autofree char *quantity = cal_format_quantity (unit, value);
  g_autoptr (GString) text = g_string_new (quantity);

  self->share = 0;
  if (whole > 0 && value != CAL_ABSENT && value != 0) {
    g_autofree char *share = cal_format_share (value, whole);

    g_string_append (text, "  ");
    for (gsize length = strlen (share); length < strlen ("100.0%"); length++)
      g_string_append (text, FIGURE_SPACE);
    g_string_append (text, share);
    self->share = MIN (fabs ((double)value / whole), 1);
  }

  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();
  pango_attr_list_insert (attributes, pango_attr_font_features_new ("tnum"));
  if (value == 0 || value == CAL_ABSENT)
    pango_attr_list_insert (attributes, pango_attr_foreground_alpha_new (G_MAXUINT16 * 0.4));
  g_object_set (self, "text", text->str, "attributes", attributes, NULL);
}
