#include "widgets/code-view.h"

#include "widgets/code-gutter.h"
#include "widgets/support.h"

#define ROWS_AT_ONCE 1000
#define MOST_ROWS_AT_ONCE 6000
#define STEADY_FRAMES 3
#define MOST_FRAMES 120

struct _CalCodeView {
  GtkSourceView parent;
  GtkTextBuffer *buffer;
  GtkTextTag *remark, *nudge;
  CalCodeGutter *gutter;
  GMenuModel *menu;
  CalCodeText *code;
  guint n_loaded; /* rows in the buffer */
  guint loader, steerer;
  guint frames_left, frames_steady;
  guint row;
  gboolean is_fresh; /* the text is new, and has not been scrolled yet */
  gboolean is_quiet; /* the cursor is being moved, and not by the user */
};

G_DEFINE_FINAL_TYPE (CalCodeView, cal_code_view, GTK_SOURCE_TYPE_VIEW)

static guint row_chosen;

void
cal_code_view_set_up (CalCodeView *self, const char *name, GMenuModel *menu)
{
  cal_set_accessible_name (GTK_WIDGET (self), name);
  g_set_object (&self->menu, menu);
}

const CalCodeText *
cal_code_view_code (CalCodeView *self)
{
  return self->code;
}

guint
cal_code_view_row (CalCodeView *self)
{
  return self->row;
}

static void
set_row (CalCodeView *self, guint row)
{
  g_autofree char *description
      = row == CAL_NONE ? g_strdup ("") : cal_code_text_describe (self->code, row);

  self->row = row;
  cal_widget_set_accessible_description (self, description);
  cal_code_gutter_set_cursor (self->gutter, row);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
centre_cursor (CalCodeView *self)
{
  GtkTextMark *cursor = gtk_text_buffer_get_insert (self->buffer);
  GtkTextIter start, end;

  /* While lines remain to be laid out, GTK puts a scroll off until the text next changes size. */
  gtk_text_buffer_get_iter_at_mark (self->buffer, &start, cursor);
  end = start;
  gtk_text_iter_forward_char (&end);
  gtk_text_buffer_apply_tag (self->buffer, self->nudge, &start, &end);
  gtk_text_buffer_remove_tag (self->buffer, self->nudge, &start, &end);
  gtk_text_view_scroll_to_mark (GTK_TEXT_VIEW (self), cursor, 0, TRUE, 1, 0.5);
}

/* How many rows the current one is below the middle of the view, and how many fit either side. */
static int
distance_from_middle (CalCodeView *self, int *half)
{
  GdkRectangle visible;
  GtkTextIter middle;

  gtk_text_view_get_visible_rect (GTK_TEXT_VIEW (self), &visible);
  gtk_text_view_get_line_at_y (GTK_TEXT_VIEW (self), &middle, visible.y + visible.height / 2, NULL);
  *half = visible.height / cal_widget_line_height (self) / 2;
  return (int)self->row - gtk_text_iter_get_line (&middle);
}

/* Lines have no height until they are laid out, and those above the row then push it away. */
static gboolean
is_laid_out (CalCodeView *self)
{
  GdkRectangle visible;

  gtk_text_view_get_visible_rect (GTK_TEXT_VIEW (self), &visible);
  return visible.y + visible.height >= 0.9 * self->row * cal_widget_line_height (self);
}

/* A text view lays its lines out bit by bit, and a scroll made meanwhile can land anywhere. So this
 * scrolls at each frame, until the row has stayed in place for a few. */
static gboolean
steer (GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
  CalCodeView *self = CAL_CODE_VIEW (widget);
  int half, distance = abs (distance_from_middle (self, &half));
  gboolean is_near_end = (int)self->row < half || self->row + half >= self->n_loaded;

  if (self->row >= self->n_loaded || --self->frames_left == 0
      || self->frames_steady == STEADY_FRAMES) {
    self->steerer = 0;
    return G_SOURCE_REMOVE;
  }
  if (half > 0 && distance <= (is_near_end ? half : 1)) {
    self->frames_steady += is_laid_out (self);
  } else {
    self->frames_steady = 0;
    centre_cursor (self);
  }
  return G_SOURCE_CONTINUE;
}

static void
scroll_to_row (CalCodeView *self)
{
  int half, distance = distance_from_middle (self, &half);

  if (!self->is_fresh && ABS (distance) < half)
    return;
  self->is_fresh = FALSE;
  self->frames_steady = 0;
  self->frames_left = MOST_FRAMES;
  if (!self->steerer)
    self->steerer = gtk_widget_add_tick_callback (GTK_WIDGET (self), steer, NULL, NULL);
}

static void
stop_steering (CalCodeView *self)
{
  if (self->steerer)
    gtk_widget_remove_tick_callback (GTK_WIDGET (self), self->steerer);
  self->steerer = 0;
}

static gboolean
scroll_event (GtkWidget *widget, GdkEventScroll *event)
{
  stop_steering (CAL_CODE_VIEW (widget));
  return FALSE;
}

static void
place_cursor (CalCodeView *self)
{
  GtkTextIter iter;

  if (self->row >= self->n_loaded)
    return;
  gtk_text_buffer_get_iter_at_mark (self->buffer, &iter, gtk_text_buffer_get_insert (self->buffer));
  if ((guint)gtk_text_iter_get_line (&iter) != self->row) {
    self->is_quiet = TRUE;
    gtk_text_buffer_get_iter_at_line (self->buffer, &iter, self->row);
    gtk_text_buffer_place_cursor (self->buffer, &iter);
    self->is_quiet = FALSE;
  }
  scroll_to_row (self);
}

static void
dim_remark (CalCodeView *self, guint row)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_iter_at_line_index (self->buffer, &start, row,
                                          cal_code_text_row (self->code, row)->remark);
  end = start;
  gtk_text_iter_forward_to_line_end (&end);
  gtk_text_buffer_apply_tag (self->buffer, self->remark, &start, &end);
}

static gboolean
load_more (gpointer data)
{
  CalCodeView *self = data;
  const CalCodeText *code = self->code;
  guint first = self->n_loaded, end = MIN (first + ROWS_AT_ONCE, code->rows->len);
  gsize from = first ? cal_code_text_row (code, first)->start : 0;
  gsize to = end < code->rows->len ? cal_code_text_row (code, end)->start : code->text->len;
  GtkTextIter iter;

  self->is_quiet = TRUE;
  gtk_text_buffer_get_end_iter (self->buffer, &iter);
  gtk_text_buffer_insert (self->buffer, &iter, code->text->str + from, to - from);
  if (first == 0) {
    gtk_text_buffer_get_start_iter (self->buffer, &iter);
    gtk_text_buffer_place_cursor (self->buffer, &iter);
  }
  self->is_quiet = FALSE;
  self->n_loaded = end;
  for (guint row = first; row < end; row++)
    if (cal_code_text_row (code, row)->remark != CAL_NONE)
      dim_remark (self, row);
  if (self->row >= first)
    place_cursor (self);
  if (end < code->rows->len)
    return G_SOURCE_CONTINUE;
  self->loader = 0;
  return G_SOURCE_REMOVE;
}

void
cal_code_view_go_to (CalCodeView *self, guint row)
{
  set_row (self, row);
  /* Otherwise the top of the text would show for a moment. */
  while (self->loader && row < MOST_ROWS_AT_ONCE && row >= self->n_loaded) {
    guint loader = self->loader;

    if (!load_more (self))
      g_source_remove (loader);
  }
  place_cursor (self);
}

static GtkSourceLanguage *
language_of (const char *path)
{
  GtkSourceLanguageManager *manager = gtk_source_language_manager_get_default ();
  g_autofree char *name = g_path_get_basename (path);

  /* Headers are as often C++ as C, and those of its library have no suffix or a rare one. */
  if (!strchr (name, '.') || g_str_has_suffix (name, ".h") || g_str_has_suffix (name, ".tcc"))
    return gtk_source_language_manager_get_language (manager, "cpp");
  return gtk_source_language_manager_guess_language (manager, name, NULL);
}

/* Reading a language's definition takes a while, so the text is shown first. */
static gboolean
highlight (gpointer data)
{
  CalCodeView *self = data;

  if (self->code && self->code->path)
    gtk_source_buffer_set_language (GTK_SOURCE_BUFFER (self->buffer),
                                    language_of (self->code->path));
  return G_SOURCE_REMOVE;
}

void
cal_code_view_set_code (CalCodeView *self, CalCodeText *code)
{
  g_autoptr (CalCodeText) old = self->code;

  self->code = cal_code_text_ref (code);
  cal_code_gutter_set_code (self->gutter, code);
  if (old && old->rows->len == code->rows->len && g_string_equal (old->text, code->text)) {
    set_row (self, self->row);
    return;
  }

  g_clear_handle_id (&self->loader, g_source_remove);
  set_row (self, CAL_NONE);
  self->n_loaded = 0;
  self->is_fresh = TRUE;
  self->is_quiet = TRUE;
  gtk_text_buffer_set_text (self->buffer, "", 0);
  if (load_more (self))
    self->loader = g_idle_add_full (GTK_TEXT_VIEW_PRIORITY_VALIDATE - 1, load_more, self, NULL);
  g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, highlight, g_object_ref (self), g_object_unref);
}

static void
on_cursor_moved (CalCodeView *self)
{
  GtkTextIter iter;

  if (self->is_quiet || !self->code)
    return;
  gtk_text_buffer_get_iter_at_mark (self->buffer, &iter, gtk_text_buffer_get_insert (self->buffer));

  guint row = gtk_text_iter_get_line (&iter);
  if (row != self->row && row < self->code->rows->len) {
    stop_steering (self);
    set_row (self, row);
    g_signal_emit (self, row_chosen, 0);
  }
}

static void
tint_row (CalCodeView *self, cairo_t *cr, guint index, const GdkRectangle *area)
{
  const CalCodeRow *row = cal_code_text_row (self->code, index);
  gint64 linked
      = self->row == CAL_NONE ? CAL_ABSENT : cal_code_text_row (self->code, self->row)->source_line;
  GdkRGBA colour;

  if (index == self->row)
    colour = cal_widget_accent_colour (self, 0.26);
  else if (linked != CAL_ABSENT && row->source_line == linked)
    colour = cal_widget_accent_colour (self, 0.11);
  else if (row->self > 0)
    colour = cal_heat_colour (0.03 + 0.2 * row->self / self->code->greatest_self);
  else
    return;
  cal_fill_rectangle (cr, colour, area->x, area->y, area->width, area->height);
}

static void
draw_layer (GtkTextView *view, GtkTextViewLayer layer, cairo_t *cr)
{
  CalCodeView *self = CAL_CODE_VIEW (view);
  GdkRectangle clip;
  GtkTextIter iter;

  GTK_TEXT_VIEW_CLASS (cal_code_view_parent_class)->draw_layer (view, layer, cr);
  if (layer != GTK_TEXT_VIEW_LAYER_BELOW_TEXT || !self->code
      || !gdk_cairo_get_clip_rectangle (cr, &clip))
    return;

  GdkRectangle area = clip;
  gtk_text_view_get_line_at_y (view, &iter, clip.y, NULL);
  for (guint row = gtk_text_iter_get_line (&iter); row < self->n_loaded; row++) {
    gtk_text_iter_set_line (&iter, row);
    gtk_text_view_get_line_yrange (view, &iter, &area.y, &area.height);
    if (area.y > clip.y + clip.height || area.height == 0)
      break;
    tint_row (self, cr, row, &area);
  }
}

/* The usual items are mostly for editing, so they give way. */
static void
on_populate_popup (CalCodeView *self, GtkWidget *popup)
{
  g_autoptr (GMenu) model = g_menu_new ();

  if (!GTK_IS_MENU (popup))
    return;
  if (self->menu)
    g_menu_append_section (model, NULL, self->menu);
  g_menu_append_section (model, NULL, cal_analyze_menu ("code"));
  gtk_menu_shell_bind_model (GTK_MENU_SHELL (popup), G_MENU_MODEL (model), NULL, TRUE);
}

static gboolean
button_press_event (GtkWidget *widget, GdkEventButton *event)
{
  CalCodeView *self = CAL_CODE_VIEW (widget);
  GtkTextView *view = GTK_TEXT_VIEW (widget);

  if (gdk_event_triggers_context_menu ((GdkEvent *)event)
      && !gtk_text_buffer_get_has_selection (self->buffer)) {
    GtkTextIter iter;
    int y;

    gtk_text_view_window_to_buffer_coords (view, GTK_TEXT_WINDOW_TEXT, 0, event->y, NULL, &y);
    gtk_text_view_get_line_at_y (view, &iter, y, NULL);
    gtk_text_buffer_place_cursor (self->buffer, &iter);
  }
  return GTK_WIDGET_CLASS (cal_code_view_parent_class)->button_press_event (widget, event);
}

static void
copy (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_signal_emit_by_name (self, "copy-clipboard");
}

static void
save (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  if (CAL_CODE_VIEW (self)->code)
    cal_save_table (self, CAL_CODE_VIEW (self)->code->table);
}

static void
style_updated (GtkWidget *widget)
{
  CalCodeView *self = CAL_CODE_VIEW (widget);

  GTK_WIDGET_CLASS (cal_code_view_parent_class)->style_updated (widget);
  if (!self->gutter)
    return;

  GtkSourceStyleScheme *scheme = gtk_source_style_scheme_manager_get_scheme (
      gtk_source_style_scheme_manager_get_default (),
      cal_widget_is_dark (self) ? "oblivion" : "tango");

  gtk_source_buffer_set_style_scheme (GTK_SOURCE_BUFFER (self->buffer), scheme);
  cal_code_gutter_set_code (self->gutter, self->code);
}

static void
constructed (GObject *object)
{
  CalCodeView *self = CAL_CODE_VIEW (object);

  G_OBJECT_CLASS (cal_code_view_parent_class)->constructed (object);
  g_object_set (self, "editable", FALSE, "monospace", TRUE, "tab-width", 4, "left-margin", 4,
                "accepts-tab", FALSE, NULL);
  self->buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self));
  g_object_set (self->buffer, "max-undo-levels", 0, "highlight-matching-brackets", FALSE, NULL);
  self->remark = gtk_text_buffer_create_tag (self->buffer, NULL, "foreground", "#8a8a8a", NULL);
  self->nudge = gtk_text_buffer_create_tag (self->buffer, NULL, "rise", 0, NULL);
  self->gutter = g_object_new (CAL_TYPE_CODE_GUTTER, NULL);
  gtk_source_gutter_insert (
      gtk_source_view_get_gutter (GTK_SOURCE_VIEW (self), GTK_TEXT_WINDOW_LEFT),
      GTK_SOURCE_GUTTER_RENDERER (self->gutter), 0);
  g_signal_connect_object (self->buffer, "notify::cursor-position", G_CALLBACK (on_cursor_moved),
                           self, G_CONNECT_SWAPPED);
}

static void
dispose (GObject *object)
{
  CalCodeView *self = CAL_CODE_VIEW (object);

  if (self->gutter)
    cal_code_gutter_set_code (g_steal_pointer (&self->gutter), NULL);
  g_clear_handle_id (&self->loader, g_source_remove);
  stop_steering (self);
  g_clear_pointer (&self->code, cal_code_text_unref);
  g_clear_object (&self->menu);
  G_OBJECT_CLASS (cal_code_view_parent_class)->dispose (object);
}

static void
cal_code_view_class_init (CalCodeViewClass *class)
{
  G_OBJECT_CLASS (class)->constructed = constructed;
  G_OBJECT_CLASS (class)->dispose = dispose;
  GTK_WIDGET_CLASS (class)->style_updated = style_updated;
  GTK_WIDGET_CLASS (class)->button_press_event = button_press_event;
  GTK_WIDGET_CLASS (class)->scroll_event = scroll_event;
  GTK_TEXT_VIEW_CLASS (class)->draw_layer = draw_layer;
  row_chosen = g_signal_new ("row-chosen", CAL_TYPE_CODE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                             NULL, G_TYPE_NONE, 0);
}

static void
cal_code_view_init (CalCodeView *self)
{
  static const GActionEntry actions[] = { { "copy", copy }, { "save", save } };

  self->row = CAL_NONE;
  cal_widget_add_class (GTK_WIDGET (self), "code");
  cal_widget_add_actions (self, "code", actions, G_N_ELEMENTS (actions), self);
  g_signal_connect_after (self, "populate-popup", G_CALLBACK (on_populate_popup), NULL);
}
