#include "collect/approval.h"

#include "collect/kept-build.h"
#include "model/units.h"
#include "settings.h"

#include <glib/gi18n.h>
#include <stdlib.h>

#define KEY "approved-specifications"
#define MOST_APPROVALS 500

typedef struct {
  CalSpec *const *specs;
  guint n_specs;
  void (*allowed) (gpointer data);
  gpointer data;
  GDestroyNotify free_data;
} Request;

/* All that decides what runs, as a shell would take it. */
static char *
spell_out (const CalSpec *spec)
{
  const char *named = cal_settings_text (spec->settings, CAL_OPTION_DIRECTORY);
  g_autofree char *real = realpath (named ? named : ".", NULL);
  g_autofree char *stored = cal_spec_to_text (spec);
  g_autoptr (CalSpec) bare = cal_spec_from_text (stored, NULL);

  if (!bare)
    return g_steal_pointer (&stored);
  if (!cal_spec_is_remote (bare))
    cal_settings_unset (bare->settings, CAL_OPTION_DIRECTORY);

  g_auto (GStrv) words = cal_spec_to_arguments (bare);
  g_autofree char *command = cal_format_command ((const char *const *)words);
  g_autofree char *cd = cal_format_command ((const char *[]){ "cd",
                                                              cal_spec_is_remote (bare) ? "."
                                                              : real                    ? real
                                                                                        : named,
                                                              NULL });
  return g_strdup_printf ("%s\ncaliper %s", cd, command);
}

static char *
hash_of (const CalSpec *spec)
{
  g_autofree char *text = spell_out (spec);

  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
}

static gboolean
is_approved (const CalSpec *spec)
{
  g_auto (GStrv) hashes = g_settings_get_strv (cal_gui_settings (), KEY);
  g_autofree char *hash = hash_of (spec);

  return g_strv_contains ((const char *const *)hashes, hash);
}

void
cal_approve (const CalSpec *spec)
{
  g_auto (GStrv) older = g_settings_get_strv (cal_gui_settings (), KEY);
  g_autofree char *hash = hash_of (spec);
  const char *hashes[MOST_APPROVALS + 1] = { hash };

  for (guint i = 0, count = 1; older[i] && count < MOST_APPROVALS; i++)
    if (!g_str_equal (older[i], hash))
      hashes[count++] = older[i];
  g_settings_set_strv (cal_gui_settings (), KEY, hashes);
}

/* Invisible characters, and those that turn text around, could hide a part of the command. */
static void
append_visibly (GString *shown, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  const char *own_break = strstr (valid, "\ncaliper ");

  for (const char *at = valid; *at; at = g_utf8_next_char (at)) {
    gunichar character = g_utf8_get_char (at);

    if (character == ' ' || at == own_break
        || (g_unichar_isgraph (character) && !g_unichar_isspace (character)))
      g_string_append_unichar (shown, character);
    else
      g_string_append_printf (shown, "\\u%04x", character);
  }
}

static void
request_free (gpointer data)
{
  Request *request = data;

  request->free_data (request->data);
  g_free (request);
}

static void
accepted (GtkWidget *dialog, gpointer data)
{
  Request *request = data;

  for (guint i = 0; i < request->n_specs; i++)
    cal_approve (request->specs[i]);
  request->allowed (request->data);
}

static void
ask (gpointer window, const char *commands, Request request)
{
  GtkWidget *dialog = cal_dialog_new (window, _ ("Run This Command?"), _ ("_Allow"), accepted,
                                      g_memdup2 (&request, sizeof request), request_free);
  GtkWidget *label = cal_paragraph_new (commands, GTK_STYLE_CLASS_MONOSPACE);
  GtkWidget *scroller = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy",
                                      GTK_POLICY_NEVER, "overlay-scrolling", FALSE, "shadow-type",
                                      GTK_SHADOW_IN, "min-content-height", 150, NULL);

  g_object_set (label, "selectable", TRUE, "can-focus", FALSE, "margin", 8, "yalign", 0.0,
                "max-width-chars", CAL_DIALOG_CHARS, NULL);
  gtk_container_add (GTK_CONTAINER (scroller), label);
  cal_widget_add_class (scroller, GTK_STYLE_CLASS_VIEW);
  cal_dialog_add_text (dialog,
                       _ ("It comes from a project file, and you have not run it from this window "
                          "before. It can do anything that you can."),
                       NULL);
  cal_dialog_add (dialog, NULL, NULL, scroller);
  gtk_dialog_set_default_response (GTK_DIALOG (dialog), GTK_RESPONSE_CANCEL);
  gtk_widget_show (dialog);
}

void
cal_with_approval (gpointer window, CalSpec *const *specs, guint n_specs,
                   void (*allowed) (gpointer data), gpointer data, GDestroyNotify free_data)
{
  g_autoptr (GString) commands = g_string_new (NULL);
  g_autofree char *last = NULL;

  for (guint i = 0; i < n_specs; i++) {
    g_autofree char *text = is_approved (specs[i]) ? NULL : spell_out (specs[i]);

    if (text && g_strcmp0 (text, last) != 0)
      append_visibly (g_string_append (commands, commands->len ? "\n\n" : ""), text);
    g_free (last);
    last = g_steal_pointer (&text);
  }
  if (commands->len) {
    ask (window, commands->str, (Request){ specs, n_specs, allowed, data, free_data });
  } else {
    allowed (data);
    free_data (data);
  }
}
