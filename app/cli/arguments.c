#include "command.h"
#include "model/error.h"

#include <getopt.h>
#include <glib/gi18n.h>

/* getopt_long() returns these, plus the id, for the long options. */
#define LONG_OPTION 1000
#define OPPOSITE_OPTION 2000

static CalOptionId
returned_option (const CalInvocation *self, int code)
{
  CalOptionGroup groups = self->command->groups | CAL_GROUP_GENERAL;
  CalOptionId id = 0;

  if (code >= LONG_OPTION)
    return code % LONG_OPTION;
  while (id < CAL_N_OPTIONS - 1
         && !(cal_options[id].letter == code && cal_options[id].group & groups))
    id++;
  return id;
}

static gboolean
refuse_option (const CalInvocation *self, const struct option *known, const char *word,
               GError **error)
{
  const char *command = self->measurement ? self->measurement->name : self->command->name;
  g_autofree char *name
      = optopt ? g_strdup_printf ("-%c", optopt) : g_strndup (word, strcspn (word, "="));
  g_autoptr (GString) candidates = g_string_new (NULL);

  for (; !optopt && known->name; known++)
    if (g_str_has_prefix (known->name, name + 2))
      g_string_append_printf (candidates, "%s--%s", candidates->len ? ", " : "", known->name);
  if (candidates->len)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("%s could be any of %s"), name, candidates->str);
  return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” has no option %s. See “caliper %s --help”."),
                   command, name, command);
}

static void
list_options (CalOptionGroup groups, GString *letters, GArray *names)
{
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++) {
    const CalOption *option = &cal_options[id];
    gboolean is_flag = option->type == CAL_VALUE_FLAG;

    if (!(option->group & groups))
      continue;
    if (option->letter)
      g_string_append_printf (letters, "%c%s", option->letter, is_flag ? "" : ":");
    g_array_append_vals (names,
                         &(struct option){ option->name,
                                           is_flag ? optional_argument : required_argument, NULL,
                                           LONG_OPTION + id },
                         1);
    if (option->opposite)
      g_array_append_vals (
          names,
          &(struct option){ option->opposite, optional_argument, NULL, OPPOSITE_OPTION + id }, 1);
  }
}

static gboolean
set_option (CalInvocation *self, int code, GError **error)
{
  CalOptionId id = returned_option (self, code);

  if (!cal_settings_set (self->settings, id, optarg ? optarg : "true", error))
    return FALSE;
  return code < OPPOSITE_OPTION
         || cal_settings_set (self->settings, id,
                              cal_settings_flag (self->settings, id) ? "false" : "true", error);
}

gboolean
cal_invocation_parse (CalInvocation *self, int argc, char **argv, GError **error)
{
  /* A measurement's options end at the program, whose own options follow. */
  g_autoptr (GString) letters = g_string_new (self->measurement ? "+:" : ":");
  g_autoptr (GArray) names = g_array_new (TRUE, TRUE, sizeof (struct option));
  const char *last_value = NULL;
  int code;

  list_options (self->command->groups | CAL_GROUP_GENERAL, letters, names);
  while ((code = getopt_long (argc, argv, letters->str, (struct option *)names->data, NULL))
         != -1) {
    if (code == '?')
      return refuse_option (self, (struct option *)names->data, argv[optind - 1], error);
    if (code == ':')
      return cal_fail (error, CAL_ERROR_USAGE, _ ("--%s needs a value"),
                       cal_options[returned_option (self, optopt)].name);
    if (!set_option (self, code, error))
      return FALSE;
    last_value = optarg;
  }
  self->operands = argv + optind;
  self->n_operands = argc - optind;
  self->after_dashes = argv[optind - 1] != last_value && g_str_equal (argv[optind - 1], "--");
  return TRUE;
}

char *
cal_invocation_project (const CalInvocation *self)
{
  const char *path = cal_settings_text (self->settings, CAL_OPTION_DATABASE);

  return path ? g_strdup (path) : cal_project_default_path ();
}

CalSelection *
cal_invocation_select (const CalInvocation *self, int index, CalProjectMode mode, GError **error)
{
  g_autofree char *project = cal_invocation_project (self);

  return cal_select_runs (index < self->n_operands ? self->operands[index] : NULL, project, mode,
                          error);
}
