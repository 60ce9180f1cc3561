#include "model/language.h"

#include <glib/gi18n.h>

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

static gpointer
make_english (gpointer unused)
{
  return newlocale (LC_ALL_MASK & ~LC_CTYPE_MASK, "C", duplocale (LC_GLOBAL_LOCALE));
}

CalEnglish
cal_write_english (GError **error)
{
  static GOnce english = G_ONCE_INIT;

  return (CalEnglish){ uselocale (g_once (&english, make_english, NULL)), error };
}

void
cal_english_end (CalEnglish *self)
{
  GError *error = self->error ? *self->error : NULL;

  if (self->before)
    uselocale (self->before);
  if (error) {
    g_autofree char *english = error->message;

    error->message = g_strdup (cal_translate (english));
  }
}

gboolean
cal_writes_english (void)
{
  return uselocale (NULL) != LC_GLOBAL_LOCALE;
}

typedef struct {
  locale_t locale;
  GThreadFunc function;
  gpointer data;
} Start;

static gpointer
start_thread (gpointer data)
{
  g_autofree Start *start = data;

  uselocale (start->locale);
  return start->function (start->data);
}

GThread *
cal_thread_start (const char *name, GThreadFunc function, gpointer data, GError **error)
{
  Start *start = g_memdup2 (&(Start){ uselocale (NULL), function, data }, sizeof (Start));
  GThread *thread = g_thread_try_new (name, start_thread, start, error);

  if (!thread)
    g_free (start);
  return thread;
}
