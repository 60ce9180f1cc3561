#include "advise/rule.h"
#include "collect/option-values.h"
#include "model/error.h"
#include "symbols/demangle.h"

#include <glib/gi18n.h>
#include <math.h>

typedef enum {
  FORM_COUNT = CAL_UNIT_COUNT,
  FORM_TIME = CAL_UNIT_NANOSECONDS,
  FORM_BYTES = CAL_UNIT_BYTES,
  FORM_SHARE,
  FORM_DECIMAL,
  FORM_NAME,
  FORM_FILE,
  FORM_TEXT,
} Form;

static const char *const form_names[]
    = { "count", "time", "bytes", "share", "decimal", "name", "file", "text", NULL };

double
cal_result_number (const CalTable *table, guint row, guint column)
{
  if (column == CAL_NONE || cal_table_is_absent (table, row, column)
      || cal_column_is_text (&table->columns[column]))
    return NAN;
  return cal_column_is_real (&table->columns[column])
             ? cal_table_cell (table, row, column)->real
             : (double)cal_table_cell (table, row, column)->number;
}

static char *
format_cell (const CalTable *table, guint row, guint column, Form form)
{
  double number = cal_result_number (table, row, column);

  if (cal_table_is_absent (table, row, column))
    return cal_format_quantity (CAL_UNIT_COUNT, CAL_ABSENT);
  if (form <= FORM_BYTES && fabs (number) < 9e18)
    return cal_format_quantity ((CalUnit)form, llround (number));
  if (form == FORM_SHARE && !isnan (number))
    return g_strdup_printf (_ ("%.0f%%"), 100 * number);
  if (form == FORM_DECIMAL && !isnan (number))
    return g_strdup_printf ("%'.1f", number);

  g_autofree char *text = cal_table_format (table, row, column);
  return form == FORM_NAME   ? cal_shorten_name (text)
         : form == FORM_FILE ? g_path_get_basename (text)
                             : g_steal_pointer (&text);
}

char *
cal_fill_template (const char *text, const CalTable *table, guint row, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);

  while (*text) {
    gsize length
        = *text == '{' ? strspn (text + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_:") : 0;

    if (length == 0 || text[length + 1] != '}') {
      g_string_append_c (out, *text++);
      continue;
    }

    g_autofree char *field = g_strndup (text + 1, length);
    g_auto (GStrv) parts = g_strsplit (field, ":", 2);
    guint column = cal_table_find_column (table, parts[0], NULL);
    int form = parts[1] ? cal_parse_choice (parts[1], form_names, error) : FORM_TEXT;

    if (form >= 0 && column == CAL_NONE)
      cal_fail (error, CAL_ERROR_FORMAT, _ ("The query has no column “%s”"), parts[0]);
    if (form < 0 || column == CAL_NONE)
      return NULL;
    if (row < table->n_rows) {
      g_autofree char *value = format_cell (table, row, column, form);

      g_string_append (out, value);
    }
    text += length + 2;
  }
  return g_string_free (g_steal_pointer (&out), FALSE);
}
