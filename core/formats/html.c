#include "core-resources.h"
#include "formats/writers.h"

/* A page that stands alone: no script, and nothing that it fetches. */

static void
append_text (GString *out, const char *text)
{
  g_autofree char *printable = cal_printable (text);
  g_autofree char *escaped = g_markup_escape_text (printable, -1);

  g_string_append (out, escaped);
}

static void
append_element (GString *out, const char *tag, const char *text)
{
  g_string_append_printf (out, "<%s>", tag);
  append_text (out, text);
  g_string_append_printf (out, "</%.*s>\n", (int)strcspn (tag, " "), tag);
}

static void
write_header (GString *out, const CalTable *table, const GArray *shown)
{
  g_string_append (out, "<tr>");
  for (guint i = 0; i < shown->len; i++) {
    const CalColumn *column = &table->columns[g_array_index (shown, guint, i)];
    g_autofree char *heading = cal_column_heading (table, column);

    g_string_append_printf (out, "<th class=\"%s\" title=\"",
                            cal_column_is_figure (column) ? "figure" : "text");
    append_text (out, column->help ? column->help : "");
    g_string_append (out, "\">");
    append_text (out, heading);
    g_string_append (out, "</th>");
  }
  g_string_append (out, "</tr>\n");
}

static void
write_cell (GString *out, const CalTable *table, guint row, guint index, gboolean full_names)
{
  const CalColumn *column = &table->columns[index];
  const CalCell *cell = &column->cells[row];
  g_autofree char *text = cal_cell_text (table, row, index, full_names);

  if (cal_column_is_text (column) && !cal_column_is_figure (column)) {
    g_string_append_printf (out, "<td class=\"%s\"",
                            column->type == CAL_COLUMN_CODE ? "code" : "text");
    if (index == 0 && table->parents)
      g_string_append_printf (out, " style=\"padding-left:%uem\"",
                              1 + MIN (cal_table_depth (table, row), 40));
    if (cell->text && !g_str_equal (cell->text, text)) {
      g_string_append (out, " title=\"");
      append_text (out, cell->text);
      g_string_append_c (out, '"');
    }
    g_string_append_c (out, '>');
    append_text (out, text);
  } else if (column->whole > 0 && *text) {
    g_autofree char *share = cal_format_share (cell->number, column->whole);

    if (column->share_only)
      g_string_append (out, "<td class=\"figure\">");
    else
      g_string_append_printf (out,
                              "<td class=\"figure bar\" style=\"background-size:%d%% 70%%\">%s ",
                              (int)(100.0 * cell->number / column->whole), text);
    g_string_append_printf (out, "<span class=\"share\">%s</span>", share);
  } else {
    g_string_append_printf (out, "<td class=\"figure\">%s", text);
  }
  g_string_append (out, "</td>");
}

static void
write_table (GString *out, const CalTable *table, gboolean full_names)
{
  g_autoptr (GArray) shown = cal_shown_columns (table);

  append_element (out, "h2", table->title);
  g_string_append (out, "<div class=\"scroll\"><table>\n");
  if (table->n_rows > 0 && shown->len > 0 && *table->columns[g_array_index (shown, guint, 0)].title)
    write_header (out, table, shown);
  for (guint row = 0; row < table->n_rows; row++) {
    const char *heading = cal_row_heading (table, row);

    if (heading) {
      g_string_append_printf (out, "<tr><td class=\"heading\" colspan=\"%u\">", shown->len);
      append_text (out, heading);
      g_string_append (out, "</td></tr>\n");
    }
    g_string_append (out, "<tr>");
    for (guint i = 0; i < shown->len; i++)
      write_cell (out, table, row, g_array_index (shown, guint, i), full_names);
    g_string_append (out, "</tr>\n");
  }
  g_string_append (out, "</table></div>\n");
  if (table->note)
    append_element (out, "p class=\"note\"", table->note);
}

static void
write_document (GString *out, const CalDocument *document, gboolean full_names)
{
  if (document->title)
    append_element (out, "h1", document->title);
  if (document->lead)
    append_element (out, "p class=\"lead\"", document->lead);
  if (document->picture)
    g_string_append_printf (out, "<figure>%s</figure>\n", strstr (document->picture, "<svg"));
  for (guint i = 0; i < document->tables->len; i++) {
    const CalTable *table = document->tables->pdata[i];

    if (table->n_rows > 0 || table->note)
      write_table (out, table, full_names);
  }
}

void
cal_write_html_documents (GString *out, const GPtrArray *documents, gboolean full_names)
{
  const CalDocument *first = documents->pdata[0];
  g_autoptr (GBytes) style = g_resource_lookup_data (
      cal_core_get_resource (), "/org/opencaliper/Caliper/report.css", 0, NULL);

  g_string_append_printf (out,
                          "<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n"
                          "<meta name=\"viewport\" content=\"width=device-width\">\n"
                          "<meta http-equiv=\"Content-Security-Policy\""
                          " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                          "<style>\n%s</style>\n",
                          (const char *)g_bytes_get_data (style, NULL));
  append_element (out, "title", first->title ? first->title : "OpenCaliper");
  g_string_append (out, "</head>\n<body>\n");
  for (guint i = 0; i < documents->len; i++)
    write_document (out, documents->pdata[i], full_names);
  g_string_append (out, "</body>\n</html>\n");
}
