#include "formats/writers.h"

CalDocument *
cal_document_new (char *title)
{
  CalDocument *self = g_new0 (CalDocument, 1);

  self->title = title;
  self->tables = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_table_unref);
  return self;
}

void
cal_document_free (CalDocument *self)
{
  g_free (self->title);
  g_free (self->lead);
  g_free (self->picture);
  g_clear_pointer (&self->header, cal_table_unref);
  g_ptr_array_unref (self->tables);
  g_free (self);
}

static void
write_html_table (GString *out, const CalTable *table, gboolean full_names)
{
  g_autoptr (GPtrArray) documents = g_ptr_array_new ();
  g_autoptr (CalDocument) document = cal_document_new (NULL);

  g_ptr_array_add (document->tables, cal_table_ref ((CalTable *)table));
  g_ptr_array_add (documents, document);
  cal_write_html_documents (out, documents, full_names);
}

void
cal_write_table (GString *out, const CalTable *table, CalFormat format, gboolean full_names)
{
  if (format == CAL_FORMAT_CSV)
    cal_write_csv (out, table, ',');
  else if (format == CAL_FORMAT_JSON)
    cal_write_json (out, table);
  else if (format == CAL_FORMAT_HTML)
    write_html_table (out, table, full_names);
  else
    cal_write_text (out, table, full_names);
}

static void
write_title (GString *out, const char *title, char underline)
{
  g_autofree char *printable = cal_printable (title);
  g_autofree char *line = g_strnfill (MIN (g_utf8_strlen (printable, -1), 80), underline);

  g_string_append_printf (out, "%s%s\n%s\n", out->len ? "\n" : "", printable, line);
}

static void
write_text_document (GString *out, const CalDocument *document, gboolean full_names)
{
  write_title (out, document->title, '=');

  g_auto (GStrv) lead = g_strsplit (document->lead ? document->lead : "", "\n", -1);
  for (guint i = 0; lead[i]; i++) {
    g_autofree char *line = cal_printable (lead[i]);

    g_string_append_printf (out, "%s\n", line);
  }
  for (guint i = 0; i < document->tables->len; i++) {
    const CalTable *table = document->tables->pdata[i];

    if (table->n_rows > 0 || table->note) {
      write_title (out, table->title, '-');
      cal_write_text (out, table, full_names);
    }
  }
}

static void
write_csv_document (GString *out, const CalDocument *document, gboolean is_alone)
{
  for (guint i = 0; i < document->tables->len; i++) {
    const CalTable *table = document->tables->pdata[i];

    if (!is_alone || document->tables->len > 1)
      g_string_append_printf (out, "%s%s\n", out->len ? "\n" : "", table->id);
    cal_write_csv (out, table, ',');
  }
}

void
cal_write_documents (GString *out, const GPtrArray *documents, CalFormat format,
                     gboolean full_names)
{
  if (format == CAL_FORMAT_JSON) {
    cal_write_json_documents (out, documents);
    return;
  }
  if (format == CAL_FORMAT_HTML) {
    cal_write_html_documents (out, documents, full_names);
    return;
  }
  for (guint i = 0; i < documents->len; i++)
    if (format == CAL_FORMAT_CSV)
      write_csv_document (out, documents->pdata[i], documents->len == 1);
    else
      write_text_document (out, documents->pdata[i], full_names);
}

GBytes *
cal_document_to_page (CalDocument *document)
{
  g_autoptr (GPtrArray) documents
      = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_document_free);
  GString *page = g_string_new (NULL);

  g_ptr_array_add (documents, document);
  cal_write_documents (page, documents, CAL_FORMAT_HTML, FALSE);
  return g_string_free_to_bytes (page);
}
