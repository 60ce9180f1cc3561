#include "formats/import/parsers.h"
#include "model/bulk.h"
#include "model/language.h"
#include "symbols/source-snapshot.h"

#include <glib/gi18n.h>

#define START_SIZE 4096

static gboolean
starts_with (CalInput *input, const char *magic)
{
  CalCursor start = cal_input_peek (input, strlen (magic));

  return cal_cursor_left (&start) == strlen (magic)
         && memcmp (start.at, magic, strlen (magic)) == 0;
}

static gboolean
is_text (CalCursor start)
{
  for (; start.at < start.end; start.at++)
    if (*start.at < ' ' && !g_ascii_isspace (*start.at))
      return FALSE;
  return TRUE;
}

void
cal_refuse_foreign (CalInput *input)
{
  cal_input_fail (input, 0,
                  _ ("it is not a perf.data, Callgrind, Cachegrind, pprof or folded-stack file"));
}

CalSearch *
cal_import_search (const CalImportOptions *options)
{
  CalSearch *search = cal_search_new (NULL, NULL, NULL);

  if (options->search) {
    g_strfreev (search->folders);
    g_strfreev (search->source_map);
    search->folders = g_strdupv (options->search->folders);
    search->source_map = g_strdupv (options->search->source_map);
  }
  return search;
}

/* Some files that are no use here deserve a better answer than "foreign". */
static gboolean
refuse_known (CalInput *input)
{
  static const struct {
    const char *magic, *cause;
  } known[] = {
    { "2ELIFREP", N_ ("it is a recording from a big-endian machine, which is not supported") },
    { "PERFFILE", N_ ("it is a recording of a perf older than 3.4, which is not supported") },
    { "SQLite format 3", N_ ("it is a database, not a profile; a project opens as it is") },
    { "\177ELF", N_ ("it is a program or library, not a profile") },
  };

  for (guint i = 0; i < G_N_ELEMENTS (known); i++)
    if (starts_with (input, known[i].magic))
      return !cal_input_fail (input, 0, "%s", _ (known[i].cause));
  return FALSE;
}

static void
read_any (CalInput *input, CalRun *run)
{
  if (starts_with (input, "\x1f\x8b"))
    cal_input_convert (input,
                       G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP)));
  if (starts_with (input, "\xff\xfe") || starts_with (input, "\xfe\xff"))
    cal_input_convert (input, G_CONVERTER (g_charset_converter_new ("UTF-8", "UTF-16", NULL)));
  if (refuse_known (input))
    return;

  CalCursor start = cal_input_peek (input, START_SIZE);
  if (cal_cursor_left (&start) == 0)
    cal_input_fail (input, 0, _ ("it is empty"));
  else if (cal_cursor_left (&start) >= 8 && memcmp (start.at, "PERFILE2", 8) == 0)
    cal_read_perf (input, run);
  else if (cal_looks_like_callgrind (start))
    cal_read_callgrind (input, run);
  else if (is_text (start))
    cal_read_folded (input, run);
  else if (cal_looks_like_pprof (start))
    cal_read_pprof (input, run);
  else
    cal_refuse_foreign (input);
}

/* The namer has kept the source of what it named. This is for the names that the file gave. */
static void
keep_source (CalInput *input, CalNames *names)
{
  g_autoptr (CalSearch) search = cal_import_search (input->options);
  gsize budget = CAL_MAX_SOURCES_SIZE;

  for (CalId file = 0; file < names->files->len; file++)
    if (!cal_names_find_source (names, file)) {
      g_autofree char *mapped = cal_search_map_source (search, cal_names_file (names, file));
      CalSourceSnapshot source = cal_snapshot_source (
          file, mapped ? mapped : cal_names_file (names, file), input->modified, &budget);

      g_array_append_val (names->sources, source);
    }
}

static CalRun *
import_input (CalInput *input, GError **error)
{
  g_autoptr (CalRun) run = cal_run_new ();

  run->info->status = CAL_RUN_COMPLETE;
  run->info->measurement = g_strdup (CAL_IMPORT_MEASUREMENT);
  run->info->name = g_path_get_basename (input->name);
  if (cal_input_check (input))
    read_any (input, run);
  if (!cal_input_finish (input, error))
    return NULL;
  if (input->options->keep_source)
    keep_source (input, run->names);
  cal_index_map_clear (&run->node_ids);
  cal_run_order_stacks (run);
  return g_steal_pointer (&run);
}

CalRun *
cal_import (const char *path, const CalImportOptions *options, GError **error)
{
  g_auto (CalEnglish) english = cal_write_english (error);
  g_autoptr (CalInput) input = cal_input_open (path, options);

  return import_input (input, error);
}

CalRun *
cal_import_stream (GInputStream *stream, const char *name, const CalImportOptions *options,
                   GError **error)
{
  g_auto (CalEnglish) english = cal_write_english (error);
  g_autoptr (CalInput) input = cal_input_new (stream, name, options);

  return import_input (input, error);
}
