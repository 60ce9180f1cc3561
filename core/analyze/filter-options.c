#include "analyze/filter.h"
#include "analyze/waits.h"
#include "collect/option-values.h"
#include "model/error.h"
#include "symbols/demangle.h"

#include <glib/gi18n.h>

/* Filters as command-line options, both ways. */

static const CalOptionId term_options[] = {
  [CAL_TERM_TIME] = CAL_OPTION_TIME,
  [CAL_TERM_PROCESS] = CAL_OPTION_ONLY_PROCESS,
  [CAL_TERM_THREAD] = CAL_OPTION_ONLY_THREAD,
  [CAL_TERM_MODULE] = CAL_OPTION_ONLY_MODULE,
  [CAL_TERM_FOCUS] = CAL_OPTION_FOCUS,
  [CAL_TERM_SKIP] = CAL_OPTION_SKIP_FUNCTIONS,
  [CAL_TERM_STOP] = CAL_OPTION_STOP_FUNCTIONS,
  [CAL_TERM_MY_CODE] = CAL_OPTION_MY_CODE,
  [CAL_TERM_NO_INLINES] = CAL_OPTION_NOINLINES,
  [CAL_TERM_OBJECT] = CAL_OPTION_ONLY_OBJECT,
  [CAL_TERM_REGION] = CAL_OPTION_ONLY_REGION,
  [CAL_TERM_NO_IDLE] = CAL_OPTION_NO_IDLE,
};

static guint
count_subjects (const CalRun *run, CalTermKind kind)
{
  return kind == CAL_TERM_PROCESS                             ? run->processes->len
         : kind == CAL_TERM_THREAD                            ? run->threads->len
         : kind == CAL_TERM_OBJECT || kind == CAL_TERM_REGION ? run->objects->len
         : kind == CAL_TERM_MODULE                            ? run->modules->len
                                                              : run->names->functions->len;
}

/* The spellings of a term's subject, from the most exact to the loosest. */
static GStrv
spell_subject (const CalRun *run, CalTermKind kind, CalId id)
{
  GStrv spellings = g_new0 (char *, 5);

  if (kind == CAL_TERM_PROCESS || kind == CAL_TERM_THREAD) {
    gboolean is_process = kind == CAL_TERM_PROCESS;
    long number = is_process ? CAL_AT (run->processes, CalProcess, id)->pid
                             : CAL_AT (run->threads, CalThread, id)->tid;
    const char *name = is_process ? CAL_AT (run->processes, CalProcess, id)->name
                                  : CAL_AT (run->threads, CalThread, id)->name;

    spellings[0] = number == CAL_ABSENT ? g_strdup (name) : g_strdup_printf ("%ld", number);
    spellings[1] = g_strdup (name);
    if (is_process && CAL_AT (run->processes, CalProcess, id)->rank != CAL_ABSENT)
      spellings[2]
          = g_strdup_printf ("rank-%ld", (long)CAL_AT (run->processes, CalProcess, id)->rank);
  } else if (kind == CAL_TERM_OBJECT) {
    const CalObject *object = CAL_AT (run->objects, CalObject, id);

    spellings[0] = cal_object_title (object);
    spellings[1] = g_strdup (cal_object_kind_names[object->kind]);
    spellings[2] = g_strdup (object->name);
  } else if (kind == CAL_TERM_REGION) {
    const CalObject *object = CAL_AT (run->objects, CalObject, id);

    spellings[0] = object->kind == CAL_OBJECT_REGION ? g_strdup (object->name) : NULL;
  } else if (kind == CAL_TERM_MODULE) {
    const CalModule *module = CAL_AT (run->modules, CalModule, id);

    spellings[0] = g_strdup (module->name);
    spellings[1] = g_strndup (module->name, strcspn (module->name, "."));
    spellings[2] = g_strdup (module->path);
  } else {
    const char *name = cal_names_function (run->names, id)->name;
    char *shortened = cal_shorten_name (name);
    GString *bare = g_string_new (shortened);

    g_string_replace (bare, "<…>", "", 0);
    spellings[0] = g_strdup (name);
    spellings[1] = shortened;
    spellings[2] = g_string_free (bare, FALSE);
  }
  return spellings;
}

static gboolean
add_matches (GArray *filter, const CalRun *run, CalTermKind kind, const char *word)
{
  guint n_subjects = count_subjects (run, kind);
  guint before = filter->len;
  guint64 id;

  if (*word == '#' && n_subjects > 0
      && g_ascii_string_to_unsigned (word + 1, 10, 0, n_subjects - 1, &id, NULL)) {
    cal_filter_add (filter, (CalTerm){ kind, id });
    return TRUE;
  }

  /* C++ names hold asterisks, so a word is a pattern only if it is no name. */
  g_autoptr (GPatternSpec) pattern = g_pattern_spec_new (word);
  for (guint as_pattern = 0; as_pattern < 2 && filter->len == before; as_pattern++)
    for (id = 0; id < n_subjects; id++) {
      g_auto (GStrv) spellings = spell_subject (run, kind, id);
      gboolean matches = FALSE;

      for (guint i = 0; spellings[i]; i++)
        matches |= as_pattern ? g_pattern_spec_match_string (pattern, spellings[i])
                              : g_str_equal (word, spellings[i]);
      if (matches)
        g_array_append_vals (filter, &(CalTerm){ kind, id }, 1);
    }
  return filter->len > before;
}

/* Colons part the words of a value, as in HP Caliper; those of "a::b" do not. */
static gboolean
add_value (GArray *filter, const CalRun *run, CalTermKind kind, const char *value)
{
  gboolean all_found = TRUE;

  if (add_matches (filter, run, kind, value))
    return TRUE;

  g_auto (GStrv) words = g_regex_split_simple ("(?<!:):(?!:)", value, G_REGEX_RAW, 0);
  for (guint i = 0; words[i]; i++)
    all_found &= add_matches (filter, run, kind, words[i]);
  return all_found;
}

static gboolean
any_run_has (const GPtrArray *runs, CalTermKind kind, const char *value)
{
  g_autoptr (GArray) matches = cal_filter_new ();

  for (guint i = 0; i < runs->len; i++)
    if (add_value (matches, runs->pdata[i], kind, value))
      return TRUE;
  return FALSE;
}

gboolean
cal_filter_check_settings (const CalSettings *settings, const GPtrArray *runs, GError **error)
{
  for (CalTermKind kind = CAL_TERM_PROCESS; kind < CAL_TERM_MY_CODE; kind++)
    for (const char *const *value = cal_settings_list (settings, term_options[kind]); *value;
         value++)
      if (!any_run_has (runs, kind, *value))
        return cal_fail (error, CAL_ERROR_NOT_FOUND,
                         _ ("--%s: nothing that was measured matches “%s”"),
                         cal_options[term_options[kind]].name, *value);
  return TRUE;
}

GArray *
cal_filter_from_settings_leniently (const CalSettings *settings, const CalRun *run)
{
  GArray *filter = cal_filter_new ();

  for (CalTermKind kind = 0; kind < G_N_ELEMENTS (term_options); kind++) {
    const char *const *values = cal_settings_list (settings, term_options[kind]);
    CalTerm term = { kind };

    if (kind >= CAL_TERM_MY_CODE) {
      if (cal_settings_flag (settings, term_options[kind]))
        cal_filter_add (filter, term);
    } else if (kind == CAL_TERM_TIME) {
      if (*values && cal_parse_time_range (*values, &term.start, &term.end, NULL))
        cal_filter_add (filter, term);
    } else {
      for (guint i = 0; values[i]; i++)
        add_value (filter, run, kind, values[i]);
      if (*values && kind <= CAL_TERM_FOCUS && !cal_filter_has (filter, kind))
        cal_filter_add (filter, (CalTerm){ CAL_TERM_TIME, .start = 0, .end = 0 });
    }
  }
  return filter;
}

GArray *
cal_filter_from_settings (const CalSettings *settings, const CalRun *run, GError **error)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new ();

  g_ptr_array_add (runs, (gpointer)run);
  return cal_filter_check_settings (settings, runs, error)
             ? cal_filter_from_settings_leniently (settings, run)
             : NULL;
}

/* A spelling that means this subject and no other. */
static char *
spell_term (const CalTerm *term, const CalRun *run)
{
  if (term->kind == CAL_TERM_TIME)
    return term->end == G_MAXINT64
               ? g_strdup_printf ("%ldns-", (long)term->start)
               : g_strdup_printf ("%ldns-%ldns", (long)term->start, (long)term->end);

  g_auto (GStrv) spellings = spell_subject (run, term->kind, term->id);
  g_autoptr (GArray) matches = cal_filter_new ();

  if (spellings[0])
    add_matches (matches, run, term->kind, spellings[0]);
  return matches->len == 1 ? g_strdup (spellings[0]) : g_strdup_printf ("#%u", term->id);
}

GStrv
cal_filter_to_arguments (const GArray *filter, const CalRun *run)
{
  g_autoptr (GStrvBuilder) arguments = g_strv_builder_new ();

  for (guint i = 0; i < filter->len; i++) {
    const CalTerm *term = CAL_AT (filter, CalTerm, i);
    g_autofree char *option = g_strconcat ("--", cal_options[term_options[term->kind]].name, NULL);
    g_autofree char *value = term->kind < CAL_TERM_MY_CODE ? spell_term (term, run) : NULL;

    g_strv_builder_add_many (arguments, option, value, NULL);
  }
  return g_strv_builder_end (arguments);
}
