#include "command.h"

#include <glib/gi18n.h>

#define TEXT_COLUMN 30
#define WIDTH 100

static gboolean for_manual;

/* As a line of roff. */
static void
print_escaped (const char *text)
{
  g_autoptr (GString) line = g_string_new (text);

  g_string_replace (line, "\\", "\\e", 0);
  g_string_replace (line, "-", "\\-", 0);
  printf ("\\&%s\n", g_strstrip (line->str));
}

static void
print_heading (const char *text)
{
  printf (for_manual ? ".SS %s\n" : "\n%s\n", text);
}

static void
print_entry (const char *term, const char *text)
{
  if (for_manual) {
    printf (".TP\n.B\n");
    print_escaped (term);
    print_escaped (text);
    return;
  }

  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  int column = 2 + g_utf8_strlen (term, -1);

  printf ("  %s", term);
  for (guint i = 0; words[i]; i++) {
    int length = g_utf8_strlen (words[i], -1);

    if (i == 0 ? column >= TEXT_COLUMN : column + 1 + length > WIDTH) {
      printf ("\n");
      column = 0;
    }

    int gap = MAX (TEXT_COLUMN + 1 - column, 1);
    printf ("%*s%s", gap, "", words[i]);
    column += gap + length;
  }
  printf ("\n");
}

static const char *
usage (void)
{
  return _ ("caliper MEASUREMENT [OPTION…] [--] PROGRAM [ARGUMENT…] | PID…");
}

static void
print_commands (const GPtrArray *commands)
{
  const GPtrArray *measurements = cal_measurements ();

  print_heading (_ ("Measurements:"));
  for (guint i = 0; i < measurements->len; i++) {
    const CalMeasurement *measurement = measurements->pdata[i];

    print_entry (measurement->name, measurement->description);
  }
  print_heading (_ ("Commands:"));
  for (guint i = 0; i < commands->len; i++) {
    const CalCommand *command = commands->pdata[i];
    g_autofree char *term = g_strconcat (command->name, " ", command->operands, NULL);

    print_entry (term, _ (command->summary));
  }
  printf (for_manual ? ".PP\n%s\n" : "\n%s\n",
          _ ("A RUN is PROJECT (its newest run), PROJECT:X, or X in the default project, where X "
             "is\nan id, a name, a measurement or “latest”. Each measurement and command has "
             "--help."));
}

void
cal_print_help (const GPtrArray *commands)
{
  printf (_ ("Usage: %s\n       caliper COMMAND [OPTION…] [OPERAND…]\n"), usage ());
  print_commands (commands);
}

static void
print_option (const CalOption *option, const char *value)
{
  g_autofree char *letter = option->letter ? g_strdup_printf ("-%c,", option->letter) : NULL;
  g_autofree char *term = g_strdup_printf ("%3s --%s %s", letter ? letter : "", option->name,
                                           option->value_name ? option->value_name : "");
  g_autoptr (GString) text = g_string_new (_ (option->help));

  for (guint i = 0; option->choices && option->choices[i]; i++)
    g_string_append_printf (text, "%s %s", i ? "," : ":", option->choices[i]);
  if (value)
    g_string_append_printf (text, _ (" (default: %s)"), value);
  print_entry (term, text->str);
}

static void
print_options (CalOptionGroup wanted, const CalMeasurement *measurement)
{
  const struct {
    CalOptionGroup groups;
    const char *title;
  } sections[] = {
    { CAL_GROUP_PROJECT | CAL_GROUP_RESULT | CAL_GROUP_REPEAT | CAL_GROUP_MERGE | CAL_GROUP_METRIC
          | CAL_GROUP_HOST | CAL_GROUP_INFO | CAL_GROUP_SHARE | CAL_GROUP_OUTPUT
          | CAL_GROUP_GENERAL,
      _ ("Options:") },
    { CAL_GROUP_TARGET | CAL_GROUP_MEASURE | CAL_GROUP_PAIRS, _ ("Measuring:") },
    { CAL_GROUP_SCOPE, _ ("The whole system:") },
    { CAL_GROUP_SEARCH | CAL_GROUP_FETCH, _ ("Names and source:") },
    { CAL_GROUP_DIFF, _ ("Comparing:") },
    { CAL_GROUP_ADVICE | CAL_GROUP_FOCUS, _ ("Advice:") },
    { CAL_GROUP_REPORT, _ ("Report:") },
    { CAL_GROUP_FILTER, _ ("Filters (names may hold * and ?; give an option again for more):") },
  };

  for (guint i = 0; i < G_N_ELEMENTS (sections); i++) {
    CalOptionGroup groups = sections[i].groups & wanted;

    if (groups)
      print_heading (sections[i].title);
    for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++)
      if (cal_options[id].group & groups && cal_options[id].help)
        print_option (&cal_options[id], measurement ? cal_settings_text (measurement->defaults, id)
                                                    : cal_options[id].fallback);
  }
}

void
cal_print_command_help (const CalInvocation *invocation)
{
  const CalCommand *command = invocation->command;
  const CalMeasurement *measurement = invocation->measurement;

  printf (_ ("Usage: caliper %s [OPTION…] %s\n%s.\n"), cal_invocation_name (invocation),
          command->operands, measurement ? measurement->description : _ (command->summary));
  print_options (command->groups | CAL_GROUP_GENERAL, measurement);
}

void
cal_print_manual (const GPtrArray *commands)
{
  for_manual = TRUE;
  printf (".TH CALIPER 1 \"\" \"OpenCaliper " CAL_VERSION "\"\n"
          ".SH NAME\ncaliper \\- measure where a program's time goes\n.SH SYNOPSIS\n");
  print_escaped (usage ());
  printf (
      ".br\ncaliper COMMAND [OPTION…] [OPERAND…]\n.SH DESCRIPTION\n"
      "A measurement runs an unmodified program, stores the run in a project file, and prints a\n"
      "report. The commands report on, compare and manage stored runs.\n");
  print_commands (commands);
  printf (".SH OPTIONS\nEach command takes some of these.\n");
  print_options (~0, NULL);
  printf (".SH EXIT STATUS\n"
          "A measurement exits with the program's status, or 125 if it failed itself.\n"
          "Other commands exit with 0, with 1 if a gate trips, and with 2 on an error.\n"
          ".SH ENVIRONMENT\n");
  print_entry ("CALIPER_DATABASES", "The folder of the default project");
  print_entry ("CALIPER_OPTS", "Options that come before those of the command line");
  printf (".SH FILES\n");
  print_entry ("~/.caliperinit", "Your own defaults");
  print_entry ("~/.config/opencaliper", "Your own measurements and rules");
  printf (".SH SEE ALSO\n.BR caliper\\-gui (1),\nand the manual in share/doc/opencaliper.\n");
}
