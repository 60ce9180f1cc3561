#include "diagnostics/fetch-dialog.h"

#include "collect/channel.h"
#include "model/units.h"
#include "settings.h"
#include "siblings.h"

#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>
#include <sys/socket.h>

#define SERVER_KEY "symbol-server"

struct _CalFetchDialog {
  GtkDialog parent_instance;
  GtkWidget *server, *progress, *outcome, *outcome_area, *fetch, *close;
  GPtrArray *operands;
  GSubprocess *process; /* while it runs */
  GCancellable *cancel;
};

G_DEFINE_TYPE (CalFetchDialog, cal_fetch_dialog, GTK_TYPE_DIALOG)

static guint fetched_signal;

static void
update (CalFetchDialog *self)
{
  gtk_widget_set_sensitive (
      self->fetch, !self->process && gtk_entry_get_text_length (GTK_ENTRY (self->server)) > 0);
  gtk_widget_set_sensitive (self->server, !self->process);
  gtk_widget_set_visible (self->progress, self->process != NULL);
}

static void
show_outcome (CalFetchDialog *self, const char *text)
{
  gtk_label_set_text (GTK_LABEL (self->outcome), text);
  gtk_widget_set_visible (self->outcome_area, *text);
  gtk_button_set_label (GTK_BUTTON (self->close), *text ? _ ("_Close") : _ ("_Cancel"));
  update (self);
}

static void
show_download (CalFetchDialog *self, const CalMessage *message)
{
  GtkProgressBar *bar = GTK_PROGRESS_BAR (self->progress);
  g_autofree char *module = g_utf8_make_valid (message->text, -1);
  g_autofree char *size = cal_format_quantity (CAL_UNIT_BYTES, message->size);
  g_autofree char *text = message->size
                              ? g_strdup_printf (_ ("Downloading %s for %s"), size, module)
                              : g_strdup_printf (_ ("Asking for %s…"), module);

  gtk_progress_bar_set_text (bar, text);
  gtk_progress_bar_set_fraction (bar, (double)message->done / MAX (message->size, 1));
}

static void
line_read (GObject *lines, GAsyncResult *result, gpointer data)
{
  g_autofree char *line
      = g_data_input_stream_read_line_finish (G_DATA_INPUT_STREAM (lines), result, NULL, NULL);
  g_auto (CalMessage) message = { 0 };
  CalFetchDialog *self = data;

  if (!line)
    return;
  if (cal_message_parse (line, &message, NULL))
    show_download (self, &message);
  g_data_input_stream_read_line_async (G_DATA_INPUT_STREAM (lines), G_PRIORITY_DEFAULT,
                                       self->cancel, line_read, self);
}

static void
ended (GObject *process, GAsyncResult *result, gpointer data)
{
  g_autofree char *said = NULL;
  CalFetchDialog *self = data;

  if (!g_subprocess_communicate_utf8_finish (G_SUBPROCESS (process), result, NULL, &said, NULL))
    return;

  g_autoptr (GString) text = g_string_new (g_strstrip (said));
  g_string_replace (text, "caliper: ", "", 0);
  g_clear_object (&self->process);
  show_outcome (self, text->str);
  g_signal_emit (self, fetched_signal, 0);
}

static void
start (CalFetchDialog *self)
{
  const char *server = gtk_entry_get_text (GTK_ENTRY (self->server));
  g_autofree char *caliper = cal_sibling_path ("caliper");
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autoptr (GSubprocessLauncher) launcher
      = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autoptr (GError) error = NULL;
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
    show_outcome (self, g_strerror (errno));
    return;
  }

  g_autoptr (GInputStream) stream = g_unix_input_stream_new (ends[0], TRUE);
  g_autoptr (GDataInputStream) lines = g_data_input_stream_new (stream);

  g_strv_builder_add_many (words, caliper, "fetch-symbols", "--control-fd", "3", "--server", server,
                           "--", NULL);
  for (guint i = 0; i < self->operands->len; i++)
    g_strv_builder_add (words, self->operands->pdata[i]);

  g_auto (GStrv) argv = g_strv_builder_end (words);
  g_subprocess_launcher_take_fd (launcher, ends[1], 3);
  self->process = g_subprocess_launcher_spawnv (launcher, (const char *const *)argv, &error);
  show_outcome (self, error ? error->message : "");
  if (error)
    return;
  g_settings_set_string (cal_gui_settings (), SERVER_KEY, server);
  g_data_input_stream_read_line_async (lines, G_PRIORITY_DEFAULT, self->cancel, line_read, self);
  g_subprocess_communicate_utf8_async (self->process, NULL, self->cancel, ended, self);
}

static void
cal_fetch_dialog_response (GtkDialog *dialog, int response)
{
  if (response == GTK_RESPONSE_ACCEPT)
    start (CAL_FETCH_DIALOG (dialog));
  else
    gtk_widget_destroy (GTK_WIDGET (dialog));
}

static char *
usual_server (void)
{
  g_autofree char *last = g_settings_get_string (cal_gui_settings (), SERVER_KEY);

  return *last ? g_steal_pointer (&last) : g_strdup (g_getenv ("DEBUGINFOD_URLS"));
}

GtkWidget *
cal_fetch_dialog_new (GtkWindow *parent, const char *project, const GArray *ids)
{
  CalFetchDialog *self
      = g_object_new (CAL_TYPE_FETCH_DIALOG, "transient-for", parent, "use-header-bar", TRUE, NULL);
  g_autofree char *server = usual_server ();

  for (guint i = 0; i < ids->len; i++)
    g_ptr_array_add (self->operands,
                     g_strdup_printf ("%s:%ld", project, (long)g_array_index (ids, gint64, i)));
  gtk_entry_set_text (GTK_ENTRY (self->server), server ? server : "");
  update (self);
  return GTK_WIDGET (self);
}

static void
cal_fetch_dialog_init (CalFetchDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->operands = g_ptr_array_new_with_free_func (g_free);
  self->cancel = g_cancellable_new ();
  g_signal_connect_swapped (self->server, "changed", G_CALLBACK (update), self);
}

static void
cal_fetch_dialog_destroy (GtkWidget *widget)
{
  CalFetchDialog *self = CAL_FETCH_DIALOG (widget);

  if (self->process)
    g_subprocess_send_signal (self->process, SIGTERM);
  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  g_clear_object (&self->process);
  g_clear_pointer (&self->operands, g_ptr_array_unref);
  GTK_WIDGET_CLASS (cal_fetch_dialog_parent_class)->destroy (widget);
}

static void
cal_fetch_dialog_class_init (CalFetchDialogClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  widget->destroy = cal_fetch_dialog_destroy;
  GTK_DIALOG_CLASS (klass)->response = cal_fetch_dialog_response;
  gtk_widget_class_set_template_from_resource (widget,
                                               "/org/opencaliper/Caliper/ui/fetch-dialog.ui");
  gtk_widget_class_bind_template_child (widget, CalFetchDialog, server);
  gtk_widget_class_bind_template_child (widget, CalFetchDialog, progress);
  gtk_widget_class_bind_template_child (widget, CalFetchDialog, outcome);
  gtk_widget_class_bind_template_child (widget, CalFetchDialog, outcome_area);
  gtk_widget_class_bind_template_child (widget, CalFetchDialog, fetch);
  gtk_widget_class_bind_template_child (widget, CalFetchDialog, close);
  fetched_signal = g_signal_new ("fetched", CAL_TYPE_FETCH_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}
