#include "diagnostics/permit.h"

#include <glib/gi18n.h>

#define SYSCTL "/sbin/sysctl"
#define DISMISSED 126 /* pkexec's status when the user closes its dialog */

typedef struct {
  const char *settings, *effect;
} Permit;

static const Permit permits[] = {
  { "kernel.perf_event_paranoid=2",
    N_ ("Every user of this machine can then sample their own programs with perf events. Some "
        "distributions forbid that, as it exposes more of the kernel to attack.") },
  { "kernel.perf_event_paranoid=1",
    N_ ("Every user of this machine can then sample their own programs inside the kernel too, "
        "which shows them kernel addresses.") },
  { "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1",
    N_ ("Every user of this machine can then read the addresses of the kernel’s functions, and "
        "sample their own programs inside the kernel.") },
  { "kernel.perf_event_mlock_kb=8192", N_ ("Every user of this machine can then lock 8 MB of "
                                           "sample buffers in memory for each CPU.") },
  { "kernel.yama.ptrace_scope=0", N_ ("Any program can then read and change the memory of the "
                                      "other programs of the same user.") },
};

typedef struct {
  const Permit *permit;
  void (*changed) (gpointer);
  gpointer owner; /* outlives the button */
} Request;

static GtkWidget *
new_dialog (GtkWidget *button, GtkMessageType type, const char *title, const char *text)
{
  GtkWidget *dialog = gtk_message_dialog_new (GTK_WINDOW (gtk_widget_get_toplevel (button)),
                                              GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT,
                                              type, GTK_BUTTONS_NONE, "%s", title);

  gtk_message_dialog_format_secondary_text (GTK_MESSAGE_DIALOG (dialog), "%s", text);
  g_signal_connect_after (dialog, "response", G_CALLBACK (gtk_widget_destroy), NULL);
  return dialog;
}

static void
show_failure (GtkWidget *button, const char *cause)
{
  GtkWidget *dialog
      = new_dialog (button, GTK_MESSAGE_ERROR, _ ("The setting was not changed"), cause);

  gtk_dialog_add_button (GTK_DIALOG (dialog), _ ("_Close"), GTK_RESPONSE_CLOSE);
  gtk_widget_show (dialog);
}

static void
ended (GObject *object, GAsyncResult *result, gpointer data)
{
  GSubprocess *process = G_SUBPROCESS (object);
  g_autoptr (GtkWidget) button = data;
  const Request *request = g_object_get_data (data, "request");
  g_autoptr (GError) error = NULL;
  g_autofree char *complaint = NULL;
  gboolean has_ended
      = g_subprocess_communicate_utf8_finish (process, result, NULL, &complaint, &error);

  if (!gtk_widget_get_parent (button))
    return;
  gtk_widget_set_sensitive (button, TRUE);
  if (!has_ended)
    show_failure (button, error->message);
  else if (g_subprocess_get_successful (process))
    request->changed (request->owner);
  else if (!g_subprocess_get_if_exited (process)
           || g_subprocess_get_exit_status (process) != DISMISSED)
    show_failure (button, g_strstrip (complaint));
}

static void
answered (GtkWidget *button, int response)
{
  if (response != GTK_RESPONSE_ACCEPT)
    return;

  const Request *request = g_object_get_data (G_OBJECT (button), "request");
  g_autofree char *command = g_strconcat ("pkexec " SYSCTL " -q ", request->permit->settings, NULL);
  g_auto (GStrv) argv = g_strsplit (command, " ", -1);
  g_autoptr (GError) error = NULL;
  g_autoptr (GSubprocess) process
      = g_subprocess_newv ((const char *const *)argv, G_SUBPROCESS_FLAGS_STDERR_PIPE, &error);

  if (!process) {
    show_failure (button, error->message);
    return;
  }
  gtk_widget_set_sensitive (button, FALSE);
  g_subprocess_communicate_utf8_async (process, NULL, NULL, ended, g_object_ref (button));
}

static void
ask (GtkWidget *button, const Request *request)
{
  g_autofree char *text
      = g_strdup_printf (_ ("%s\n\nThis lasts until the machine restarts. You will be asked for an "
                            "administrator’s password, to run:\n\nsysctl %s"),
                         _ (request->permit->effect), request->permit->settings);
  GtkWidget *dialog
      = new_dialog (button, GTK_MESSAGE_QUESTION, _ ("Change a kernel setting?"), text);

  gtk_dialog_add_buttons (GTK_DIALOG (dialog), _ ("_Cancel"), GTK_RESPONSE_CANCEL, _ ("_Allow"),
                          GTK_RESPONSE_ACCEPT, NULL);
  g_signal_connect_object (dialog, "response", G_CALLBACK (answered), button, G_CONNECT_SWAPPED);
  gtk_widget_show (dialog);
}

GtkWidget *
cal_permit_button_new (const char *remedy, void (*changed) (gpointer), gpointer owner)
{
  for (guint i = 0; remedy && i < G_N_ELEMENTS (permits); i++) {
    g_autofree char *command = g_strconcat ("sysctl ", permits[i].settings, NULL);

    if (strstr (remedy, command)) {
      GtkWidget *button
          = g_object_new (GTK_TYPE_BUTTON, "label", _ ("Allow…"), "valign", GTK_ALIGN_CENTER, NULL);
      Request *request = g_memdup2 (&(Request){ &permits[i], changed, owner }, sizeof *request);

      g_object_set_data_full (G_OBJECT (button), "request", request, g_free);
      g_signal_connect (button, "clicked", G_CALLBACK (ask), request);
      return button;
    }
  }
  return NULL;
}
