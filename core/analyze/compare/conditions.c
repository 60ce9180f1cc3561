#include "analyze/compare/findings.h"
#include "analyze/facts.h"

#include <glib/gi18n.h>
#include <math.h>

/* How the two sides were measured, and what that means for the verdict. */

static CalRun *
first_run (const CalDiff *diff, CalSide side)
{
  return diff->runs[side]->pdata[0];
}

char *
cal_diff_side_title (const CalDiff *diff, CalSide side)
{
  const CalRunInfo *info = first_run (diff, side)->info;
  g_autofree char *name
      = info->name ? g_strdup (info->name) : g_strdup_printf (_ ("run %ld"), (long)info->id);
  guint n_runs = diff->runs[side]->len;

  return n_runs == 1 ? g_steal_pointer (&name) : g_strdup_printf ("%s ×%u", name, n_runs);
}

static char *
describe_build (const CalRun *run)
{
  for (CalId id = 0; id < run->modules->len; id++) {
    const CalModule *module = CAL_AT (run->modules, CalModule, id);

    if (module->kind == CAL_MODULE_PROGRAM) {
      g_autofree char *date = cal_format_date (module->modified);

      return module->build_id ? g_strdup_printf ("%s, %.12s", date, module->build_id)
                              : g_steal_pointer (&date);
    }
  }
  return NULL;
}

static char *
describe_other_work (const GPtrArray *runs)
{
  double work = 0, wall = 0;

  for (guint i = 0; i < runs->len; i++) {
    const CalRunInfo *info = ((const CalRun *)runs->pdata[i])->info;

    if (info->other_work == CAL_ABSENT || info->wall <= 0)
      return NULL;
    work += info->other_work;
    wall += info->wall;
  }
  return g_strdup_printf (_ ("%.1f CPUs"), work / wall);
}

enum {
  KEY,
  CONDITION,
  FIRST_SIDE,
  DIFFERS = FIRST_SIDE + CAL_N_SIDES,
  MARK,
  EMPHASIS,
};

/* Takes VALUE, which may be NULL. */
static void
set_condition (CalTable *table, CalSide side, const char *key, const char *title, char *value)
{
  guint row = 0;

  if (!value)
    return;
  while (row < table->n_rows && !g_str_equal (cal_table_cell (table, row, KEY)->text, key))
    row++;
  if (row == table->n_rows)
    cal_table_add_row (table, 0);
  cal_table_cell (table, row, KEY)->text = key;
  cal_table_cell (table, row, CONDITION)->text = title;
  cal_table_cell (table, row, FIRST_SIDE + side)->text = cal_table_take (table, value);
}

static void
add_side (CalTable *table, const CalDiff *diff, CalSide side)
{
  static const char *const results[]
      = { "name", "runs", "wall", "user", "system", "other_work", NULL };
  g_autoptr (CalTable) facts = cal_run_facts (first_run (diff, side));

  set_condition (table, side, "runs", _ ("Runs"), cal_diff_side_title (diff, side));
  for (guint row = 0; row < facts->n_rows; row++)
    if (!g_strv_contains (results, cal_table_cell (facts, row, 0)->text))
      set_condition (table, side, cal_table_cell (facts, row, 0)->text,
                     cal_table_cell (facts, row, 1)->text,
                     g_strdup (cal_table_cell (facts, row, 2)->text));
  set_condition (table, side, "build", _ ("Program built"),
                 describe_build (first_run (diff, side)));
  set_condition (table, side, "other_work", _ ("Other work"),
                 describe_other_work (diff->runs[side]));
}

CalTable *
cal_diff_conditions (CalDiff *diff)
{
  CalTable *table = cal_table_new (NULL, "conditions", _ ("Conditions"));

  cal_table_add_column (table, (CalColumn){ "key", "", .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ "condition", _ ("Condition") });
  cal_table_add_column (table, (CalColumn){ "base", _ ("Before") });
  cal_table_add_column (table, (CalColumn){ "new", _ ("After") });
  cal_table_add_column (
      table, (CalColumn){ "differs", "", CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ "differs", "", .audience = CAL_AUDIENCE_PEOPLE });
  cal_table_add_column (
      table, (CalColumn){ "emphasis", "", CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_INTERNAL });
  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    add_side (table, diff, side);
  for (guint row = 0; row < table->n_rows; row++) {
    gboolean differs = g_strcmp0 (cal_table_cell (table, row, FIRST_SIDE)->text,
                                  cal_table_cell (table, row, FIRST_SIDE + 1)->text)
                       != 0;

    cal_table_cell (table, row, DIFFERS)->number = cal_table_cell (table, row, EMPHASIS)->number
        = differs;
    cal_table_cell (table, row, MARK)->text = differs ? "≠" : NULL;
  }
  return table;
}

static void
note_unlike_runs (const CalDiff *diff, GArray *notes)
{
  const CalRunInfo *first = first_run (diff, CAL_SIDE_BASE)->info;
  gboolean other_machine = FALSE, other_ending = FALSE, interrupted = FALSE, merged = FALSE;

  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    for (guint i = 0; i < diff->runs[side]->len; i++) {
      const CalRunInfo *info = ((CalRun *)diff->runs[side]->pdata[i])->info;

      other_machine |= g_strcmp0 (info->host, first->host) != 0
                       || g_strcmp0 (info->processor, first->processor) != 0;
      other_ending
          |= info->exit_code != first->exit_code || info->exit_signal != first->exit_signal;
      interrupted |= info->status != CAL_RUN_COMPLETE;
      merged |= info->merged > 1;
    }
  if (other_machine)
    cal_diagnostics_add (notes, "mixed-machines", CAL_SEVERITY_WARNING,
                         _ ("Measure both on one machine."),
                         _ ("The runs were measured on different machines."));
  if (other_ending || interrupted)
    cal_diagnostics_add (
        notes, "unlike-endings", CAL_SEVERITY_WARNING, _ ("Check that each run did the same work."),
        interrupted ? _ ("A run was interrupted, so it holds only a part of the work.")
                    : _ ("The runs did not all end with the same status."));
  if (merged)
    cal_diagnostics_add (notes, "merged", CAL_SEVERITY_NOTE, NULL,
                         _ ("A merge counts as one run: the mean of those in it."));
}

GArray *
cal_diff_notes (const CalDiff *diff)
{
  GArray *notes = cal_diagnostics_new ();
  const char *use_pairs = _ ("Measure both in pairs of random order, as “caliper compare” does.");

  if (isnan (diff->overall[CAL_TOTAL_METRIC].change.low))
    cal_diagnostics_add (
        notes, "needs-repeats", CAL_SEVERITY_NOTE,
        _ ("Measure each side five times or more, with --repeat or “caliper compare”."),
        _ ("A side has only one run, so how much runs vary is not known."));
  else if (diff->shifted_alike)
    cal_diagnostics_add (notes, "needs-pairs", CAL_SEVERITY_NOTE, use_pairs,
                         _ ("Everything shifted alike, and the sides were measured at different "
                            "times, when the machine may have been faster or slower."));
  else if (diff->verdict == CAL_VERDICT_UNKNOWN)
    cal_diagnostics_add (
        notes, diff->paired ? "too-noisy" : "needs-pairs", CAL_SEVERITY_NOTE,
        diff->paired ? _ ("Allow more pairs, give the program more work, or use a quieter machine.")
                     : use_pairs,
        _ ("The runs vary too much to decide, or the change is close to the least that counts."));
  if (diff->busy)
    cal_diagnostics_add (
        notes, "busy-machine", CAL_SEVERITY_WARNING, _ ("Measure again when it is idle."),
        _ ("The machine was busy with other work, which makes times longer and less steady."));
  note_unlike_runs (diff, notes);
  return notes;
}
