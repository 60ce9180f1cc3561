#include "collect/configuration.h"
#include "collect/option-values.h"
#include "command.h"
#include "model/error.h"

#include <getopt.h>
#include <glib/gi18n.h>

/* Options come in layers, each over the one before: the measurement's file, .caliperinit,
 * $CALIPER_OPTS and the command line with its option files. An option file can name the
 * measurement, so all options are gathered before any is set. */

/* getopt_long() returns these, plus the id, for the long options. */
#define LONG_OPTION 1000
#define OPPOSITE_OPTION 2000

#define MAX_FILE_DEPTH 16
#define MAX_FILES 256

typedef struct {
  CalOptionId id;
  gboolean is_opposite;
  char *value;
  char *origin; /* a file or a variable; NULL for the command line */
} Assignment;

/* Some words, understood. */
typedef struct {
  GArray *assignments;
  GStrv operands;
  gboolean after_dashes;
} Words;

static void
assignment_clear (gpointer data)
{
  g_free (((Assignment *)data)->value);
  g_free (((Assignment *)data)->origin);
}

static Words
words_new (void)
{
  Words self = { g_array_new (FALSE, FALSE, sizeof (Assignment)) };

  g_array_set_clear_func (self.assignments, assignment_clear);
  return self;
}

static void
words_clear (Words *self)
{
  g_array_unref (self->assignments);
  g_strfreev (self->operands);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Words, words_clear)

const char *
cal_invocation_name (const CalInvocation *self)
{
  return self->command->name ? self->command->name
         : self->measurement ? self->measurement->name
                             : CAL_DEFAULT_MEASUREMENT;
}

static CalOptionId
returned_option (CalOptionGroup groups, int code)
{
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
  g_autofree char *name
      = optopt ? g_strdup_printf ("-%c", optopt) : g_strndup (word, strcspn (word, "="));
  const char *reason = cal_explain_refused_option (optopt == 'm' ? "metrics" : name + 2);
  g_autoptr (GString) candidates = g_string_new (NULL);

  for (; !optopt && known->name; known++)
    if (g_str_has_prefix (known->name, name + 2))
      g_string_append_printf (candidates, "%s--%s", candidates->len ? ", " : "", known->name);
  if (reason)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("%s is not available. %s"), name, reason);
  if (candidates->len)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("%s could be any of %s"), name, candidates->str);
  return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” has no option %s. See “caliper %s --help”."),
                   cal_invocation_name (self), name, cal_invocation_name (self));
}

static void
list_options (CalOptionGroup groups, GString *letters, GArray *names)
{
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++) {
    const CalOption *option = &cal_options[id];
    int argument = option->type == CAL_VALUE_FLAG ? optional_argument : required_argument;

    if (!(option->group & groups))
      continue;
    if (option->letter)
      g_string_append_printf (letters, "%c%s", option->letter,
                              argument == required_argument ? ":" : "");
    g_array_append_vals (names, &(struct option){ option->name, argument, NULL, LONG_OPTION + id },
                         1);
    if (option->opposite)
      g_array_append_vals (
          names, &(struct option){ option->opposite, argument, NULL, OPPOSITE_OPTION + id }, 1);
  }
}

static gboolean
read_words (const CalInvocation *self, CalOptionGroup groups, char **words, Words *result,
            GError **error)
{
  /* A measurement's options end at the program, whose own options follow. */
  g_autoptr (GString) letters = g_string_new (self->command->name ? ":" : "+:");
  g_autoptr (GArray) names = g_array_new (TRUE, TRUE, sizeof (struct option));
  int argc = 1 + g_strv_length (words);
  g_autofree char **argv = g_new (char *, argc + 1);
  const char *last_value = NULL;
  int code;

  argv[0] = (char *)"caliper";
  memcpy (argv + 1, words, argc * sizeof *argv);
  list_options (groups, letters, names);
  optind = 0;
  while ((code = getopt_long (argc, argv, letters->str, (struct option *)names->data, NULL))
         != -1) {
    /* getopt_long() would take a refused option for the start of a longer one. */
    const char *word = argv[optind - 1 - (optarg == argv[optind - 1])];

    if (code == '?'
        || (g_str_has_prefix (word, "--") && code >= LONG_OPTION
            && cal_explain_refused_option (word + 2))) {
      optopt = code == '?' ? optopt : 0;
      return refuse_option (self, (struct option *)names->data, word, error);
    }
    if (code == ':')
      return cal_fail (error, CAL_ERROR_USAGE, _ ("--%s needs a value"),
                       cal_options[returned_option (groups, optopt)].name);
    /* HP Caliper's switches take their value as the next word. "true" is a program, though. */
    if (!optarg
        && g_strv_contains ((const char *const[]){ "True", "False", NULL },
                            optind < argc ? argv[optind] : ""))
      optarg = argv[optind++];
    if (!optarg && optind < argc && returned_option (groups, code) == CAL_OPTION_USER_REGIONS
        && g_strv_contains (cal_user_regions_names, argv[optind]))
      optarg = argv[optind++];
    g_array_append_vals (result->assignments,
                         &(Assignment){ returned_option (groups, code), code >= OPPOSITE_OPTION,
                                        g_strdup (optarg ? optarg : "true") },
                         1);
    last_value = optarg;
  }
  result->operands = g_strdupv (argv + optind);
  result->after_dashes = argv[optind - 1] != last_value && g_str_equal (argv[optind - 1], "--");
  return TRUE;
}

typedef struct {
  CalInvocation *invocation;
  Words all;
  guint depth, n_files;
} Gathering;

static gboolean gather (Gathering *self, CalOptionGroup groups, char **words, const char *origin,
                        GError **error);

/* A file that is shared between commands may hold options that this one has no use for. */
#define ANY_COMMAND ((CalOptionGroup)~CAL_GROUP_SHARE)

static gboolean
gather_text (Gathering *self, const char *text, const char *origin, GError **error)
{
  g_auto (GStrv) words = cal_split_words (text, error);
  CalInvocation *invocation = self->invocation;
  const CalMeasurement *named = words && *words ? cal_measurement_open (*words, NULL) : NULL;

  if (named && !invocation->command->name && !invocation->measurement)
    invocation->measurement = named;
  if (words && gather (self, ANY_COMMAND, words + (named != NULL), origin, error))
    return TRUE;
  if (!g_str_has_prefix ((*error)->message, origin))
    g_prefix_error (error, "%s: ", origin);
  return FALSE;
}

static gboolean
gather_file (Gathering *self, const char *path, GError **error)
{
  if (self->depth == MAX_FILE_DEPTH || self->n_files++ == MAX_FILES)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("Option files include each other too deeply"));

  g_autofree char *text = cal_read_configuration (path, error);
  self->depth++;

  gboolean ok = text && gather_text (self, text, path, error);
  self->depth--;
  return ok;
}

/* Operands replace any that were gathered before. */
static gboolean
gather (Gathering *self, CalOptionGroup groups, char **words, const char *origin, GError **error)
{
  g_auto (Words) own = words_new ();

  if (!read_words (self->invocation, groups, words, &own, error))
    return FALSE;
  for (guint i = 0; i < own.assignments->len; i++) {
    Assignment *assignment = CAL_AT (own.assignments, Assignment, i);

    if (assignment->id != CAL_OPTION_OPTIONS_FILE)
      g_array_append_vals (self->all.assignments,
                           &(Assignment){ assignment->id, assignment->is_opposite,
                                          g_strdup (assignment->value), g_strdup (origin) },
                           1);
    else if (!gather_file (self, assignment->value, error))
      return FALSE;
  }
  if (own.operands && *own.operands && (!origin || !self->invocation->command->name)) {
    g_strfreev (self->all.operands);
    self->all.operands = g_steal_pointer (&own.operands);
    self->all.after_dashes = own.after_dashes;
  }
  return TRUE;
}

static gboolean
assign (CalSettings *settings, const Assignment *assignment, GError **error)
{
  CalOptionId id = assignment->id;

  if (!cal_settings_set (settings, id, assignment->value, error)) {
    if (assignment->origin)
      g_prefix_error (error, "%s: ", assignment->origin);
    return FALSE;
  }
  if (id == CAL_OPTION_CSV)
    return cal_settings_set (settings, CAL_OPTION_FORMAT, "csv", error)
           && cal_settings_set (settings, CAL_OPTION_OUTPUT_FILE, assignment->value, error);
  return !assignment->is_opposite
         || cal_settings_set (settings, id, cal_settings_flag (settings, id) ? "false" : "true",
                              error);
}

static gboolean
assign_all (CalSettings *settings, const Words *words, CalOptionGroup groups, GError **error)
{
  for (guint i = 0; i < words->assignments->len; i++) {
    const Assignment *assignment = CAL_AT (words->assignments, Assignment, i);

    if (cal_options[assignment->id].group & groups && !assign (settings, assignment, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
apply_layers (CalInvocation *self, Words *words, CalOptionGroup groups, GError **error)
{
  g_autoptr (CalSettings) upper = cal_settings_new ();
  g_auto (CalInitFile) init = { 0 };

  if (!assign_all (upper, words, groups, error))
    return FALSE;
  self->settings
      = self->measurement ? cal_settings_copy (self->measurement->defaults) : cal_settings_new ();

  /* The window's form shows every setting, so nothing may change them behind it. */
  if (cal_settings_flag (upper, CAL_OPTION_READ_INIT_FILE)
      && !cal_settings_is_set (upper, CAL_OPTION_CONTROL_FD)) {
    if (!cal_init_file_apply (&init, self->settings, groups, cal_invocation_name (self), error))
      return FALSE;
    for (guint i = 0; i < init.warnings->len; i++)
      cal_say ("%s", (char *)init.warnings->pdata[i]);
    if (self->measurement && !words->operands)
      words->operands = g_steal_pointer (&init.command);
  }
  return assign_all (self->settings, words, groups, error);
}

gboolean
cal_invocation_parse (CalInvocation *self, char **words, GError **error)
{
  CalOptionGroup groups = self->command->groups | CAL_GROUP_GENERAL;
  const char *variable = g_getenv ("CALIPER_OPTS");
  gboolean for_window = g_strv_contains ((const char *const *)words, "--control-fd");
  Gathering gathering = { self, words_new () };
  gboolean ok
      = (!variable || for_window || gather_text (&gathering, variable, "CALIPER_OPTS", error))
        && gather (&gathering, groups, words, NULL, error);

  if (!self->command->name && !self->measurement)
    self->measurement = cal_measurement_find (CAL_DEFAULT_MEASUREMENT);
  ok = ok && apply_layers (self, &gathering.all, groups, error);
  self->operands
      = gathering.all.operands ? g_steal_pointer (&gathering.all.operands) : g_new0 (char *, 1);
  self->n_operands = g_strv_length (self->operands);
  self->after_dashes = gathering.all.after_dashes;
  words_clear (&gathering.all);
  return ok;
}

void
cal_invocation_clear (CalInvocation *self)
{
  g_clear_pointer (&self->settings, cal_settings_free);
  g_clear_pointer (&self->operands, g_strfreev);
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
