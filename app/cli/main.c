#include "command.h"
#include "model/error.h"

#include <glib/gi18n.h>
#include <locale.h>

static const CalCommand *const commands[] = {
  &cal_report_command, &cal_query_command, &cal_list_command, &cal_info_command, NULL,
};

static const CalCommand *
find_command (const char *name)
{
  for (guint i = 0; commands[i]; i++)
    if (g_str_equal (commands[i]->name, name))
      return commands[i];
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
              ? _("Something is missing. Usage: caliper %s [OPTION…] %s")
              : _("There are too many operands. Usage: caliper %s [OPTION…] %s"), name,
                   command->operands);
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
dispatch (int argc, char **argv, GError **error)
{
  CalInvocation invocation = { find_command (argv[1]) };

  if (!invocation.command) {
    invocation.command = &cal_measure_command;
    invocation.measurement = cal_measurement_find (argv[1]);
  }
  if (invocation.command != &cal_measure_command || invocation.measurement) {
    argc--;
    argv++;
  } else if (argv[1][0] == '-' || is_program (argv[1])) {
    invocation.measurement = cal_measurement_find (CAL_DEFAULT_MEASUREMENT);
  } else {
    cal_fail (error, CAL_ERROR_USAGE,
              _("“%s” is no command, measurement or program. See “caliper --help”."), argv[1]);
    return CAL_EXIT_ERROR;
  }

  g_autoptr (CalSettings) settings = invocation.settings
      = invocation.measurement ? cal_settings_copy (invocation.measurement->defaults)
                               : cal_settings_new ();
  return run (&invocation, argc, argv, error);
}

int
main (int argc, char **argv)
{
  static const char *const help_words[] = { "--help", "-h", "-H", "-?", "help", NULL };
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

  int status = dispatch (argc, argv, &error);
  if (error)
    cal_say ("%s", error->message);
  return status;
}
