#include "analyze/coverage.h"
#include "formats/report-parts.h"

#include <glib/gi18n.h>

/* Unless they ask, people get the deepest level that has no more rows than this. */
#define LONGEST_LIST 200

/* How many levels --report-details asks for, or 0 if it names none. */
static guint
asked_depth (const CalSettings *settings)
{
  static const char *const levels[] = { "module", "directory", "file", "function" };
  guint depth = cal_settings_has_choice (settings, CAL_OPTION_REPORT_DETAILS, "none");

  for (guint i = 0; i < G_N_ELEMENTS (levels); i++)
    if (cal_settings_has_choice (settings, CAL_OPTION_REPORT_DETAILS, levels[i]))
      depth = i + 1;
  return cal_settings_has_choice (settings, CAL_OPTION_REPORT_DETAILS, "all") ? CAL_COVERAGE_DEPTHS
                                                                              : depth;
}

CalTable *
cal_report_coverage (CalReport *self)
{
  guint asked = asked_depth (self->settings), depth = asked ? asked : CAL_COVERAGE_DEPTHS;
  CalTable *table = cal_view_coverage (self->view, depth);

  while (!asked && !self->for_scripts && table->n_rows > LONGEST_LIST && depth > 1) {
    cal_table_unref (table);
    table = cal_view_coverage (self->view, --depth);
    table->note = _ ("“-r function” lists every function, as CSV and JSON do.");
  }
  return table;
}
