#include "formats/import/callgrind.h"
#include "formats/export/exporters.h"

/* Callgrind's format has the cost of each line, and of each call from it. A call into a function
 * that is on the stack already goes to "name'2", as Callgrind's own do, so that the calls into
 * "name" add up to its total. */

typedef struct {
  CalId function, file;
  guint32 line;
  CalId callee; /* CAL_NONE for the line's own cost */
  gboolean reenters;
  guint index; /* of its values */
} Row;

typedef enum {
  OBJECTS,
  FILES,
  FUNCTIONS,
  DEEPER_FUNCTIONS,
} Space;

typedef struct {
  GString *out;
  const CalView *view;
  CalNames *names;
  guint n_metrics;
  GArray *rows;
  GArray *values; /* gint64, at a row's index * metrics + metric */
  CalIndexMap row_ids, name_ids;
  CalId counts; /* the metric that has the count of every call, or CAL_NONE */
  CalMetricRange events;
} Writer;

static gint64 *
find_values (Writer *self, const CalStep *step, CalId callee, gboolean reenters)
{
  const CalLocation *place = cal_names_location (self->names, step->location);
  guint index = cal_index_map_intern (
      &self->row_ids, cal_id_pair (cal_names_line_locations (self->names)[step->location], callee),
      reenters, self->rows->len);

  if (index == self->rows->len) {
    g_array_append_vals (
        self->rows, &(Row){ step->function, place->file, place->line, callee, reenters, index }, 1);
    g_array_set_size (self->values, self->rows->len * self->n_metrics);
  }
  return CAL_AT (self->values, gint64, (gsize)index * self->n_metrics);
}

/* DEPTHS has how often each function is on the stack. */
static void
enter_node (Writer *self, CalId node, guint *depths)
{
  const CalStacks *stacks = self->view->stacks;
  CalId parent = stacks->nodes[node].parent;
  const CalStep *caller
      = parent == CAL_NONE ? NULL : cal_stacks_step (stacks, cal_stacks_last_step (stacks, parent));
  gint64 *values;

  for (CalId id = stacks->nodes[node].step; id <= cal_stacks_last_step (stacks, node); id++) {
    const CalStep *step = cal_stacks_step (stacks, id);

    values = caller ? find_values (self, caller, step->function, depths[step->function] > 0) : NULL;
    for (CalId metric = 0; values && metric < self->n_metrics; metric++)
      if (stacks->metrics[metric].callers != CAL_CALLERS_COUNTS)
        values[metric] += cal_stacks_total (stacks, metric, node);
    depths[step->function]++;
    caller = step;
  }
  values = find_values (self, cal_stacks_step (stacks, cal_stacks_last_step (stacks, node)),
                        CAL_NONE, FALSE);
  for (CalId metric = 0; metric < self->n_metrics; metric++)
    values[metric] += cal_stacks_self (stacks, metric, node);
}

static void
gather_stacks (Writer *self)
{
  const CalStacks *stacks = self->view->stacks;
  g_autofree guint *depths = g_new0 (guint, self->names->functions->len);

  for (CalId node = 0; node < stacks->n_nodes; node++) {
    for (CalId left = node - 1; left != stacks->nodes[node].parent;
         left = stacks->nodes[left].parent)
      for (CalId id = stacks->nodes[left].step; id <= cal_stacks_last_step (stacks, left); id++)
        depths[cal_stacks_step (stacks, id)->function]--;
    enter_node (self, node, depths);
  }
}

static void
gather_arcs (Writer *self)
{
  const CalStacks *stacks = self->view->stacks;

  for (guint i = 0; i < stacks->arcs->len; i++) {
    const CalArc *arc = CAL_AT (stacks->arcs, CalArc, i);
    const CalStep *step = cal_stacks_step (stacks, arc->site),
                  *last = cal_stacks_step (stacks, step->last);
    CalId callee = arc->callee == CAL_NONE ? CAL_FRAME_FILTERED
                                           : cal_stacks_step (stacks, arc->callee)->function;

    for (; step < last && stacks->metrics[arc->metric].callers == CAL_CALLERS_ARCS; step++)
      find_values (self, step, step[1].function, FALSE)[arc->metric] += arc->value;
    find_values (self, last, callee, arc->reenters)[arc->metric] += arc->value;
  }
}

static const gint64 *
row_values (const Writer *self, const Row *row)
{
  return CAL_AT (self->values, gint64, (gsize)row->index * self->n_metrics);
}

static gboolean
is_event (const Writer *self, CalId metric)
{
  return metric >= self->events.first && metric < self->events.end
         && (metric != self->counts || self->events.end - self->events.first == 1);
}

static gboolean
has_cost (const Writer *self, const Row *row)
{
  for (CalId metric = 0; metric < self->n_metrics; metric++)
    if (row_values (self, row)[metric]
        && (is_event (self, metric) || (metric == self->counts && row->callee != CAL_NONE)))
      return TRUE;
  return FALSE;
}

static CalId
find_counts (const Writer *self)
{
  CalId counts = 0;

  while (counts < self->n_metrics
         && self->view->stacks->metrics[counts].callers != CAL_CALLERS_COUNTS)
    counts++;
  if (counts == self->n_metrics || self->view->stacks->arcs->len == 0)
    return CAL_NONE;
  for (guint i = 0; i < self->rows->len; i++) {
    const Row *row = CAL_AT (self->rows, Row, i);

    if (row->callee != CAL_NONE && has_cost (self, row) && row_values (self, row)[counts] == 0)
      return CAL_NONE;
  }
  return counts;
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const Row *left = a, *right = b;

  if (left->function != right->function)
    return left->function < right->function ? -1 : 1;
  if (left->file != right->file)
    return left->file < right->file ? -1 : 1;
  return (left->line > right->line) - (left->line < right->line);
}

static void
write_name (Writer *self, const char *key, Space space, CalId id)
{
  CalId fresh = self->name_ids.used,
        number = cal_index_map_intern (&self->name_ids, id, space, fresh);

  g_string_append_printf (self->out, "%s=(%u)", key, number + 1);
  if (number == fresh) {
    const char *name = space == OBJECTS ? cal_module_path (self->view->run, id)
                       : space == FILES ? cal_names_file (self->names, id)
                                        : cal_names_function (self->names, id)->name;

    cal_append_one_line (g_string_append_c (self->out, ' '), name && *name ? name : "???");
    g_string_append (self->out, space == DEEPER_FUNCTIONS ? "'2" : "");
  }
  g_string_append_c (self->out, '\n');
}

static void
write_row (Writer *self, const Row *row)
{
  const gint64 *values = row_values (self, row);

  if (row->callee != CAL_NONE) {
    const CalFunction *callee = cal_names_function (self->names, row->callee);

    write_name (self, "cob", OBJECTS, callee->module);
    write_name (self, "cfi", FILES, callee->file);
    write_name (self, "cfn", row->reenters ? DEEPER_FUNCTIONS : FUNCTIONS, row->callee);
    g_string_append_printf (self->out, "calls=%" G_GINT64_FORMAT " %u\n",
                            self->counts == CAL_NONE ? 1 : values[self->counts], callee->line);
  }
  g_string_append_printf (self->out, "%u", row->line);
  for (CalId metric = 0; metric < self->n_metrics; metric++)
    if (is_event (self, metric))
      g_string_append_printf (self->out, " %" G_GINT64_FORMAT, values[metric]);
  g_string_append_c (self->out, '\n');
}

static void
write_rows (Writer *self)
{
  CalId function = CAL_NONE, file = CAL_NONE;

  g_array_sort (self->rows, compare_rows);
  for (guint i = 0; i < self->rows->len; i++) {
    const Row *row = CAL_AT (self->rows, Row, i);

    if (!has_cost (self, row))
      continue;
    if (row->function != function) {
      function = row->function;
      file = cal_names_function (self->names, function)->file;
      g_string_append_c (self->out, '\n');
      write_name (self, "ob", OBJECTS, cal_names_function (self->names, function)->module);
      write_name (self, "fl", FILES, file);
      write_name (self, "fn", FUNCTIONS, function);
    }
    if (row->file != file)
      write_name (self, "fi", FILES, file = row->file);
    write_row (self, row);
  }
}

static void
write_totals (Writer *self, const char *key)
{
  g_string_append (self->out, key);
  for (CalId metric = 0; metric < self->n_metrics; metric++)
    if (is_event (self, metric))
      g_string_append_printf (self->out, " %" G_GINT64_FORMAT, cal_view_total (self->view, metric));
  g_string_append_c (self->out, '\n');
}

static void
write_header (Writer *self)
{
  const CalRun *run = self->view->run;
  g_autoptr (GString) events = g_string_new ("events:");

  g_string_append (self->out,
                   "# callgrind format\nversion: 1\ncreator: OpenCaliper " CAL_VERSION "\ncmd: ");
  cal_append_one_line (self->out, run->info->command ? run->info->command : "");
  g_string_append (self->out,
                   self->counts == CAL_NONE ? "\ndesc: " CAL_CALLGRIND_UNCOUNTED "\n" : "\n");
  g_string_append (self->out, "positions: line\n");
  for (CalId id = 0; id < self->n_metrics; id++)
    if (is_event (self, id)) {
      const CalMetric *metric = CAL_AT (run->metrics, CalMetric, id);
      g_autofree char *name = g_strdelimit (g_strdup (metric->name), " \t\r\n\v\f", '_');

      g_string_append_printf (self->out, "event: %s : %s (%s)\n", name, name,
                              cal_unit_names[metric->unit]);
      g_string_append_printf (events, " %s", name);
    }
  g_string_append_printf (self->out, "%s\n", events->str);
  write_totals (self, "summary:");
}

void
cal_write_callgrind (GString *out, CalView *view, CalMetricRange metrics)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (Row));
  g_autoptr (GArray) values = g_array_new (FALSE, TRUE, sizeof (gint64));
  Writer self = { out,  view,   view->run->names,   view->run->metrics->len,
                  rows, values, .counts = CAL_NONE, .events = metrics };

  gather_stacks (&self);
  gather_arcs (&self);
  self.counts = find_counts (&self);
  write_header (&self);
  write_rows (&self);
  write_totals (&self, "\ntotals:");
  cal_index_map_clear (&self.row_ids);
  cal_index_map_clear (&self.name_ids);
}
