#pragma once

#include <glib.h>

/* Nothing unpacks to more than this, so that a damaged file cannot exhaust memory. */
#define CAL_MAX_UNPACKED_SIZE (G_GUINT64_CONSTANT (1) << 30)

GBytes *cal_pack (gconstpointer data, gsize size);
GBytes *cal_unpack (GBytes *packed, GError **error);

/* Compressed content, named by its hash so that a project stores it once. Immutable. */
typedef struct {
  char *hash;
  GBytes *packed;
} CalBlob;

CalBlob *cal_blob_new (gconstpointer data, gsize size);
CalBlob *cal_blob_new_packed (const char *hash, GBytes *packed);
CalBlob *cal_blob_ref (CalBlob *self);
void cal_blob_unref (CalBlob *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalBlob, cal_blob_unref)
