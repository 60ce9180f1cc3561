#include "collect/process-filter.h"

#include "collect/option-values.h"
#include "model/error.h"

#include <fnmatch.h>
#include <glib/gi18n.h>

/* The first three are the actions, in their order. */
typedef enum {
  WORD_GLOB = CAL_PROCESS_IGNORE + 1,
  WORD_REGEXP,
  WORD_FILE,
  WORD_ARG0,
  WORD_ARG1,
  WORD_ROOT,
  WORD_FORK,
  WORD_EXEC,
} Word;

static const char *const words[] = {
  "measure", "track", "ignore", "glob", "regexp", "file",
  "arg0",    "arg1",  "root",   "fork", "exec",   NULL,
};

typedef struct {
  CalProcessAction action;
  Word syntax, subject;
  guint origins;          /* a bit for each Word; 0 for any */
  gboolean is_root_forks; /* no exec lies between the root and the process */
  GStrv globs;            /* with neither of these two, any name matches */
  GRegex *regex;
} Rule;

struct CalProcessFilter {
  GArray *rules;
};

static void
rule_clear (gpointer data)
{
  Rule *rule = data;

  g_strfreev (rule->globs);
  g_clear_pointer (&rule->regex, g_regex_unref);
}

static gboolean
parse_words (const char *text, Rule *rule, GError **error)
{
  g_auto (GStrv) given = g_strsplit (text, ",", -1);

  for (char **word = given; *word; word++) {
    int index = cal_parse_choice (g_strstrip (*word), words, error);

    if (index < 0)
      return FALSE;
    if (index >= WORD_ROOT)
      rule->origins |= 1 << index;
    else if (index >= WORD_FILE)
      rule->subject = index;
    else if (index >= WORD_GLOB)
      rule->syntax = index;
    else
      rule->action = index;
  }
  return TRUE;
}

static gboolean
parse_pattern (const char *text, Rule *rule, GError **error)
{
  if (rule->syntax == WORD_REGEXP)
    return (rule->regex = g_regex_new (text, G_REGEX_RAW, 0, error)) != NULL;

  rule->globs = g_strsplit (text, ":", -1);
  for (char **glob = rule->globs; *glob; glob++) {
    if (strchr (*glob, '[') && !strchr (strrchr (*glob, '['), ']'))
      return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” has a “[” that is not closed"), *glob);
    if (rule->subject == WORD_FILE && strchr (*glob, '/'))
      return cal_fail (
          error, CAL_ERROR_USAGE,
          _ ("“%s” is matched with a file’s name, which has no folder; for a path, use “(arg0)%s”"),
          *glob, *glob);
  }
  return TRUE;
}

static gboolean
parse_rule (const char *text, Rule *rule, GError **error)
{
  *rule = (Rule){ CAL_PROCESS_MEASURE, WORD_GLOB, WORD_FILE };
  rule->is_root_forks = g_str_equal (text, "root-forks");
  if (g_str_equal (text, "root"))
    text = "(root)";
  if (rule->is_root_forks || g_str_equal (text, "all") || g_str_equal (text, "default"))
    return TRUE;
  if (g_str_has_prefix (text, "custom:"))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("“custom:” named a Python function, and no configuration is run as code. "
                        "Use a pattern, such as “(regexp,arg1)\\.py$”."));

  text += g_str_has_prefix (text, "some:") ? strlen ("some:") : 0;
  if (*text != '(')
    return *text ? parse_pattern (text, rule, error)
                 : cal_fail (error, CAL_ERROR_USAGE, _ ("a pattern must follow “some:”"));

  const char *end = strchr (text, ')');
  if (!end)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” has a “(” that is not closed"), text);

  g_autofree char *list = g_strndup (text + 1, end - text - 1);
  return parse_words (list, rule, error) && (!end[1] || parse_pattern (end + 1, rule, error));
}

CalProcessFilter *
cal_process_filter_new (const char *const *rules, GError **error)
{
  g_autoptr (CalProcessFilter) self = g_new (CalProcessFilter, 1);

  self->rules = g_array_new (FALSE, TRUE, sizeof (Rule));
  g_array_set_clear_func (self->rules, rule_clear);
  g_array_set_size (self->rules, g_strv_length ((GStrv)rules));
  for (guint i = 0; rules[i]; i++)
    if (!parse_rule (rules[i], CAL_AT (self->rules, Rule, i), error))
      return NULL;
  return g_steal_pointer (&self);
}

void
cal_process_filter_free (CalProcessFilter *self)
{
  g_array_unref (self->rules);
  g_free (self);
}

gboolean
cal_check_process_rule (const char *text, GError **error)
{
  g_autoptr (CalProcessFilter) filter
      = cal_process_filter_new ((const char *[]){ text, NULL }, error);

  return filter != NULL;
}

gboolean
cal_process_filter_takes_all (const CalProcessFilter *self)
{
  if (self->rules->len == 0)
    return TRUE;

  const Rule *last = CAL_AT (self->rules, Rule, self->rules->len - 1);
  return last->action == CAL_PROCESS_MEASURE && !last->origins && !last->is_root_forks
         && !last->globs && !last->regex;
}

static gboolean
matches_text (const Rule *rule, const char *text)
{
  for (char **glob = rule->globs; glob && *glob; glob++)
    if (fnmatch (*glob, text, 0) == 0)
      return TRUE;
  return rule->regex && g_regex_match (rule->regex, text, 0, NULL);
}

static gboolean
matches_last_part (const Rule *rule, const char *path)
{
  return path && matches_text (rule, strrchr (path, '/') ? strrchr (path, '/') + 1 : path);
}

static gboolean
matches_subject (const Rule *rule, const CalProcess *process)
{
  g_auto (GStrv) argv = NULL;
  guint index = rule->subject - WORD_ARG0;

  if (!rule->globs && !rule->regex)
    return TRUE;

  /* A script, or a link to a program, gives the process a name that its executable lacks. */
  if (rule->subject == WORD_FILE)
    return matches_text (rule, process->name) || matches_last_part (rule, process->executable);
  return process->command && g_shell_parse_argv (process->command, NULL, &argv, NULL)
         && index < g_strv_length (argv)
         && (matches_text (rule, argv[index]) || matches_last_part (rule, argv[index]));
}

static Word
origin_of (const CalProcess *process)
{
  return process->origin == CAL_ORIGIN_FORK   ? WORD_FORK
         : process->origin == CAL_ORIGIN_EXEC ? WORD_EXEC
                                              : WORD_ROOT;
}

static gboolean
matches (const Rule *rule, const CalRun *run, const CalProcess *process)
{
  if (!rule->is_root_forks)
    return (!rule->origins || rule->origins & 1 << origin_of (process))
           && matches_subject (rule, process);
  while (process->origin == CAL_ORIGIN_FORK && process->parent != CAL_NONE)
    process = CAL_AT (run->processes, CalProcess, process->parent);
  return origin_of (process) == WORD_ROOT;
}

CalProcessAction
cal_process_filter_apply (const CalProcessFilter *self, const CalRun *run, CalId process)
{
  for (guint i = self->rules->len; i-- > 0;)
    if (matches (CAL_AT (self->rules, Rule, i), run, CAL_AT (run->processes, CalProcess, process)))
      return CAL_AT (self->rules, Rule, i)->action;
  return self->rules->len > 0 ? CAL_PROCESS_TRACK : CAL_PROCESS_MEASURE;
}
