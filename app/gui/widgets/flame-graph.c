#include "widgets/flame-graph.h"

#include "formats/flame-svg.h"
#include "widgets/flame-painter.h"
#include "widgets/support.h"
#include "widgets/worker.h"

#include <glib/gi18n.h>

struct _CalFlameGraph {
  CalCanvas parent;
  CalFlamePainter painter; /* owns its flame and matches */
  CalWorker *worker;
  CalId cursor, hover; /* boxes, or CAL_NONE */
  CalId function;
  int viewport_height;
};

G_DEFINE_FINAL_TYPE (CalFlameGraph, cal_flame_graph, CAL_TYPE_CANVAS)

static guint zoomed;

static const CalFlameBox *
box_at (CalFlameGraph *self, CalId box)
{
  return cal_flame_box (self->painter.flame, box);
}

static CalId
box_under (CalFlameGraph *self, double x, double y)
{
  return self->painter.flame
             ? cal_flame_painter_find (&self->painter, x, y + cal_canvas_scroll_offset (self))
             : CAL_NONE;
}

static void
scroll_to_row (CalFlameGraph *self, guint depth)
{
  int top = cal_flame_painter_row_top (&self->painter, depth);

  cal_canvas_scroll_to_show (self, top, top + self->painter.row_height);
}

static void
lay_out (CalCanvas *canvas)
{
  CalFlameGraph *self = CAL_FLAME_GRAPH (canvas);
  CalFlamePainter *painter = &self->painter;
  int below = painter->height - cal_canvas_scroll_offset (self) - self->viewport_height;
  int n_rows = painter->flame ? cal_flame_n_rows (painter->flame) : 0;

  if (below < painter->row_height)
    below = 0;
  self->viewport_height = gtk_widget_get_allocated_height (GTK_WIDGET (self));
  painter->width = gtk_widget_get_allocated_width (GTK_WIDGET (self));
  painter->row_height = cal_canvas_line_height (self) + 3;
  painter->digit_width = cal_canvas_digit_width (self);
  painter->height = MAX (n_rows * painter->row_height, self->viewport_height);
  cal_canvas_set_content_height (self, painter->height);
  if (!painter->root_on_top)
    cal_canvas_scroll_to_show (self, painter->height - below - self->viewport_height,
                               painter->height - below);
}

static void
paint (CalCanvas *canvas, cairo_t *cr, int width, int height)
{
  CalFlameGraph *self = CAL_FLAME_GRAPH (canvas);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), NULL);

  self->painter.is_dark = cal_widget_is_dark (self);
  if (self->painter.flame)
    cal_flame_painter_paint (&self->painter, cr, layout, cal_canvas_scroll_offset (self), height);
}

static void
outline (CalFlameGraph *self, cairo_t *cr, CalId box, double thickness, double alpha)
{
  GdkRectangle area = cal_flame_painter_box (&self->painter, box);

  area.y -= cal_canvas_scroll_offset (self);
  if (area.width == 0 || area.y + area.height < 0 || area.y > self->viewport_height)
    return;
  cal_set_source (cr, cal_widget_text_colour (self, alpha));
  cairo_set_line_width (cr, thickness);
  cairo_rectangle (cr, area.x + thickness / 2, area.y + thickness / 2,
                   MAX (area.width - thickness, 0), area.height - thickness);
  cairo_stroke (cr);
}

static void
overlay (CalCanvas *canvas, cairo_t *cr, int width, int height)
{
  CalFlameGraph *self = CAL_FLAME_GRAPH (canvas);

  if (!self->painter.flame)
    return;
  /* Outlines would draw the eye from the matches of a search. */
  for (CalId box = 1; !self->painter.matches && box < self->painter.flame->boxes->len; box++)
    if (box_at (self, box)->function == self->function)
      outline (self, cr, box, 1, 1);
  if (self->hover != CAL_NONE)
    outline (self, cr, self->hover, 1, 0.6);
  if (self->cursor != CAL_NONE)
    outline (self, cr, self->cursor, 2, 1);
}

static void
set_cursor (CalFlameGraph *self, CalId box)
{
  g_autofree char *cost = cal_flame_describe_cost (self->painter.flame, box);
  g_autofree char *description = g_strdup_printf ("%s: %s", box_at (self, box)->short_name, cost);

  self->cursor = box;
  cal_widget_set_accessible_description (self, description);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
choose (CalFlameGraph *self, CalId box)
{
  if (box == CAL_NONE)
    return;
  set_cursor (self, box);
  scroll_to_row (self, box_at (self, box)->depth);
  if (box_at (self, box)->function != CAL_NONE) {
    self->function = box_at (self, box)->function;
    cal_canvas_select (self, CAL_KEY (CAL_LEVEL_FUNCTION, self->function));
  }
}

/* Scrolls so that the zoom, and one row before it to go back by, are at the root's edge. */
static void
scroll_to_zoom (CalFlameGraph *self)
{
  scroll_to_row (self, cal_flame_n_rows (self->painter.flame) - 1);
  scroll_to_row (self, MAX (self->painter.flame->zoom, 1) - 1);
}

void
cal_flame_graph_set_flame (CalFlameGraph *self, CalFlame *flame)
{
  CalFlame *old = self->painter.flame;

  cal_worker_cancel (self->worker);
  self->painter.flame = cal_flame_ref (flame);
  cal_release_later (old, (GDestroyNotify)cal_flame_unref);
  self->hover = CAL_NONE;
  set_cursor (self, flame->zoom);
  if (flame->zoom == 0)
    self->cursor = CAL_NONE;
  lay_out (CAL_CANVAS (self));
  scroll_to_zoom (self);
  g_signal_emit (self, zoomed, 0);
}

typedef struct {
  CalFlame *from, *to;
  CalId box;
} Zooming;

static void
zooming_compute (gpointer data)
{
  Zooming *job = data;

  job->to = cal_flame_zoom (job->from, job->box);
}

static void
zooming_show (gpointer job, gpointer self)
{
  cal_flame_graph_set_flame (self, ((Zooming *)job)->to);
}

static void
zooming_free (gpointer data)
{
  Zooming *job = data;

  cal_flame_unref (job->from);
  g_clear_pointer (&job->to, cal_flame_unref);
  g_free (job);
}

static void
zoom_to (CalFlameGraph *self, CalId box)
{
  if (!self->painter.flame || box == CAL_NONE || box == self->painter.flame->zoom)
    return;

  Zooming job = { cal_flame_ref (self->painter.flame), NULL, box };
  cal_worker_run (self->worker, (CalJobType){ zooming_compute, zooming_show, zooming_free },
                  g_memdup2 (&job, sizeof job));
}

gboolean
cal_flame_graph_is_zoomed (CalFlameGraph *self)
{
  return self->painter.flame && self->painter.flame->zoom != 0;
}

void
cal_flame_graph_set_root_on_top (CalFlameGraph *self, gboolean root_on_top)
{
  self->painter.root_on_top = root_on_top;
  if (self->painter.flame)
    scroll_to_zoom (self);
  cal_canvas_repaint (self);
}

void
cal_flame_graph_set_matches (CalFlameGraph *self, GBytes *matches)
{
  g_autoptr (GBytes) old = self->painter.matches;

  self->painter.matches = matches ? g_bytes_ref (matches) : NULL;
  cal_canvas_repaint (self);
}

void
cal_flame_graph_select (CalFlameGraph *self, CalId function)
{
  if (function != self->function)
    self->cursor = CAL_NONE;
  self->function = function;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static gboolean
button_press_event (GtkWidget *widget, GdkEventButton *event)
{
  CalFlameGraph *self = CAL_FLAME_GRAPH (widget);
  CalId box = box_under (self, event->x, event->y);

  if (event->type == GDK_2BUTTON_PRESS && event->button == GDK_BUTTON_PRIMARY)
    zoom_to (self, box == CAL_NONE ? 0 : box);
  else if (event->button <= GDK_BUTTON_SECONDARY)
    choose (self, box);
  return GTK_WIDGET_CLASS (cal_flame_graph_parent_class)->button_press_event (widget, event);
}

static void
set_hover (CalFlameGraph *self, CalId box)
{
  if (box != self->hover)
    gtk_widget_queue_draw (GTK_WIDGET (self));
  self->hover = box;
}

static gboolean
motion_notify_event (GtkWidget *widget, GdkEventMotion *event)
{
  set_hover (CAL_FLAME_GRAPH (widget), box_under (CAL_FLAME_GRAPH (widget), event->x, event->y));
  return FALSE;
}

static gboolean
leave_notify_event (GtkWidget *widget, GdkEventCrossing *event)
{
  set_hover (CAL_FLAME_GRAPH (widget), CAL_NONE);
  return FALSE;
}

static gboolean
query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  CalFlameGraph *self = CAL_FLAME_GRAPH (widget);
  CalId id = by_keyboard ? self->cursor : box_under (self, x, y);

  if (id == CAL_NONE)
    return FALSE;

  const CalRun *run = cal_view_run (self->painter.flame->view);
  const CalFlameBox *box = box_at (self, id);
  g_autofree char *cost = cal_flame_describe_cost (self->painter.flame, id);
  g_autoptr (GString) detail = g_string_new (cost);
  GdkRectangle area = cal_flame_painter_box (&self->painter, id);

  if (box->function != CAL_NONE) {
    CalId module = cal_names_function (run->names, box->function)->module;

    g_string_append_c (detail, '\n');
    g_string_append_printf (detail, box->inlined ? _ ("Inlined, in %s") : _ ("In %s"),
                            CAL_AT (run->modules, CalModule, module)->name);
  }
  area.y -= cal_canvas_scroll_offset (self);
  cal_tooltip_set_name (tooltip, box->name, detail->str);
  gtk_tooltip_set_tip_area (tooltip, &area);
  return TRUE;
}

/* The heaviest child is the one that starts where its parent does. */
static CalId
first_child (CalFlameGraph *self, CalId box)
{
  const CalFlame *flame = self->painter.flame;
  guint depth = box_at (self, box)->depth + 1;

  for (CalId child = cal_flame_row_start (flame, depth);
       depth < cal_flame_n_rows (flame) && child < cal_flame_row_start (flame, depth + 1); child++)
    if (box_at (self, child)->parent == box)
      return child;
  return CAL_NONE;
}

static CalId
neighbour (CalFlameGraph *self, CalId box, int step)
{
  CalId next = box + step;

  return next < self->painter.flame->boxes->len
                 && box_at (self, next)->depth == box_at (self, box)->depth
             ? next
             : CAL_NONE;
}

static gboolean
key_press_event (GtkWidget *widget, GdkEventKey *event)
{
  CalFlameGraph *self = CAL_FLAME_GRAPH (widget);
  const CalFlame *flame = self->painter.flame;

  if (flame && !(event->state & gtk_accelerator_get_default_mod_mask ())) {
    CalId box = self->cursor == CAL_NONE ? flame->zoom : self->cursor;

    switch (event->keyval) {
    case GDK_KEY_Up:
    case GDK_KEY_Down:
      choose (self, (event->keyval == GDK_KEY_Down) == self->painter.root_on_top
                        ? first_child (self, box)
                        : box_at (self, box)->parent);
      return TRUE;
    case GDK_KEY_Left:
    case GDK_KEY_Right:
      choose (self, neighbour (self, box, event->keyval == GDK_KEY_Left ? -1 : 1));
      return TRUE;
    case GDK_KEY_Return:
    case GDK_KEY_KP_Enter:
      zoom_to (self, box);
      return TRUE;
    case GDK_KEY_BackSpace:
      zoom_to (self, box_at (self, flame->zoom)->parent);
      return TRUE;
    case GDK_KEY_Escape:
      zoom_to (self, 0);
      return TRUE;
    default:
      break;
    }
  }
  return GTK_WIDGET_CLASS (cal_flame_graph_parent_class)->key_press_event (widget, event);
}

static void
zoom_in (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  zoom_to (self, CAL_FLAME_GRAPH (self)->cursor);
}

static void
reset_zoom (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  zoom_to (self, 0);
}

static void
painter_clear (CalFlamePainter *painter)
{
  g_clear_pointer (&painter->flame, cal_flame_unref);
  g_clear_pointer (&painter->matches, g_bytes_unref);
}

static void
painter_free (gpointer painter)
{
  painter_clear (painter);
  g_free (painter);
}

static void
save (CalFlameGraph *self, const char *name, CalExportFunc export)
{
  if (!self->painter.flame)
    return;
  cal_flame_ref (self->painter.flame);
  if (self->painter.matches)
    g_bytes_ref (self->painter.matches);
  cal_save_as (self, name, export, g_memdup2 (&self->painter, sizeof self->painter), painter_free);
}

static GBytes *
export_svg (gpointer data, GError **error)
{
  const CalFlamePainter *painter = data;
  GString *text = g_string_new (NULL);

  cal_write_flame_svg (text, painter->flame, painter->root_on_top);
  return g_string_free_to_bytes (text);
}

static void
save_svg (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  save (self, "flame-graph.svg", export_svg);
}

static void
save_png (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  save (self, "flame-graph.png", (CalExportFunc)cal_flame_painter_png);
}

GActionGroup *
cal_flame_graph_actions (CalFlameGraph *self)
{
  return gtk_widget_get_action_group (GTK_WIDGET (self), "flame");
}

static void
destroy (GtkWidget *widget)
{
  g_clear_pointer (&CAL_FLAME_GRAPH (widget)->worker, cal_worker_free);
  painter_clear (&CAL_FLAME_GRAPH (widget)->painter);
  GTK_WIDGET_CLASS (cal_flame_graph_parent_class)->destroy (widget);
}

static void
cal_flame_graph_class_init (CalFlameGraphClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);
  CalCanvasClass *canvas_class = CAL_CANVAS_CLASS (class);

  widget_class->destroy = destroy;
  widget_class->button_press_event = button_press_event;
  widget_class->motion_notify_event = motion_notify_event;
  widget_class->leave_notify_event = leave_notify_event;
  widget_class->key_press_event = key_press_event;
  widget_class->query_tooltip = query_tooltip;
  canvas_class->menu = "flame";
  canvas_class->lay_out = lay_out;
  canvas_class->paint = paint;
  canvas_class->overlay = overlay;
  zoomed = g_signal_new ("zoomed", CAL_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                         G_TYPE_NONE, 0);
}

static void
cal_flame_graph_init (CalFlameGraph *self)
{
  static const GActionEntry actions[] = {
    { "zoom-in", zoom_in },
    { "reset-zoom", reset_zoom },
    { "save-svg", save_svg },
    { "save-png", save_png },
  };

  self->worker = cal_worker_new (self);
  self->cursor = self->hover = self->function = CAL_NONE;
  cal_widget_add_actions (self, "flame", actions, G_N_ELEMENTS (actions), self);
}
