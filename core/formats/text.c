#include "formats/writers.h"
#include "symbols/demangle.h"

/* Deeper rows are indented no further, so that a deep tree stays on the screen. */
#define MAX_INDENT 40
/* Longer texts push their own line out, in place of widening the column for all. */
#define MAX_COLUMN_WIDTH 56

typedef struct {
  GPtrArray *texts; /* the title, then a text for each row */
  guint width;
  gboolean is_figure;
} Column;

static guint
display_width (const char *text)
{
  guint width = 0;

  for (; *text; text = g_utf8_next_char (text)) {
    gunichar character = g_utf8_get_char (text);

    width += character < 0x80                    ? 1
             : g_unichar_iszerowidth (character) ? 0
                                                 : 1 + g_unichar_iswide (character);
  }
  return width;
}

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

static char *
cell_text (const CalTable *table, guint row, guint index, gboolean full_names)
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

static void
add_text (Column *column, guint indent, char *text)
{
  g_autofree char *printable = cal_printable (text);
  char *indented = g_strdup_printf ("%*s%s", 2 * MIN (indent, MAX_INDENT), "", printable);

  g_ptr_array_add (column->texts, indented);
  column->width = CLAMP (display_width (indented), column->width, MAX_COLUMN_WIDTH);
  g_free (text);
}

static Column *
add_column (GArray *columns, gboolean is_figure, char *title)
{
  g_array_append_vals (columns, &(Column){ g_ptr_array_new_with_free_func (g_free), 0, is_figure },
                       1);
  add_text (CAL_AT (columns, Column, columns->len - 1), 0, title);
  return CAL_AT (columns, Column, columns->len - 1);
}

static void
column_clear (gpointer column)
{
  g_ptr_array_unref (((Column *)column)->texts);
}

static gboolean
is_blank (const CalTable *table, guint index)
{
  for (guint row = 0; row < table->n_rows; row++)
    if (!cal_table_is_absent (table, row, index))
      return FALSE;
  return table->n_rows > 0;
}

static void
lay_out_column (GArray *columns, const CalTable *table, guint index, gboolean full_names)
{
  const CalColumn *source = &table->columns[index];
  gboolean is_figure = !cal_column_is_text (source) && source->type != CAL_COLUMN_DATE;
  g_autofree guint *depths = g_new0 (guint, table->n_rows);

  if (!source->share_only) {
    Column *column = add_column (columns, is_figure, cal_column_heading (table, source));

    for (guint row = 0; row < table->n_rows; row++) {
      if (index == 0 && table->parents && table->parents[row] != CAL_NONE)
        depths[row] = depths[table->parents[row]] + 1;
      add_text (column, depths[row], cell_text (table, row, index, full_names));
    }
  }
  if (source->whole > 0) {
    Column *column
        = add_column (columns, TRUE, g_strdup (source->share_only ? source->title : "%"));

    for (guint row = 0; row < table->n_rows; row++)
      add_text (column, 0,
                cal_table_is_absent (table, row, index)
                    ? g_strdup ("")
                    : cal_format_share (cal_table_cell (table, row, index)->number, source->whole));
  }
}

static void
write_line (GString *out, const GArray *columns, guint line)
{
  gsize start = out->len;

  for (guint i = 0; i < columns->len; i++) {
    const Column *column = CAL_AT (columns, Column, i);
    const char *text = column->texts->pdata[line];
    int padding = MAX ((int)column->width - (int)display_width (text), 0);

    g_string_append_printf (out, "%s%*s%s%*s", i ? "  " : "", column->is_figure ? padding : 0, "",
                            text, column->is_figure ? 0 : padding, "");
  }
  while (out->len > start && out->str[out->len - 1] == ' ')
    g_string_truncate (out, out->len - 1);
  g_string_append_c (out, '\n');
}

static void
write_paragraph (GString *out, const char *text)
{
  g_autofree char *printable = cal_printable (text);

  g_string_append_printf (out, "%s\n", printable);
}

void
cal_write_text (GString *out, const CalTable *table, gboolean full_names)
{
  g_autoptr (GArray) columns = g_array_new (FALSE, FALSE, sizeof (Column));
  guint heading = cal_table_find_column (table, "heading", NULL);

  /* Costs go first: names vary too much in length to stand before them. */
  g_array_set_clear_func (columns, column_clear);
  for (guint pass = 0; pass < 2; pass++)
    for (guint i = 0; i < table->n_columns; i++)
      if (cal_column_is_for_people (&table->columns[i])
          && (table->columns[i].metric != NULL) == (pass == 0)
          && !(table->run && is_blank (table, i)))
        lay_out_column (columns, table, i, full_names);

  if (columns->len > 0 && *(char *)CAL_AT (columns, Column, 0)->texts->pdata[0])
    write_line (out, columns, 0);
  for (guint row = 0; row < table->n_rows; row++) {
    if (heading != CAL_NONE && table->columns[heading].audience == CAL_AUDIENCE_INTERNAL
        && !cal_table_is_absent (table, row, heading)) {
      g_string_append_c (out, '\n');
      if (*cal_table_cell (table, row, heading)->text)
        write_paragraph (out, cal_table_cell (table, row, heading)->text);
    }
    write_line (out, columns, row + 1);
  }
  if (table->note)
    write_paragraph (out, table->note);
}
