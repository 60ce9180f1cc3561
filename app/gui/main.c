#include "application.h"

#include <glib/gi18n.h>
#include <locale.h>

/* Nothing here draws with OpenGL, and loading its driver slows the start. The
 * variable does not stay, as measured programs would inherit it. */
static void
disable_opengl (void)
{
  if (g_getenv ("GDK_GL"))
    return;
  g_setenv ("GDK_GL", "disable", FALSE);
  gtk_parse_args (NULL, NULL);
  g_unsetenv ("GDK_GL");
}

int
main (int argc, char **argv)
{
  g_autoptr (GtkApplication) application = NULL;

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, CAL_LOCALE_DIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  disable_opengl ();
  application = cal_application_new ();
  return g_application_run (G_APPLICATION (application), argc, argv);
}
