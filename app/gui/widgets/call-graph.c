#include "widgets/call-graph.h"

#include "widgets/call-map.h"
#include "widgets/support.h"
#include "widgets/worker.h"

#include <glib/gi18n.h>
#include <math.h>

/* In digits. */
#define NARROWEST_SLOT 16
#define WIDEST_SLOT 36

#define MOST_IN_A_LAYER 8
#define MARGIN 10
#define PADDING 4
#define RADIUS 5
#define SHORTEST_GAP 40
#define LONGEST_GAP 110
#define THICKEST_EDGE 8

typedef struct {
  CalTable *calls, *functions;
  const CalMetric *metric;
  CalId function;
  guint widest_layer;
  CalCallMap *map;
} Mapping;

struct _CalCallGraph {
  CalCanvas parent;
  CalWorker *worker;
  Mapping shown;       /* the latest request, and the latest map */
  guint cursor, hover; /* nodes; hover may be CAL_NONE */
  int top, node_height, gap;
};

G_DEFINE_FINAL_TYPE (CalCallGraph, cal_call_graph, CAL_TYPE_CANVAS)

static const CalMapNode *
node_at (CalCallGraph *self, guint node)
{
  return CAL_AT (self->shown.map->nodes, CalMapNode, node);
}

static guint
n_nodes (CalCallGraph *self)
{
  return self->shown.map ? self->shown.map->nodes->len : 0;
}

static GdkRectangle
area_of (CalCallGraph *self, guint index)
{
  const CalMapNode *node = node_at (self, index);
  int count = self->shown.map->layer_sizes[node->layer];
  int width = gtk_widget_get_allocated_width (GTK_WIDGET (self));
  int slot = MIN ((width - MARGIN) / count, WIDEST_SLOT * cal_canvas_digit_width (self));

  return (GdkRectangle){
    (width - slot * count + MARGIN) / 2 + (int)node->position * slot,
    self->top + (int)node->layer * (self->node_height + self->gap)
        - cal_canvas_scroll_offset (self),
    slot - MARGIN,
    self->node_height,
  };
}

static guint
node_under (CalCallGraph *self, double x, double y)
{
  for (guint i = 0; i < n_nodes (self); i++) {
    GdkRectangle area = area_of (self, i);

    if (gdk_rectangle_intersect (&area, &(GdkRectangle){ x, y, 1, 1 }, NULL))
      return i;
  }
  return CAL_NONE;
}

static char *
describe_cost (CalCallGraph *self, guint node)
{
  const CalCallMap *map = self->shown.map;
  g_autofree char *total = cal_format_quantity (map->unit, node_at (self, node)->total);
  g_autofree char *total_share = cal_format_share (node_at (self, node)->total, map->whole);
  g_autofree char *own = cal_format_quantity (map->unit, node_at (self, node)->self);
  g_autofree char *own_share = cal_format_share (node_at (self, node)->self, map->whole);

  return g_strdup_printf (_ ("%s (%s), self %s (%s)"), total, total_share, own, own_share);
}

static void
set_cursor (CalCallGraph *self, guint node)
{
  g_autofree char *cost = describe_cost (self, node);
  g_autofree char *description = g_strdup_printf ("%s: %s", node_at (self, node)->short_name, cost);
  int top = area_of (self, node).y + cal_canvas_scroll_offset (self);

  self->cursor = node;
  cal_widget_set_accessible_description (self, description);
  cal_canvas_scroll_to_show (self, top - MARGIN, top + self->node_height + MARGIN);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
fit_layers (CalCallGraph *self)
{
  int height = gtk_widget_get_allocated_height (GTK_WIDGET (self));
  int margin = MARGIN + cal_canvas_line_height (self) / 2;
  int first = CAL_MAP_CENTRE, last = CAL_MAP_CENTRE;

  for (guint i = 0; i < n_nodes (self); i++) {
    first = MIN (first, (int)node_at (self, i)->layer);
    last = MAX (last, (int)node_at (self, i)->layer);
  }
  self->node_height = 2 * cal_canvas_line_height (self) + 2 * PADDING;

  int boxes = (last - first + 1) * self->node_height;
  self->gap
      = CLAMP ((height - 2 * margin - boxes) / MAX (last - first, 1), SHORTEST_GAP, LONGEST_GAP);

  int needed = boxes + (last - first) * self->gap + 2 * margin;
  self->top = MAX (height - needed, 0) / 2 + margin - first * (self->node_height + self->gap);
  cal_canvas_set_content_height (self, needed);
}

static void
mapping_clear (Mapping *mapping)
{
  g_clear_pointer (&mapping->calls, cal_table_unref);
  g_clear_pointer (&mapping->functions, cal_table_unref);
  g_clear_pointer (&mapping->map, cal_call_map_free);
}

static void
mapping_compute (gpointer data)
{
  Mapping *job = data;

  job->map = cal_call_map_new (job->calls, job->functions, job->metric, job->function,
                               job->widest_layer);
}

static void
mapping_show (gpointer job, gpointer owner)
{
  CalCallGraph *self = owner;

  g_clear_pointer (&self->shown.map, cal_call_map_free);
  self->shown.map = g_steal_pointer (&((Mapping *)job)->map);
  self->hover = CAL_NONE;
  fit_layers (self);
  set_cursor (self, 0);
}

static void
mapping_free (gpointer job)
{
  mapping_clear (job);
  g_free (job);
}

static void
remap (CalCallGraph *self)
{
  if (!self->shown.calls || self->shown.widest_layer == 0)
    return;

  Mapping *job = g_memdup2 (&self->shown, sizeof self->shown);
  cal_table_ref (job->calls);
  cal_table_ref (job->functions);
  job->map = NULL;
  cal_worker_run (self->worker, (CalJobType){ mapping_compute, mapping_show, mapping_free }, job);
}

void
cal_call_graph_show (CalCallGraph *self, CalTable *calls, CalTable *functions,
                     const CalMetric *metric, CalId function)
{
  g_autoptr (CalTable) old_calls = self->shown.calls;
  g_autoptr (CalTable) old_functions = self->shown.functions;

  self->shown.calls = cal_table_ref (calls);
  self->shown.functions = cal_table_ref (functions);
  self->shown.metric = metric;
  self->shown.function = function;
  remap (self);
}

static void
lay_out (CalCanvas *canvas)
{
  CalCallGraph *self = CAL_CALL_GRAPH (canvas);
  int slots = gtk_widget_get_allocated_width (GTK_WIDGET (self))
              / (NARROWEST_SLOT * cal_canvas_digit_width (self));
  guint widest = CLAMP (slots, 2, MOST_IN_A_LAYER);

  fit_layers (self);
  if (widest != self->shown.widest_layer) {
    self->shown.widest_layer = widest;
    remap (self);
  }
}

static void
trace_box (cairo_t *cr, GdkRectangle area, double outset)
{
  double left = area.x + RADIUS, right = area.x + area.width - RADIUS;
  double top = area.y + RADIUS, bottom = area.y + area.height - RADIUS;

  cairo_new_sub_path (cr);
  cairo_arc (cr, right, top, RADIUS + outset, -G_PI_2, 0);
  cairo_arc (cr, right, bottom, RADIUS + outset, 0, G_PI_2);
  cairo_arc (cr, left, bottom, RADIUS + outset, G_PI_2, G_PI);
  cairo_arc (cr, left, top, RADIUS + outset, G_PI, 3 * G_PI_2);
  cairo_close_path (cr);
}

/* Where an edge meets a node: spread along its side in the order of the nodes at the other end. */
static double
port (CalCallGraph *self, guint node, guint other)
{
  GdkRectangle area = area_of (self, node);
  guint count = self->shown.map->layer_sizes[node_at (self, other)->layer];

  return area.x + area.width * (0.15 + 0.7 * (node_at (self, other)->position + 0.5) / count);
}

static void
paint_edge (CalCallGraph *self, cairo_t *cr, PangoLayout *layout, const CalMapEdge *edge,
            gint64 heaviest)
{
  gboolean is_central = edge->caller == 0 || edge->callee == 0;
  double thickness = 1 + (THICKEST_EDGE - 1.0) * edge->value / heaviest, head = 4 + thickness / 2;
  double x0 = port (self, edge->caller, edge->callee), x1 = port (self, edge->callee, edge->caller);
  double y0 = area_of (self, edge->caller).y + self->node_height, y1 = y0 + self->gap - 1;
  double bend = (y0 + y1 - head) / 2;

  cal_set_source (cr, is_central ? cal_widget_accent_colour (self, 0.65)
                                 : cal_widget_text_colour (self, 0.25));
  cairo_set_line_width (cr, thickness);
  cairo_move_to (cr, x0, y0);
  cairo_curve_to (cr, x0, bend, x1, bend, x1, y1 - head);
  cairo_stroke (cr);
  cairo_move_to (cr, x1, y1);
  cairo_rel_line_to (cr, -head, -head);
  cairo_rel_line_to (cr, 2 * head, 0);
  cairo_fill (cr);
  if (!is_central)
    return;

  /* The figure goes at the outer end, where edges are far apart, on the side away from the bend. */
  g_autofree char *value = cal_format_quantity (self->shown.map->unit, edge->value);
  gboolean is_call_in = edge->callee == 0;
  double x = is_call_in ? x0 : x1, room = NARROWEST_SLOT * cal_canvas_digit_width (self) / 2.0;
  gboolean goes_left = x < (is_call_in ? x1 : x0);

  pango_layout_set_alignment (layout, goes_left ? PANGO_ALIGN_RIGHT : PANGO_ALIGN_LEFT);
  cal_set_source (cr, cal_widget_text_colour (self, 0.9));
  cal_draw_text (cr, layout, value, goes_left ? x - head - 2 - room : x + head + 2,
                 is_call_in ? y0 + 1 : y1 - cal_canvas_line_height (self), room);
  if (edge->n_calls == CAL_ABSENT)
    return;

  g_autofree char *number = cal_format_quantity (CAL_UNIT_COUNT, edge->n_calls);
  g_autofree char *count = g_strconcat (number, "×", NULL);

  cal_set_source (cr, cal_widget_text_colour (self, 0.65));
  cal_draw_text (cr, layout, count, goes_left ? x - head - 2 - 2 * room : x + head + 2,
                 is_call_in ? y0 + 1 + cal_canvas_line_height (self)
                            : y1 - 2 * cal_canvas_line_height (self),
                 2 * room);
}

static void
paint_node (CalCallGraph *self, cairo_t *cr, PangoLayout *layout, guint index)
{
  const CalCallMap *map = self->shown.map;
  const CalMapNode *node = node_at (self, index);
  GdkRectangle area = area_of (self, index);
  gboolean is_dark = cal_widget_is_dark (self);
  int line = cal_canvas_line_height (self), room = area.width - 2 * PADDING;
  g_autofree char *total = cal_format_quantity (map->unit, node->total);
  g_autofree char *share = cal_format_share (node->total, map->whole);
  g_autofree char *cost
      = g_strdup_printf ("%s  %s%s", total, share, node->is_recursive ? " ↻" : "");

  trace_box (cr, area, 0);
  cal_set_source (cr, cal_rgba (cal_code_colour (node->kind, node->short_name, is_dark), 1));
  cairo_fill_preserve (cr);
  cal_set_source (cr, cal_widget_text_colour (self, index == 0 ? 1 : 0.15));
  cairo_set_line_width (cr, index == 0 ? 2 : 1);
  cairo_stroke (cr);

  pango_layout_set_alignment (layout, PANGO_ALIGN_CENTER);
  cal_set_source (cr, cal_rgba (is_dark ? 0xffffff : 0x1a1a1a, 1));
  cal_draw_text (cr, layout, cal_name_tail (node->short_name, room / cal_canvas_digit_width (self)),
                 area.x + PADDING, area.y + PADDING, room);
  cal_set_source (cr, cal_rgba (is_dark ? 0xffffff : 0x1a1a1a, 0.75));
  cal_draw_text (cr, layout, cost, area.x + PADDING, area.y + PADDING + line, room);

  guint left_out = map->n_left_out[node->layer];
  if (left_out > 0 && node->position + 1 == map->layer_sizes[node->layer]) {
    g_autofree char *more = g_strdup_printf (ngettext ("+%u more", "+%u more", left_out), left_out);

    pango_layout_set_alignment (layout, PANGO_ALIGN_RIGHT);
    cal_set_source (cr, cal_widget_text_colour (self, 0.6));
    cal_draw_text (cr, layout, more, area.x,
                   node->layer < CAL_MAP_CENTRE ? area.y - line : area.y + area.height, area.width);
  }
}

static void
paint (CalCanvas *canvas, cairo_t *cr, int width, int height)
{
  CalCallGraph *self = CAL_CALL_GRAPH (canvas);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), NULL);
  gint64 heaviest = 1;

  if (!self->shown.map)
    return;

  const GArray *edges = self->shown.map->edges;
  for (guint i = 0; i < edges->len; i++)
    heaviest = MAX (heaviest, CAL_AT (edges, CalMapEdge, i)->value);
  for (guint i = 0; i < edges->len; i++)
    paint_edge (self, cr, layout, CAL_AT (edges, CalMapEdge, i), heaviest);
  for (guint i = 0; i < n_nodes (self); i++)
    paint_node (self, cr, layout, i);
}

static void
overlay (CalCanvas *canvas, cairo_t *cr, int width, int height)
{
  CalCallGraph *self = CAL_CALL_GRAPH (canvas);

  if (self->hover < n_nodes (self))
    trace_box (cr, area_of (self, self->hover), 2);
  if (self->cursor != 0 && self->cursor < n_nodes (self))
    trace_box (cr, area_of (self, self->cursor), 2);
  cal_set_source (cr, cal_widget_accent_colour (self, 1));
  cairo_set_line_width (cr, 2);
  cairo_stroke (cr);
}

static CalKey
key_of (CalCallGraph *self, guint node)
{
  return CAL_KEY (CAL_LEVEL_FUNCTION, node_at (self, node)->function);
}

static gboolean
button_press_event (GtkWidget *widget, GdkEventButton *event)
{
  CalCallGraph *self = CAL_CALL_GRAPH (widget);
  guint node = node_under (self, event->x, event->y);

  if (node != CAL_NONE && event->type == GDK_BUTTON_PRESS) {
    if (event->button == GDK_BUTTON_PRIMARY)
      cal_canvas_activate (self, key_of (self, node));
    else if (event->button == GDK_BUTTON_SECONDARY)
      cal_canvas_select (self, key_of (self, node));
  }
  return GTK_WIDGET_CLASS (cal_call_graph_parent_class)->button_press_event (widget, event);
}

static gboolean
motion_notify_event (GtkWidget *widget, GdkEventMotion *event)
{
  CalCallGraph *self = CAL_CALL_GRAPH (widget);
  guint node = node_under (self, event->x, event->y);

  if (node != self->hover)
    gtk_widget_queue_draw (widget);
  self->hover = node;
  return FALSE;
}

static void
move_cursor (CalCallGraph *self, int down, int right)
{
  const CalMapNode *from = node_at (self, self->cursor);

  for (guint i = 0; i < n_nodes (self); i++)
    if (node_at (self, i)->layer == from->layer + down
        && node_at (self, i)->position == (down ? 0 : from->position + right))
      set_cursor (self, i);
}

static gboolean
key_press_event (GtkWidget *widget, GdkEventKey *event)
{
  CalCallGraph *self = CAL_CALL_GRAPH (widget);
  gboolean is_plain = self->shown.map && !(event->state & gtk_accelerator_get_default_mod_mask ());
  int down = (event->keyval == GDK_KEY_Down) - (event->keyval == GDK_KEY_Up);
  int right = (event->keyval == GDK_KEY_Right) - (event->keyval == GDK_KEY_Left);

  if (is_plain && (down || right))
    move_cursor (self, down, right);
  else if (is_plain && (event->keyval == GDK_KEY_Return || event->keyval == GDK_KEY_KP_Enter))
    cal_canvas_activate (self, key_of (self, self->cursor));
  else
    return GTK_WIDGET_CLASS (cal_call_graph_parent_class)->key_press_event (widget, event);
  return TRUE;
}

static gboolean
query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  CalCallGraph *self = CAL_CALL_GRAPH (widget);
  guint node = by_keyboard ? self->cursor : node_under (self, x, y);

  if (node >= n_nodes (self))
    return FALSE;

  g_autofree char *cost = describe_cost (self, node);
  GdkRectangle area = area_of (self, node);

  cal_tooltip_set_name (
      tooltip,
      cal_names_function (self->shown.map->run->names, node_at (self, node)->function)->name, cost);
  gtk_tooltip_set_tip_area (tooltip, &area);
  return TRUE;
}

static void
destroy (GtkWidget *widget)
{
  g_clear_pointer (&CAL_CALL_GRAPH (widget)->worker, cal_worker_free);
  mapping_clear (&CAL_CALL_GRAPH (widget)->shown);
  GTK_WIDGET_CLASS (cal_call_graph_parent_class)->destroy (widget);
}

static void
cal_call_graph_class_init (CalCallGraphClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  widget_class->destroy = destroy;
  widget_class->button_press_event = button_press_event;
  widget_class->motion_notify_event = motion_notify_event;
  widget_class->key_press_event = key_press_event;
  widget_class->query_tooltip = query_tooltip;
  CAL_CANVAS_CLASS (class)->lay_out = lay_out;
  CAL_CANVAS_CLASS (class)->paint = paint;
  CAL_CANVAS_CLASS (class)->overlay = overlay;
}

static void
cal_call_graph_init (CalCallGraph *self)
{
  self->worker = cal_worker_new (self);
  self->hover = CAL_NONE;
}
