#pragma once

#include "model/run.h"
#include "symbols/search.h"

#include <gio/gio.h>

/* Reads other tools' profiles, which are told apart by their content. Any thread. */

#define CAL_IMPORT_MEASUREMENT "import"

/* Every field may be zero. */
typedef struct {
  const CalSearch *search; /* where else the recorded binaries may be */
  gboolean keep_source;
  GCancellable *cancel;

  /* Called on the importing thread, with the bytes read and the file's size, or 0 for a pipe. */
  void (*progress) (gint64 done, gint64 size, gpointer data);
  gpointer progress_data;
} CalImportOptions;

/* A finished run that is in no project yet. PATH "-" is standard input. An error names the file,
 * the cause and the byte where it lies. */
CalRun *cal_import (const char *path, const CalImportOptions *options, GError **error);

/* The same for what a stream holds. NAME is for messages. */
CalRun *cal_import_stream (GInputStream *stream, const char *name, const CalImportOptions *options,
                           GError **error);
