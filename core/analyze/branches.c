#include "analyze/branches.h"

#include "analyze/columns.h"

#include <glib/gi18n.h>
#include <math.h>

enum {
  FUNCTION,
  TAKEN,
  MISPREDICTED,
  RATE,
  CYCLES,
  SOURCE_FILE,
  LINE,
  ADDRESS,
  MODULE,
  TARGET,
  TARGET_LINE,
  TARGET_ADDRESS,
};

static const CalLocation *
locate (const CalRun *run, CalId frame)
{
  return cal_names_location (run->names, g_array_index (run->names->frame_locations, CalId, frame));
}

static GArray *
gather (CalView *view)
{
  const CalRun *run = view->run;
  g_autofree guint8 *modules = cal_filter_mark (view->filter, CAL_TERM_MODULE, run->modules->len);
  GArray *sums = g_array_new (FALSE, FALSE, sizeof (CalBranch));
  g_auto (CalIndexMap) ids = { 0 };

  for (guint i = 0; i < run->branches->len; i++) {
    const CalBranch *branch = CAL_AT (run->branches, CalBranch, i);

    if (!view->kept_threads[branch->thread]
        || !modules[cal_names_function (run->names, locate (run, branch->from)->function)->module])
      continue;

    CalId id = cal_index_map_intern (&ids, branch->from, branch->to, sums->len);
    if (id == sums->len)
      g_array_append_vals (sums, &(CalBranch){ branch->from, branch->to }, 1);
    cal_branch_add (CAL_AT (sums, CalBranch, id), branch);
  }
  return sums;
}

static void
add_columns (CalTable *table)
{
  const CalColumn figures[] = {
    { "taken", _ ("Taken"), CAL_COLUMN_QUANTITY, _ ("How often the branch records hold it") },
    { "mispredicted", _ ("Mispredicted"), CAL_COLUMN_QUANTITY },
    { "rate", _ ("Rate"), CAL_COLUMN_PERCENT, _ ("The share that was mispredicted") },
    { "cycles", _ ("Cycles"), CAL_COLUMN_REAL, _ ("The mean time since the branch before") },
  };
  const CalColumn target[] = {
    { "target", _ ("Target"), CAL_COLUMN_FUNCTION },
    { "target_line", _ ("Target line"), CAL_COLUMN_INTEGER },
    { "target_address", _ ("Target address"), CAL_COLUMN_ADDRESS },
  };

  cal_add_column (table, CAL_SHOW_FUNCTION);
  cal_table_add_columns (table, figures, G_N_ELEMENTS (figures));
  cal_add_column (table, CAL_SHOW_FILE);
  cal_add_column (table, CAL_SHOW_LINE);
  cal_table_add_column (table, (CalColumn){ "address", _ ("Address"), CAL_COLUMN_ADDRESS });
  cal_add_column (table, CAL_SHOW_MODULE);
  cal_table_add_columns (table, target, G_N_ELEMENTS (target));
}

static void
add_row (CalTable *table, const CalBranch *branch)
{
  const CalRun *run = table->run;
  const CalLocation *from = locate (run, branch->from), *to = locate (run, branch->to);
  guint row = cal_table_add_row (table, CAL_KEY (CAL_LEVEL_INSTRUCTION, branch->from));
  gint64 half = run->mean_of / 2;

  cal_set_function (table, row, FUNCTION, MODULE, from->function);
  cal_table_cell (table, row, TAKEN)->number = (branch->taken + half) / run->mean_of;
  if (branch->judged > 0) {
    cal_table_cell (table, row, MISPREDICTED)->number
        = (branch->mispredicted + half) / run->mean_of;
    cal_table_cell (table, row, RATE)->real = 100.0 * branch->mispredicted / branch->judged;
  }
  if (branch->timed > 0)
    cal_table_cell (table, row, CYCLES)->real = round (10.0 * branch->cycles / branch->timed) / 10;
  cal_table_cell (table, row, SOURCE_FILE)->text = cal_names_file (run->names, from->file);
  cal_table_cell (table, row, LINE)->number = cal_line_cell (from->line);
  cal_table_cell (table, row, ADDRESS)->number
      = CAL_AT (run->frames, CalFrame, branch->from)->address;
  cal_table_cell (table, row, TARGET)->text = cal_names_function (run->names, to->function)->name;
  cal_table_cell (table, row, TARGET_LINE)->number = cal_line_cell (to->line);
  cal_table_cell (table, row, TARGET_ADDRESS)->number
      = CAL_AT (run->frames, CalFrame, branch->to)->address;
}

CalTable *
cal_view_branches (CalView *view)
{
  CalTable *table = cal_table_new (view->run, "branches", _ ("Branches"));
  g_autoptr (GArray) sums = gather (view);

  add_columns (table);
  for (guint i = 0; i < sums->len; i++)
    add_row (table, CAL_AT (sums, CalBranch, i));
  if (view->run->branches->len == 0)
    table->note = _ ("The run has no branch records.");
  else if (cal_filter_has (view->filter, CAL_TERM_TIME))
    table->note = _ ("Branch records are summed over the whole run, whatever time is chosen.");
  return cal_heaviest_first (cal_heaviest_first (table, TAKEN), MISPREDICTED);
}
