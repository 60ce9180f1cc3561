#include "analyze/regions.h"

#include "analyze/columns.h"
#include "model/stretches.h"

#include <glib/gi18n.h>

enum {
  NAME,
  COUNT,
  ELAPSED,
  MEAN,
  LONGEST,
  FIRST_COST,
};

/* The stretches of one name on one thread. */
typedef struct {
  guint row;
  GArray *stretches;
} Track;

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  gint64 left = ((const CalRegion *)a)->start, right = ((const CalRegion *)b)->start;

  return (left > right) - (left < right);
}

static GArray *
sort_regions (const CalRun *run)
{
  GArray *regions = g_array_copy (run->regions);

  g_array_sort (regions, compare_starts);
  return regions;
}

static void
free_array (gpointer array)
{
  if (array)
    g_array_unref (array);
}

static GPtrArray *
array_for_each_thread (const CalRun *run)
{
  GPtrArray *arrays = g_ptr_array_new_with_free_func (free_array);

  g_ptr_array_set_size (arrays, run->threads->len);
  return arrays;
}

GPtrArray *
cal_run_region_stretches (const CalRun *run, const GArray *filter)
{
  if (!cal_filter_has (filter, CAL_TERM_REGION))
    return NULL;

  g_autofree guint8 *is_named = cal_filter_mark (filter, CAL_TERM_REGION, run->objects->len);
  g_autoptr (GArray) regions = sort_regions (run);
  GPtrArray *threads = array_for_each_thread (run);

  for (guint i = 0; i < regions->len; i++) {
    const CalRegion *region = CAL_AT (regions, CalRegion, i);

    if (!is_named[region->name])
      continue;
    if (!threads->pdata[region->thread])
      threads->pdata[region->thread] = cal_stretches_new ();
    cal_stretches_append (threads->pdata[region->thread], region->start,
                          region->start + region->length);
  }
  return threads;
}

static CalTable *
regions_table_new (CalView *view)
{
  CalTable *table = cal_table_new (view->run, "regions", _ ("Regions"));
  const CalColumn columns[] = {
    { "region", _ ("Region") },
    { "count", _ ("Times"), CAL_COLUMN_QUANTITY },
    { "elapsed", _ ("Elapsed"), CAL_COLUMN_QUANTITY, _ ("From each begin to its end, added up"),
      .unit = CAL_UNIT_NANOSECONDS },
    { "mean", _ ("Mean"), CAL_COLUMN_QUANTITY, .unit = CAL_UNIT_NANOSECONDS },
    { "longest", _ ("Longest"), CAL_COLUMN_QUANTITY, .unit = CAL_UNIT_NANOSECONDS },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  for (CalId metric = 0; metric < view->run->metrics->len; metric++)
    cal_add_metric_column (table, CAL_SHOW_SELF, view, metric);
  return table;
}

static void
add_to (CalTable *table, guint row, guint column, gint64 amount)
{
  gint64 *sum = &cal_table_cell (table, row, column)->number;

  *sum = MAX (*sum, 0) + amount;
}

static void
track_clear (gpointer track)
{
  g_array_unref (((Track *)track)->stretches);
}

static Track *
need_track (GPtrArray *threads, CalIndexMap *ids, const CalRegion *region, guint row)
{
  if (!threads->pdata[region->thread]) {
    threads->pdata[region->thread] = g_array_new (FALSE, FALSE, sizeof (Track));
    g_array_set_clear_func (threads->pdata[region->thread], track_clear);
  }

  GArray *tracks = threads->pdata[region->thread];
  guint index = cal_index_map_intern (ids, region->thread, row, tracks->len);

  if (index == tracks->len)
    g_array_append_vals (tracks, &(Track){ row, cal_stretches_new () }, 1);
  return CAL_AT (tracks, Track, index);
}

static void
add_costs (CalView *view, CalTable *table, const GPtrArray *threads)
{
  const CalRun *run = view->run;

  for (guint i = 0; i < run->samples.time->len; i++) {
    const GArray *tracks = threads->pdata[g_array_index (run->samples.thread, CalId, i)];
    CalSample sample = cal_run_sample (run, i);

    if (!tracks || !cal_view_admits (view, &sample))
      continue;
    for (guint j = 0; j < tracks->len; j++) {
      const Track *track = CAL_AT (tracks, Track, j);
      CalId whole = CAL_AT (run->metrics, CalMetric, sample.metric)->part_of;
      CalSample part = sample;

      if (!cal_stretches_admit (track->stretches, run, &part))
        continue;
      add_to (table, track->row, FIRST_COST + part.metric, part.weight);
      if (whole != CAL_NONE)
        add_to (table, track->row, FIRST_COST + whole, part.weight);
    }
  }
}

CalTable *
cal_view_regions (CalView *view)
{
  CalRun *run = view->run;
  g_autoptr (GArray) filter = cal_filter_without (view->filter, CAL_TERM_REGION);
  g_autoptr (CalView) all
      = filter->len == view->filter->len ? cal_view_ref (view) : cal_view_new (run, filter);
  g_autoptr (GArray) regions = sort_regions (run);
  g_autoptr (GPtrArray) threads = array_for_each_thread (run);
  g_auto (CalIndexMap) rows = { 0 }, tracks = { 0 };
  CalTable *table = regions_table_new (all);

  for (guint i = 0; i < regions->len; i++) {
    const CalRegion *region = CAL_AT (regions, CalRegion, i);
    gint64 start = MAX (region->start, all->start),
           end = MIN (region->start + region->length, all->end);

    if (!cal_view_keeps_thread (all, region->thread) || end < start)
      continue;

    guint row = cal_index_map_intern (&rows, region->name, 0, table->n_rows);

    if (row == table->n_rows) {
      cal_table_add_row (table, CAL_KEY (CAL_LEVEL_OBJECT, region->name));
      cal_table_cell (table, row, NAME)->text
          = CAL_AT (run->objects, CalObject, region->name)->name;
    }
    add_to (table, row, COUNT, 1);
    add_to (table, row, ELAPSED, end - start);
    cal_table_cell (table, row, LONGEST)->number
        = MAX (cal_table_cell (table, row, LONGEST)->number, end - start);
    cal_stretches_append (need_track (threads, &tracks, region, row)->stretches, start, end);
  }
  for (guint row = 0; row < table->n_rows; row++) {
    gint64 *count = &cal_table_cell (table, row, COUNT)->number;
    gint64 *elapsed = &cal_table_cell (table, row, ELAPSED)->number;

    cal_table_cell (table, row, MEAN)->number = *elapsed / *count;
    *count = (*count + run->mean_of - 1) / run->mean_of;
    *elapsed /= run->mean_of;
  }
  add_costs (all, table, threads);
  return cal_heaviest_first (table, ELAPSED);
}
