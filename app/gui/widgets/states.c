#include "widgets/states.h"

#include "widgets/support.h"

#include <glib/gi18n.h>
#include <math.h>

#define TILE 6
#define SWATCH 12
#define BAR_HEIGHT 14

static cairo_pattern_t *
pattern_new (cairo_t *target, gpointer widget, CalThreadState state)
{
  cairo_surface_t *tile = cairo_surface_create_similar (cairo_get_target (target),
                                                        CAIRO_CONTENT_COLOR_ALPHA, TILE, TILE);
  cairo_t *cr = cairo_create (tile);
  cairo_pattern_t *pattern = cairo_pattern_create_for_surface (tile);
  guint32 purple = cal_widget_is_dark (widget) ? 0xdc8add : 0x9141ac;

  if (state == CAL_STATE_RUNNING) {
    cal_fill_rectangle (cr, cal_heat_colour (0.85), 0, 0, TILE, TILE);
  } else if (state == CAL_STATE_PREEMPTED) {
    cal_fill_rectangle (cr, cal_rgba (purple, 0.35), 0, 0, TILE, TILE);
    cal_set_source (cr, cal_rgba (purple, 0.9));
    cairo_set_line_width (cr, 1.5);
    for (int x = -TILE; x <= TILE; x += TILE) {
      cairo_move_to (cr, x - 1, TILE + 1);
      cairo_rel_line_to (cr, TILE + 2, -TILE - 2);
    }
    cairo_stroke (cr);
  } else if (state == CAL_STATE_BLOCKED) {
    cal_fill_rectangle (cr, cal_widget_accent_colour (widget, 0.4), 0, 0, TILE, TILE);
    for (int at = 0; at < TILE; at += TILE / 2)
      cal_fill_rectangle (cr, cal_widget_accent_colour (widget, 0.8), at, at, 2, 2);
  } else {
    cal_fill_rectangle (cr, cal_widget_text_colour (widget, 0.13), 0, 0, TILE, TILE);
  }
  cairo_pattern_set_extend (pattern, CAIRO_EXTEND_REPEAT);
  cairo_destroy (cr);
  cairo_surface_destroy (tile);
  return pattern;
}

void
cal_fill_state (cairo_t *cr, gpointer widget, CalThreadState state)
{
  cairo_pattern_t *pattern = pattern_new (cr, widget, state);

  cairo_set_source (cr, pattern);
  cairo_fill (cr);
  cairo_pattern_destroy (pattern);
}

static gboolean
draw_swatch (GtkWidget *swatch, cairo_t *cr, gpointer state)
{
  cairo_rectangle (cr, 0, 0, SWATCH, SWATCH);
  cal_fill_state (cr, swatch, GPOINTER_TO_UINT (state));
  return FALSE;
}

GtkWidget *
cal_state_key_new (CalThreadState state, GtkWidget *label)
{
  GtkWidget *swatch = g_object_new (GTK_TYPE_DRAWING_AREA, "width-request", SWATCH,
                                    "height-request", SWATCH, "valign", GTK_ALIGN_CENTER, NULL);
  GtkWidget *key = g_object_new (GTK_TYPE_BOX, "spacing", 4, "child", swatch, "tooltip-text",
                                 cal_state_help (state), NULL);

  g_signal_connect (swatch, "draw", G_CALLBACK (draw_swatch), GUINT_TO_POINTER (state));
  gtk_container_add (GTK_CONTAINER (key), label);
  gtk_widget_show_all (key);
  return key;
}

struct _CalStateBar {
  GtkBox parent;
  gint64 times[CAL_N_STATES], whole;
  GtkWidget *labels[CAL_N_STATES];
};

G_DEFINE_FINAL_TYPE (CalStateBar, cal_state_bar, GTK_TYPE_BOX)

static gboolean
draw_bar (GtkWidget *bar, cairo_t *cr, CalStateBar *self)
{
  double scale = (double)gtk_widget_get_allocated_width (bar) / MAX (self->whole, 1), x = 0;

  for (CalThreadState state = 0; state < CAL_N_STATES; state++) {
    double end = x + self->times[state] * scale;

    cairo_rectangle (cr, round (x), 0, round (end) - round (x), BAR_HEIGHT);
    cal_fill_state (cr, bar, state);
    x = end;
  }
  return FALSE;
}

void
cal_state_bar_set (CalStateBar *self, const gint64 times[CAL_N_STATES])
{
  self->whole = 0;
  for (CalThreadState state = 0; state < CAL_N_STATES; state++) {
    g_autofree char *time = cal_format_quantity (CAL_UNIT_NANOSECONDS, times[state]);
    g_autofree char *text = g_strdup_printf ("%s %s", cal_state_title (state), time);

    self->times[state] = times[state];
    self->whole += times[state];
    gtk_label_set_text (GTK_LABEL (self->labels[state]), text);
  }
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
cal_state_bar_class_init (CalStateBarClass *class)
{
}

static void
cal_state_bar_init (CalStateBar *self)
{
  GtkWidget *bar = g_object_new (GTK_TYPE_DRAWING_AREA, "height-request", BAR_HEIGHT, NULL);
  GtkWidget *legend = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 14);

  gtk_container_add (GTK_CONTAINER (legend),
                     g_object_new (GTK_TYPE_LABEL, "label", _ ("All threads"), "ellipsize",
                                   PANGO_ELLIPSIZE_END, "xalign", 0.0, "hexpand", TRUE, NULL));
  cal_widget_add_class (legend, "legend");
  for (CalThreadState state = 0; state < CAL_N_STATES; state++) {
    self->labels[state] = g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    gtk_container_add (GTK_CONTAINER (legend), cal_state_key_new (state, self->labels[state]));
  }
  g_object_set (self, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 3, "hexpand", FALSE,
                "child", bar, NULL);
  gtk_container_add (GTK_CONTAINER (self), legend);
  g_signal_connect (bar, "draw", G_CALLBACK (draw_bar), self);
}
