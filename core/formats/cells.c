#include "formats/writers.h"
#include "symbols/demangle.h"

/* What text and HTML show of a table. */

char *
cal_printable (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *out = g_string_new (NULL);

  for (const char *next = valid; *next; next = g_utf8_next_char (next)) {
    gunichar character = g_utf8_get_char (next);

    if (character == '\t')
      g_string_append (out, "    ");
    else
      g_string_append_unichar (out, character == '\n'               ? ' '
                                    : g_unichar_iscntrl (character) ? 0xFFFD
                                                                    : character);
  }
  return g_string_free (out, FALSE);
}

char *
cal_column_heading (const CalTable *table, const CalColumn *column)
{
  if (column->metric && table->run->metrics->len > 1)
    return g_strdup_printf ("%s %s", column->title, column->metric->name);
  return g_strdup (column->title);
}

char *
cal_cell_text (const CalTable *table, guint row, guint index, gboolean full_names)
{
  const CalColumn *column = &table->columns[index];
  const char *text = cal_table_cell (table, row, index)->text;

  if (cal_table_is_absent (table, row, index))
    return g_strdup ("");
  if (column->type == CAL_COLUMN_FUNCTION && !full_names)
    return cal_shorten_name (text);
  if (column->type == CAL_COLUMN_PATH && !full_names && !g_str_equal (table->id, "files"))
    return g_path_get_basename (text);
  return cal_table_format (table, row, index);
}

static gboolean
is_blank (const CalTable *table, guint index)
{
  for (guint row = 0; row < table->n_rows; row++)
    if (!cal_table_is_absent (table, row, index))
      return FALSE;
  return table->n_rows > 0;
}

GArray *
cal_shown_columns (const CalTable *table)
{
  GArray *shown = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = 0; i < table->n_columns; i++)
    if (cal_column_is_for_people (&table->columns[i])
        && (table->shows_blank_columns || !is_blank (table, i)))
      g_array_append_val (shown, i);
  return shown;
}

const char *
cal_row_heading (const CalTable *table, guint row)
{
  guint column = cal_table_find_column (table, "heading", NULL);

  return column != CAL_NONE && table->columns[column].audience == CAL_AUDIENCE_INTERNAL
             ? cal_table_cell (table, row, column)->text
             : NULL;
}
