#include "collect/configuration.h"

#include "model/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/stat.h>

#define INIT_FILE ".caliperinit"

char *
cal_read_configuration (const char *path, GError **error)
{
  FILE *file = fopen (path, "re");
  g_autofree char *bytes = g_malloc (CAL_MAX_CONFIGURATION_SIZE + 1);
  gsize size = file ? fread (bytes, 1, CAL_MAX_CONFIGURATION_SIZE + 1, file) : 0;
  const char *fault = !file || ferror (file)              ? g_strerror (errno)
                      : size > CAL_MAX_CONFIGURATION_SIZE ? _ ("it is larger than 1 MiB")
                      : memchr (bytes, '\0', size)        ? _ ("it is not UTF-8 text")
                                                          : NULL;

  if (file)
    fclose (file);
  if (fault) {
    cal_fail (error, CAL_ERROR_USAGE, _ ("Cannot read “%s”: %s"), path, fault);
    return NULL;
  }

  GString *text = g_string_new_len (bytes, size);
  g_string_replace (text, "\xEF\xBB\xBF", "", 0);
  g_string_replace (text, "\r\n", "\n", 0);
  return g_strdelimit (g_string_free (text, FALSE), "\r", '\n');
}

GStrv
cal_split_words (const char *text, GError **error)
{
  /* A comment has to end its line, and a last word stands in for text that has none. */
  g_autofree char *closed = g_strconcat ("\n", text, "\n\nend", NULL);
  GStrv words = NULL;
  int n_words;

  if (!g_shell_parse_argv (closed, &n_words, &words, NULL)) {
    cal_fail (error, CAL_ERROR_USAGE, _ ("A quotation is not closed"));
    return NULL;
  }
  g_clear_pointer (&words[n_words - 1], g_free);
  return words;
}

typedef struct {
  CalInitFile *result;
  CalSettings *settings;
  CalOptionGroup groups; /* those to take from this file */
  gboolean is_own;       /* the file is the user's, and not one that came with a directory */
  char *place;           /* "file:line" */
  GStrv application, arguments;
} Reader;

static void
warn (Reader *self, const char *name, const char *reason)
{
  g_ptr_array_add (self->result->warnings,
                   g_strdup_printf (_ ("%s: “%s” is ignored. %s"), self->place, name, reason));
}

static gboolean
assign (Reader *self, const char *name, GStrv words, GError **error)
{
  g_autofree char *option = g_strdelimit (g_ascii_strdown (name, -1), "_", '-');
  g_autofree char *value = g_strjoinv (" ", words);
  CalOptionId id = cal_option_find (option);
  gboolean is_command = g_str_equal (option, "application") || g_str_equal (option, "arguments");

  if (!is_command
      && (id == CAL_N_OPTIONS || !cal_options[id].help || id == CAL_OPTION_OPTIONS_FILE)) {
    const char *reason = cal_explain_refused_option (option);

    warn (self, name, reason ? reason : _ ("There is no such setting."));
  } else if (!self->is_own && (is_command || !(cal_options[id].group & CAL_GROUP_REPORT))) {
    warn (self, name, _ ("The file of the current directory can set only how reports look."));
  } else if (g_str_equal (option, "application")) {
    g_strfreev (self->application);
    self->application = g_strdupv ((char *[]){ value, NULL });
  } else if (is_command) {
    g_strfreev (self->arguments);
    self->arguments
        = g_strv_length (words) == 1 ? cal_split_words (value, error) : g_strdupv (words);
    return self->arguments != NULL;
  } else if (cal_options[id].group & self->groups) {
    return cal_settings_set (self->settings, id, value, error);
  }
  return TRUE;
}

static gboolean
read_line (Reader *self, const char *line, GError **error)
{
  g_auto (GStrv) parts = g_regex_split_simple ("^([\\w-]+)\\s*=\\s*", line, G_REGEX_RAW, 0);

  if (g_strv_length (parts) != 3)
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("This is not NAME = VALUE. Nothing in the file is evaluated; for the "
                        "settings of one measurement, start a section such as [fprof]."));

  g_auto (GStrv) words = cal_split_words (parts[2], error);
  return words && assign (self, parts[1], words, error);
}

static gboolean
read_lines (Reader *self, const char *path, const char *section, GError **error)
{
  g_autofree char *text = cal_read_configuration (path, error);
  g_auto (GStrv) lines = text ? g_strsplit (text, "\n", -1) : NULL;
  g_autofree char *heading = g_strdup_printf ("[%s]", section);
  gboolean applies = TRUE;

  for (guint i = 0; lines && lines[i]; i++) {
    const char *line = g_strstrip (lines[i]);

    g_free (self->place);
    self->place = g_strdup_printf ("%s:%u", path, i + 1);
    if (*line == '[') {
      applies = g_str_has_prefix (line, heading);
    } else if (applies && *line && *line != '#' && !read_line (self, line, error)) {
      g_prefix_error (error, "%s: ", self->place);
      return FALSE;
    }
  }
  return lines != NULL;
}

gboolean
cal_init_file_apply (CalInitFile *self, CalSettings *settings, CalOptionGroup groups,
                     const char *section, GError **error)
{
  g_autofree char *own_path = g_build_filename (g_get_home_dir (), INIT_FILE, NULL);
  struct stat own, local;
  gboolean has_own = stat (own_path, &own) == 0 && S_ISREG (own.st_mode);
  gboolean has_local = stat (INIT_FILE, &local) == 0 && S_ISREG (local.st_mode)
                       && !(has_own && own.st_dev == local.st_dev && own.st_ino == local.st_ino);
  Reader reader = { self, settings, has_local ? groups & ~CAL_GROUP_REPORT : groups, TRUE };

  *self = (CalInitFile){ .warnings = g_ptr_array_new_with_free_func (g_free) };

  gboolean ok = !has_own || read_lines (&reader, own_path, section, error);
  reader.groups = groups;
  reader.is_own = FALSE;
  ok = ok && (!has_local || read_lines (&reader, INIT_FILE, section, error));
  if (reader.application) {
    g_autoptr (GStrvBuilder) command = g_strv_builder_new ();

    g_strv_builder_addv (command, (const char **)reader.application);
    if (reader.arguments)
      g_strv_builder_addv (command, (const char **)reader.arguments);
    self->command = g_strv_builder_end (command);
  }
  g_strfreev (reader.application);
  g_strfreev (reader.arguments);
  g_free (reader.place);
  return ok;
}

void
cal_init_file_clear (CalInitFile *self)
{
  g_clear_pointer (&self->command, g_strfreev);
  g_clear_pointer (&self->warnings, g_ptr_array_unref);
}
