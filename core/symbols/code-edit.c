#include "symbols/code-format.h"
#include "symbols/code.h"

/* Goes by type, not by field, so that it reaches the texts of fields added later. */
static GVariant *
edit_texts (GVariant *value, CalTextEditor edit, gpointer data)
{
  const char *type = g_variant_get_type_string (value);
  GVariantBuilder copy;

  if (g_str_equal (type, "s"))
    return g_variant_ref_sink (
        g_variant_new_take_string (edit (g_variant_get_string (value, NULL), data)));
  if (!strpbrk (type, "sv"))
    return g_variant_ref (value);

  g_variant_builder_init (&copy, g_variant_get_type (value));
  for (gsize i = 0; i < g_variant_n_children (value); i++) {
    g_autoptr (GVariant) child = g_variant_get_child_value (value, i);
    g_autoptr (GVariant) edited = edit_texts (child, edit, data);

    g_variant_builder_add_value (&copy, edited);
  }
  return g_variant_ref_sink (g_variant_builder_end (&copy));
}

CalBlob *
cal_code_edit_texts (const CalBlob *code, CalTextEditor edit, gpointer data)
{
  g_autoptr (GBytes) bytes = cal_unpack (code->packed, NULL);

  if (!bytes)
    return NULL;

  g_autoptr (GVariant) old = g_variant_ref_sink (
      g_variant_new_from_bytes (G_VARIANT_TYPE (CAL_CODE_TYPE), bytes, FALSE));
  g_autoptr (GVariant) edited = edit_texts (old, edit, data);
  return cal_blob_new (g_variant_get_data (edited), g_variant_get_size (edited));
}
