#include "command.h"

#include <glib/gi18n.h>

#define TEXT_COLUMN 30
#define WIDTH 100

static void
print_entry (const char *term, const char *text)
{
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

void
cal_print_help (const GPtrArray *commands)
{
  const GPtrArray *measurements = cal_measurements ();

  printf ("%s\n\n%s\n",
          _ ("Usage: caliper MEASUREMENT [OPTION…] [--] PROGRAM [ARGUMENT…]\n"
             "       caliper COMMAND [OPTION…] [OPERAND…]"),
          _ ("Measurements:"));
  for (guint i = 0; i < measurements->len; i++) {
    const CalMeasurement *measurement = measurements->pdata[i];

    print_entry (measurement->name, measurement->description);
  }
  printf ("\n%s\n", _ ("Commands:"));
  for (guint i = 0; i < commands->len; i++) {
    const CalCommand *command = commands->pdata[i];
    g_autofree char *term = g_strconcat (command->name, " ", command->operands, NULL);

    print_entry (term, _ (command->summary));
  }
  printf ("\n%s\n",
          _ ("A RUN is PROJECT (its newest run), PROJECT:X, or X in the default project, where X "
             "is\nan id, a name, a measurement or “latest”. Each measurement and command has "
             "--help."));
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

void
cal_print_command_help (const CalInvocation *invocation)
{
  const CalCommand *command = invocation->command;
  const CalMeasurement *measurement = invocation->measurement;
  const struct {
    CalOptionGroup groups;
    const char *title;
  } sections[] = {
    { CAL_GROUP_PROJECT | CAL_GROUP_RESULT | CAL_GROUP_REPEAT | CAL_GROUP_MERGE | CAL_GROUP_METRIC
          | CAL_GROUP_HOST | CAL_GROUP_SHARE | CAL_GROUP_OUTPUT | CAL_GROUP_GENERAL,
      _ ("Options:") },
    { CAL_GROUP_TARGET | CAL_GROUP_MEASURE | CAL_GROUP_PAIRS, _ ("Measuring:") },
    { CAL_GROUP_SEARCH | CAL_GROUP_FETCH, _ ("Names and source:") },
    { CAL_GROUP_DIFF, _ ("Comparing:") },
    { CAL_GROUP_REPORT, _ ("Report:") },
    { CAL_GROUP_FILTER, _ ("Filters (names may hold * and ?; give an option again for more):") },
  };

  printf (_ ("Usage: caliper %s [OPTION…] %s\n%s.\n"), cal_invocation_name (invocation),
          command->operands, measurement ? measurement->description : _ (command->summary));
  for (guint i = 0; i < G_N_ELEMENTS (sections); i++) {
    CalOptionGroup groups = sections[i].groups & (command->groups | CAL_GROUP_GENERAL);

    if (groups)
      printf ("\n%s\n", sections[i].title);
    for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++)
      if (cal_options[id].group & groups && cal_options[id].help)
        print_option (&cal_options[id], measurement ? cal_settings_text (measurement->defaults, id)
                                                    : cal_options[id].fallback);
  }
}
