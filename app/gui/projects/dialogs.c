#include "projects/dialogs.h"

#include "analyze/merge.h"
#include "store/transfer.h"
#include "widgets/dialog.h"

#include <glib/gi18n.h>

#define WATCH_MS 250

static GtkWidget *
dialog_of_edit (gpointer parent, const char *title, const char *accept, CalEdit *edit,
                CalAcceptFunc accepted)
{
  return cal_dialog_new (parent, title, accept, accepted, cal_edit_ref (edit),
                         (GDestroyNotify)cal_edit_unref);
}

typedef struct {
  GtkWidget *dialog; /* NULL once it has gone */
  GtkWidget *bar;
  CalEdit *edit;
} Watch;

static gboolean
look_at_edit (gpointer data)
{
  Watch *watch = data;

  if (watch->dialog && !watch->edit->has_ended) {
    gtk_progress_bar_pulse (GTK_PROGRESS_BAR (watch->bar));
    gtk_widget_show (watch->dialog);
    return G_SOURCE_CONTINUE;
  }
  if (watch->dialog)
    gtk_widget_destroy (watch->dialog);
  cal_edit_unref (watch->edit);
  g_free (watch);
  return G_SOURCE_REMOVE;
}

void
cal_edit_start_watched (gpointer parent, const char *title, CalEdit *edit)
{
  Watch *watch = g_new (Watch, 1);

  *watch = (Watch){ cal_dialog_new (parent, title, NULL, NULL, NULL, NULL), gtk_progress_bar_new (),
                    cal_edit_ref (edit) };
  cal_dialog_add (watch->dialog, NULL, NULL, watch->bar);
  g_signal_connect (watch->dialog, "destroy", G_CALLBACK (gtk_widget_destroyed), &watch->dialog);
  g_signal_connect_data (watch->dialog, "response", G_CALLBACK (g_cancellable_cancel), edit->cancel,
                         NULL, G_CONNECT_SWAPPED);
  g_timeout_add (WATCH_MS, look_at_edit, watch);
  cal_edit_start (edit);
}

static void
read_text (GtkWidget *dialog, CalEdit *edit)
{
  g_free (edit->text);
  edit->text = g_strstrip (g_strdup (gtk_entry_get_text (cal_dialog_get (dialog, "text"))));
}

static void
text_given (GtkWidget *dialog, gpointer edit)
{
  read_text (dialog, edit);
  cal_edit_start (edit);
}

static void
require_text (GtkEntry *entry, GtkDialog *dialog)
{
  const char *text = gtk_entry_get_text (entry);

  gtk_dialog_set_response_sensitive (dialog, GTK_RESPONSE_ACCEPT, text[strspn (text, " \t\n")]);
}

static GtkWidget *
add_entry (GtkWidget *dialog, const char *label, const char *text)
{
  return cal_dialog_add (
      dialog, "text", label,
      g_object_new (GTK_TYPE_ENTRY, "text", text ? text : "", "activates-default", TRUE, NULL));
}

void
cal_ask_for_text (gpointer parent, CalQuestion question, CalEdit *edit)
{
  GtkWidget *dialog = dialog_of_edit (parent, question.title, question.accept, edit, text_given);
  GtkWidget *entry = add_entry (dialog, question.label, edit->text);

  if (!question.may_be_empty) {
    g_signal_connect (entry, "changed", G_CALLBACK (require_text), dialog);
    require_text (GTK_ENTRY (entry), GTK_DIALOG (dialog));
  }
  gtk_widget_show (dialog);
}

static void
merge_accepted (GtkWidget *dialog, gpointer data)
{
  CalEdit *edit = data;

  read_text (dialog, edit);
  edit->option = gtk_combo_box_get_active (cal_dialog_get (dialog, "pooling"));
  cal_edit_start_watched (gtk_window_get_transient_for (GTK_WINDOW (dialog)), _ ("Merging"), edit);
}

void
cal_ask_to_merge (gpointer parent, CalEdit *edit)
{
  const char *poolings[] = {
    [CAL_POOL_EXECUTABLE] = _ ("Pool those of the same name"),
    [CAL_POOL_MODULE] = _ ("Pool all, leaving modules"),
    [CAL_POOL_NONE] = _ ("Keep each apart"),
  };
  guint count = cal_run_sets_count (edit->sets);
  g_autofree char *title
      = g_strdup_printf (ngettext ("Merge %u Run", "Merge %u Runs", count), count);
  g_autofree char *project = cal_project_title (edit->project);
  g_autofree char *text = g_strdup_printf (
      _ ("Like metrics add up, and the others stand side by side. The result is a new run in “%s”, "
         "and these stay as they are."),
      project);
  GtkWidget *dialog = dialog_of_edit (parent, title, _ ("_Merge"), edit, merge_accepted);
  GtkWidget *pooling = gtk_combo_box_text_new ();

  cal_dialog_add_text (dialog, text, NULL);
  gtk_entry_set_placeholder_text (GTK_ENTRY (add_entry (dialog, _ ("Name"), NULL)), _ ("Optional"));
  for (guint i = 0; i < G_N_ELEMENTS (poolings); i++)
    gtk_combo_box_text_append_text (GTK_COMBO_BOX_TEXT (pooling), poolings[i]);
  gtk_combo_box_set_active (GTK_COMBO_BOX (pooling), CAL_POOL_EXECUTABLE);
  cal_dialog_add (dialog, "pooling", _ ("Processes"), pooling);
  gtk_widget_show (dialog);
}

static void
share_to (gpointer window, const char *path)
{
  g_autoptr (CalEdit) edit = g_object_steal_data (window, "cal-share");

  edit->project = g_strdup (path);
  cal_edit_start_watched (window, _ ("Writing the File"), edit);
}

static void
share_accepted (GtkWidget *dialog, gpointer data)
{
  CalEdit *edit = data;
  GtkWindow *window = gtk_window_get_transient_for (GTK_WINDOW (dialog));
  g_autofree char *here = g_get_current_dir ();
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (
      _ ("Share As"), window, GTK_FILE_CHOOSER_ACTION_SAVE, NULL, NULL);

  if (!gtk_toggle_button_get_active (cal_dialog_get (dialog, "source")))
    edit->option |= CAL_OMIT_SOURCE;
  if (!gtk_toggle_button_get_active (cal_dialog_get (dialog, "host")))
    edit->option |= CAL_OMIT_HOST;
  gtk_file_chooser_set_current_folder (GTK_FILE_CHOOSER (chooser), here);
  gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (chooser), "shared.caliper");
  g_object_set_data_full (G_OBJECT (window), "cal-share", cal_edit_ref (edit),
                          (GDestroyNotify)cal_edit_unref);
  cal_choose_path (chooser, share_to, window);
}

static void
add_part (GtkWidget *dialog, const char *id, const char *title, const char *text)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *check = g_object_new (GTK_TYPE_CHECK_BUTTON, "label", title, "use-underline", TRUE,
                                   "active", TRUE, "visible", TRUE, NULL);
  GtkWidget *caption = cal_paragraph_new (text, "caption");

  g_object_set (caption, "margin-start", 28, "max-width-chars", CAL_DIALOG_CHARS, NULL);
  gtk_container_add (GTK_CONTAINER (box), check);
  gtk_container_add (GTK_CONTAINER (box), caption);
  cal_dialog_add (dialog, NULL, NULL, box);
  g_object_set_data (G_OBJECT (dialog), id, check);
}

void
cal_ask_to_share (gpointer parent, CalEdit *edit)
{
  const guint most_named = 4;
  guint count = cal_run_sets_count (edit->sets);
  g_autofree char *title
      = g_strdup_printf (ngettext ("Share %u Run", "Share %u Runs", count), count);
  g_autoptr (GString) names = g_string_new (NULL);
  GtkWidget *dialog = dialog_of_edit (parent, title, _ ("_Save As…"), edit, share_accepted);

  for (guint i = 0; i < edit->sets->len && i <= most_named; i++) {
    g_autofree char *name = cal_run_set_title (edit->sets->pdata[i]);

    g_string_append_printf (names, "%s%s", i ? ", " : "", i < most_named ? name : "…");
  }
  cal_dialog_add_text (dialog, names->str, "heading");
  cal_dialog_add_text (dialog,
                       _ ("They go into one new file, which opens on any machine. It includes your "
                          "source code unless you leave that out."),
                       NULL);
  add_part (dialog, "source", _ ("Include source _code"),
            _ ("Each sampled source file, whole, and the hot functions’ machine code. Function "
               "names, file names and line numbers stay either way."));
  add_part (dialog, "host", _ ("Include _host details"),
            _ ("The machine’s name, kernel and processor, the directory, variables, and your user "
               "name in paths. Commands and notes stay either way."));
  gtk_widget_show (dialog);
}
