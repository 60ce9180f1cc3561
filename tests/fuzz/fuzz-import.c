#include "analyze/calls.h"
#include "analyze/costs.h"
#include "formats/export/export.h"
#include "formats/import/parsers.h"

/* A libFuzzer target for the parser that PARSER names. Whatever a parser accepts must be a run that
 * a project would load, and must bear being analysed. */

#define SMALL_RUN 2000

int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

/* It takes longer than parsing, so only some inputs get it. */
static void
analyse (CalRun *run)
{
  g_autoptr (CalView) view = cal_view_new (run, NULL);

  cal_table_unref (cal_view_costs (view, CAL_LEVEL_FUNCTION, 0));
  cal_table_unref (cal_view_costs (view, CAL_LEVEL_LINE, 0));
  cal_table_unref (cal_view_calls (view));
  g_bytes_unref (cal_export (view, CAL_EXPORT_CALLGRIND, CAL_NONE, NULL));
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  static const CalImportOptions options = { 0 };
  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_data (data, size, NULL);
  g_autoptr (CalInput) input = cal_input_new (stream, "input", &options);
  g_autoptr (CalRun) run = cal_run_new ();

  PARSER (input, run);
  if (input->error) {
    g_assert_true (g_utf8_validate (input->error->message, -1, NULL));
    return 0;
  }
  g_assert_true (cal_run_is_consistent (run));
  if (size % 4 == 0 && (gsize)run->nodes->len * run->metrics->len < SMALL_RUN)
    analyse (run);
  return 0;
}
