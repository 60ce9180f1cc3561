#include "advise/rule.h"
#include "collect/configuration.h"
#include "collect/measurement.h"
#include "model/error.h"

#include <glib/gi18n.h>
#include <math.h>

/* Turns the rows of a rule's query into advice. */

/* A share that rests on fewer samples is mostly chance. */
#define LEAST_SAMPLES 20
#define MOST_PER_RULE 3

typedef struct {
  const CalRule *rule;
  CalTable *result;
  CalView *view;
  const CalMetric *metric; /* or NULL */
  guint share;             /* a column */
} Evaluation;

gboolean
cal_rule_applies (const CalRule *self, const CalRun *run)
{
  return !self->metric || cal_run_find_metric (run, self->metric) != CAL_NONE;
}

static gboolean
has_column (const Evaluation *self, const char *id)
{
  return cal_table_find_column (self->result, id, NULL) != CAL_NONE;
}

static double
number (const Evaluation *self, guint row, const char *id)
{
  return cal_result_number (self->result, row, cal_table_find_column (self->result, id, NULL));
}

static gint64
whole_number (double value)
{
  return fabs (value) < 9e18 ? llround (value) : CAL_ABSENT;
}

static char *
text (const Evaluation *self, guint row, const char *id)
{
  guint column = cal_table_find_column (self->result, id, NULL);

  return column == CAL_NONE || cal_table_is_absent (self->result, row, column)
             ? NULL
             : cal_table_format (self->result, row, column);
}

/* Each row's cost as a part of the whole, for the texts and for the index. */
static void
add_shares (Evaluation *self)
{
  const CalRun *run = cal_view_run (self->view);
  double total = self->metric
                     ? cal_view_total (self->view, cal_run_find_metric (run, self->metric->name))
                     : run->info->wall;

  self->share = cal_table_add_column (self->result, (CalColumn){ "share", "", CAL_COLUMN_REAL });
  for (guint row = 0; row < self->result->n_rows; row++) {
    double whole = has_column (self, "whole") ? number (self, row, "whole") : total;
    double share = number (self, row, "cost") / whole;

    cal_table_cell (self->result, row, self->share)->real
        = whole > 0 && share > 0 ? MIN (share, 1) : 0;
  }
}

/* What the advice is worth, from 0 to 1; 0 if it is not worth giving. */
static double
weigh (const Evaluation *self, guint row)
{
  const CalRun *run = cal_view_run (self->view);
  double share = cal_table_cell (self->result, row, self->share)->real;
  double certainty = number (self, row, "certainty");
  gboolean is_sampled
      = self->metric && !has_column (self, "whole") && !cal_metric_has_spans (self->metric);

  if (share < self->rule->least_share
      || (is_sampled
          && number (self, row, "cost") * run->mean_of
                 < LEAST_SAMPLES * (double)MAX (self->metric->period, 1)))
    return 0;
  /* The root keeps a sure tenth above a doubtful third. */
  return (isnan (certainty) ? self->rule->certainty : CLAMP (certainty, 0, 1)) * sqrt (share);
}

/* The words are split before they are filled in, so that a value stays one word. */
static gboolean
fill_measure (const Evaluation *self, guint row, const char *variant, CalAdvice *advice,
              GError **error)
{
  g_autofree char *line = cal_rule_text (self->rule, variant, "Measure");

  if (!line)
    return TRUE;
  if (!(advice->measure = cal_split_words (line, error)))
    return FALSE;
  for (char **word = advice->measure; *word; word++) {
    char *filled = cal_fill_template (*word, self->result, row, error);

    if (!filled)
      return FALSE;
    g_free (*word);
    *word = filled;
  }
  return (advice->measure[0] && cal_measurement_find (advice->measure[0]))
         || cal_fail (error, CAL_ERROR_FORMAT, _ ("Measure: “%s” starts with no measurement"),
                      line);
}

/* ROW may be past the end, which only checks the texts. */
static gboolean
fill_texts (const Evaluation *self, guint row, const char *variant, CalAdvice *advice,
            GError **error)
{
  for (guint i = 0; i < CAL_N_TEXTS; i++) {
    g_autofree char *form = cal_rule_text (self->rule, variant, cal_rule_text_keys[i]);

    if (form && !(advice->texts[i] = cal_fill_template (form, self->result, row, error))) {
      g_prefix_error (error, "%s: ", cal_rule_text_keys[i]);
      return FALSE;
    }
  }
  if (!advice->texts[CAL_TEXT_TITLE])
    advice->texts[CAL_TEXT_TITLE] = g_strdup (self->rule->name);
  return fill_measure (self, row, variant, advice, error);
}

static CalAdvice *
make_advice (const Evaluation *self, guint row, GError **error)
{
  const CalRunInfo *info = cal_view_run (self->view)->info;
  gboolean is_time = !self->metric || self->metric->unit == CAL_UNIT_NANOSECONDS;
  g_autofree char *variant = text (self, row, "variant");
  g_autoptr (CalAdvice) advice = cal_advice_new ();

  *advice = (CalAdvice){
    .rule = g_strdup (self->rule->name),
    .class = self->rule->class,
    .index = lround (100 * weigh (self, row)),
    .function = text (self, row, "function"),
    .file = text (self, row, "file"),
    .line = whole_number (number (self, row, "line")),
    .metric = g_strdup (self->rule->metric),
    .cost = whole_number (number (self, row, "cost")),
    .saving = whole_number (
        number (self, row, has_column (self, "saving") || !is_time ? "saving" : "cost")),
    .run_id = info->id,
    .run_uuid = g_strdup (info->uuid),
    .command = g_strdup (info->command),
  };
  /* The kernel's split into user and system time is coarse, so parts can add up to too much. */
  if (!has_column (self, "saving") && advice->saving > number (self, row, "whole"))
    advice->saving = whole_number (number (self, row, "whole"));
  return fill_texts (self, row, variant, advice, error) ? g_steal_pointer (&advice) : NULL;
}

GPtrArray *
cal_rule_evaluate (const CalRule *rule, CalQueries *queries, CalView *view, GError **error)
{
  const CalRun *run = cal_view_run (view);
  g_autoptr (CalTable) result = cal_queries_run (queries, rule->query, error);
  Evaluation self = { rule, result, view };
  g_autoptr (CalAdvice) blank = cal_advice_new ();

  if (!result)
    return NULL;
  if (!has_column (&self, "cost")) {
    cal_fail (error, CAL_ERROR_FORMAT, _ ("The query has no column “%s”"), "cost");
    return NULL;
  }
  if (rule->metric)
    self.metric = CAL_AT (run->metrics, CalMetric, cal_run_find_metric (run, rule->metric));
  add_shares (&self);
  if (!fill_texts (&self, result->n_rows, NULL, blank, error))
    return NULL;

  g_autoptr (GPtrArray) list = cal_advice_list_new ();
  g_autoptr (GArray) order
      = cal_table_order (result, cal_table_find_column (result, "cost", NULL), TRUE);
  for (guint i = 0; i < order->len && list->len < MOST_PER_RULE; i++) {
    guint row = g_array_index (order, guint, i);

    if (weigh (&self, row) == 0)
      continue;

    CalAdvice *advice = make_advice (&self, row, error);
    if (!advice)
      return NULL;
    g_ptr_array_add (list, advice);
  }
  return g_steal_pointer (&list);
}
