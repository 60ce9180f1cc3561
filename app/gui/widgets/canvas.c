#include "widgets/canvas.h"

#include "widgets/support.h"

typedef struct {
  GtkAdjustment *horizontal, *vertical;
  cairo_surface_t *picture;
  gboolean is_painted;
  GMenuModel *menu;
  int line_height, digit_width;
} CalCanvasPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (CalCanvas, cal_canvas, GTK_TYPE_DRAWING_AREA,
                                  G_ADD_PRIVATE (CalCanvas)
                                      G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, NULL))

enum {
  PROP_HADJUSTMENT = 1,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY,
};

static guint key_selected, key_activated;

static CalCanvasPrivate *
private_of (gpointer self)
{
  return cal_canvas_get_instance_private (self);
}

void
cal_canvas_set_up (gpointer self, const char *name, GMenuModel *menu)
{
  cal_set_accessible_name (GTK_WIDGET (self), name);
  g_set_object (&private_of (self)->menu, menu);
}

void
cal_canvas_repaint (gpointer self)
{
  private_of (self)->is_painted = FALSE;
  gtk_widget_queue_draw (self);
}

void
cal_canvas_set_content_height (gpointer self, int height)
{
  GtkAdjustment *vertical = private_of (self)->vertical;
  int page = gtk_widget_get_allocated_height (self);

  gtk_adjustment_configure (vertical,
                            CLAMP (gtk_adjustment_get_value (vertical), 0, MAX (height - page, 0)),
                            0, MAX (height, page), cal_canvas_line_height (self), page * 0.9, page);
  cal_canvas_repaint (self);
}

int
cal_canvas_scroll_offset (gpointer self)
{
  return gtk_adjustment_get_value (private_of (self)->vertical);
}

void
cal_canvas_scroll_to_show (gpointer self, double top, double bottom)
{
  gtk_adjustment_clamp_page (private_of (self)->vertical, top, bottom);
}

int
cal_canvas_line_height (gpointer self)
{
  return private_of (self)->line_height;
}

int
cal_canvas_digit_width (gpointer self)
{
  return private_of (self)->digit_width;
}

void
cal_canvas_select (gpointer self, guint64 key)
{
  g_signal_emit (self, key_selected, 0, key);
}

void
cal_canvas_activate (gpointer self, guint64 key)
{
  g_signal_emit (self, key_activated, 0, key);
}

static void
drop_picture (gpointer self)
{
  g_clear_pointer (&private_of (self)->picture, cairo_surface_destroy);
  cal_canvas_repaint (self);
}

static gboolean
draw (GtkWidget *widget, cairo_t *cr)
{
  CalCanvasPrivate *priv = private_of (widget);
  CalCanvasClass *class = CAL_CANVAS_GET_CLASS (widget);
  GtkStyleContext *style = gtk_widget_get_style_context (widget);
  int width = gtk_widget_get_allocated_width (widget);
  int height = gtk_widget_get_allocated_height (widget);

  if (!priv->picture)
    priv->picture = gdk_window_create_similar_surface (gtk_widget_get_window (widget),
                                                       CAIRO_CONTENT_COLOR, width, height);
  if (!priv->is_painted) {
    cairo_t *picture = cairo_create (priv->picture);

    gtk_render_background (style, picture, 0, 0, width, height);
    class->paint (CAL_CANVAS (widget), picture, width, height);
    cairo_destroy (picture);
    priv->is_painted = TRUE;
  }
  cairo_set_source_surface (cr, priv->picture, 0, 0);
  cairo_paint (cr);
  class->overlay (CAL_CANVAS (widget), cr, width, height);
  if (gtk_widget_has_visible_focus (widget))
    gtk_render_focus (style, cr, 0, 0, width, height);
  return FALSE;
}

static void
size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  gboolean is_resized = allocation->width != gtk_widget_get_allocated_width (widget)
                        || allocation->height != gtk_widget_get_allocated_height (widget);

  GTK_WIDGET_CLASS (cal_canvas_parent_class)->size_allocate (widget, allocation);
  if (is_resized) {
    drop_picture (widget);
    CAL_CANVAS_GET_CLASS (widget)->lay_out (CAL_CANVAS (widget));
  }
}

static void
style_updated (GtkWidget *widget)
{
  CalCanvasPrivate *priv = private_of (widget);
  int old_height = priv->line_height;

  GTK_WIDGET_CLASS (cal_canvas_parent_class)->style_updated (widget);
  priv->line_height = MAX (cal_widget_line_height (widget), 1);
  priv->digit_width = MAX (cal_widget_digit_width (widget), 1);
  cal_canvas_repaint (widget);
  if (priv->line_height != old_height && priv->vertical)
    CAL_CANVAS_GET_CLASS (widget)->lay_out (CAL_CANVAS (widget));
}

static void
unrealize (GtkWidget *widget)
{
  drop_picture (widget);
  GTK_WIDGET_CLASS (cal_canvas_parent_class)->unrealize (widget);
}

static gboolean
popup_menu (GtkWidget *widget)
{
  const char *own = CAL_CANVAS_GET_CLASS (widget)->menu;

  cal_popup_menu (widget, private_of (widget)->menu, own ? cal_analyze_menu (own) : NULL);
  return TRUE;
}

static gboolean
button_press_event (GtkWidget *widget, GdkEventButton *event)
{
  if (event->button > GDK_BUTTON_SECONDARY)
    return FALSE;
  gtk_widget_grab_focus (widget);
  if (gdk_event_triggers_context_menu ((GdkEvent *)event))
    popup_menu (widget);
  return TRUE;
}

static void
set_vertical (CalCanvas *self, GtkAdjustment *adjustment)
{
  CalCanvasPrivate *priv = private_of (self);

  if (priv->vertical)
    g_signal_handlers_disconnect_by_data (priv->vertical, self);
  g_clear_object (&priv->vertical);
  priv->vertical
      = g_object_ref_sink (adjustment ? adjustment : gtk_adjustment_new (0, 0, 0, 0, 0, 0));
  g_signal_connect_object (priv->vertical, "value-changed", G_CALLBACK (cal_canvas_repaint), self,
                           G_CONNECT_SWAPPED);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id == PROP_VADJUSTMENT)
    set_vertical (CAL_CANVAS (object), g_value_get_object (value));
  else if (id == PROP_HADJUSTMENT)
    g_set_object (&private_of (object)->horizontal, g_value_get_object (value));
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id == PROP_VADJUSTMENT)
    g_value_set_object (value, private_of (object)->vertical);
  else if (id == PROP_HADJUSTMENT)
    g_value_set_object (value, private_of (object)->horizontal);
  else
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
}

static void
finalize (GObject *object)
{
  g_clear_object (&private_of (object)->horizontal);
  g_clear_object (&private_of (object)->vertical);
  g_clear_object (&private_of (object)->menu);
  G_OBJECT_CLASS (cal_canvas_parent_class)->finalize (object);
}

static void
cal_canvas_class_init (CalCanvasClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  widget_class->draw = draw;
  widget_class->size_allocate = size_allocate;
  widget_class->style_updated = style_updated;
  widget_class->unrealize = unrealize;
  widget_class->popup_menu = popup_menu;
  widget_class->button_press_event = button_press_event;
  gtk_widget_class_set_accessible_role (widget_class, ATK_ROLE_CHART);
  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
  key_selected = cal_key_signal_new (class, "key-selected");
  key_activated = cal_key_signal_new (class, "key-activated");
}

static void
cal_canvas_init (CalCanvas *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  private_of (self)->line_height = private_of (self)->digit_width = 1;
  g_object_set (self, "visible", TRUE, "can-focus", TRUE, "has-tooltip", TRUE, NULL);
  gtk_widget_add_events (widget, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK
                                     | GDK_POINTER_MOTION_MASK | GDK_LEAVE_NOTIFY_MASK
                                     | GDK_SCROLL_MASK | GDK_SMOOTH_SCROLL_MASK);
  cal_widget_add_class (widget, GTK_STYLE_CLASS_VIEW);
  cal_widget_add_class (widget, "canvas");
  g_signal_connect (self, "notify::scale-factor", G_CALLBACK (drop_picture), NULL);
}
