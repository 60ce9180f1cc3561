#include "collect/system-dialog.h"

#include "collect/fields.h"
#include "collect/kept-build.h"
#include "collect/scope.h"
#include "widgets/dialog.h"

#include <glib/gi18n.h>

/* It lives as long as its dialog. */
typedef struct {
  gpointer window;
  CalSystemFunc start;
  CalSpec *spec;
  CalForm *form; /* of its own, so that the answers do not reach the next run of a program */
} Question;

static void
question_free (gpointer data)
{
  Question *self = data;

  cal_spec_free (self->spec);
  g_object_unref (self->form);
  g_free (self);
}

static void
accepted (GtkWidget *dialog, gpointer data)
{
  Question *self = data;

  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++) {
    const char *value = cal_form_get (self->form, cal_options[id].name);

    if (cal_options[id].group & CAL_GROUP_SCOPE && *value)
      cal_settings_set (self->spec->settings, id, value, NULL);
  }
  cal_settings_set (self->spec->settings, CAL_OPTION_WHOLE_SYSTEM, "true", NULL);
  self->start (self->window, self->spec);
}

static void
follow_form (GtkDialog *dialog, CalForm *form)
{
  gtk_dialog_set_response_sensitive (dialog, GTK_RESPONSE_ACCEPT,
                                     !cal_form_error (form, cal_options[CAL_OPTION_CPUS].name));
}

void
cal_ask_about_system (gpointer window, const CalSpec *spec, CalSystemFunc start)
{
  Question *self = g_new (Question, 1);
  g_autoptr (GError) denial = NULL;
  gboolean is_allowed = cal_spec_is_remote (spec) || cal_scope_check (spec, &denial);
  GtkWidget *dialog = cal_dialog_new (window, _ ("Measure the Whole System"), _ ("_Measure"),
                                      accepted, self, question_free);
  GtkWidget *fields = g_object_new (GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 12,
                                    "sensitive", is_allowed, NULL);

  *self = (Question){ window, start, cal_spec_copy (spec), cal_form_new () };
  cal_dialog_add_text (
      dialog,
      denial
          ? denial->message
          : _ (
              "Samples every process and the kernel until you press Stop. Waits are not measured."),
      NULL);
  cal_add_scope_fields (GTK_GRID (cal_dialog_add (dialog, NULL, NULL, fields)), self->form);
  gtk_dialog_set_response_sensitive (GTK_DIALOG (dialog), GTK_RESPONSE_ACCEPT, is_allowed);
  g_signal_connect_object (self->form, "changed", G_CALLBACK (follow_form), dialog,
                           G_CONNECT_SWAPPED);
  gtk_widget_show (dialog);
}
