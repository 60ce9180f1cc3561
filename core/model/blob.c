#include "model/blob.h"

#include "model/error.h"

#include <glib/gi18n.h>
#include <zstd.h>

/* Setting a context up costs more than compressing a small function with it. */
static GPrivate thread_context = G_PRIVATE_INIT ((GDestroyNotify)(void (*) (void))ZSTD_freeCCtx);

GBytes *
cal_pack (gconstpointer data, gsize size)
{
  ZSTD_CCtx *context = g_private_get (&thread_context);
  gsize room = ZSTD_compressBound (size);
  char *packed = g_malloc (room);

  if (!context) {
    context = ZSTD_createCCtx ();
    ZSTD_CCtx_setParameter (context, ZSTD_c_checksumFlag, 1);
    g_private_set (&thread_context, context);
  }
  size = ZSTD_compress2 (context, packed, room, data, size);
  if (ZSTD_isError (size))
    g_error ("zstd: %s", ZSTD_getErrorName (size)); /* only when out of memory */
  return g_bytes_new_take (g_realloc (packed, size), size);
}

GBytes *
cal_unpack (GBytes *packed, GError **error)
{
  gsize packed_size;
  gconstpointer data = g_bytes_get_data (packed, &packed_size);
  guint64 size = ZSTD_getFrameContentSize (data, packed_size);

  if (size <= CAL_MAX_UNPACKED_SIZE) {
    g_autofree char *content = g_malloc (size + 1);

    if (ZSTD_decompress (content, size, data, packed_size) == size)
      return g_bytes_new_take (g_steal_pointer (&content), size);
  }
  cal_fail (error, CAL_ERROR_FORMAT, _ ("compressed data is damaged"));
  return NULL;
}

CalBlob *
cal_blob_new (gconstpointer data, gsize size)
{
  g_autofree char *hash = g_compute_checksum_for_data (G_CHECKSUM_SHA256, data, size);
  g_autoptr (GBytes) packed = cal_pack (data, size);

  return cal_blob_new_packed (hash, packed);
}

CalBlob *
cal_blob_new_packed (const char *hash, GBytes *packed)
{
  CalBlob *self = g_atomic_rc_box_new (CalBlob);

  *self = (CalBlob){ g_strdup (hash), g_bytes_ref (packed) };
  return self;
}

CalBlob *
cal_blob_ref (CalBlob *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
blob_clear (gpointer data)
{
  CalBlob *self = data;

  g_free (self->hash);
  g_bytes_unref (self->packed);
}

void
cal_blob_unref (CalBlob *self)
{
  g_atomic_rc_box_release_full (self, blob_clear);
}
