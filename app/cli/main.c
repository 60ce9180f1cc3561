#include "command.h"
#include "model/error.h"

#include <glib/gi18n.h>
#include <locale.h>

static GPtrArray *
list_commands (void)
{
  static const CalCommand *const plain[] = {
    &cal_report_command,  &cal_query_command, &cal_list_command, &cal_diff_command,
    &cal_compare_command, &cal_merge_command, &cal_info_command,
  };
  GPtrArray *commands = g_ptr_array_new ();

  for (guint i = 0; i < G_N_ELEMENTS (plain); i++)
    g_ptr_array_add (commands, (gpointer)plain[i]);
  for (const CalCommand *command = cal_runs_commands; command->name; command++)
    g_ptr_array_add (commands, (gpointer)command);
  return commands;
}

/* WORDS ends with NULL. A command's name is one word or two. */
static const CalCommand *
find_command (const GPtrArray *commands, char **words)
{
  g_autofree char *two_words = g_strjoin (" ", words[0], words[1], NULL);

  for (guint i = 0; i < commands->len; i++) {
    const CalCommand *command = commands->pdata[i];

    if (g_str_equal (command->name, words[0]) || g_str_equal (command->name, two_words))
      return command;
  }
  return NULL;
}

static int
run (CalInvocation *invocation, int argc, char **argv, GError **error)
{
  const CalCommand *command = invocation->command;
  const char *name = invocation->measurement ? invocation->measurement->name : command->name;
  int failure = invocation->measurement ? CAL_EXIT_MEASUREMENT_ERROR : CAL_EXIT_ERROR;

  if (!cal_invocation_parse (invocation, argc, argv, error))
    return failure;
  if (cal_settings_flag (invocation->settings, CAL_OPTION_HELP)) {
    cal_print_command_help (invocation);
    return 0;
  }
  if (invocation->n_operands < command->min_operands
      || invocation->n_operands > command->max_operands) {
    cal_fail (error, CAL_ERROR_USAGE,
              invocation->n_operands < command->min_operands
                  ? _ ("Something is missing. Usage: caliper %s [OPTION…] %s")
                  : _ ("There are too many operands. Usage: caliper %s [OPTION…] %s"),
              name, command->operands);
    return failure;
  }
  return cal_check_output (invocation, error) ? command->run (invocation, error) : failure;
}

static gboolean
is_program (const char *word)
{
  g_autofree char *path = g_find_program_in_path (word);

  return path || strchr (word, '/');
}

static int
dispatch (const GPtrArray *commands, int argc, char **argv, GError **error)
{
  CalInvocation invocation = { find_command (commands, argv + 1), cal_measurement_find (argv[1]) };
  int n_words = invocation.command && !g_str_equal (invocation.command->name, argv[1]) ? 2 : 1;

  if (!invocation.command && g_str_equal (argv[1], "runs")) {
    cal_print_help (commands);
    return g_strcmp0 (argv[2], "--help") == 0 ? 0 : CAL_EXIT_ERROR;
  }
  if (!invocation.command && !invocation.measurement) {
    if (argv[1][0] != '-' && !is_program (argv[1])) {
      cal_fail (error, CAL_ERROR_USAGE,
                _ ("“%s” is no command, measurement or program. See “caliper --help”."), argv[1]);
      return CAL_EXIT_ERROR;
    }
    invocation.measurement = cal_measurement_find (CAL_DEFAULT_MEASUREMENT);
    n_words = 0;
  }
  if (invocation.measurement)
    invocation.command = &cal_measure_command;

  g_autoptr (CalSettings) settings = invocation.settings
      = invocation.measurement ? cal_settings_copy (invocation.measurement->defaults)
                               : cal_settings_new ();
  return run (&invocation, argc - n_words, argv + n_words, error);
}

int
main (int argc, char **argv)
{
  static const char *const help_words[] = { "--help", "-h", "-H", "-?", "help", NULL };
  g_autoptr (GPtrArray) commands = list_commands ();
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, CAL_LOCALE_DIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  if (argc < 2 || g_strv_contains (help_words, argv[1])) {
    cal_print_help (commands);
    return argc < 2 ? CAL_EXIT_ERROR : 0;
  }
  if (g_str_equal (argv[1], "--version") || g_str_equal (argv[1], "-v")) {
    printf ("OpenCaliper %s\n", CAL_VERSION);
    return 0;
  }

  int status = dispatch (commands, argc, argv, &error);
  if (error)
    cal_say ("%s", error->message);
  return status;
}
