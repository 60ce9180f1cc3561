#include "analyze/trace.h"

#include "analyze/columns.h"

#include <glib/gi18n.h>

enum {
  TID,
  NUMBER,
  TIME,
  CPU,
  FIRST_DELTA,
};

/* These follow the deltas. */
enum {
  FUNCTION,
  LINE,
  ADDRESS,
  MODULE,
};

static int
compare_samples (gconstpointer a, gconstpointer b)
{
  const CalSample *first = a, *second = b;

  if (first->thread != second->thread)
    return first->thread < second->thread ? -1 : 1;
  return (first->time > second->time) - (first->time < second->time);
}

static GArray *
gather (const CalView *view)
{
  GArray *samples = g_array_new (FALSE, FALSE, sizeof (CalSample));

  for (guint i = 0; i < view->run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (view->run, i);

    if (sample.time != CAL_ABSENT && sample.time >= view->start && sample.time < view->end
        && view->kept_threads[sample.thread]
        && (!view->kept_stacks || view->kept_stacks[sample.stack]))
      g_array_append_val (samples, sample);
  }
  g_array_sort (samples, compare_samples);
  return samples;
}

static void
add_columns (CalTable *table)
{
  const CalColumn columns[] = {
    { "tid", _ ("TID"), CAL_COLUMN_INTEGER },
    { "sample", _ ("Sample"), CAL_COLUMN_INTEGER },
    { "time", _ ("Time"), CAL_COLUMN_QUANTITY, .unit = CAL_UNIT_NANOSECONDS },
    { "cpu", _ ("CPU"), CAL_COLUMN_INTEGER },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  for (CalId id = 0; id < table->run->metrics->len; id++) {
    const CalMetric *metric = CAL_AT (table->run->metrics, CalMetric, id);

    cal_table_add_column (table, (CalColumn){ "delta", _ ("Delta"), CAL_COLUMN_QUANTITY,
                                              _ ("Since the thread’s last sample on this CPU"),
                                              .unit = metric->unit, metric });
  }
  cal_add_column (table, CAL_SHOW_FUNCTION);
  cal_add_column (table, CAL_SHOW_LINE);
  cal_table_add_column (table, (CalColumn){ "address", _ ("Address"), CAL_COLUMN_ADDRESS });
  cal_add_column (table, CAL_SHOW_MODULE);
}

static void
add_row (CalTable *table, const CalSample *sample, gint64 number)
{
  const CalRun *run = table->run;
  CalId frame = CAL_AT (run->nodes, CalNode, sample->stack)->frame;
  const CalLocation *place = CAL_AT (run->names->locations, CalLocation,
                                     g_array_index (run->names->frame_locations, CalId, frame));
  guint row = cal_table_add_row (table, CAL_KEY (CAL_LEVEL_INSTRUCTION, frame)),
        after = FIRST_DELTA + run->metrics->len;

  cal_table_cell (table, row, TID)->number = CAL_AT (run->threads, CalThread, sample->thread)->tid;
  cal_table_cell (table, row, NUMBER)->number = number;
  cal_table_cell (table, row, TIME)->number = sample->time;
  cal_table_cell (table, row, CPU)->number = sample->cpu == CAL_NO_CPU ? CAL_ABSENT : sample->cpu;
  for (guint column = FIRST_DELTA; column < after; column++)
    cal_table_cell (table, row, column)->number = 0;
  cal_set_function (table, row, after + FUNCTION, after + MODULE, place->function);
  cal_table_cell (table, row, after + LINE)->number = cal_line_cell (place->line);
  cal_table_cell (table, row, after + ADDRESS)->number
      = CAL_AT (run->frames, CalFrame, frame)->address;
}

CalTable *
cal_view_trace (CalView *view)
{
  CalTable *table = cal_table_new (view->run, "trace", _ ("Samples in order"));
  g_autoptr (GArray) samples = gather (view);
  gint64 number = 0;

  add_columns (table);
  for (guint i = 0; i < samples->len; i++) {
    const CalSample *sample = CAL_AT (samples, CalSample, i);

    if (i > 0 && sample[-1].thread != sample->thread)
      number = 0;
    if (i == 0 || compare_samples (sample - 1, sample) != 0)
      add_row (table, sample, ++number);
    cal_table_cell (table, table->n_rows - 1, FIRST_DELTA + sample->metric)->number
        += sample->weight;
  }
  return table;
}

gboolean
cal_run_is_trace (const CalRun *run)
{
  const CalMetric *metrics = (const CalMetric *)run->metrics->data;

  if (run->metrics->len < 2 || run->samples.time->len < 2 || metrics[0].period == 0)
    return FALSE;
  for (guint i = 1; i < MIN (run->samples.time->len, 100); i++) {
    CalSample before = cal_run_sample (run, i - 1), sample = cal_run_sample (run, i);

    if (sample.time != CAL_ABSENT && before.metric == 0 && sample.metric != 0
        && metrics[sample.metric].period == 0 && !cal_metric_has_spans (&metrics[sample.metric])
        && compare_samples (&before, &sample) == 0)
      return TRUE;
  }
  return FALSE;
}
