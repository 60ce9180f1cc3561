#include "projects/run-title.h"

#include "collect/command-line.h"

#include <glib/gi18n.h>

static char *
program_name (const char *command)
{
  g_auto (GStrv) words = command ? cal_command_words (command, NULL) : NULL;

  if (!words || !words[0])
    return g_strdup (_ ("Run"));
  if (g_strv_length (words) == 3 && g_str_equal (words[0], "sh") && g_str_equal (words[1], "-c"))
    return program_name (words[2]);
  return g_path_get_basename (words[0]);
}

char *
cal_run_title (const CalRunInfo *info)
{
  g_autofree char *program = program_name (info->command);

  /* Translators: a run's name and its number. */
  return g_strdup_printf (_ ("%s #%lld"), info->name && *info->name ? info->name : program,
                          (long long)info->id);
}
