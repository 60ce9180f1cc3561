#include "projects/item-renderer.h"

#include "widgets/support.h"

#define PADDING 4
#define GAP 6
#define ICON_SIZE 16
#define SMALL 0.85
#define DIM 0.62

struct _CalItemRenderer {
  GtkCellRendererText parent_instance;
  CalItem *item;
  int line_height;
  guint font_serial; /* of the Pango context that the height is for */
};

G_DEFINE_TYPE (CalItemRenderer, cal_item_renderer, GTK_TYPE_CELL_RENDERER_TEXT)

void
cal_item_renderer_set (CalItemRenderer *self, CalItem *item)
{
  g_autofree char *text = cal_item_text (item);

  g_clear_pointer (&self->item, cal_item_unref);
  self->item = cal_item_ref (item);
  g_object_set (self, "text", text, NULL);
}

static int
line_height (CalItemRenderer *self, GtkWidget *widget)
{
  guint serial = pango_context_get_serial (gtk_widget_get_pango_context (widget));

  if (serial != self->font_serial)
    self->line_height = cal_widget_line_height (widget);
  self->font_serial = serial;
  return self->line_height;
}

static int
padding (const CalItem *item)
{
  return item && item->kind == CAL_ITEM_DATASET ? 1 : PADDING;
}

static void
get_width (GtkCellRenderer *cell, GtkWidget *widget, int *minimum, int *natural)
{
  if (minimum)
    *minimum = ICON_SIZE;
  if (natural)
    *natural = ICON_SIZE;
}

static void
get_height (GtkCellRenderer *cell, GtkWidget *widget, int *minimum, int *natural)
{
  CalItemRenderer *self = CAL_ITEM_RENDERER (cell);
  int line = line_height (self, widget);
  int n_small = self->item ? (self->item->detail != NULL) + (self->item->note != NULL) : 0;
  int height = 2 * padding (self->item) + line + n_small * (int)(line * SMALL);

  if (minimum)
    *minimum = height;
  if (natural)
    *natural = height;
}

static void
get_height_for_width (GtkCellRenderer *cell, GtkWidget *widget, int width, int *minimum,
                      int *natural)
{
  get_height (cell, widget, minimum, natural);
}

static void
get_aligned_area (GtkCellRenderer *cell, GtkWidget *widget, GtkCellRendererState flags,
                  const GdkRectangle *area, GdkRectangle *aligned)
{
  *aligned = *area;
}

/* Takes ATTRIBUTE. */
static PangoLayout *
new_layout (GtkWidget *widget, const char *text, double scale, PangoAttribute *attribute)
{
  PangoLayout *layout = gtk_widget_create_pango_layout (widget, text);
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  pango_attr_list_insert (attributes, pango_attr_scale_new (scale));
  pango_attr_list_insert (attributes, attribute);
  pango_layout_set_attributes (layout, attributes);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  return layout;
}

/* Draws TEXT at the right of ROOM, and takes that part out of it. */
static void
draw_right (cairo_t *cr, GtkWidget *widget, const char *text, double scale, GdkRectangle *room)
{
  g_autoptr (PangoLayout) layout
      = new_layout (widget, text, scale, pango_attr_font_features_new ("tnum"));
  int width;

  pango_layout_get_pixel_size (layout, &width, NULL);
  cairo_move_to (cr, room->x + room->width - width, room->y);
  pango_cairo_show_layout (cr, layout);
  room->width -= width ? width + GAP : 0;
}

static void
draw_left (cairo_t *cr, PangoLayout *layout, PangoEllipsizeMode cut, GdkRectangle room)
{
  pango_layout_set_ellipsize (layout, cut);
  pango_layout_set_width (layout, MAX (room.width, 0) * PANGO_SCALE);
  cairo_move_to (cr, room.x, room.y);
  pango_cairo_show_layout (cr, layout);
  g_object_unref (layout);
}

static void
draw_icon (cairo_t *cr, GtkWidget *widget, const char *name, GdkRGBA colour, int x, int y)
{
  int scale = gtk_widget_get_scale_factor (widget);
  g_autoptr (GtkIconInfo) icon = gtk_icon_theme_lookup_icon_for_scale (
      gtk_icon_theme_get_default (), name, ICON_SIZE, scale, GTK_ICON_LOOKUP_FORCE_SIZE);
  g_autoptr (GdkPixbuf) pixels
      = icon ? gtk_icon_info_load_symbolic (icon, &colour, NULL, NULL, NULL, NULL, NULL) : NULL;

  if (pixels) {
    cairo_surface_t *surface = gdk_cairo_surface_create_from_pixbuf (pixels, scale, NULL);

    cairo_set_source_surface (cr, surface, x, y);
    cairo_paint (cr);
    cairo_surface_destroy (surface);
  }
}

static void
render (GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget, const GdkRectangle *background,
        const GdkRectangle *area, GtkCellRendererState flags)
{
  const CalItem *item = CAL_ITEM_RENDERER (cell)->item;
  int line = line_height (CAL_ITEM_RENDERER (cell), widget);
  gboolean is_selected = flags & GTK_CELL_RENDERER_SELECTED;
  GdkRGBA text = cal_widget_text_colour (widget, 1);
  GdkRGBA dim = cal_widget_text_colour (widget, is_selected ? 0.85 : DIM);
  GdkRGBA problem = cal_rgba (cal_widget_is_dark (widget) ? 0xff7b63 : 0xc01c28, 1);
  GdkRectangle whole = { area->x, area->y + padding (item), area->width - GAP, line }, room = whole;

  if (item->icon) {
    draw_icon (cr, widget, item->icon, item->set && !is_selected ? cal_rgba (0xe5a50a, 1) : text,
               room.x, room.y + (line - ICON_SIZE) / 2);
    room.x += ICON_SIZE + (item->set ? GAP / 2 : GAP);
    room.width = whole.x + whole.width - room.x;
  }
  cal_set_source (cr, item->set ? text : dim);
  draw_right (cr, widget, item->figure, 1, &room);
  cal_set_source (cr, text);
  draw_left (
      cr,
      new_layout (widget, item->title, 1,
                  pango_attr_weight_new (item->is_bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL)),
      PANGO_ELLIPSIZE_MIDDLE, room);

  whole.y += line;
  if (item->detail) {
    room = whole;
    cal_set_source (cr, item->has_problem && !is_selected ? problem : dim);
    draw_right (cr, widget, item->aside, SMALL, &room);
    cal_set_source (cr, dim);
    draw_left (cr,
               new_layout (widget, item->detail, SMALL, pango_attr_style_new (PANGO_STYLE_NORMAL)),
               PANGO_ELLIPSIZE_END, room);
    whole.y += (int)(line * SMALL);
  }
  cal_set_source (cr, text);
  if (item->note)
    draw_left (cr,
               new_layout (widget, item->note, SMALL, pango_attr_style_new (PANGO_STYLE_ITALIC)),
               PANGO_ELLIPSIZE_END, whole);
}

static void
finalize (GObject *object)
{
  g_clear_pointer (&CAL_ITEM_RENDERER (object)->item, cal_item_unref);
  G_OBJECT_CLASS (cal_item_renderer_parent_class)->finalize (object);
}

static void
cal_item_renderer_init (CalItemRenderer *self)
{
}

static void
cal_item_renderer_class_init (CalItemRendererClass *klass)
{
  GtkCellRendererClass *cell = GTK_CELL_RENDERER_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = finalize;
  cell->get_preferred_width = get_width;
  cell->get_preferred_height = get_height;
  cell->get_preferred_height_for_width = get_height_for_width;
  cell->get_aligned_area = get_aligned_area;
  cell->render = render;
}
