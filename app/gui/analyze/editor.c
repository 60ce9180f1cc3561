#include "analyze/editor.h"

#include "model/error.h"
#include "settings.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* The path goes in after the command is split into words, so it stays one word whatever it holds.
 */
static gboolean
run_command (const char *command, const char *path, gint64 line, GError **error)
{
  g_autofree char *number = g_strdup_printf ("%" G_GINT64_FORMAT, MAX (line, 1));
  g_auto (GStrv) argv = NULL;

  if (!g_shell_parse_argv (command, NULL, &argv, error))
    return FALSE;
  for (guint i = 0; argv[i]; i++) {
    GString *word = g_string_new (argv[i]);

    g_string_replace (word, "%l", number, 0);
    g_string_replace (word, "%f", path, 0);
    g_free (argv[i]);
    argv[i] = g_string_free (word, FALSE);
  }
  return g_spawn_async (NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, error);
}

static gboolean
open_file (GtkWidget *widget, const char *path, gint64 line, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autofree char *command = g_settings_get_string (cal_gui_settings (), "editor-command");

  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return cal_fail (
        error, CAL_ERROR_NOT_FOUND,
        _ ("There is no file “%s” on this machine. What is shown is the copy kept with "
           "the run."),
        path);
  if (*command)
    return run_command (command, g_file_peek_path (file), line, error);

  /* Debug information can name a file of any type, and only an editor is to be given it. */
  g_autoptr (GAppInfo) editor = g_app_info_get_default_for_type ("text/plain", FALSE);
  g_autoptr (GdkAppLaunchContext) context
      = gdk_display_get_app_launch_context (gtk_widget_get_display (widget));

  if (!editor)
    return cal_fail (error, CAL_ERROR_NOT_FOUND,
                     _ ("The desktop has no text editor. Install one, or name one in the [Window] "
                        "group of %s/%s/settings.ini:\neditor-command='code -g %%f:%%l'"),
                     g_get_user_config_dir (), GETTEXT_PACKAGE);
  return g_app_info_launch (editor, &(GList){ file }, G_APP_LAUNCH_CONTEXT (context), error);
}

void
cal_open_in_editor (GtkWidget *widget, const char *path, gint64 line)
{
  g_autoptr (GError) error = NULL;

  if (!open_file (widget, path, line, &error))
    cal_show_error (widget, _ ("The file could not be opened in an editor"), error->message);
}
