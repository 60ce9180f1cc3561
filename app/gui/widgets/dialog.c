#include "widgets/dialog.h"

#include <glib/gi18n.h>

#define GRID "cal-grid"
#define DATA "cal-data"
#define LEAST_WIDTH 340

/* A view that is closed is in no window. */
static GtkWindow *
window_of (gpointer widget)
{
  GtkWidget *window = gtk_widget_get_ancestor (widget, GTK_TYPE_WINDOW);

  return window
             ? GTK_WINDOW (window)
             : gtk_application_get_active_window (GTK_APPLICATION (g_application_get_default ()));
}

static void
responded (GtkWidget *dialog, int response, CalAcceptFunc accepted)
{
  gtk_widget_hide (dialog);
  if (response == GTK_RESPONSE_ACCEPT)
    accepted (dialog, cal_dialog_get (dialog, DATA));
  gtk_widget_destroy (dialog);
}

GtkWidget *
cal_dialog_new (gpointer parent, const char *title, const char *accept, CalAcceptFunc accepted,
                gpointer data, GDestroyNotify free_data)
{
  GtkWidget *dialog = gtk_dialog_new_with_buttons (
      title, window_of (parent),
      GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT | GTK_DIALOG_USE_HEADER_BAR, _ ("_Cancel"),
      GTK_RESPONSE_CANCEL, accept, GTK_RESPONSE_ACCEPT, NULL);
  GtkWidget *grid = g_object_new (GTK_TYPE_GRID, "visible", TRUE, "margin", 18, "row-spacing", 12,
                                  "column-spacing", 12, "width-request", LEAST_WIDTH, "orientation",
                                  GTK_ORIENTATION_VERTICAL, NULL);

  gtk_window_set_resizable (GTK_WINDOW (dialog), FALSE);
  gtk_dialog_set_default_response (GTK_DIALOG (dialog), GTK_RESPONSE_ACCEPT);
  gtk_container_add (GTK_CONTAINER (gtk_dialog_get_content_area (GTK_DIALOG (dialog))), grid);
  g_object_set_data (G_OBJECT (dialog), GRID, grid);
  g_object_set_data_full (G_OBJECT (dialog), DATA, data, free_data);
  g_signal_connect_after (dialog, "response", G_CALLBACK (responded), accepted);
  return dialog;
}

GtkWidget *
cal_dialog_add (GtkWidget *dialog, const char *id, const char *label, GtkWidget *widget)
{
  GtkGrid *grid = cal_dialog_get (dialog, GRID);
  GtkWidget *caption = label ? g_object_new (GTK_TYPE_LABEL, "visible", TRUE, "label", label,
                                             "xalign", 1.0, "mnemonic-widget", widget, NULL)
                             : NULL;

  g_object_set (widget, "visible", TRUE, "hexpand", TRUE, NULL);
  gtk_grid_attach_next_to (grid, label ? caption : widget, NULL, GTK_POS_BOTTOM, label ? 1 : 2, 1);
  if (label) {
    gtk_grid_attach_next_to (grid, widget, caption, GTK_POS_RIGHT, 1, 1);
    cal_set_accessible_name (widget, label);
  }
  if (id)
    g_object_set_data (G_OBJECT (dialog), id, widget);
  return widget;
}

void
cal_dialog_add_text (GtkWidget *dialog, const char *text, const char *style)
{
  g_object_set (cal_dialog_add (dialog, NULL, NULL, cal_paragraph_new (text, style)), "width-chars",
                CAL_DIALOG_CHARS, "max-width-chars", CAL_DIALOG_CHARS, NULL);
}

gpointer
cal_dialog_get (GtkWidget *dialog, const char *id)
{
  return g_object_get_data (G_OBJECT (dialog), id);
}
