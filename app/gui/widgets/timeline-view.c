#include "widgets/timeline-view.h"

#include "analyze/region-bands.h"
#include "analyze/waits.h"
#include "widgets/states.h"
#include "widgets/support.h"
#include "widgets/worker.h"

#include <glib/gi18n.h>
#include <math.h>

#define LABEL_WIDTH 22  /* digits */
#define TICK_SPACING 11 /* digits, at least */
#define PADDING 6
#define BIN_WIDTH 2
#define TALLEST_LANE 100
#define DRAG_THRESHOLD 4
#define ROUNDING 1e-5 /* any greater share of a lane gets at least a pixel */
#define SHORTEST_SPAN (10 * CAL_MICROSECOND)

struct _CalTimelineView {
  CalCanvas parent;
  CalWorker *worker;
  CalView *view;
  CalId metric;
  CalTimeline *timeline; /* may still be of an earlier span or view */
  GArray *bands;         /* CalBand, made with the timeline */
  int *rows_above;   /* for each lane and the end: how many rows of bands the lanes before have */
  gint64 start, end; /* on show; equal for the whole run */
  int left, plot_width, ruler_height, lane_height;
  guint n_bins;
  guint cursor; /* a lane, or CAL_NONE */
  gboolean is_pressed, is_dragging;
  gint64 drag_from, drag_to;
  double press_x;
};

G_DEFINE_FINAL_TYPE (CalTimelineView, cal_timeline_view, CAL_TYPE_CANVAS)

static guint range_selected, region_selected;

/* With one thread the sum would only repeat it. */
static guint
n_lanes (CalTimelineView *self)
{
  guint n_threads = self->timeline ? self->timeline->lanes->len - 1 : 0;

  return n_threads + (n_threads > 1);
}

static const CalLane *
lane_at (CalTimelineView *self, guint index)
{
  return CAL_AT (self->timeline->lanes, CalLane, index + (n_lanes (self) == 1));
}

/* From the first lane's top. A lane's regions are above its bins. */
static int
lane_offset (CalTimelineView *self, guint index)
{
  return (int)index * self->lane_height
         + (self->rows_above ? self->rows_above[index] * cal_canvas_line_height (self) : 0);
}

static int
lane_top (CalTimelineView *self, guint index)
{
  return self->ruler_height + lane_offset (self, index) - cal_canvas_scroll_offset (self);
}

static guint
lane_under (CalTimelineView *self, double y)
{
  guint index = 0;

  if (y < self->ruler_height || y >= lane_top (self, n_lanes (self)))
    return CAL_NONE;
  for (guint count = n_lanes (self); count > 1; count -= count / 2)
    if (lane_top (self, index + count / 2) <= y)
      index += count / 2;
  return index;
}

static gint64
span (CalTimelineView *self)
{
  return self->end > self->start ? self->end - self->start : self->timeline->duration;
}

/* Kept within the plot, so that cairo never sees a wild coordinate. */
static double
x_of (CalTimelineView *self, double time)
{
  return self->left + CLAMP ((time - self->start) / span (self), 0, 1) * self->plot_width;
}

static gint64
time_at (CalTimelineView *self, double x)
{
  return self->start + CLAMP ((x - self->left) / self->plot_width, 0, 1) * span (self);
}

static const CalTerm *
time_term (CalTimelineView *self)
{
  return cal_filter_find (cal_view_filter (self->view), CAL_TERM_TIME);
}

static char *
lane_title (CalTimelineView *self, const CalLane *lane)
{
  const GArray *filter = cal_view_filter (self->view);

  if (lane->thread == CAL_NONE)
    return g_strdup (cal_filter_has (filter, CAL_TERM_THREAD)
                             || cal_filter_has (filter, CAL_TERM_PROCESS)
                         ? _ ("Chosen threads")
                         : _ ("All threads"));

  return cal_thread_title (CAL_AT (cal_view_run (self->view)->threads, CalThread, lane->thread));
}

/* "1.20 s cpu", or the time in each state. */
static char *
lane_totals (CalTimelineView *self, const CalLane *lane)
{
  const CalTimeline *timeline = self->timeline;
  const CalMetric *metric
      = CAL_AT (cal_view_run (self->view)->metrics, CalMetric, timeline->metric);
  GString *text = g_string_new (NULL);

  for (guint part = 0; part < timeline->n_parts; part++) {
    g_autofree char *total = cal_format_quantity (metric->unit, lane->totals[part]);

    if (timeline->n_parts == 1)
      g_string_append_printf (text, "%s %s", total, metric->name);
    else
      g_string_append_printf (text, "%s%s %s", part ? ", " : "", cal_state_title (part), total);
  }
  return g_string_free (text, FALSE);
}

static void
describe (CalTimelineView *self)
{
  g_autofree char *start = cal_format_moment (self->start, span (self) / 100);
  g_autofree char *end = cal_format_moment (self->start + span (self), span (self) / 100);
  guint n_threads = self->timeline->lanes->len - 1;
  g_autofree char *subject
      = self->cursor < n_lanes (self)
            ? lane_title (self, lane_at (self, self->cursor))
            : g_strdup_printf (ngettext ("%u thread", "%u threads", n_threads), n_threads);
  g_autofree char *totals
      = self->cursor < n_lanes (self) ? lane_totals (self, lane_at (self, self->cursor)) : NULL;
  g_autofree char *place = g_strdup_printf (_ ("%s, from %s to %s"), subject, start, end);
  g_autofree char *description = g_strjoin ("\n", place, totals, NULL);

  cal_widget_set_accessible_description (self, description);
}

static void
fit_lanes (CalTimelineView *self)
{
  int count = n_lanes (self);
  int bands = lane_offset (self, count) - count * self->lane_height;
  int room = gtk_widget_get_allocated_height (GTK_WIDGET (self)) - self->ruler_height - bands;

  self->lane_height
      = MAX (MIN (room / MAX (count, 1), TALLEST_LANE), cal_canvas_line_height (self) + 2);
  cal_canvas_set_content_height (self, self->ruler_height + lane_offset (self, count));
}

static void
count_band_rows (CalTimelineView *self)
{
  g_autofree guint8 *rows = g_new0 (guint8, cal_view_run (self->timeline->view)->threads->len);

  for (guint i = 0; i < self->bands->len; i++) {
    const CalBand *band = CAL_AT (self->bands, CalBand, i);

    rows[band->thread] = MAX (rows[band->thread], band->row + 1);
  }
  self->rows_above = g_renew (int, self->rows_above, n_lanes (self) + 1);
  self->rows_above[0] = 0;
  for (guint i = 0; i < n_lanes (self); i++) {
    CalId thread = lane_at (self, i)->thread;

    self->rows_above[i + 1] = self->rows_above[i] + (thread == CAL_NONE ? 0 : rows[thread]);
  }
}

typedef struct {
  CalView *view;
  CalId metric;
  gint64 start, end;
  guint n_bins;
  CalTimeline *timeline;
  GArray *bands;
} Binning;

static void
binning_compute (gpointer data)
{
  Binning *job = data;

  job->timeline = cal_timeline_new (job->view, job->metric, job->start, job->end, job->n_bins);

  gint64 start = job->timeline->start, end = job->timeline->end;
  job->bands = cal_run_bands (cal_view_run (job->view), start, end, (end - start) / job->n_bins);
}

static void
binning_show (gpointer data, gpointer owner)
{
  CalTimelineView *self = owner;

  cal_release_later (self->timeline, (GDestroyNotify)cal_timeline_free);
  self->timeline = g_steal_pointer (&((Binning *)data)->timeline);
  g_clear_pointer (&self->bands, g_array_unref);
  self->bands = g_steal_pointer (&((Binning *)data)->bands);
  count_band_rows (self);
  fit_lanes (self);
  describe (self);
}

static void
binning_free (gpointer data)
{
  Binning *job = data;

  cal_view_unref (job->view);
  g_clear_pointer (&job->timeline, cal_timeline_free);
  g_clear_pointer (&job->bands, g_array_unref);
  g_free (job);
}

static void
rebin (CalTimelineView *self)
{
  cal_canvas_repaint (self);
  if (!self->view || self->n_bins == 0)
    return;

  Binning job = { cal_view_ref (self->view), self->metric, self->start, self->end, self->n_bins };
  cal_worker_run (self->worker, (CalJobType){ binning_compute, binning_show, binning_free },
                  g_memdup2 (&job, sizeof job));
}

static void
lay_out (CalCanvas *canvas)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (canvas);
  int width = gtk_widget_get_allocated_width (GTK_WIDGET (self));

  self->left = MIN (LABEL_WIDTH * cal_canvas_digit_width (self), width / 3);
  self->plot_width = MAX (width - self->left, 1);
  self->ruler_height = cal_canvas_line_height (self) + 3;
  fit_lanes (self);
  if (self->n_bins != (guint)self->plot_width / BIN_WIDTH) {
    self->n_bins = self->plot_width / BIN_WIDTH;
    rebin (self);
  }
}

/* Lanes do not depend on the time term. */
static gboolean
have_same_lanes (const CalView *a, const CalView *b)
{
  return cal_view_run (a) == cal_view_run (b)
         && cal_filters_equal_but_for (cal_view_filter (a), cal_view_filter (b), CAL_TERM_TIME);
}

void
cal_timeline_view_set_view (CalTimelineView *self, CalView *view, CalId metric)
{
  g_autoptr (CalView) old = self->view;
  gboolean is_current = old && metric == self->metric && have_same_lanes (old, view);

  self->view = cal_view_ref (view);
  self->metric = metric;
  self->is_dragging = self->is_dragging && self->is_pressed;
  if (is_current)
    gtk_widget_queue_draw (GTK_WIDGET (self));
  else
    rebin (self);
}

static void
paint_ruler (CalTimelineView *self, cairo_t *cr, PangoLayout *layout, int width, int height)
{
  int spacing = TICK_SPACING * cal_canvas_digit_width (self);
  gint64 step = cal_timeline_tick ((double)span (self) * spacing / self->plot_width);

  for (gint64 time = (self->start + step - 1) / step * step; time < self->start + span (self);
       time += step) {
    g_autofree char *label = cal_format_moment (time, step);
    double x = round (x_of (self, time));

    cal_fill_rectangle (cr, cal_widget_text_colour (self, 0.12), x, 0, 1, height);
    cal_set_source (cr, cal_widget_text_colour (self, 0.7));
    if (x + (strlen (label) + 1) * cal_canvas_digit_width (self) < width)
      cal_draw_text (cr, layout, label, x + 4, 1, spacing);
  }
  cal_set_source (cr, cal_widget_text_colour (self, 0.6));
  cal_draw_text (cr, layout, _ ("Drag to filter by time"), PADDING, 1, self->left - PADDING);
  cal_fill_rectangle (cr, cal_widget_text_colour (self, 0.12), 0, self->ruler_height - 1, width, 1);
}

/* Adds one part of each bin to the path, on top of the parts before it. */
static void
trace_part (CalTimelineView *self, cairo_t *cr, const CalLane *lane, guint part, int bottom)
{
  const CalTimeline *timeline = self->timeline;
  double bin_time = (double)(timeline->end - timeline->start) / timeline->n_bins;
  double top = lane->thread == CAL_NONE ? timeline->sum_top : timeline->thread_top;
  int tallest = self->lane_height - 3;

  for (guint i = 0; lane->bins && i < lane->bins->len; i++) {
    const float *weights = cal_lane_bin (lane, i);
    double start = timeline->start + (lane->first_bin + i) * bin_time, sum = 0;
    double from = round (x_of (self, start)), to = round (x_of (self, start + bin_time));
    int below = 0, height = 0;

    for (guint lower = 0; lower <= part; lower++) {
      sum += weights[lower];
      below = height;
      height = MAX (round (MIN (sum / top, 1) * tallest), sum > top * ROUNDING);
    }
    if (height > below && to > from)
      cairo_rectangle (cr, from, bottom - height, to - from, height - below);
  }
}

static GdkRectangle
band_area (CalTimelineView *self, const CalBand *band, guint lane)
{
  int from = round (x_of (self, band->start)), to = round (x_of (self, band->end));
  int height = cal_canvas_line_height (self);

  return (GdkRectangle){ from, lane_top (self, lane) + (int)band->row * height + 1,
                         MAX (to - from - 1, 1), height - 1 };
}

static const CalBand *
band_under (CalTimelineView *self, double x, double y)
{
  guint lane = lane_under (self, y);

  for (guint i = 0; lane != CAL_NONE && i < self->bands->len; i++) {
    const CalBand *band = CAL_AT (self->bands, CalBand, i);
    GdkRectangle area = band_area (self, band, lane);

    if (band->thread == lane_at (self, lane)->thread && x >= area.x - 1 && x <= area.x + area.width
        && y >= area.y && y < area.y + area.height)
      return band;
  }
  return NULL;
}

static const char *
band_name (CalTimelineView *self, const CalBand *band)
{
  return CAL_AT (cal_view_run (self->view)->objects, CalObject, band->name)->name;
}

static void
paint_bands (CalTimelineView *self, cairo_t *cr, PangoLayout *layout, guint lane)
{
  const CalTerm *chosen = cal_filter_find (cal_view_filter (self->view), CAL_TERM_REGION);

  for (guint i = 0; i < self->bands->len; i++) {
    const CalBand *band = CAL_AT (self->bands, CalBand, i);

    if (band->thread != lane_at (self, lane)->thread)
      continue;

    GdkRectangle area = band_area (self, band, lane);
    gboolean is_kept = !chosen || chosen->id == band->name;

    cal_fill_rectangle (cr,
                        is_kept ? cal_widget_accent_colour (self, chosen ? 0.5 : 0.28)
                                : cal_widget_text_colour (self, 0.1),
                        area.x, area.y, area.width, area.height);
    cal_set_source (cr, cal_widget_text_colour (self, is_kept ? 1 : 0.55));
    if (area.width > 4 * cal_canvas_digit_width (self))
      cal_draw_text (cr, layout, band_name (self, band), area.x + 3, area.y - 1, area.width - 5);
  }
}

static void
paint_lane (CalTimelineView *self, cairo_t *cr, PangoLayout *layout, guint index)
{
  const CalLane *lane = lane_at (self, index);
  gboolean is_sum = lane->thread == CAL_NONE;
  gboolean is_kept = is_sum || cal_view_keeps_thread (self->view, lane->thread);
  int y = lane_top (self, index + 1) - self->lane_height;
  g_autofree char *title = lane_title (self, lane);

  cal_set_source (cr, cal_widget_text_colour (self, is_kept ? 1 : 0.45));
  cal_draw_text (cr, layout, title, PADDING,
                 (lane_top (self, index) + y + self->lane_height - cal_canvas_line_height (self))
                     / 2.0,
                 self->left - 2 * PADDING);
  cal_fill_rectangle (cr, cal_widget_text_colour (self, 0.07), 0, y + self->lane_height - 1,
                      self->left + self->plot_width, 1);

  for (guint part = 0; part < self->timeline->n_parts; part++) {
    trace_part (self, cr, lane, part, y + self->lane_height - 1);
    if (is_kept && self->timeline->n_parts > 1) {
      cal_fill_state (cr, self, part);
      continue;
    }
    cal_set_source (cr, !is_kept ? cal_widget_text_colour (self, part ? 0.07 : 0.2)
                        : is_sum ? cal_widget_accent_colour (self, 0.7)
                                 : cal_heat_colour (0.8));
    cairo_fill (cr);
  }
  paint_bands (self, cr, layout, index);
}

static void
paint (CalCanvas *canvas, cairo_t *cr, int width, int height)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (canvas);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), NULL);

  if (!self->timeline)
    return;
  if (n_lanes (self) == 0) {
    cal_set_source (cr, cal_widget_text_colour (self, 0.6));
    pango_layout_set_alignment (layout, PANGO_ALIGN_CENTER);
    cal_draw_text (
        cr, layout,
        _ ("No sample of this metric has a time. Choose another, or measure for longer."), 0,
        (height - cal_canvas_line_height (self)) / 2.0, width);
    return;
  }
  paint_ruler (self, cr, layout, width, height);
  cairo_rectangle (cr, 0, self->ruler_height, width, height);
  cairo_clip (cr);
  for (guint i = lane_under (self, self->ruler_height);
       i < n_lanes (self) && lane_top (self, i) < height; i++)
    paint_lane (self, cr, layout, i);
}

static void
shade_outside (CalTimelineView *self, cairo_t *cr, gint64 start, gint64 end, int height)
{
  double from = round (x_of (self, start)), to = round (x_of (self, end));
  GdkRGBA veil = cal_rgba (cal_widget_is_dark (self) ? 0x1e1e1e : 0xe6e6e6, 0.7);
  int top = self->ruler_height;

  cal_fill_rectangle (cr, veil, self->left, top, from - self->left, height);
  cal_fill_rectangle (cr, veil, to, top, self->left + self->plot_width - to, height);
  cal_fill_rectangle (cr, cal_widget_accent_colour (self, 0.2), from, 0, to - from, top);
  cal_fill_rectangle (cr, cal_widget_accent_colour (self, 1), from, 0, 1, height);
  cal_fill_rectangle (cr, cal_widget_accent_colour (self, 1), to - 1, 0, 1, height);
}

static void
overlay (CalCanvas *canvas, cairo_t *cr, int width, int height)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (canvas);

  if (n_lanes (self) == 0)
    return;
  if (self->is_dragging)
    shade_outside (self, cr, MIN (self->drag_from, self->drag_to),
                   MAX (self->drag_from, self->drag_to), height);
  else if (time_term (self))
    shade_outside (self, cr, time_term (self)->start, time_term (self)->end, height);
  if (self->cursor < n_lanes (self) && gtk_widget_is_focus (GTK_WIDGET (self))) {
    int top = MAX (lane_top (self, self->cursor), self->ruler_height);
    int bottom = lane_top (self, self->cursor + 1);

    cal_fill_rectangle (cr, cal_widget_accent_colour (self, 0.2), 0, top, self->left,
                        MAX (bottom - top, 0));
  }
}

static void
show_span (CalTimelineView *self, double start, double length)
{
  gint64 duration = self->timeline->duration;

  length = MIN (MAX (length, SHORTEST_SPAN), duration);
  self->start = CLAMP (start, 0, duration - length);
  self->end = self->start + length;
  rebin (self);
}

/* The moment at ANCHOR stays where it is. */
static void
zoom (CalTimelineView *self, double factor, gint64 anchor)
{
  show_span (self, anchor - (anchor - self->start) / factor, span (self) / factor);
}

static void
zoom_in (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  CalTimelineView *self = data;

  if (!self->timeline)
    return;

  const CalTerm *term = time_term (self);
  double length = term ? (double)MIN (term->end, self->timeline->duration) - term->start : 0;

  /* The first step goes to the chosen time, which is most likely what is wanted. */
  if (term && span (self) > 2 * length)
    show_span (self, term->start - length / 10, length * 1.2);
  else
    zoom (self, 2, self->start + span (self) / 2);
}

static void
zoom_out (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  CalTimelineView *self = data;

  if (self->timeline)
    zoom (self, 0.5, self->start + span (self) / 2);
}

static void
zoom_fit (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  CalTimelineView *self = data;

  self->start = self->end = 0;
  rebin (self);
}

static void
select_visible (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  CalTimelineView *self = data;

  if (n_lanes (self) > 0)
    g_signal_emit (self, range_selected, 0, self->start, self->start + span (self));
}

static void
choose (CalTimelineView *self, guint index, gboolean activate)
{
  if (index >= n_lanes (self))
    return;

  CalId thread = lane_at (self, index)->thread;

  self->cursor = index;
  describe (self);
  cal_canvas_scroll_to_show (self, lane_offset (self, index),
                             self->ruler_height + lane_offset (self, index + 1));
  gtk_widget_queue_draw (GTK_WIDGET (self));
  if (thread != CAL_NONE)
    (activate ? cal_canvas_activate : cal_canvas_select) (self, CAL_KEY (CAL_LEVEL_THREAD, thread));
}

static gboolean
button_press_event (GtkWidget *widget, GdkEventButton *event)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (widget);

  if (event->button == GDK_BUTTON_PRIMARY && event->type == GDK_BUTTON_PRESS
      && event->x >= self->left && n_lanes (self) > 0) {
    self->is_pressed = TRUE;
    self->is_dragging = FALSE;
    self->press_x = event->x;
    self->drag_from = time_at (self, event->x);
  } else if (event->button <= GDK_BUTTON_SECONDARY) {
    choose (self, lane_under (self, event->y), event->type == GDK_2BUTTON_PRESS);
  }
  return GTK_WIDGET_CLASS (cal_timeline_view_parent_class)->button_press_event (widget, event);
}

static void
drag_to (CalTimelineView *self, double x)
{
  self->is_dragging = fabs (x - self->press_x) >= DRAG_THRESHOLD;
  self->drag_to = time_at (self, x);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static gboolean
motion_notify_event (GtkWidget *widget, GdkEventMotion *event)
{
  if (CAL_TIMELINE_VIEW (widget)->is_pressed)
    drag_to (CAL_TIMELINE_VIEW (widget), event->x);
  return FALSE;
}

static gboolean
button_release_event (GtkWidget *widget, GdkEventButton *event)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (widget);

  if (!self->is_pressed || event->button != GDK_BUTTON_PRIMARY)
    return FALSE;
  self->is_pressed = FALSE;
  drag_to (self, event->x);

  /* Round times, which move by less than a pixel, read better and can be typed again. */
  gint64 step = pow (10, floor (log10 (MAX (span (self) / self->plot_width, 1))));
  gint64 start = MIN (self->drag_from, self->drag_to) / step * step;
  gint64 end = (MAX (self->drag_from, self->drag_to) + step - 1) / step * step;

  const CalBand *band = self->is_dragging ? NULL : band_under (self, event->x, event->y);

  if (band)
    g_signal_emit (self, region_selected, 0, CAL_KEY (CAL_LEVEL_OBJECT, band->name));
  else if (self->is_dragging && start < end)
    g_signal_emit (self, range_selected, 0, start, end);
  else
    self->is_dragging = FALSE;
  return TRUE;
}

static gboolean
scroll_event (GtkWidget *widget, GdkEventScroll *event)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (widget);
  double dx = (event->direction == GDK_SCROLL_RIGHT) - (event->direction == GDK_SCROLL_LEFT);
  double dy = (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);

  if (!self->timeline)
    return FALSE;
  if (event->direction == GDK_SCROLL_SMOOTH)
    gdk_event_get_scroll_deltas ((GdkEvent *)event, &dx, &dy);
  if (event->state & GDK_CONTROL_MASK)
    zoom (self, pow (1.3, -dy), time_at (self, event->x));
  else if (event->state & GDK_SHIFT_MASK || fabs (dx) > fabs (dy))
    show_span (self, self->start + (dx + dy) * span (self) / 10, span (self));
  else
    return FALSE;
  return TRUE;
}

static gboolean
handle_key (CalTimelineView *self, guint key)
{
  switch (key) {
  case GDK_KEY_Up:
    choose (self, self->cursor - 1, FALSE);
    return TRUE;
  case GDK_KEY_Down:
    choose (self, self->cursor + 1, FALSE);
    return TRUE;
  case GDK_KEY_Return:
  case GDK_KEY_KP_Enter:
    choose (self, self->cursor, TRUE);
    return TRUE;
  case GDK_KEY_Left:
  case GDK_KEY_Right:
    show_span (self, self->start + span (self) / (key == GDK_KEY_Left ? -10.0 : 10.0), span (self));
    return TRUE;
  case GDK_KEY_plus:
  case GDK_KEY_equal:
  case GDK_KEY_KP_Add:
    zoom_in (NULL, NULL, self);
    return TRUE;
  case GDK_KEY_minus:
  case GDK_KEY_KP_Subtract:
    zoom_out (NULL, NULL, self);
    return TRUE;
  case GDK_KEY_Escape:
    zoom_fit (NULL, NULL, self);
    return TRUE;
  case GDK_KEY_space:
    select_visible (NULL, NULL, self);
    return TRUE;
  default:
    return FALSE;
  }
}

static gboolean
key_press_event (GtkWidget *widget, GdkEventKey *event)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (widget);

  return (self->timeline && !(event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK))
          && handle_key (self, event->keyval))
         || GTK_WIDGET_CLASS (cal_timeline_view_parent_class)->key_press_event (widget, event);
}

static void
explain_band (CalTimelineView *self, const CalBand *band, GtkTooltip *tooltip)
{
  g_autofree char *length = cal_format_quantity (CAL_UNIT_NANOSECONDS, band->end - band->start);
  g_autofree char *detail = g_strdup_printf (
      ngettext ("%u region of %s\nClick to filter by its name",
                "%u regions within %s\nClick to filter by their name", band->count),
      band->count, length);

  cal_tooltip_set_name (tooltip, band_name (self, band), detail);
}

static gboolean
query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (widget);
  guint index = by_keyboard ? self->cursor : lane_under (self, y);

  if (index >= n_lanes (self) || self->is_pressed)
    return FALSE;

  const CalBand *band = by_keyboard ? NULL : band_under (self, x, y);
  if (band) {
    explain_band (self, band, tooltip);
    return TRUE;
  }

  const CalLane *lane = lane_at (self, index);
  g_autofree char *title = lane_title (self, lane);
  g_autofree char *total = lane_totals (self, lane);
  g_autofree char *moment = cal_format_moment (time_at (self, x), span (self) / self->plot_width);
  g_autofree char *detail
      = x < self->left || by_keyboard ? g_strdup_printf (
            _ ("%s in the whole run\nDouble-click a thread to filter by it"), total)
                                      : g_strdup_printf (_ ("At %s\nCtrl+scroll to zoom"), moment);

  cal_tooltip_set_name (tooltip, title, detail);
  return TRUE;
}

GActionGroup *
cal_timeline_view_actions (CalTimelineView *self)
{
  return gtk_widget_get_action_group (GTK_WIDGET (self), "timeline");
}

static void
destroy (GtkWidget *widget)
{
  CalTimelineView *self = CAL_TIMELINE_VIEW (widget);

  g_clear_pointer (&self->worker, cal_worker_free);
  g_clear_pointer (&self->view, cal_view_unref);
  g_clear_pointer (&self->timeline, cal_timeline_free);
  g_clear_pointer (&self->bands, g_array_unref);
  g_clear_pointer (&self->rows_above, g_free);
  GTK_WIDGET_CLASS (cal_timeline_view_parent_class)->destroy (widget);
}

static void
cal_timeline_view_class_init (CalTimelineViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);
  CalCanvasClass *canvas_class = CAL_CANVAS_CLASS (class);

  widget_class->destroy = destroy;
  widget_class->button_press_event = button_press_event;
  widget_class->button_release_event = button_release_event;
  widget_class->motion_notify_event = motion_notify_event;
  widget_class->scroll_event = scroll_event;
  widget_class->key_press_event = key_press_event;
  widget_class->query_tooltip = query_tooltip;
  canvas_class->menu = "timeline";
  canvas_class->lay_out = lay_out;
  canvas_class->paint = paint;
  canvas_class->overlay = overlay;
  region_selected = g_signal_new ("region-selected", CAL_TYPE_TIMELINE_VIEW, G_SIGNAL_RUN_LAST, 0,
                                  NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT64);
  range_selected = g_signal_new ("range-selected", CAL_TYPE_TIMELINE_VIEW, G_SIGNAL_RUN_LAST, 0,
                                 NULL, NULL, NULL, G_TYPE_NONE, 2, G_TYPE_INT64, G_TYPE_INT64);
}

static void
cal_timeline_view_init (CalTimelineView *self)
{
  static const GActionEntry actions[] = {
    { "zoom-in", zoom_in },
    { "zoom-out", zoom_out },
    { "zoom-fit", zoom_fit },
    { "select-visible", select_visible },
  };

  self->worker = cal_worker_new (self);
  self->cursor = CAL_NONE;
  self->lane_height = self->plot_width = 1;
  cal_widget_add_actions (self, "timeline", actions, G_N_ELEMENTS (actions), self);
}
