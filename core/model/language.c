#include "model/language.h"

#include <glib/gi18n.h>
#include <locale.h>

void
cal_use_locale (void)
{
  /* Before it is installed, a program finds the catalogues beside itself. */
  g_autofree char *executable = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *beside = g_canonicalize_filename ("../locale", executable ? executable : "/");

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE,
                  g_file_test (beside, G_FILE_TEST_IS_DIR) ? beside : CAL_LOCALE_DIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
}
