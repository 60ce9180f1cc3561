#include "widgets/code-gutter.h"

#include "widgets/support.h"

#include <glib/gi18n.h>
#include <math.h>

#define LANE_WIDTH 4
#define ARROW_SIZE 4
#define JUMPS_WIDTH (CAL_JUMP_LANES * LANE_WIDTH + 2 * ARROW_SIZE)

struct _CalCodeGutter {
  GtkSourceGutterRenderer parent;
  const CalCodeText *code;
  guint cursor;
  int digit_width;
};

G_DEFINE_FINAL_TYPE (CalCodeGutter, cal_code_gutter, GTK_SOURCE_TYPE_GUTTER_RENDERER)

static GtkWidget *
view_of (gpointer self)
{
  return GTK_WIDGET (gtk_source_gutter_renderer_get_view (self));
}

/* While its margin is drawn, the view has the scheme's faint colour for line numbers. */
static GdkRGBA
ink (CalCodeGutter *self, double alpha)
{
  return cal_widget_text_colour (gtk_widget_get_parent (view_of (self)), alpha);
}

void
cal_code_gutter_set_code (CalCodeGutter *self, const CalCodeText *code)
{
  int digits = code ? 2 * (code->cost_width + 1) + code->label_width + 2 : 0;

  self->code = code;
  self->digit_width = cal_widget_digit_width (view_of (self));
  gtk_source_gutter_renderer_set_size (GTK_SOURCE_GUTTER_RENDERER (self),
                                       digits * self->digit_width
                                           + (code && !code->path ? JUMPS_WIDTH : 0));
  gtk_source_gutter_renderer_queue_draw (GTK_SOURCE_GUTTER_RENDERER (self));
}

void
cal_code_gutter_set_cursor (CalCodeGutter *self, guint row)
{
  self->cursor = row;
  gtk_source_gutter_renderer_queue_draw (GTK_SOURCE_GUTTER_RENDERER (self));
}

char *
cal_code_gutter_heading (const CalCodeText *code)
{
  const char *titles[] = { _ ("Self"), _ ("Total") };
  if (code->is_coverage)
    return g_strconcat (" ", _ ("Coverage"), NULL);

  GString *heading = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    g_string_append_printf (heading, "%*s%s",
                            (int)MAX (code->cost_width + 1 - g_utf8_strlen (titles[i], -1), 1), "",
                            titles[i]);
  return g_string_free (heading, FALSE);
}

/* Takes TEXT. */
static void
draw_before (CalCodeGutter *self, cairo_t *cr, char *text, double right, double y, double alpha)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (view_of (self), text);
  int width;

  pango_layout_get_pixel_size (layout, &width, NULL);
  cal_set_source (cr, ink (self, alpha));
  cairo_move_to (cr, right - width, y);
  pango_cairo_show_layout (cr, layout);
  g_free (text);
}

static void
draw_cost (CalCodeGutter *self, cairo_t *cr, const GdkRectangle *area, int column, gint64 cost,
           gint64 greatest, gboolean in_function)
{
  int width = (self->code->cost_width + 1) * self->digit_width;
  int right = area->x + (column + 1) * width;

  if (cost == CAL_ABSENT)
    return;

  double bar = ceil ((width - 3) * CLAMP ((double)cost / MAX (greatest, 1), 0, 1));
  cal_fill_rectangle (cr, cal_heat_colour (column == 0 ? 0.55 : 0.28), right + 1 - bar, area->y,
                      bar, area->height - 1);
  draw_before (self, cr, cal_format_quantity (self->code->unit, cost), right, area->y,
               in_function ? 1 : 0.6);
}

static void
draw_coverage (CalCodeGutter *self, cairo_t *cr, const GdkRectangle *area, CalCoverageState state)
{
  static const guint32 colours[] = { [CAL_COVERAGE_UNREACHED] = 0xe01b24,
                                     [CAL_COVERAGE_NOT_COUNTED] = 0x9a9996,
                                     [CAL_COVERAGE_REACHED] = 0x2ec27e };
  int width = 2 * (self->code->cost_width + 1) * self->digit_width;

  cal_fill_rectangle (cr, cal_rgba (colours[state], 0.3), area->x, area->y, width,
                      area->height - 1);
  cal_fill_rectangle (cr, cal_rgba (colours[state], 1), area->x, area->y, 3, area->height - 1);
  draw_before (self, cr, g_strdup (_ (cal_coverage_state_names[state])),
               area->x + width - self->digit_width / 2.0, area->y, 1);
}

static void
draw_jumps (CalCodeGutter *self, cairo_t *cr, const GdkRectangle *area, guint row)
{
  double right = area->x + area->width, middle = floor (area->y + area->height / 2.0) + 0.5;

  cairo_set_line_width (cr, 1);
  for (guint i = 0; i < self->code->jumps->len; i++) {
    const CalJump *jump = CAL_AT (self->code->jumps, CalJump, i);
    guint first = MIN (jump->from, jump->to), last = MAX (jump->from, jump->to);
    double x = right - 2 * ARROW_SIZE - jump->lane * LANE_WIDTH - 0.5;

    if (row < first || row > last)
      continue;
    cal_set_source (cr, jump->from == self->cursor || jump->to == self->cursor
                            ? cal_widget_accent_colour (view_of (self), 1)
                            : ink (self, 0.35));
    cairo_move_to (cr, x, row == first ? middle : area->y);
    cairo_line_to (cr, x, row == last ? middle : area->y + area->height);
    if (row == first || row == last) {
      cairo_move_to (cr, x, middle);
      cairo_line_to (cr, right - 1, middle);
    }
    cairo_stroke (cr);
  }
  if (cal_code_text_row (self->code, row)->is_jump_target) {
    cal_set_source (cr, ink (self, 0.7));
    cairo_move_to (cr, right, middle);
    cairo_rel_line_to (cr, -ARROW_SIZE - 1, -ARROW_SIZE);
    cairo_rel_line_to (cr, 0, 2 * ARROW_SIZE);
    cairo_fill (cr);
  }
}

static void
draw (GtkSourceGutterRenderer *renderer, cairo_t *cr, GdkRectangle *background, GdkRectangle *area,
      GtkTextIter *start, GtkTextIter *end, GtkSourceGutterRendererState state)
{
  CalCodeGutter *self = CAL_CODE_GUTTER (renderer);
  const CalCodeText *code = self->code;
  guint index = gtk_text_iter_get_line (start);

  if (!code || index >= code->rows->len)
    return;

  const CalCodeRow *row = cal_code_text_row (code, index);

  if (row->coverage)
    draw_coverage (self, cr, area, row->coverage);
  draw_cost (self, cr, area, 0, row->self, code->greatest_self, row->in_function);
  draw_cost (self, cr, area, 1, row->total, code->greatest_total, row->in_function);
  draw_before (self, cr, cal_code_text_label (code, index),
               area->x + (2 * (code->cost_width + 1) + code->label_width + 1) * self->digit_width,
               area->y, index == self->cursor ? 1 : 0.5);
  if (!code->path)
    draw_jumps (self, cr, area, index);
}

static gboolean
query_tooltip (GtkSourceGutterRenderer *renderer, GtkTextIter *iter, GdkRectangle *area, int x,
               int y, GtkTooltip *tooltip)
{
  const CalCodeText *code = CAL_CODE_GUTTER (renderer)->code;
  guint row = gtk_text_iter_get_line (iter);

  if (!code || row >= code->rows->len || cal_code_text_row (code, row)->total == CAL_ABSENT)
    return FALSE;

  g_autofree char *description = cal_code_text_describe (code, row);
  gtk_tooltip_set_text (tooltip, description);
  return TRUE;
}

static gboolean
query_activatable (GtkSourceGutterRenderer *renderer, GtkTextIter *iter, GdkRectangle *area,
                   GdkEvent *event)
{
  return TRUE;
}

static void
activate (GtkSourceGutterRenderer *renderer, GtkTextIter *iter, GdkRectangle *area, GdkEvent *event)
{
  gtk_widget_grab_focus (view_of (renderer));
  gtk_text_buffer_place_cursor (gtk_text_iter_get_buffer (iter), iter);
}

static void
cal_code_gutter_class_init (CalCodeGutterClass *class)
{
  GtkSourceGutterRendererClass *renderer_class = GTK_SOURCE_GUTTER_RENDERER_CLASS (class);

  renderer_class->draw = draw;
  renderer_class->query_tooltip = query_tooltip;
  renderer_class->query_activatable = query_activatable;
  renderer_class->activate = activate;
}

static void
cal_code_gutter_init (CalCodeGutter *self)
{
  self->cursor = CAL_NONE;
}
