#include "analyze/ranks.h"

#include "analyze/columns.h"
#include "analyze/reshape.h"
#include "analyze/scope.h"
#include "symbols/demangle.h"

#include <glib/gi18n.h>
#include <math.h>

/* A rank stands out by this share of a rank's mean total, and by this many standard errors. */
#define NOTABLE_SHARE 0.1
#define NOTABLE_ERRORS 5

enum {
  MEAN,
  MINIMUM,
  MAXIMUM,
  MAXIMUM_RANK,
  N_FIGURES,
};

typedef struct {
  GArray *firsts;    /* CalId: the first process of each rank */
  CalId *of_process; /* an index into those, or CAL_NONE */
} Ranks;

gboolean
cal_run_has_ranks (const CalRun *run)
{
  for (CalId id = 0; id < run->processes->len; id++)
    if (CAL_AT (run->processes, CalProcess, id)->rank != CAL_ABSENT)
      return TRUE;
  return FALSE;
}

/* Those of which the filter keeps a thread. */
static Ranks
find_ranks (const CalView *view)
{
  const CalRun *run = view->run;
  Ranks self = { g_array_new (FALSE, FALSE, sizeof (CalId)), g_new (CalId, run->processes->len) };
  g_auto (CalIndexMap) indexes = { 0 };

  memset (self.of_process, 0xff, run->processes->len * sizeof (CalId));
  for (CalId thread = 0; thread < run->threads->len; thread++) {
    CalId process = CAL_AT (run->threads, CalThread, thread)->process;
    gint64 rank = CAL_AT (run->processes, CalProcess, process)->rank;

    if (rank == CAL_ABSENT || !cal_view_keeps_thread (view, thread))
      continue;
    self.of_process[process] = cal_index_map_intern (&indexes, rank, 0, self.firsts->len);
    if (self.of_process[process] == self.firsts->len)
      g_array_append_val (self.firsts, process);
  }
  return self;
}

static void
ranks_clear (Ranks *self)
{
  g_array_unref (self->firsts);
  g_free (self->of_process);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Ranks, ranks_clear)

static const CalProcess *
first_process (const CalRun *run, const Ranks *ranks, CalId index)
{
  return CAL_AT (run->processes, CalProcess, g_array_index (ranks->firsts, CalId, index));
}

CalTable *
cal_view_ranks (CalView *view)
{
  CalRun *run = view->run;
  g_auto (Ranks) ranks = find_ranks (view);
  g_autofree gint64 *weights = cal_view_process_weights (view);
  CalTable *table = cal_table_new (run, "ranks", _ ("Ranks"));
  guint n_metrics = run->metrics->len;

  cal_table_add_column (table, (CalColumn){ "rank", _ ("Rank"), CAL_COLUMN_INTEGER });
  cal_table_add_column (table, (CalColumn){ "host", _ ("Host") });
  for (CalId metric = 0; metric < n_metrics; metric++)
    cal_add_metric_column (table, CAL_SHOW_SELF, view, metric);
  for (CalId row = 0; row < ranks.firsts->len; row++) {
    cal_table_add_row (table,
                       CAL_KEY (CAL_LEVEL_PROCESS, g_array_index (ranks.firsts, CalId, row)));
    cal_table_cell (table, row, 0)->number = first_process (run, &ranks, row)->rank;
    cal_table_cell (table, row, 1)->text = first_process (run, &ranks, row)->host;
    for (CalId metric = 0; metric < n_metrics; metric++)
      cal_table_cell (table, row, 2 + metric)->number = 0;
  }
  for (CalId process = 0; process < run->processes->len; process++)
    for (CalId metric = 0; ranks.of_process[process] != CAL_NONE && metric < n_metrics; metric++)
      cal_table_cell (table, ranks.of_process[process], 2 + metric)->number
          += weights[process * n_metrics + metric];
  return cal_heaviest_first (table, 2);
}

typedef struct {
  CalId function, metric, rank;
  gint64 cost;
} Part;

static void
add_part (GArray *parts, CalIndexMap *ids, Part part)
{
  CalId id
      = cal_index_map_intern (ids, cal_id_pair (part.function, part.metric), part.rank, parts->len);

  if (id == parts->len)
    g_array_append_val (parts, part);
  else
    CAL_AT (parts, Part, id)->cost += part.cost;
}

static GArray *
sum_parts (const CalView *view, const Ranks *ranks)
{
  const CalRun *run = view->run;
  GArray *parts = g_array_new (FALSE, FALSE, sizeof (Part));
  g_auto (CalIndexMap) ids = { 0 };
  g_auto (CalShape) shape;

  cal_shape_init (&shape, run, view->filter);
  for (guint i = 0; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);
    CalId rank = ranks->of_process[CAL_AT (run->threads, CalThread, sample.thread)->process];

    if (rank == CAL_NONE || !cal_view_admits (view, &sample))
      continue;

    CalId frame = shape.nodes[shape.owners ? shape.owners[sample.stack] : sample.stack].frame;
    CalId step = CAL_AT (shape.steps, CalStep, shape.first_steps[frame])->last;
    Part part
        = { CAL_AT (shape.steps, CalStep, step)->function, sample.metric, rank, sample.weight };

    add_part (parts, &ids, part);
    if ((part.metric = CAL_AT (run->metrics, CalMetric, part.metric)->part_of) != CAL_NONE)
      add_part (parts, &ids, part);
  }
  return parts;
}

typedef struct {
  gint64 sum, least, most;
  CalId n_ranks, most_rank;
} Spread;

/* At function * metrics + metric. */
static Spread *
spread_parts (const CalView *view, const Ranks *ranks)
{
  g_autoptr (GArray) parts = sum_parts (view, ranks);
  gsize n_metrics = view->run->metrics->len;
  Spread *spreads = g_new0 (Spread, view->run->names->functions->len * n_metrics);

  for (guint i = 0; i < parts->len; i++) {
    const Part *part = CAL_AT (parts, Part, i);
    Spread *spread = &spreads[part->function * n_metrics + part->metric];

    spread->sum += part->cost;
    spread->least = spread->n_ranks++ ? MIN (spread->least, part->cost) : part->cost;
    if (part->cost > spread->most) {
      spread->most = part->cost;
      spread->most_rank = part->rank;
    }
  }
  return spreads;
}

static void
add_spread_columns (CalTable *table, const CalMetric *metric)
{
  const CalColumn columns[N_FIGURES] = {
    { "mean", _ ("Mean"), CAL_COLUMN_QUANTITY,
      _ ("The function’s own cost, averaged over the ranks") },
    { "minimum", _ ("Minimum"), CAL_COLUMN_QUANTITY,
      _ ("Its own cost in the rank that has least") },
    { "maximum", _ ("Maximum"), CAL_COLUMN_QUANTITY, _ ("Its own cost in the rank that has most") },
    { "maximum_rank", _ ("In rank"), CAL_COLUMN_INTEGER, _ ("The rank that has most") },
  };

  for (guint i = 0; i < N_FIGURES; i++) {
    CalColumn column = columns[i];

    column.metric = metric;
    column.unit = metric->unit;
    cal_table_add_column (table, column);
  }
}

static char *
describe_outlier (const CalView *view, const Ranks *ranks, CalId function, const Spread *spread)
{
  const CalRun *run = view->run;
  const CalMetric *metric = CAL_AT (run->metrics, CalMetric, 0);
  const CalProcess *process = first_process (run, ranks, spread->most_rank);
  guint n_ranks = ranks->firsts->len;
  double total = cal_view_total (view, 0);
  double mean = (double)spread->sum / n_ranks, excess = spread->most - mean;
  double sample = total / MAX (cal_view_n_samples (view, 0), 1);

  if (excess < NOTABLE_SHARE * total / n_ranks
      || excess < NOTABLE_ERRORS * sqrt (MAX (mean, sample) * sample))
    return g_strdup (_ ("No rank stands out."));

  g_autofree char *most = cal_format_quantity (metric->unit, spread->most);
  g_autofree char *others
      = cal_format_quantity (metric->unit, (spread->sum - spread->most) / (n_ranks - 1));
  g_autofree char *name = cal_shorten_name (cal_names_function (run->names, function)->name);

  return g_strdup_printf (_ ("Rank %ld, on %s, stands out: it has %s of %s in %s, where the others "
                             "have %s on average."),
                          (long)process->rank,
                          process->host ? process->host : _ ("an unnamed host"), most, metric->name,
                          name, others);
}

CalTable *
cal_view_rank_spread (CalView *view)
{
  CalRun *run = view->run;
  g_auto (Ranks) ranks = find_ranks (view);
  g_autofree Spread *spreads = spread_parts (view, &ranks);
  CalTable *table = cal_table_new (run, "rank_spread", _ ("Functions across the ranks"));
  gsize n_metrics = run->metrics->len;
  guint n_ranks = MAX (ranks.firsts->len, 1);

  cal_add_column (table, CAL_SHOW_FUNCTION);
  for (CalId metric = 0; metric < n_metrics; metric++)
    add_spread_columns (table, CAL_AT (run->metrics, CalMetric, metric));

  guint module = cal_add_column (table, CAL_SHOW_MODULE);
  guint excess = cal_add_internal_column (table, "excess");
  for (CalId function = 0; function < run->names->functions->len; function++) {
    const Spread *own = &spreads[function * n_metrics];
    gboolean has_cost = FALSE;

    for (CalId metric = 0; metric < n_metrics; metric++)
      has_cost |= own[metric].sum > 0;
    if (!has_cost)
      continue;

    guint row = cal_table_add_row (table, CAL_KEY (CAL_LEVEL_FUNCTION, function));
    cal_set_function (table, row, 0, module, function);
    cal_table_cell (table, row, excess)->number = own->most - own->sum / n_ranks;
    for (CalId metric = 0; metric < n_metrics; metric++, own++) {
      gint64 figures[N_FIGURES]
          = { own->sum / n_ranks, own->n_ranks == n_ranks ? own->least : 0, own->most,
              own->most ? first_process (run, &ranks, own->most_rank)->rank : CAL_ABSENT };

      for (guint i = 0; i < N_FIGURES; i++)
        cal_table_cell (table, row, 1 + metric * N_FIGURES + i)->number = figures[i];
    }
  }

  table = cal_heaviest_first (table, excess);
  if (table->n_rows > 0 && n_ranks > 1) {
    CalId first = CAL_KEY_ID (table->keys[0]);

    table->note = cal_table_take (
        table, describe_outlier (view, &ranks, first, &spreads[first * n_metrics]));
  }
  return table;
}
