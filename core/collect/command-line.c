#include "collect/command-line.h"

#include "model/error.h"
#include "model/units.h"

#include <glib/gi18n.h>

#define BLANKS " \t\n"
#define HOME "~/"

/* The first of CHARACTERS that has its meaning to a shell, or else the end of TEXT. */
static const char *
find_unquoted (const char *text, const char *characters)
{
  char quote = 0;

  for (; *text; text++)
    if (*text == '\\' && quote != '\'' && text[1])
      text++;
    else if (quote ? *text == quote : *text == '\'' || *text == '"')
      quote = quote ? 0 : *text;
    else if (strchr (characters, *text) && (!quote || (quote == '"' && strchr ("$`", *text))))
      break;
  return text;
}

void
cal_command_split (const char *command, char **program, char **arguments)
{
  const char *start = command + strspn (command, BLANKS);
  const char *end = find_unquoted (start, BLANKS);
  g_autofree char *word = g_strndup (start, end - start);
  char *unquoted = g_shell_unquote (word, NULL);

  *program = unquoted ? unquoted : g_steal_pointer (&word);
  *arguments = g_strdup (end + strspn (end, BLANKS));
}

char *
cal_command_join (const char *program, const char *arguments)
{
  const char *home = g_str_has_prefix (program, HOME) ? HOME : "";
  const char *rest = program + strlen (home);
  g_autofree char *quoted = cal_format_command ((const char *[]){ *rest ? rest : NULL, NULL });

  return g_strconcat (home, quoted, *arguments ? " " : "", arguments, NULL);
}

GStrv
cal_command_words (const char *text, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GStrv words = NULL;

  if (g_shell_parse_argv (text, NULL, &words, &cause))
    return words;
  if (cause->code == G_SHELL_ERROR_EMPTY_STRING)
    return g_new0 (char *, 1);
  cal_fail (error, CAL_ERROR_USAGE, _ ("A quotation is not closed, or a backslash comes last"));
  return NULL;
}

GStrv
cal_command_to_argv (const char *command, GError **error)
{
  g_auto (GStrv) words = cal_command_words (command, error);
  const char *rest = command + (g_str_has_prefix (command, HOME) ? strlen (HOME) : 0);

  if (!words || !words[0])
    return g_steal_pointer (&words);
  if (*find_unquoted (rest, "|&;<>()$`*?[~\n")
      || g_regex_match_simple ("^\\s*[A-Za-z_]\\w*=", command, G_REGEX_RAW, 0))
    return g_strdupv ((GStrv)(const char *[]){ CAL_SHELL, "-c", command, NULL });
  if (rest != command) {
    g_autofree char *program = words[0];

    words[0] = cal_expand_home (program);
  }
  return g_steal_pointer (&words);
}

char *
cal_expand_home (const char *path)
{
  if (g_str_has_prefix (path, HOME) || g_str_equal (path, "~"))
    return g_strconcat (g_get_home_dir (), path + 1, NULL);
  return g_strdup (path);
}
