#include "analyze/costs.h"

#include "analyze/columns.h"
#include "analyze/counting.h"
#include "analyze/scope.h"
#include "analyze/source-text.h"

#include <glib/gi18n.h>

CalId
cal_step_id (const CalRun *run, const CalStep *step, CalLevel level)
{
  switch (level) {
  case CAL_LEVEL_MODULE:
    return cal_names_function (run->names, step->function)->module;
  case CAL_LEVEL_FILE:
    return cal_names_location (run->names, step->location)->file;
  case CAL_LEVEL_LINE:
    return cal_names_line_locations (run->names)[step->location];
  case CAL_LEVEL_INSTRUCTION:
    return step->frame;
  default:
    return step->function;
  }
}

gboolean
cal_step_is_within (const CalRun *run, const CalStep *step, CalKey within)
{
  return CAL_KEY_LEVEL (within) < CAL_LEVEL_MODULE
         || cal_step_id (run, step, CAL_KEY_LEVEL (within)) == CAL_KEY_ID (within);
}

static CalTable *
task_costs (CalView *view, CalLevel level)
{
  CalRun *run = view->run;
  gboolean by_thread = level == CAL_LEVEL_THREAD;
  guint n_metrics = run->metrics->len;
  CalTable *table = by_thread ? cal_table_new (run, "threads", _ ("Threads"))
                              : cal_table_new (run, "processes", _ ("Processes"));
  guint name = by_thread ? cal_table_add_column (table, (CalColumn){ "thread", _ ("Thread") })
                         : cal_add_column (table, CAL_SHOW_PROCESS);

  for (CalId metric = 0; metric < n_metrics; metric++)
    cal_add_metric_column (table, CAL_SHOW_SELF, view, metric);

  guint tid = by_thread ? cal_table_add_column (table,
                                                (CalColumn){ "tid", _ ("TID"), CAL_COLUMN_INTEGER })
                        : CAL_NONE;
  guint process_name = by_thread ? cal_add_column (table, CAL_SHOW_PROCESS) : name;
  guint pid = cal_add_column (table, CAL_SHOW_PID);
  guint command = by_thread ? CAL_NONE : cal_add_column (table, CAL_SHOW_COMMAND);
  g_autofree gint64 *process_weights = by_thread ? NULL : cal_view_process_weights (view);

  for (CalId id = 0; id < (by_thread ? run->threads : run->processes)->len; id++) {
    const gint64 *weights = (by_thread ? view->thread_weights : process_weights) + id * n_metrics;
    const CalThread *thread = by_thread ? CAL_AT (run->threads, CalThread, id) : NULL;
    const CalProcess *process = CAL_AT (run->processes, CalProcess, thread ? thread->process : id);
    gboolean has_cost = FALSE;

    for (CalId metric = 0; metric < n_metrics; metric++)
      has_cost |= weights[metric] != 0;
    if (!has_cost)
      continue;

    guint row = cal_table_add_row (table, CAL_KEY (level, id));
    for (CalId metric = 0; metric < n_metrics; metric++)
      cal_table_cell (table, row, name + 1 + metric)->number = weights[metric];
    cal_table_cell (table, row, process_name)->text = process->name;
    cal_table_cell (table, row, pid)->number = process->pid;
    if (thread) {
      cal_table_cell (table, row, name)->text = thread->name;
      cal_table_cell (table, row, tid)->number = thread->tid;
    } else {
      cal_table_cell (table, row, command)->text = process->command;
    }
  }
  return cal_heaviest_first (table, name + 1);
}

gint64 *
cal_view_process_weights (const CalView *view)
{
  gsize n_metrics = view->run->metrics->len;
  gint64 *weights = g_new0 (gint64, view->run->processes->len * n_metrics);

  for (CalId thread = 0; thread < view->run->threads->len; thread++)
    for (CalId metric = 0; metric < n_metrics; metric++)
      weights[CAL_AT (view->run->threads, CalThread, thread)->process * n_metrics + metric]
          += view->thread_weights[thread * n_metrics + metric];
  return weights;
}

/* Adds a row for each id at LEVEL that has a cost. The last group stands for CAL_NONE. */
static void
add_cost_rows (CalTable *table, CalView *view, CalLevel level, CalKey within, guint n_ids)
{
  const GArray *steps = view->stacks->steps;
  g_autofree CalId *groups = g_new (CalId, steps->len);
  guint first_column = cal_add_cost_columns (table, view);

  for (CalId id = 0; id < steps->len; id++) {
    const CalStep *step = CAL_AT (steps, CalStep, id);

    groups[id] = CAL_NONE;
    /* Code without lines is no hot line, though it is a part of the function that it is in. */
    if (cal_step_is_within (view->run, step, within)
        && (level != CAL_LEVEL_LINE || within
            || cal_names_location (view->run->names, step->location)->line))
      groups[id] = MIN (cal_step_id (view->run, step, level), n_ids);
  }

  g_autofree CalCost *costs = (level == CAL_LEVEL_LINE ? cal_stacks_sum_places : cal_stacks_sum) (
      view->stacks, groups, n_ids + 1);
  for (CalId group = 0; group <= n_ids; group++)
    if (cal_has_cost (view, costs, n_ids + 1, group))
      cal_set_costs (table,
                     cal_table_add_row (table, CAL_KEY (level, group < n_ids ? group : CAL_NONE)),
                     first_column, costs, n_ids + 1, group);

  /* Sorting is stable, so rows of equal self cost come in the order of their totals. */
  cal_heaviest_first (cal_heaviest_first (table, first_column + 1), first_column);
}

static CalTable *
module_costs (CalView *view, CalKey within)
{
  CalTable *table = cal_table_new (view->run, "modules", _ ("Modules"));
  guint name = cal_add_column (table, CAL_SHOW_MODULE);

  add_cost_rows (table, view, CAL_LEVEL_MODULE, within, view->run->modules->len);

  guint path = cal_table_add_column (table, (CalColumn){ "path", _ ("Path") });
  for (guint row = 0; row < table->n_rows; row++) {
    const CalModule *module = CAL_AT (view->run->modules, CalModule, CAL_KEY_ID (table->keys[row]));

    cal_table_cell (table, row, name)->text = module->name;
    cal_table_cell (table, row, path)->text = module->path;
  }
  return table;
}

static CalTable *
file_costs (CalView *view, CalKey within)
{
  CalTable *table = cal_table_new (view->run, "files", _ ("Source files"));
  guint file = cal_add_column (table, CAL_SHOW_FILE);

  add_cost_rows (table, view, CAL_LEVEL_FILE, within, view->run->names->files->len);
  for (guint row = 0; row < table->n_rows; row++) {
    const char *path = cal_names_file (view->run->names, CAL_KEY_ID (table->keys[row]));

    cal_table_cell (table, row, file)->text = path ? path : "[no source file]";
  }
  return table;
}

static CalTable *
function_costs (CalView *view, CalKey within)
{
  const CalNames *names = view->run->names;
  CalTable *table = cal_table_new (view->run, "functions", _ ("Functions"));
  guint name = cal_add_column (table, CAL_SHOW_FUNCTION);

  add_cost_rows (table, view, CAL_LEVEL_FUNCTION, within, names->functions->len);
  cal_view_add_uncounted_rows (view, table, name + 1, within);

  guint module = cal_add_column (table, CAL_SHOW_MODULE);
  guint file = cal_add_column (table, CAL_SHOW_FILE);
  guint line = cal_add_column (table, CAL_SHOW_LINE);
  for (guint row = 0; row < table->n_rows; row++) {
    const CalFunction *function = cal_names_function (names, CAL_KEY_ID (table->keys[row]));

    cal_set_function (table, row, name, module, CAL_KEY_ID (table->keys[row]));
    cal_table_cell (table, row, file)->text = cal_names_file (names, function->file);
    cal_table_cell (table, row, line)->number = cal_line_cell (function->line);
  }
  return table;
}

static CalTable *
line_costs (CalView *view, CalKey within)
{
  const CalNames *names = view->run->names;
  CalTable *table = cal_table_new (view->run, "lines", _ ("Source lines"));
  guint function = cal_add_column (table, CAL_SHOW_FUNCTION);
  g_autoptr (GHashTable) texts
      = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)cal_source_text_free);

  add_cost_rows (table, view, CAL_LEVEL_LINE, within, names->locations->len);

  guint file = cal_add_column (table, CAL_SHOW_FILE);
  guint line = cal_add_column (table, CAL_SHOW_LINE);
  guint text = cal_add_column (table, CAL_SHOW_SOURCE_TEXT);
  for (guint row = 0; row < table->n_rows; row++) {
    const CalLocation *location = cal_names_location (names, CAL_KEY_ID (table->keys[row]));
    CalSourceText *source = g_hash_table_lookup (texts, GUINT_TO_POINTER (location->file));

    if (!source) {
      source = cal_source_text_new (names, location->file);
      g_hash_table_insert (texts, GUINT_TO_POINTER (location->file), source);
    }

    const char *content = cal_source_text_line (source, location->line);
    cal_table_cell (table, row, function)->text
        = cal_names_function (names, location->function)->name;
    cal_table_cell (table, row, file)->text = cal_names_file (names, location->file);
    cal_table_cell (table, row, line)->number = cal_line_cell (location->line);
    if (content)
      cal_table_cell (table, row, text)->text
          = cal_table_take (table, g_strstrip (g_strdup (content)));
  }
  if (table->n_rows == 0 && view->stacks->n_nodes > 0)
    table->note = cal_table_take (table, cal_source_caveat (names, CAL_NONE));
  return table;
}

static CalTable *
instruction_costs (CalView *view, CalKey within)
{
  g_autoptr (CalTable) all = cal_view_instructions (view, within, CAL_NONE);
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint row = 0; row < all->n_rows; row++)
    if (all->keys[row])
      g_array_append_val (rows, row);

  CalTable *table = cal_table_select (all, (const guint *)rows->data, rows->len);
  return cal_heaviest_first (table, cal_table_find_column (table, "self", NULL));
}

CalTable *
cal_view_costs (CalView *view, CalLevel level, CalKey within)
{
  switch (level) {
  case CAL_LEVEL_PROCESS:
  case CAL_LEVEL_THREAD:
    return task_costs (view, level);
  case CAL_LEVEL_MODULE:
    return module_costs (view, within);
  case CAL_LEVEL_FILE:
    return file_costs (view, within);
  case CAL_LEVEL_LINE:
    return line_costs (view, within);
  case CAL_LEVEL_INSTRUCTION:
    return instruction_costs (view, within);
  default:
    return function_costs (view, within);
  }
}

CalTable *
cal_table_heaviest (CalTable *table, const CalMetric *metric, guint limit)
{
  guint own = cal_table_find_column (table, "self", metric);
  g_autoptr (GArray) order = cal_table_order (table, own, TRUE);
  guint count = 0;

  while (count < MIN (order->len, limit)
         && cal_table_cell (table, g_array_index (order, guint, count), own)->number > 0)
    count++;
  return cal_table_select (table, (const guint *)order->data, count);
}

CalId
cal_view_key_function (const CalView *view, CalKey key)
{
  const CalStacks *stacks = view->stacks;

  if (CAL_KEY_LEVEL (key) == CAL_LEVEL_FUNCTION)
    return CAL_KEY_ID (key);
  if (CAL_KEY_LEVEL (key) == CAL_LEVEL_LINE)
    return cal_names_location (view->run->names, CAL_KEY_ID (key))->function;
  if (CAL_KEY_LEVEL (key) == CAL_LEVEL_INSTRUCTION)
    for (CalId step = 0; step < stacks->steps->len; step++)
      if (cal_stacks_step (stacks, step)->frame == CAL_KEY_ID (key))
        return cal_stacks_step (stacks, cal_stacks_step (stacks, step)->last)->function;
  return CAL_NONE;
}

guint8 *
cal_view_search (CalView *view, const char *text, CalId metric, gint64 *total)
{
  const CalNames *names = view->run->names;
  const GArray *steps = view->stacks->steps;
  guint8 *matches = g_new (guint8, names->functions->len);
  g_autofree CalId *groups = g_new (CalId, steps->len);

  for (CalId function = 0; function < names->functions->len; function++)
    matches[function] = strcasestr (cal_names_function (names, function)->name, text) != NULL;
  for (CalId step = 0; step < steps->len; step++)
    groups[step] = matches[CAL_AT (steps, CalStep, step)->function] ? 0 : CAL_NONE;

  g_autofree CalCost *costs = cal_stacks_sum (view->stacks, groups, 1);
  *total = costs[metric].total;
  return matches;
}
