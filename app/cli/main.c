#include "collect/job.h"
#include "collect/link.h"
#include "collect/option-values.h"
#include "command.h"
#include "model/error.h"
#include "model/language.h"

#include <glib/gi18n.h>

static GPtrArray *
list_commands (void)
{
  static const CalCommand *const plain[] = {
    &cal_report_command, &cal_advise_command,  &cal_query_command, &cal_list_command,
    &cal_diff_command,   &cal_compare_command, &cal_merge_command, &cal_import_command,
    &cal_export_command, &cal_symbols_command, &cal_info_command,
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

/* Gives each process of a parallel job files of its own, and keeps their reports off the terminal.
 */
static gboolean
place_in_job (CalInvocation *invocation, GError **error)
{
  CalSettings *settings = invocation->settings;
  const char *output = cal_settings_text (settings, CAL_OPTION_OUTPUT_FILE);
  g_autofree char *project = cal_invocation_project (invocation);
  g_autofree char *own_project = cal_job_own_path (project);
  g_autofree char *own_output = output ? cal_job_own_path (output) : NULL;

  return cal_settings_set (settings, CAL_OPTION_DATABASE, own_project, error)
         && (output ? cal_settings_set (settings, CAL_OPTION_OUTPUT_FILE, own_output, error)
                    : cal_job_rank () == CAL_ABSENT
                          || cal_settings_set (settings, CAL_OPTION_NO_REPORT, "true", error));
}

static int
run (CalInvocation *invocation, char **words, GError **error)
{
  const CalCommand *command = invocation->command;
  int failure = command->name ? CAL_EXIT_ERROR : CAL_EXIT_MEASUREMENT_ERROR;

  if (!cal_invocation_parse (invocation, words, error))
    return failure;
  if (cal_settings_flag (invocation->settings, CAL_OPTION_HELP)) {
    cal_print_command_help (invocation);
    return 0;
  }
  if ((invocation->n_operands < command->min_operands
       && !cal_settings_are_system_wide (invocation->settings))
      || invocation->n_operands > command->max_operands) {
    cal_fail (error, CAL_ERROR_USAGE,
              invocation->n_operands < command->min_operands
                  ? _ ("Something is missing. Usage: caliper %s [OPTION…] %s")
                  : _ ("There are too many operands. Usage: caliper %s [OPTION…] %s"),
              cal_invocation_name (invocation), command->operands);
    return failure;
  }
  if ((invocation->measurement && cal_invocation_channel (invocation) < 0
       && !place_in_job (invocation, error))
      || (!cal_invocation_host (invocation)
          && !cal_settings_check_places (invocation->settings, error))
      || !cal_check_output (invocation, error))
    return failure;
  if (!cal_format_is_for_scripts (cal_settings_number (invocation->settings, CAL_OPTION_FORMAT)))
    return command->run (invocation, error);

  g_auto (CalEnglish) english = cal_write_english (error);
  return command->run (invocation, error);
}

static gboolean
is_program (const char *word)
{
  g_autofree char *path = g_find_program_in_path (word);

  return path || strchr (word, '/');
}

static int
dispatch (const GPtrArray *commands, char **words, GError **error)
{
  g_auto (CalInvocation) invocation = { find_command (commands, words) };
  g_autoptr (GError) fault = NULL;

  if (invocation.command)
    return run (&invocation, words + (strchr (invocation.command->name, ' ') ? 2 : 1), error);
  if (g_str_equal (*words, "runs")) {
    cal_print_help (commands);
    return g_strcmp0 (words[1], "--help") == 0 ? 0 : CAL_EXIT_ERROR;
  }

  invocation.command = &cal_measure_command;
  invocation.measurement = cal_measurement_open (*words, &fault);
  if (invocation.measurement)
    return run (&invocation, words + 1, error);
  if (!g_error_matches (fault, CAL_ERROR, CAL_ERROR_NOT_FOUND)) {
    g_propagate_error (error, g_steal_pointer (&fault));
    return CAL_EXIT_MEASUREMENT_ERROR;
  }
  if (**words == '-' || cal_is_pid (*words) || is_program (*words))
    return run (&invocation, words, error);
  cal_fail (error, CAL_ERROR_USAGE,
            _ ("“%s” is no command, measurement or program. See “caliper --help”."), *words);
  return CAL_EXIT_ERROR;
}

int
main (int argc, char **argv)
{
  static const char *const help_words[] = { "--help", "-h", "-H", "-?", "help", NULL };
  g_autoptr (GPtrArray) commands = list_commands ();
  g_autoptr (GError) error = NULL;

  cal_use_locale ();

  if (argc < 2 || g_strv_contains (help_words, argv[1])) {
    cal_print_help (commands);
    return argc < 2 ? CAL_EXIT_ERROR : 0;
  }
  if (g_str_equal (argv[1], "--manual")) {
    cal_print_manual (commands);
    return 0;
  }
  if (g_str_equal (argv[1], CAL_LINK_COMMAND))
    return argc == 2 ? cal_serve_link () : cal_run_for_link (argv[2]);
  if (g_str_equal (argv[1], "--version") || g_str_equal (argv[1], "-v")) {
    printf ("OpenCaliper %s\n", CAL_VERSION);
    return 0;
  }

  int status = dispatch (commands, argv + 1, &error);
  if (error)
    cal_say ("%s", error->message);
  return status;
}
