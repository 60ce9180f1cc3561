#include "widgets/support.h"

#include "formats/writers.h"

#include <glib/gi18n.h>

#define LONGEST_TOOLTIP 1200

void
cal_widget_set_accessible_description (gpointer widget, const char *description)
{
  atk_object_set_description (gtk_widget_get_accessible (widget), description);
}

void
cal_name_icon_buttons (GtkWidget *widget)
{
  g_autofree char *tooltip = gtk_widget_get_tooltip_text (widget);

  if (GTK_IS_BUTTON (widget) && GTK_IS_IMAGE (gtk_bin_get_child (GTK_BIN (widget))) && tooltip)
    cal_set_accessible_name (widget, tooltip);
  else if (GTK_IS_CONTAINER (widget))
    gtk_container_foreach (GTK_CONTAINER (widget), (GtkCallback)(GCallback)cal_name_icon_buttons,
                           NULL);
}

GdkRGBA
cal_widget_text_colour (gpointer widget, double alpha)
{
  GtkStyleContext *style = gtk_widget_get_style_context (widget);
  GdkRGBA colour;

  gtk_style_context_get_color (style, gtk_style_context_get_state (style), &colour);
  colour.alpha = alpha;
  return colour;
}

gboolean
cal_widget_is_dark (gpointer widget)
{
  GdkRGBA text = cal_widget_text_colour (widget, 1), base;

  if (gtk_style_context_lookup_color (gtk_widget_get_style_context (widget), "theme_base_color",
                                      &base))
    return base.red + base.green + base.blue < 1.5;
  return text.red + text.green + text.blue > 1.5;
}

GdkRGBA
cal_rgba (guint32 rgb, double alpha)
{
  return (GdkRGBA){ (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0, (rgb & 0xff) / 255.0, alpha };
}

GdkRGBA
cal_widget_accent_colour (gpointer widget, double alpha)
{
  /* Themes' own selection colours go under text, and are too faint for lines on a dark ground. */
  return cal_rgba (cal_widget_is_dark (widget) ? 0x62a0ea : 0x1c71d8, alpha);
}

GdkRGBA
cal_heat_colour (double alpha)
{
  return cal_rgba (0xf57c1f, alpha);
}

void
cal_set_source (cairo_t *cr, GdkRGBA colour)
{
  gdk_cairo_set_source_rgba (cr, &colour);
}

void
cal_fill_rectangle (cairo_t *cr, GdkRGBA colour, double x, double y, double width, double height)
{
  cal_set_source (cr, colour);
  cairo_rectangle (cr, x, y, width, height);
  cairo_fill (cr);
}

static PangoRectangle
measure_digit (gpointer widget)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, "0");
  PangoRectangle size;

  pango_layout_get_pixel_extents (layout, NULL, &size);
  return size;
}

int
cal_widget_line_height (gpointer widget)
{
  return measure_digit (widget).height;
}

int
cal_widget_digit_width (gpointer widget)
{
  return measure_digit (widget).width;
}

void
cal_draw_text (cairo_t *cr, PangoLayout *layout, const char *text, double x, double y, double width)
{
  pango_layout_set_text (layout, text, -1);
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_width (layout, MAX (width, 0) * PANGO_SCALE);
  cairo_move_to (cr, x, y);
  pango_cairo_show_layout (cr, layout);
}

const char *
cal_name_tail (const char *name, int room)
{
  const char *scope_end;

  while (g_utf8_strlen (name, -1) > room && (scope_end = strstr (name, "::")) && scope_end[2])
    name = scope_end + 2;
  return name;
}

GMenuModel *
cal_analyze_menu (const char *id)
{
  static GtkBuilder *menus;

  if (!menus)
    menus = gtk_builder_new_from_resource (CAL_ANALYZE_RESOURCE ("menus.ui"));
  return G_MENU_MODEL (gtk_builder_get_object (menus, id));
}

GActionMap *
cal_widget_add_actions (gpointer widget, const char *prefix, const GActionEntry *entries,
                        guint n_entries, gpointer data)
{
  g_autoptr (GSimpleActionGroup) group = g_simple_action_group_new ();

  g_action_map_add_action_entries (G_ACTION_MAP (group), entries, n_entries, data);
  gtk_widget_insert_action_group (widget, prefix, G_ACTION_GROUP (group));
  return G_ACTION_MAP (group);
}

guint
cal_key_signal_new (gpointer class, const char *name)
{
  return g_signal_new (name, G_TYPE_FROM_CLASS (class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                       G_TYPE_NONE, 1, G_TYPE_UINT64);
}

void
cal_tooltip_set_name (GtkTooltip *tooltip, const char *text, const char *detail)
{
  gboolean is_long = g_utf8_strlen (text, -1) > LONGEST_TOOLTIP;
  g_autofree char *start = is_long ? g_utf8_substring (text, 0, LONGEST_TOOLTIP) : g_strdup (text);
  g_autofree char *all
      = g_markup_printf_escaped ("<small>%s%s</small>%s<small><b>%s</b></small>", start,
                                 is_long ? "…" : "", detail ? "\n" : "", detail ? detail : "");
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", all, "use-markup", TRUE, "wrap", TRUE,
                                   "wrap-mode", PANGO_WRAP_WORD_CHAR, "max-width-chars", 60,
                                   "xalign", 0.0, "visible", TRUE, NULL);

  gtk_tooltip_set_custom (tooltip, label);
}

void
cal_popup_menu (gpointer widget, GMenuModel *first, GMenuModel *second)
{
  g_autoptr (GMenu) model = g_menu_new ();
  g_autoptr (GdkEvent) event = gtk_get_current_event ();

  if (first)
    g_menu_append_section (model, NULL, first);
  if (second)
    g_menu_append_section (model, NULL, second);

  GtkWidget *menu = gtk_menu_new_from_model (G_MENU_MODEL (model));

  gtk_menu_attach_to_widget (GTK_MENU (menu), widget, NULL);
  g_signal_connect (menu, "selection-done", G_CALLBACK (gtk_widget_destroy), NULL);
  if (event && event->type == GDK_BUTTON_PRESS) {
    gtk_menu_popup_at_pointer (GTK_MENU (menu), event);
  } else {
    gtk_menu_popup_at_widget (GTK_MENU (menu), widget, GDK_GRAVITY_CENTER, GDK_GRAVITY_NORTH_WEST,
                              event);
    gtk_menu_shell_select_first (GTK_MENU_SHELL (menu), FALSE);
  }
}

static GtkWindow *
window_of (gpointer widget)
{
  return (GtkWindow *)gtk_widget_get_ancestor (widget, GTK_TYPE_WINDOW);
}

void
cal_show_error (gpointer widget, const char *title, const char *message)
{
  GtkWidget *dialog = gtk_message_dialog_new (window_of (widget),
                                              GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT,
                                              GTK_MESSAGE_ERROR, GTK_BUTTONS_CLOSE, "%s", title);

  gtk_message_dialog_format_secondary_text (GTK_MESSAGE_DIALOG (dialog), "%s", message);
  g_signal_connect (dialog, "response", G_CALLBACK (gtk_widget_destroy), NULL);
  gtk_widget_show (dialog);
}

typedef struct {
  CalExportFunc export;
  gpointer data;
  GDestroyNotify free_data;
  GFile *file;
} Saving;

static void
saving_free (gpointer data)
{
  Saving *saving = data;

  saving->free_data (saving->data);
  g_clear_object (&saving->file);
  g_free (saving);
}

static void
save (GTask *task, gpointer widget, gpointer data, GCancellable *cancel)
{
  Saving *saving = data;
  GError *error = NULL;
  g_autoptr (GBytes) bytes = saving->export(saving->data, &error);

  if (bytes
      && g_file_replace_contents (saving->file, g_bytes_get_data (bytes, NULL),
                                  g_bytes_get_size (bytes), NULL, FALSE, G_FILE_CREATE_NONE, NULL,
                                  NULL, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
saved (GObject *widget, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;

  if (!g_task_propagate_boolean (G_TASK (result), &error))
    cal_show_error (widget, _ ("The file could not be saved"), error->message);
}

static void
on_file_chosen (GtkFileChooser *chooser, int response, GTask *task)
{
  Saving *saving = g_task_get_task_data (task);

  if (response == GTK_RESPONSE_ACCEPT && (saving->file = gtk_file_chooser_get_file (chooser)))
    g_task_run_in_thread (task, save);
  else
    g_task_return_boolean (task, TRUE);
  g_object_unref (task);
  g_object_unref (chooser);
}

void
cal_save_as (gpointer widget, const char *suggested_name, CalExportFunc export, gpointer data,
             GDestroyNotify free_data)
{
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (
      _ ("Save As"), window_of (widget), GTK_FILE_CHOOSER_ACTION_SAVE, NULL, NULL);
  GTask *task = g_task_new (widget, NULL, saved, NULL);
  Saving saving = { export, data, free_data, NULL };

  g_task_set_task_data (task, g_memdup2 (&saving, sizeof saving), saving_free);
  gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (chooser), suggested_name);
  gtk_file_chooser_set_do_overwrite_confirmation (GTK_FILE_CHOOSER (chooser), TRUE);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  g_signal_connect (chooser, "response", G_CALLBACK (on_file_chosen), task);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}

static GBytes *
export_csv (gpointer table, GError **error)
{
  GString *text = g_string_new (NULL);

  cal_write_csv (text, table, ',');
  return g_string_free_to_bytes (text);
}

void
cal_save_table (gpointer widget, CalTable *table)
{
  g_autofree char *name = g_strconcat (table->id, ".csv", NULL);

  cal_save_as (widget, name, export_csv, cal_table_ref (table), (GDestroyNotify)cal_table_unref);
}
