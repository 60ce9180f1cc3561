#include "widgets/flame-painter.h"

#include "model/error.h"
#include "widgets/support.h"

#include <glib/gi18n.h>
#include <math.h>

#define TEXT_PADDING 3
#define SHORTEST_LABEL 3 /* digits */
#define DIMMED 0.22
#define ANCESTOR 0.55

#define PNG_WIDTH 1600
#define PNG_ROW_HEIGHT 18
#define PNG_DIGIT_WIDTH 7
#define PNG_FONT "sans 12px"
#define CAIRO_LARGEST_SIDE 32767

int
cal_flame_painter_row_top (const CalFlamePainter *self, guint depth)
{
  int from_root = (int)depth * self->row_height;

  return self->root_on_top ? from_root : self->height - self->row_height - from_root;
}

GdkRectangle
cal_flame_painter_box (const CalFlamePainter *self, CalId box)
{
  double x, width;

  cal_flame_place (self->flame, box, self->width, &x, &width);

  int left = lround (x), pixels = lround (x + width) - left;
  return (GdkRectangle){
    left,
    cal_flame_painter_row_top (self, cal_flame_box (self->flame, box)->depth),
    pixels > 2 ? pixels - 1 : pixels,
    self->row_height - 1,
  };
}

static int
depth_at (const CalFlamePainter *self, double y)
{
  return floor ((self->root_on_top ? y : self->height - 1 - y) / self->row_height);
}

CalId
cal_flame_painter_find (const CalFlamePainter *self, double x, double y)
{
  int depth = depth_at (self, y);

  return depth < 0 ? CAL_NONE : cal_flame_find (self->flame, depth, (x + 0.5) / self->width);
}

static void
paint_box (const CalFlamePainter *self, cairo_t *cr, PangoLayout *layout, CalId id, int top)
{
  GdkRectangle area = cal_flame_painter_box (self, id);

  if (area.width == 0)
    return;

  const CalFlameBox *box = cal_flame_box (self->flame, id);
  const guint8 *matches = self->matches ? g_bytes_get_data (self->matches, NULL) : NULL;
  gboolean is_dimmed = matches && (box->function == CAL_NONE || !matches[box->function]);
  double opacity = is_dimmed ? DIMMED : id < self->flame->zoom ? ANCESTOR : 1;
  int room = area.width - 2 * TEXT_PADDING;

  cal_fill_rectangle (cr, cal_rgba (cal_flame_colour (self->flame, id, self->is_dark), opacity),
                      area.x, area.y - top, area.width, area.height);
  if (room < SHORTEST_LABEL * self->digit_width)
    return;

  /* Shaping costs by the character, so what cannot fit even in narrow letters is cut first. */
  const char *label = cal_name_tail (box->short_name, 1.1 * room / self->digit_width);
  g_autofree char *start
      = g_utf8_substring (label, 0, MIN (g_utf8_strlen (label, -1), 2 * room / self->digit_width));

  cal_set_source (cr, cal_rgba (self->is_dark ? 0xffffff : 0x1a1a1a, is_dimmed ? 0.45 : 1));
  cal_draw_text (cr, layout, start, area.x + TEXT_PADDING, area.y - top + 1, room);
}

void
cal_flame_painter_paint (const CalFlamePainter *self, cairo_t *cr, PangoLayout *layout, int top,
                         int height)
{
  int n_rows = cal_flame_n_rows (self->flame);
  int one_end = depth_at (self, top), other_end = depth_at (self, top + height - 1);
  int first = CLAMP (MIN (one_end, other_end), 0, n_rows);
  int end = CLAMP (MAX (one_end, other_end) + 1, 0, n_rows);

  for (CalId id = cal_flame_row_start (self->flame, first);
       id < cal_flame_row_start (self->flame, end); id++)
    paint_box (self, cr, layout, id, top);
}

static cairo_status_t
append_bytes (void *array, const unsigned char *data, unsigned int length)
{
  g_byte_array_append (array, data, length);
  return CAIRO_STATUS_SUCCESS;
}

GBytes *
cal_flame_painter_png (const CalFlamePainter *self, GError **error)
{
  CalFlamePainter painter = {
    .flame = self->flame,
    .matches = self->matches,
    .root_on_top = self->root_on_top,
    .width = PNG_WIDTH,
    .row_height = PNG_ROW_HEIGHT,
    .digit_width = PNG_DIGIT_WIDTH,
    .height = cal_flame_n_rows (self->flame) * PNG_ROW_HEIGHT,
  };

  if (painter.height > CAIRO_LARGEST_SIDE) {
    cal_fail (error, CAL_ERROR_FAILED, _ ("The stacks are too deep for a PNG file. Save as SVG."));
    return NULL;
  }

  cairo_surface_t *image
      = cairo_image_surface_create (CAIRO_FORMAT_RGB24, painter.width, painter.height);
  cairo_t *cr = cairo_create (image);
  g_autoptr (PangoLayout) layout = pango_cairo_create_layout (cr);
  g_autoptr (PangoFontDescription) font = pango_font_description_from_string (PNG_FONT);
  g_autoptr (GByteArray) file = g_byte_array_new ();

  pango_layout_set_font_description (layout, font);
  cairo_set_source_rgb (cr, 1, 1, 1);
  cairo_paint (cr);
  cal_flame_painter_paint (&painter, cr, layout, 0, painter.height);
  cairo_destroy (cr);

  cairo_status_t status = cairo_surface_write_to_png_stream (image, append_bytes, file);
  cairo_surface_destroy (image);
  if (status == CAIRO_STATUS_SUCCESS)
    return g_byte_array_free_to_bytes (g_steal_pointer (&file));
  cal_fail (error, CAL_ERROR_FAILED, "%s", cairo_status_to_string (status));
  return NULL;
}
