#include "application.h"
#include "model/language.h"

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

  cal_use_locale ();

  /* Desktops find the icon of a window by these. */
  g_set_prgname (CAL_APP_ID);
  disable_opengl ();
  gdk_set_program_class (CAL_APP_ID);
  application = cal_application_new ();
  return g_application_run (G_APPLICATION (application), argc, argv);
}
