#include "formats/writers.h"

#include <json-glib/json-glib.h>
#include <math.h>

/* CSV and JSON, which show the same columns under the same names. */

static char *
column_name (const CalColumn *column)
{
  return column->metric ? g_strconcat (column->metric->name, "_", column->id, NULL)
                        : g_strdup (column->id);
}

static void
write_csv_text (GString *out, const char *text, char separator)
{
  const char special[] = { separator, '"', '\r', '\n', ';', '\0' };
  g_autoptr (GString) field = g_string_new (text);

  /* A spreadsheet would take these for the start of a formula. */
  if (*text && strchr ("=+-@\t\r", *text))
    g_string_prepend_c (field, '\'');
  if (strpbrk (text, special)) {
    g_string_replace (field, "\"", "\"\"", 0);
    g_string_append_printf (out, "\"%s\"", field->str);
  } else {
    g_string_append (out, field->str);
  }
}

static void
write_csv_cell (GString *out, const CalTable *table, guint row, guint index, char separator)
{
  const CalColumn *column = &table->columns[index];
  const CalCell *cell = &column->cells[row];
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (cal_table_is_absent (table, row, index))
    return;
  if (cal_column_is_text (column))
    write_csv_text (out, cell->text, separator);
  else if (cal_column_is_real (column))
    g_string_append (out, g_ascii_formatd (number, sizeof number, "%.15g", cell->real));
  else if (column->type == CAL_COLUMN_ADDRESS)
    g_string_append_printf (out, "0x%" G_GINT64_MODIFIER "x", cell->number);
  else
    g_string_append_printf (out, "%" G_GINT64_FORMAT, cell->number);
}

void
cal_write_csv (GString *out, const CalTable *table, char separator)
{
  for (gint64 row = -1; row < table->n_rows; row++) {
    guint n_fields = 0;

    if (table->parents && n_fields++ == 0) {
      if (row < 0)
        g_string_append (out, "depth");
      else
        g_string_append_printf (out, "%u", cal_table_depth (table, row));
    }
    for (guint i = 0; i < table->n_columns; i++) {
      if (!cal_column_is_for_scripts (&table->columns[i]))
        continue;
      if (n_fields++ > 0)
        g_string_append_c (out, separator);
      if (row < 0) {
        g_autofree char *name = column_name (&table->columns[i]);

        write_csv_text (out, name, separator);
      } else {
        write_csv_cell (out, table, row, i, separator);
      }
    }
    g_string_append_c (out, '\n');
  }
}

static JsonNode *
json_cell (const CalTable *table, guint row, guint index)
{
  const CalColumn *column = &table->columns[index];
  const CalCell *cell = &column->cells[row];

  if (cal_table_is_absent (table, row, index)
      || (cal_column_is_real (column) && isinf (cell->real)))
    return json_node_init_null (json_node_alloc ());
  if (cal_column_is_text (column))
    return json_node_init_string (json_node_alloc (), cell->text);
  if (cal_column_is_real (column))
    return json_node_init_double (json_node_alloc (), cell->real);
  if (column->type == CAL_COLUMN_ADDRESS) {
    g_autofree char *address = cal_table_format (table, row, index);

    return json_node_init_string (json_node_alloc (), address);
  }
  return json_node_init_int (json_node_alloc (), cell->number);
}

static JsonObject *
json_row (const CalTable *table, guint row)
{
  JsonObject *object = json_object_new ();

  if (table->parents)
    json_object_set_int_member (object, "depth", cal_table_depth (table, row));
  for (guint i = 0; i < table->n_columns; i++)
    if (cal_column_is_for_scripts (&table->columns[i])) {
      g_autofree char *name = column_name (&table->columns[i]);

      json_object_set_member (object, name, json_cell (table, row, i));
    }
  return object;
}

static JsonArray *
json_rows (const CalTable *table)
{
  JsonArray *rows = json_array_sized_new (table->n_rows);

  for (guint row = 0; row < table->n_rows; row++)
    json_array_add_object_element (rows, json_row (table, row));
  return rows;
}

static void
write_json_node (GString *out, JsonNode *node)
{
  g_autoptr (JsonGenerator) generator = json_generator_new ();

  json_generator_set_pretty (generator, TRUE);
  json_generator_set_root (generator, node);
  json_node_unref (node);
  g_string_append_c (json_generator_to_gstring (generator, out), '\n');
}

void
cal_write_json (GString *out, const CalTable *table)
{
  g_autoptr (JsonArray) rows = json_rows (table);

  write_json_node (out, json_node_init_array (json_node_alloc (), rows));
}

static JsonObject *
json_document (const CalDocument *document)
{
  JsonObject *object = document->header ? json_row (document->header, 0) : json_object_new ();

  for (guint i = 0; i < document->tables->len; i++) {
    const CalTable *table = document->tables->pdata[i];

    json_object_set_array_member (object, table->id, json_rows (table));
  }
  return object;
}

void
cal_write_json_documents (GString *out, const GPtrArray *documents)
{
  g_autoptr (JsonArray) all = json_array_new ();

  for (guint i = 0; i < documents->len; i++)
    json_array_add_object_element (all, json_document (documents->pdata[i]));
  write_json_node (out, documents->len == 1 ? json_array_dup_element (all, 0)
                                            : json_node_init_array (json_node_alloc (), all));
}
