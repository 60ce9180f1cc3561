#include "formats/advice-report.h"

#include "analyze/facts.h"
#include "collect/option-values.h"

#include <glib/gi18n.h>

#define TEXT_WIDTH 84
#define SHORT_LIST 3

static CalTable *
table_for_scripts (const GPtrArray *list)
{
  static const CalColumn columns[] = {
    { "rule", "" },        { "index", "", CAL_COLUMN_INTEGER },
    { "class", "" },       { "function", "" },
    { "file", "" },        { "line", "", CAL_COLUMN_INTEGER },
    { "title", "" },       { "description", "" },
    { "improvement", "" }, { "measurement", "" },
    { "explanation", "" }, { "saving", "", CAL_COLUMN_INTEGER },
    { "command", "" },     { "run", "", CAL_COLUMN_INTEGER },
  };
  CalTable *table = cal_table_new (NULL, "advice", _ ("Advice"));

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  for (guint i = 0; i < list->len; i++) {
    const CalAdvice *advice = list->pdata[i];
    g_autofree char *command = cal_advice_next_command (advice);
    CalCell cells[] = {
      { advice->rule },
      { .number = advice->index },
      { cal_advice_class_names[advice->class] },
      { advice->function },
      { advice->file },
      { .number = advice->line },
      { advice->texts[CAL_TEXT_TITLE] },
      { advice->texts[CAL_TEXT_DESCRIPTION] },
      { advice->texts[CAL_TEXT_IMPROVEMENT] },
      { advice->texts[CAL_TEXT_MEASUREMENT] },
      { advice->texts[CAL_TEXT_EXPLANATION] },
      { .number = advice->saving },
      { command },
      { .number = advice->run_id },
    };

    for (guint column = 0; column < G_N_ELEMENTS (columns); column++)
      if (cal_column_is_text (&columns[column]))
        cells[column].text = cal_table_keep (table, cells[column].text);
    cal_table_add_cells (table, cells);
  }
  return table;
}

/* A row for each line of TEXT. With a WIDTH of 0 it stays one line. */
static void
add_paragraph (CalTable *table, const char *label, const char *text, glong width)
{
  while (text && *text) {
    const char *end = text + strlen (text);

    if (width > 0 && g_utf8_strlen (text, -1) > width) {
      const char *space
          = g_strrstr_len (text, g_utf8_offset_to_pointer (text, width + 1) - text, " ");

      end = space && space > text ? space : text + 1 + strcspn (text + 1, " ");
    }
    cal_table_add_cells (
        table, (CalCell[]){
                   { NULL }, { label }, { cal_table_take (table, g_strndup (text, end - text)) } });
    text = end + (*end == ' ');
    label = NULL;
  }
}

static void
add_card (CalTable *table, const CalAdvice *advice, guint rank, gboolean is_brief)
{
  g_autofree char *place = cal_advice_place (advice);
  g_autofree char *saving = cal_advice_saving (advice);
  g_autofree char *command = is_brief ? NULL : cal_advice_next_command (advice);
  g_autofree char *rating
      = g_strdup_printf (_ ("%s, index %u, run %ld"), cal_advice_class_title (advice),
                         advice->index, (long)advice->run_id);
  guint first = table->n_rows;

  add_paragraph (table, _ ("Where"), place, 0);
  add_paragraph (table, _ ("Found"), advice->texts[CAL_TEXT_DESCRIPTION], TEXT_WIDTH);
  add_paragraph (table, _ ("Change"), advice->texts[CAL_TEXT_IMPROVEMENT], TEXT_WIDTH);
  if (!is_brief || !advice->texts[CAL_TEXT_IMPROVEMENT])
    add_paragraph (table, _ ("Measure"), advice->texts[CAL_TEXT_MEASUREMENT], TEXT_WIDTH);
  add_paragraph (table, NULL, command, 0);
  if (!is_brief)
    add_paragraph (table, _ ("Why"), advice->texts[CAL_TEXT_EXPLANATION], TEXT_WIDTH);
  if (!is_brief || first == table->n_rows)
    add_paragraph (table, _ ("Rule"),
                   cal_table_take (table, g_strdup_printf ("%s (%s)", advice->rule, rating)), 0);
  cal_table_cell (table, first, 0)->text
      = cal_table_take (table, g_strdup_printf ("%u. %s%s%s", rank, advice->texts[CAL_TEXT_TITLE],
                                                saving ? ". " : "", saving ? saving : ""));
}

static CalTable *
table_for_people (const GPtrArray *list, guint count, gboolean is_brief)
{
  static const CalColumn columns[]
      = { { "heading", "", .audience = CAL_AUDIENCE_INTERNAL }, { "part", "" }, { "text", "" } };
  CalTable *table = cal_table_new (NULL, "advice", _ ("Advice"));

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  for (guint i = 0; i < MIN (count, list->len); i++)
    add_card (table, list->pdata[i], i + 1, is_brief);
  return table;
}

CalTable *
cal_advice_table (const GPtrArray *advice, CalFormat format)
{
  return cal_format_is_for_scripts (format) ? table_for_scripts (advice)
                                            : table_for_people (advice, advice->len, FALSE);
}

CalTable *
cal_advice_summary (CalView *view, const CalSettings *settings, CalFormat format)
{
  g_autoptr (CalAdvisor) advisor = cal_advisor_new (settings);

  cal_advisor_add_view (advisor, view);

  g_autoptr (GPtrArray) advice = cal_advisor_finish (advisor);
  const GArray *notes = cal_advisor_notes (advisor);
  if (cal_format_is_for_scripts (format))
    return table_for_scripts (advice);

  CalTable *table = table_for_people (advice, SHORT_LIST, TRUE);
  for (guint i = 0; i < notes->len; i++)
    if (CAL_AT (notes, CalDiagnostic, i)->severity > CAL_SEVERITY_NOTE)
      add_paragraph (table, _ ("Warning"), CAL_AT (notes, CalDiagnostic, i)->message, TEXT_WIDTH);
  if (advice->len > 0)
    table->note = _ ("“caliper advise” gives all the advice, with the reasons.");
  return table;
}

CalDocument *
cal_report_advice (CalAdvisor *advisor, CalFormat format)
{
  g_autoptr (GPtrArray) advice = cal_advisor_finish (advisor);
  const GArray *ids = cal_advisor_run_ids (advisor);
  CalTable *table = cal_advice_table (advice, format);
  CalDocument *document
      = cal_document_new (ids->len == 1 ? g_strdup_printf (_ ("Advice on run %ld"),
                                                           (long)g_array_index (ids, gint64, 0))
                                        : g_strdup_printf (_ ("Advice on %u runs"), ids->len));

  if (advice->len == 0)
    table->note = _ ("No rule found anything that matters. The report shows where the time goes.");
  g_ptr_array_add (document->tables, table);
  if (format != CAL_FORMAT_CSV)
    g_ptr_array_add (document->tables, cal_diagnostics_table (cal_advisor_notes (advisor)));
  return document;
}
