#include "widgets/chart.h"

#include "analyze/timeline.h"
#include "widgets/support.h"

#include <glib/gi18n.h>
#include <math.h>

#define PADDING 8
#define AXIS_WIDTH 9    /* digits */
#define TICK_SPACING 11 /* digits, at least */
#define SAMPLE_WIDTH 24 /* of a line in the legend */
#define DOT_RADIUS 3.5

typedef struct {
  char *title;
  GArray *points; /* CalChartPoint, which own their labels */
} Series;

struct _CalChart {
  CalCanvas parent;
  CalUnit unit;
  GArray *series;
  char *level_title;
  gint64 level;
  double first_x, last_x, top_y; /* what the plot covers */
  GdkRectangle plot;
  guint cursor; /* a point of the first series, or CAL_NONE */
};

G_DEFINE_FINAL_TYPE (CalChart, cal_chart, CAL_TYPE_CANVAS)

static const Series *
series_at (CalChart *self, guint index)
{
  return CAL_AT (self->series, Series, index);
}

static guint
n_stops (CalChart *self)
{
  return self->series->len ? series_at (self, 0)->points->len : 0;
}

static const CalChartPoint *
stop_at (CalChart *self, guint index)
{
  return CAL_AT (series_at (self, 0)->points, CalChartPoint, index);
}

static double
x_of (CalChart *self, double x)
{
  return self->plot.x + (x - self->first_x) / (self->last_x - self->first_x) * self->plot.width;
}

static double
y_of (CalChart *self, double y)
{
  return self->plot.y + (1 - CLAMP (y / self->top_y, 0, 1)) * self->plot.height;
}

static void
fit_axes (CalChart *self)
{
  gint64 first = G_MAXINT64, last = 0, top = MAX (self->level, 1);

  for (guint i = 0; i < self->series->len; i++)
    for (guint j = 0; j < series_at (self, i)->points->len; j++) {
      const CalChartPoint *point = CAL_AT (series_at (self, i)->points, CalChartPoint, j);

      first = MIN (first, point->x);
      last = MAX (last, point->x);
      top = MAX (top, MAX (point->y, point->high));
    }

  /* Labels need room on both sides of their points. */
  double margin = MAX ((double)last - first, 1) / n_stops (self) / 2;

  self->first_x = stop_at (self, 0)->label ? first - margin : 0;
  self->last_x = stop_at (self, 0)->label ? last + margin : MAX (last, 1);
  self->top_y = top * 1.04;
}

static void
lay_out (CalCanvas *canvas)
{
  cal_canvas_repaint (canvas);
}

/* Series differ in their dashes too. */
static void
use_style (CalChart *self, cairo_t *cr, guint index)
{
  static const struct {
    guint32 light, dark;
    int n_dashes;
    double dashes[4];
  } styles[] = {
    { 0x1c71d8, 0x62a0ea },
    { 0x26a269, 0x57e389, 2, { 2, 3 } },
    { 0xe66100, 0xffa348, 2, { 8, 4 } },
    { 0x9141ac, 0xdc8add, 4, { 8, 3, 2, 3 } },
  };
  guint style = index % G_N_ELEMENTS (styles);

  cal_set_source (
      cr, cal_rgba (cal_widget_is_dark (self) ? styles[style].dark : styles[style].light, 1));
  cairo_set_dash (cr, styles[style].dashes, styles[style].n_dashes, 0);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_width (cr, 2);
}

static void
draw_aligned (cairo_t *cr, PangoLayout *layout, PangoAlignment alignment, const char *text,
              double x, double y, double width)
{
  pango_layout_set_alignment (layout, alignment);
  cal_draw_text (cr, layout, text, x, y, width);
}

static void
paint_legend (CalChart *self, cairo_t *cr, PangoLayout *layout)
{
  int x = self->plot.x, width;

  for (guint i = 0; i < self->series->len; i++) {
    use_style (self, cr, i);
    cairo_move_to (cr, x, PADDING + cal_canvas_line_height (self) / 2.0);
    cairo_rel_line_to (cr, SAMPLE_WIDTH, 0);
    cairo_stroke (cr);
    x += SAMPLE_WIDTH + PADDING / 2;
    cal_set_source (cr, cal_widget_text_colour (self, 1));
    draw_aligned (cr, layout, PANGO_ALIGN_LEFT, series_at (self, i)->title, x, PADDING,
                  self->plot.x + self->plot.width - x);
    pango_layout_get_pixel_size (layout, &width, NULL);
    x += width + 2 * PADDING;
  }
}

static void
paint_figure_axis (CalChart *self, cairo_t *cr, PangoLayout *layout)
{
  int line = cal_canvas_line_height (self);
  gint64 step = cal_timeline_tick (self->top_y * 1.6 * line / self->plot.height);

  for (gint64 i = 0; i <= self->top_y / step; i++) {
    g_autofree char *label = cal_format_quantity (self->unit, i * step);
    double y = round (y_of (self, i * step));

    cal_fill_rectangle (cr, cal_widget_text_colour (self, i ? 0.1 : 0.4), self->plot.x, y,
                        self->plot.width, 1);
    cal_set_source (cr, cal_widget_text_colour (self, 0.7));
    draw_aligned (cr, layout, PANGO_ALIGN_RIGHT, label, 0, y - line / 2.0, self->plot.x - PADDING);
  }
}

static void
paint_tick (CalChart *self, cairo_t *cr, PangoLayout *layout, double x, const char *label,
            double room)
{
  int bottom = self->plot.y + self->plot.height;

  cal_fill_rectangle (cr, cal_widget_text_colour (self, 0.4), round (x), bottom, 1, 4);
  cal_set_source (cr, cal_widget_text_colour (self, 0.7));
  room = MIN (room, 2 * (gtk_widget_get_allocated_width (GTK_WIDGET (self)) - x));
  draw_aligned (cr, layout, PANGO_ALIGN_CENTER, label, x - room / 2, bottom + 4, room);
}

static void
paint_bottom_axis (CalChart *self, cairo_t *cr, PangoLayout *layout)
{
  double spacing = TICK_SPACING * cal_canvas_digit_width (self);

  if (stop_at (self, 0)->label) {
    double apart = (double)self->plot.width / n_stops (self);
    guint step = ceil (spacing / apart);

    for (guint i = (n_stops (self) - 1) % step; i < n_stops (self); i += step)
      paint_tick (self, cr, layout, x_of (self, stop_at (self, i)->x), stop_at (self, i)->label,
                  step * apart - PADDING);
    return;
  }

  gint64 step = cal_timeline_tick (self->last_x * spacing / self->plot.width);

  for (gint64 i = 0; i <= self->last_x / step; i++) {
    g_autofree char *label = cal_format_moment (i * step, step);

    paint_tick (self, cr, layout, x_of (self, i * step), label, spacing);
  }
}

static void
paint_dot (CalChart *self, cairo_t *cr, const CalChartPoint *point, double radius)
{
  cairo_new_path (cr);
  cairo_arc (cr, x_of (self, point->x), y_of (self, point->y), radius, 0, 2 * G_PI);
  cairo_fill (cr);
}

static void
paint_series (CalChart *self, cairo_t *cr, guint index)
{
  const GArray *points = series_at (self, index)->points;

  use_style (self, cr, index);
  cairo_new_path (cr);
  for (guint i = 0; i < points->len; i++)
    cairo_line_to (cr, x_of (self, CAL_AT (points, CalChartPoint, i)->x),
                   y_of (self, CAL_AT (points, CalChartPoint, i)->y));
  cairo_stroke (cr);
  cairo_set_dash (cr, NULL, 0, 0);
  cairo_set_line_width (cr, 1);
  for (guint i = 0; i < points->len; i++) {
    const CalChartPoint *point = CAL_AT (points, CalChartPoint, i);
    double x = round (x_of (self, point->x)) + 0.5;

    if (point->low < point->high) {
      cairo_move_to (cr, x, y_of (self, point->low));
      cairo_line_to (cr, x, y_of (self, point->high));
      for (int end = 0; end < 2; end++) {
        cairo_move_to (cr, x - 4, round (y_of (self, end ? point->high : point->low)) + 0.5);
        cairo_rel_line_to (cr, 8, 0);
      }
      cairo_stroke (cr);
    }
    if (point->label || points->len == 1)
      paint_dot (self, cr, point, DOT_RADIUS);
  }
}

static void
paint_level (CalChart *self, cairo_t *cr, PangoLayout *layout)
{
  g_autofree char *figure = cal_format_quantity (self->unit, self->level);
  g_autofree char *text = g_strdup_printf (_ ("%s: %s"), self->level_title, figure);
  double y = round (y_of (self, self->level));

  cal_fill_rectangle (cr, cal_widget_text_colour (self, 0.55), self->plot.x, y, self->plot.width,
                      1);
  cal_set_source (cr, cal_widget_text_colour (self, 0.85));
  draw_aligned (cr, layout, PANGO_ALIGN_LEFT, text, self->plot.x, y - cal_canvas_line_height (self),
                self->plot.width);
}

static void
paint (CalCanvas *canvas, cairo_t *cr, int width, int height)
{
  CalChart *self = CAL_CHART (canvas);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), NULL);
  int line = cal_canvas_line_height (self), digit = cal_canvas_digit_width (self);
  int left = AXIS_WIDTH * digit + PADDING;
  int top = 2 * PADDING + line * ((self->series->len > 1) + (self->level_title != NULL));

  if (n_stops (self) == 0)
    return;
  self->plot = (GdkRectangle){ left, top, MAX (width - left - 3 * digit, 1),
                               MAX (height - top - line - PADDING, 1) };
  fit_axes (self);
  paint_figure_axis (self, cr, layout);
  paint_bottom_axis (self, cr, layout);
  if (self->level_title)
    paint_level (self, cr, layout);
  for (guint i = 0; i < self->series->len; i++)
    paint_series (self, cr, i);
  if (self->series->len > 1)
    paint_legend (self, cr, layout);
}

static void
overlay (CalCanvas *canvas, cairo_t *cr, int width, int height)
{
  CalChart *self = CAL_CHART (canvas);

  if (self->cursor >= n_stops (self))
    return;
  cal_fill_rectangle (cr, cal_widget_text_colour (self, 0.4),
                      round (x_of (self, stop_at (self, self->cursor)->x)), self->plot.y, 1,
                      self->plot.height);
  use_style (self, cr, 0);
  paint_dot (self, cr, stop_at (self, self->cursor), DOT_RADIUS + 1.5);
}

/* The place of a stop on the first line, then each series' latest figure at that place. */
static char *
describe_stop (CalChart *self, guint index)
{
  const CalChartPoint *stop = stop_at (self, index);
  g_autofree char *moment = cal_format_quantity (CAL_UNIT_NANOSECONDS, stop->x);
  GString *text = g_string_new (stop->label ? stop->label : moment);

  for (guint i = 0; i < self->series->len; i++) {
    const GArray *points = series_at (self, i)->points;
    guint end = points->len;

    while (end > 0 && CAL_AT (points, CalChartPoint, end - 1)->x > stop->x)
      end--;
    if (end == 0)
      continue;

    const CalChartPoint *point = CAL_AT (points, CalChartPoint, end - 1);
    g_autofree char *figure = cal_format_quantity (self->unit, point->y);
    g_autofree char *low = cal_format_quantity (self->unit, point->low);
    g_autofree char *high = cal_format_quantity (self->unit, point->high);
    g_autofree char *earlier = cal_format_quantity (CAL_UNIT_NANOSECONDS, point->x);

    g_string_append_printf (text, "\n%s: %s", series_at (self, i)->title, figure);
    if (point->low < point->high)
      g_string_append_printf (text, _ (" (%s to %s)"), low, high);
    if (point->x != stop->x)
      g_string_append_printf (text, _ (" (at %s)"), point->label ? point->label : earlier);
  }
  return g_string_free (text, FALSE);
}

static void
move_cursor (CalChart *self, guint index)
{
  if (index >= n_stops (self) || index == self->cursor)
    return;

  g_autofree char *description = describe_stop (self, index);

  self->cursor = index;
  cal_widget_set_accessible_description (self, description);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
choose (CalChart *self, gboolean activate)
{
  if (self->cursor < n_stops (self) && stop_at (self, self->cursor)->key)
    (activate ? cal_canvas_activate : cal_canvas_select) (self, stop_at (self, self->cursor)->key);
}

static guint
nearest_stop (CalChart *self, double x)
{
  guint best = 0;

  for (guint i = 1; i < n_stops (self); i++)
    if (fabs (x_of (self, stop_at (self, i)->x) - x)
        < fabs (x_of (self, stop_at (self, best)->x) - x))
      best = i;
  return best;
}

static gboolean
motion_notify_event (GtkWidget *widget, GdkEventMotion *event)
{
  move_cursor (CAL_CHART (widget), nearest_stop (CAL_CHART (widget), event->x));
  return FALSE;
}

static gboolean
leave_notify_event (GtkWidget *widget, GdkEventCrossing *event)
{
  if (!gtk_widget_is_focus (widget))
    CAL_CHART (widget)->cursor = CAL_NONE;
  gtk_widget_queue_draw (widget);
  return FALSE;
}

static gboolean
button_press_event (GtkWidget *widget, GdkEventButton *event)
{
  CalChart *self = CAL_CHART (widget);

  if (event->button != GDK_BUTTON_PRIMARY)
    return FALSE;
  gtk_widget_grab_focus (widget);
  move_cursor (self, nearest_stop (self, event->x));
  choose (self, event->type == GDK_2BUTTON_PRESS);
  return TRUE;
}

static gboolean
key_press_event (GtkWidget *widget, GdkEventKey *event)
{
  CalChart *self = CAL_CHART (widget);
  guint key = event->state & GDK_MOD1_MASK ? 0 : event->keyval;

  if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    move_cursor (self,
                 key == GDK_KEY_Left ? MIN (self->cursor, n_stops (self)) - 1 : self->cursor + 1);
  else if (key == GDK_KEY_Home || key == GDK_KEY_End)
    move_cursor (self, key == GDK_KEY_Home ? 0 : n_stops (self) - 1);
  else if (key != GDK_KEY_Return && key != GDK_KEY_KP_Enter)
    return FALSE;
  choose (self, key == GDK_KEY_Return || key == GDK_KEY_KP_Enter);
  return TRUE;
}

static gboolean
query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  CalChart *self = CAL_CHART (widget);
  guint index = by_keyboard ? self->cursor : nearest_stop (self, x);
  g_autofree char *text = index < n_stops (self) ? describe_stop (self, index) : NULL;

  gtk_tooltip_set_text (tooltip, text);
  return text != NULL;
}

void
cal_chart_reset (CalChart *self, CalUnit unit)
{
  self->unit = unit;
  self->cursor = CAL_NONE;
  g_array_set_size (self->series, 0);
  cal_chart_set_level (self, NULL, 0);
}

static void
point_clear (gpointer point)
{
  g_free ((char *)((CalChartPoint *)point)->label);
}

void
cal_chart_add_series (CalChart *self, const char *title, const CalChartPoint *points,
                      guint n_points)
{
  Series series = { g_strdup (title), g_array_new (FALSE, FALSE, sizeof (CalChartPoint)) };

  g_array_set_clear_func (series.points, point_clear);
  for (guint i = 0; i < n_points; i++)
    if (points[i].y != CAL_ABSENT) {
      CalChartPoint point = points[i];

      point.label = g_strdup (point.label);
      g_array_append_val (series.points, point);
    }
  g_array_append_val (self->series, series);
  cal_canvas_repaint (self);
}

void
cal_chart_set_level (CalChart *self, const char *title, gint64 y)
{
  g_free (self->level_title);
  self->level_title = g_strdup (title);
  self->level = y;
  cal_canvas_repaint (self);
}

static void
series_clear (gpointer series)
{
  g_free (((Series *)series)->title);
  g_array_unref (((Series *)series)->points);
}

static void
finalize (GObject *object)
{
  g_array_unref (CAL_CHART (object)->series);
  g_free (CAL_CHART (object)->level_title);
  G_OBJECT_CLASS (cal_chart_parent_class)->finalize (object);
}

static void
cal_chart_class_init (CalChartClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);
  CalCanvasClass *canvas_class = CAL_CANVAS_CLASS (class);

  G_OBJECT_CLASS (class)->finalize = finalize;
  widget_class->motion_notify_event = motion_notify_event;
  widget_class->leave_notify_event = leave_notify_event;
  widget_class->button_press_event = button_press_event;
  widget_class->key_press_event = key_press_event;
  widget_class->query_tooltip = query_tooltip;
  canvas_class->lay_out = lay_out;
  canvas_class->paint = paint;
  canvas_class->overlay = overlay;
}

static void
cal_chart_init (CalChart *self)
{
  self->series = g_array_new (FALSE, FALSE, sizeof (Series));
  g_array_set_clear_func (self->series, series_clear);
  self->cursor = CAL_NONE;
  self->last_x = self->top_y = 1;
}
