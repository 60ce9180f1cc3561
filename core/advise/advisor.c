#include "advise/advisor.h"

#include "advise/rule.h"
#include "collect/option-values.h"

#include <glib/gi18n.h>

#define TIME_LIMIT (2 * CAL_SECOND)
#define ROW_LIMIT 100000

/* What one rule says of the runs of one command and measurement. */
typedef struct {
  const CalRule *rule;
  char *command;
  guint n_runs, n_with_advice;
  gint64 wall;       /* of the longest run that has advice */
  GPtrArray *advice; /* of that run; or NULL */
} Finding;

struct CalAdvisor {
  CalSettings *settings;
  GPtrArray *rules;
  GArray *notes;
  GArray *run_ids;
  GPtrArray *findings;
  GHashTable *findings_by_key;
  gboolean has_cpu_time;
  GHashTable *measured; /* "MEASUREMENT COMMAND" */
};

static void
finding_free (gpointer data)
{
  Finding *self = data;

  g_clear_pointer (&self->advice, g_ptr_array_unref);
  g_free (self->command);
  g_free (self);
}

CalAdvisor *
cal_advisor_new (const CalSettings *settings)
{
  CalAdvisor *self = g_new0 (CalAdvisor, 1);

  self->settings = settings ? cal_settings_copy (settings) : cal_settings_new ();
  self->notes = cal_diagnostics_new ();
  self->rules
      = cal_rules_load (cal_settings_list (self->settings, CAL_OPTION_RULE_FILES), self->notes);
  self->run_ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->findings = g_ptr_array_new_with_free_func (finding_free);
  self->findings_by_key = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->measured = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
cal_advisor_free (CalAdvisor *self)
{
  g_hash_table_unref (self->measured);
  g_hash_table_unref (self->findings_by_key);
  g_ptr_array_unref (self->findings);
  g_array_unref (self->run_ids);
  g_ptr_array_unref (self->rules);
  g_array_unref (self->notes);
  cal_settings_free (self->settings);
  g_free (self);
}

GArray *
cal_advisor_notes (const CalAdvisor *self)
{
  return self->notes;
}

const GArray *
cal_advisor_run_ids (const CalAdvisor *self)
{
  return self->run_ids;
}

const CalSettings *
cal_advisor_settings (const CalAdvisor *self)
{
  return self->settings;
}

static Finding *
find_finding (CalAdvisor *self, const CalRule *rule, const CalRunInfo *info)
{
  g_autofree char *key
      = g_strdup_printf ("%s/%ld %s", rule->name, rule->needs_every_run ? 0 : (long)info->group_id,
                         info->command ? info->command : "");
  Finding *finding = g_hash_table_lookup (self->findings_by_key, key);

  if (!finding) {
    finding = g_memdup2 (&(Finding){ rule, g_strdup (info->command) }, sizeof *finding);
    g_ptr_array_add (self->findings, finding);
    g_hash_table_insert (self->findings_by_key, g_steal_pointer (&key), finding);
  }
  return finding;
}

static CalView *
borrow_view (gpointer view, GError **error)
{
  return cal_view_ref (view);
}

void
cal_advisor_add_view (CalAdvisor *self, CalView *view)
{
  CalRun *run = cal_view_run (view);
  g_autoptr (GPtrArray) infos = g_ptr_array_new ();
  g_autoptr (CalQueries) queries = cal_queries_new (infos, borrow_view, view);

  g_ptr_array_add (infos, run->info);
  g_array_append_val (self->run_ids, run->info->id);
  g_hash_table_add (self->measured,
                    g_strjoin (" ", run->info->measurement, run->info->command, NULL));
  self->has_cpu_time |= cal_run_find_metric (run, "cpu") != CAL_NONE;
  cal_queries_limit (queries, TIME_LIMIT, ROW_LIMIT);
  for (guint i = 0; i < self->rules->len; i++) {
    CalRule *rule = self->rules->pdata[i];
    g_autoptr (GError) error = NULL;

    if (rule->is_broken || !cal_rule_applies (rule, run))
      continue;

    g_autoptr (GPtrArray) advice = cal_rule_evaluate (rule, queries, view, &error);
    Finding *finding = find_finding (self, rule, run->info);

    rule->is_broken = !advice;
    if (!advice)
      cal_rule_complain (rule->path ? rule->path : rule->name, error, self->notes);
    finding->n_runs++;
    if (!advice || advice->len == 0)
      continue;
    finding->n_with_advice++;
    if (!finding->advice || run->info->wall > finding->wall) {
      g_clear_pointer (&finding->advice, g_ptr_array_unref);
      finding->advice = g_steal_pointer (&advice);
      finding->wall = run->info->wall;
    }
  }
}

/* What shows in only a few of the repeats of a run is chance. */
static gboolean
holds (const Finding *finding)
{
  return finding->advice
         && finding->n_with_advice * (finding->rule->needs_every_run ? 1 : 2) >= finding->n_runs;
}

static gboolean
has_function (const Finding *finding, const char *function)
{
  for (guint i = 0; i < finding->advice->len; i++)
    if (g_strcmp0 (((CalAdvice *)finding->advice->pdata[i])->function, function) == 0)
      return TRUE;
  return FALSE;
}

static gboolean
has_line (const Finding *finding, const CalAdvice *advice)
{
  for (guint i = 0; advice->file && i < finding->advice->len; i++) {
    const CalAdvice *other = finding->advice->pdata[i];

    if (other->line == advice->line && g_strcmp0 (other->file, advice->file) == 0)
      return TRUE;
  }
  return FALSE;
}

/* Whether a longer run says the same, or another rule has found the cause behind this. */
static gboolean
is_superseded (const CalAdvisor *self, guint index, const CalAdvice *advice)
{
  const Finding *finding = self->findings->pdata[index];

  for (guint i = 0; i < self->findings->len; i++) {
    const Finding *other = self->findings->pdata[i];
    const CalRule *rule = other->rule;
    gboolean is_related = g_strcmp0 (other->command, finding->command) == 0;

    if (i == index || !holds (other)
        || !(is_related || (rule == finding->rule && has_line (other, advice))))
      continue;
    if (rule == finding->rule
            ? other->wall > finding->wall || (other->wall == finding->wall && i < index)
            : g_strv_contains ((const char *const *)rule->silences, advice->rule)
                  || (g_strv_contains ((const char *const *)rule->replaces, advice->rule)
                      && has_function (other, advice->function)))
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_chosen (const CalSettings *settings, CalOptionId option, const char *choice)
{
  return !cal_settings_is_set (settings, option)
         || cal_settings_has_choice (settings, option, "all")
         || cal_settings_has_choice (settings, option, choice);
}

/* Where a rule names no measurement, or one that has been made, the next is to check the change. */
static void
choose_measurement (const CalAdvisor *self, CalAdvice *advice)
{
  g_autofree char *next = advice->measure && advice->measure[1] == NULL
                              ? g_strjoin (" ", advice->measure[0], advice->command, NULL)
                              : NULL;

  if (next && g_hash_table_contains (self->measured, next)) {
    g_clear_pointer (&advice->texts[CAL_TEXT_MEASUREMENT], g_free);
    g_clear_pointer (&advice->measure, g_strfreev);
  }
  if (!advice->texts[CAL_TEXT_MEASUREMENT])
    advice->texts[CAL_TEXT_MEASUREMENT]
        = g_strdup (advice->measure ? _ ("Make this measurement next.")
                                    : _ ("After the change, measure again and compare the runs."));
}

static void
drop_unwanted_texts (const CalAdvisor *self, CalAdvice *advice)
{
  for (guint i = CAL_TEXT_DESCRIPTION; i < CAL_N_TEXTS; i++)
    if (!is_chosen (self->settings, CAL_OPTION_ADVICE_DETAILS,
                    cal_advice_detail_names[i - CAL_TEXT_DESCRIPTION]))
      g_clear_pointer (&advice->texts[i], g_free);
  if (!advice->texts[CAL_TEXT_MEASUREMENT])
    g_clear_pointer (&advice->measure, g_strfreev);
}

static int
best_first (gconstpointer a, gconstpointer b)
{
  return (int)(*(CalAdvice *const *)b)->index - (int)(*(CalAdvice *const *)a)->index;
}

GPtrArray *
cal_advisor_finish (CalAdvisor *self)
{
  GPtrArray *list = g_ptr_array_new ();
  guint least, most;

  cal_parse_advice_cutoff (cal_settings_text (self->settings, CAL_OPTION_ADVICE_CUTOFF), &least,
                           &most, NULL);
  for (guint i = 0; i < self->findings->len; i++) {
    const Finding *finding = self->findings->pdata[i];

    for (guint j = 0; holds (finding) && j < finding->advice->len; j++) {
      CalAdvice *advice = finding->advice->pdata[j];

      if (advice->index >= least && !is_superseded (self, i, advice)
          && is_chosen (self->settings, CAL_OPTION_ADVICE_CLASSES,
                        cal_advice_class_names[advice->class]))
        g_ptr_array_add (list, advice);
    }
  }
  if (list->len == 0 && !self->has_cpu_time)
    cal_diagnostics_add (self->notes, "no-cpu-time", CAL_SEVERITY_NOTE, NULL,
                         _ ("Most rules need a profile of the CPU time, which these runs lack. "
                            "Measure with overview."));
  g_ptr_array_sort (list, best_first);
  g_ptr_array_set_size (list, MIN (list->len, most));
  for (guint i = 0; i < list->len; i++) {
    list->pdata[i] = cal_advice_ref (list->pdata[i]);
    choose_measurement (self, list->pdata[i]);
    drop_unwanted_texts (self, list->pdata[i]);
  }
  g_ptr_array_set_free_func (list, (GDestroyNotify)cal_advice_unref);
  return list;
}
