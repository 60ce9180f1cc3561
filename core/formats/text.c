#include "formats/writers.h"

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

static void
lay_out_column (GArray *columns, const CalTable *table, guint index, gboolean full_names)
{
  const CalColumn *source = &table->columns[index];
  gboolean is_figure = cal_column_is_figure (source);
  g_autofree guint *depths = g_new0 (guint, table->n_rows);

  if (!source->share_only) {
    Column *column = add_column (columns, is_figure, cal_column_heading (table, source));

    for (guint row = 0; row < table->n_rows; row++) {
      if (index == 0 && table->parents && table->parents[row] != CAL_NONE)
        depths[row] = depths[table->parents[row]] + 1;
      add_text (column, depths[row], cal_cell_text (table, row, index, full_names));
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

static gboolean
is_cost (const CalColumn *column)
{
  return column->metric || column->whole > 0;
}

void
cal_write_text (GString *out, const CalTable *table, gboolean full_names)
{
  g_autoptr (GArray) columns = g_array_new (FALSE, FALSE, sizeof (Column));
  g_autoptr (GArray) shown = cal_shown_columns (table);

  /* Costs go first: names vary too much in length to stand before them. */
  g_array_set_clear_func (columns, column_clear);
  for (guint pass = 0; pass < 2; pass++)
    for (guint i = 0; i < shown->len; i++)
      if (is_cost (&table->columns[g_array_index (shown, guint, i)]) == (pass == 0))
        lay_out_column (columns, table, g_array_index (shown, guint, i), full_names);

  if (columns->len > 0 && *(char *)CAL_AT (columns, Column, 0)->texts->pdata[0])
    write_line (out, columns, 0);
  for (guint row = 0; row < table->n_rows; row++) {
    const char *heading = cal_row_heading (table, row);

    if (heading)
      g_string_append_c (out, '\n');
    if (heading && *heading)
      write_paragraph (out, heading);
    write_line (out, columns, row + 1);
  }
  if (table->note)
    write_paragraph (out, table->note);
}
