#include "analyze/group.h"
#include "command.h"
#include "formats/report.h"
#include "model/error.h"
#include "model/language.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

void
cal_say (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *printable = cal_printable (message);
  fprintf (stderr, "caliper: %s\n", printable);
}

void
cal_say_diagnostics (const GArray *diagnostics)
{
  for (guint i = 0; i < diagnostics->len; i++) {
    const CalDiagnostic *diagnostic = CAL_AT (diagnostics, CalDiagnostic, i);

    cal_say ("%s: %s%s%s", _ (cal_severity_names[diagnostic->severity]),
             cal_translate (diagnostic->message), diagnostic->remedy ? " " : "",
             diagnostic->remedy ? cal_translate (diagnostic->remedy) : "");
  }
}

void
cal_say_stored (const char *project, const GArray *ids)
{
  long first = g_array_index (ids, gint64, 0);

  if (ids->len == 1)
    cal_say (_ ("Stored as run %ld of %s"), first, project);
  else
    cal_say (_ ("Stored %u runs as group-%ld of %s"), ids->len, first, project);
}

static gboolean
cannot_write (const char *path, GError **error)
{
  return cal_fail (error, CAL_ERROR_STORAGE, _ ("Cannot write to “%s”: %s"),
                   path ? path : _ ("standard output"), g_strerror (errno));
}

gboolean
cal_check_output (const CalInvocation *self, GError **error)
{
  const char *path = cal_settings_text (self->settings, CAL_OPTION_OUTPUT_FILE);

  if (!path)
    return TRUE;

  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *project = cal_invocation_project (self);
  g_autoptr (GFile) project_file = g_file_new_for_path (project);
  g_autoptr (GFile) file = g_file_new_for_path (path);

  if (g_file_equal (file, project_file) || cal_is_project (path))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("--output-file: “%s” is a project, and would be lost"), path);
  if (g_file_test (path, G_FILE_TEST_IS_DIR)) {
    errno = EISDIR;
    return cannot_write (path, error);
  }
  return access (path, W_OK) == 0 || (errno == ENOENT && access (folder, W_OK) == 0)
         || cannot_write (path, error);
}

gboolean
cal_output_bytes (const CalInvocation *self, gconstpointer data, gsize size, GError **error)
{
  const char *path = cal_settings_text (self->settings, CAL_OPTION_OUTPUT_FILE);
  FILE *file = path ? fopen (path, "we") : stdout;

  if (!file)
    return cannot_write (path, error);

  gboolean written = fwrite (data, 1, size, file) == size;
  written &= (path ? fclose (file) : fflush (file)) == 0;
  return written || (!path && errno == EPIPE) || cannot_write (path, error);
}

static CalFormat
chosen_format (const CalInvocation *self)
{
  return cal_settings_number (self->settings, CAL_OPTION_FORMAT);
}

gboolean
cal_output_table (const CalInvocation *self, const CalTable *table, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  cal_write_table (text, table, chosen_format (self), TRUE);
  return cal_output_bytes (self, text->str, text->len, error);
}

/* Text for a terminal leaves diagnostics to standard error, where they can be read as sentences. */
static void
drop_diagnostics (CalDocument *document)
{
  for (guint i = document->tables->len; i-- > 0;)
    if (g_str_equal (((CalTable *)document->tables->pdata[i])->id, "diagnostics"))
      g_ptr_array_remove_index (document->tables, i);
}

gboolean
cal_output_documents (const CalInvocation *self, GPtrArray *documents, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  if (chosen_format (self) == CAL_FORMAT_TEXT
      && !cal_settings_is_set (self->settings, CAL_OPTION_OUTPUT_FILE)
      && !cal_settings_is_set (self->settings, CAL_OPTION_TABLES))
    for (guint i = 0; i < documents->len; i++)
      drop_diagnostics (documents->pdata[i]);
  cal_write_documents (text, documents, chosen_format (self),
                       cal_settings_flag (self->settings, CAL_OPTION_FULL_NAMES));
  return cal_output_bytes (self, text->str, text->len, error);
}

gboolean
cal_output_report (const CalInvocation *self, GPtrArray *runs, GError **error)
{
  g_autoptr (GPtrArray) documents
      = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_document_free);

  for (guint i = 0; i < runs->len; i++) {
    CalDocument *document = cal_report (runs->pdata[i], self->settings, error);

    if (!document)
      return FALSE;
    g_ptr_array_add (documents, document);
  }
  if (!cal_output_documents (self, documents, error))
    return FALSE;
  for (guint i = 0; i < runs->len; i++)
    cal_say_diagnostics (((CalRun *)runs->pdata[i])->diagnostics);
  return TRUE;
}

gboolean
cal_output_stored (const CalInvocation *self, const char *path, const GArray *ids, GError **error)
{
  if (cal_settings_flag (self->settings, CAL_OPTION_NO_REPORT))
    return TRUE;

  g_autoptr (CalProject) project = cal_project_open (path, CAL_PROJECT_READ, error);
  g_autoptr (CalRun) run = project ? cal_load_mean_run (project, ids, NULL, error) : NULL;
  g_autoptr (GPtrArray) runs = g_ptr_array_new ();

  g_ptr_array_add (runs, run);
  return run && cal_output_report (self, runs, error);
}
