#include "analyze/compare/findings.h"
#include "analyze/facts.h"
#include "formats/advice-report.h"
#include "formats/flame-svg.h"
#include "formats/report.h"

#include <glib/gi18n.h>
#include <math.h>

/* People get the functions that changed, and then the largest other differences up to this many. */
#define SHORT_LIST 20

static CalTable *
header_table (CalDiff *diff, const char *summary)
{
  CalTable *table = cal_table_new (NULL, "diff", "");
  const struct {
    const char *id, *text;
    gint64 number;
  } members[] = {
    { "verdict", cal_verdict_names[diff->verdict] },
    { "summary", summary },
    { "metric", diff->metric->name },
    { "unit", cal_unit_names[diff->metric->unit] },
    { "source", cal_metric_source_names[diff->metric->source] },
    { "base_runs", NULL, diff->runs[CAL_SIDE_BASE]->len },
    { "new_runs", NULL, diff->runs[CAL_SIDE_NEW]->len },
    { "paired", NULL, diff->paired },
  };

  cal_table_add_row (table, 0);
  for (guint i = 0; i < G_N_ELEMENTS (members); i++) {
    cal_table_add_column (
        table,
        (CalColumn){ members[i].id, "", members[i].text ? CAL_COLUMN_TEXT : CAL_COLUMN_INTEGER });
    *cal_table_cell (table, 0, i) = members[i].text
                                        ? (CalCell){ cal_table_keep (table, members[i].text) }
                                        : (CalCell){ .number = members[i].number };
  }
  return table;
}

static CalTable *
short_list (CalDiff *diff, CalTable *all)
{
  CalCutoff cutoff = cal_settings_cutoff (diff->settings, CAL_OPTION_SUMMARY_CUTOFF);
  double whole = cal_settings_flag (diff->settings, CAL_OPTION_SHARES)
                     ? 1
                     : diff->overall[CAL_TOTAL_METRIC].change.base;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint row = 0; row < all->n_rows; row++) {
    const CalFinding *finding = &diff->functions[CAL_KEY_ID (all->keys[row])];

    if (cal_verdict_is_change (finding->verdict) || row < cutoff.minimum
        || (row < SHORT_LIST && fabs (finding->change.change) >= cutoff.percent / 100 * whole))
      g_array_append_val (rows, row);
  }

  CalTable *table = cal_table_select (all, (const guint *)rows->data, rows->len);
  guint hidden = all->n_rows - rows->len;
  if (hidden > 0)
    table->note = cal_table_take (
        table, g_strdup_printf (ngettext ("%'u more function differs less; CSV and JSON list all.",
                                          "%'u more functions differ less; CSV and JSON list all.",
                                          hidden),
                                hidden));
  return table;
}

CalDocument *
cal_report_diff (CalDiff *diff, CalFormat format)
{
  g_autofree char *base = cal_diff_side_title (diff, CAL_SIDE_BASE);
  g_autofree char *changed = cal_diff_side_title (diff, CAL_SIDE_NEW);
  g_autofree char *sentence = cal_diff_sentence (diff);
  g_autofree char *culprit = cal_diff_culprit (diff);
  g_autoptr (CalTable) functions = cal_diff_functions (diff);
  g_autoptr (GArray) notes = cal_diff_notes (diff);
  g_autoptr (GPtrArray) advice = cal_explain_regression (diff, notes);
  CalDocument *document = cal_document_new (g_strdup_printf (_ ("%s against %s"), changed, base));

  document->lead = g_strjoin ("\n", sentence, culprit, NULL);
  if (format == CAL_FORMAT_HTML) {
    g_autoptr (CalRun) overlay = cal_diff_overlay (diff);
    g_autoptr (CalView) view = cal_view_new (overlay, NULL);

    document->picture
        = cal_flame_picture (cal_flame_new_differential (view, CAL_SIDE_NEW, CAL_SIDE_BASE));
  }
  document->header = header_table (diff, sentence);
  g_ptr_array_add (document->tables, cal_diff_totals (diff));
  g_ptr_array_add (document->tables, cal_format_is_for_scripts (format)
                                         ? cal_table_ref (functions)
                                         : short_list (diff, functions));
  g_ptr_array_add (document->tables, cal_advice_table (advice, format));
  g_ptr_array_add (document->tables, cal_diff_conditions (diff));
  g_ptr_array_add (document->tables, cal_diagnostics_table (notes));
  return document;
}
