#include "widgets/code-text.h"

#include "symbols/demangle.h"

#include <glib/gi18n.h>

/* A text view lays a line out all at once, and generated source has lines of megabytes. */
#define LONGEST_LINE 500
#define REMARK_COLUMN 30

static CalCodeText *
code_text_new (CalTable *table, const CalMetric *metric)
{
  CalCodeText *self = g_atomic_rc_box_new0 (CalCodeText);

  self->table = cal_table_ref (table);
  self->text = g_string_new (NULL);
  self->rows = g_array_sized_new (FALSE, FALSE, sizeof (CalCodeRow), table->n_rows);
  self->jumps = g_array_new (FALSE, FALSE, sizeof (CalJump));
  self->ranking = g_array_new (FALSE, FALSE, sizeof (guint));
  self->unit = metric->unit;
  self->is_coverage = metric->callers == CAL_CALLERS_REACHED;
  self->whole = table->columns[cal_table_find_column (table, "self", metric)].whole;
  self->cost_width = strlen ("99.9 ms");
  return self;
}

CalCodeText *
cal_code_text_ref (CalCodeText *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
code_text_clear (gpointer data)
{
  CalCodeText *self = data;

  cal_table_unref (self->table);
  g_string_free (self->text, TRUE);
  g_array_unref (self->rows);
  g_array_unref (self->jumps);
  g_array_unref (self->ranking);
}

void
cal_code_text_unref (CalCodeText *self)
{
  g_atomic_rc_box_release_full (self, code_text_clear);
}

/* Leaves out whatever a text view would take for the end of a line. */
static void
append_text (GString *out, const char *text)
{
  const char *c = text;

  for (; c && *c && c - text < LONGEST_LINE; c = g_utf8_next_char (c))
    if (*c == '\n' || *c == '\r' || *c == '\f' || g_str_has_prefix (c, "\u2028")
        || g_str_has_prefix (c, "\u2029"))
      g_string_append_c (out, ' ');
    else
      g_string_append_len (out, c, g_utf8_next_char (c) - c);
  if (c && *c)
    g_string_append (out, "…");
}

static void
add_row (CalCodeText *self, CalCodeRow row, const char *text, const char *remark)
{
  if (self->rows->len > 0)
    g_string_append_c (self->text, '\n');
  if (self->is_coverage)
    row.self = row.total = CAL_ABSENT;
  row.start = self->text->len;
  append_text (self->text, text);
  row.remark = remark ? self->text->len - row.start : CAL_NONE;
  if (remark && text && *text)
    g_string_append_printf (self->text, "%*s; ", MAX (REMARK_COLUMN - (int)row.remark, 1), "");
  append_text (self->text, remark);
  g_array_append_val (self->rows, row);
}

static const CalCell *
cells (const CalTable *table, const char *id, const CalMetric *metric)
{
  return table->columns[cal_table_find_column (table, id, metric)].cells;
}

static gint64
cost_or_absent (gint64 cost)
{
  return cost == 0 ? CAL_ABSENT : cost;
}

/* What a line spends itself counts for more than what it calls. */
static double
heat (const CalCodeRow *row)
{
  return 3.0 * MAX (row->self, 0) + MAX (row->total, 0);
}

static int
hottest_first (gconstpointer left, gconstpointer right, gpointer self)
{
  double a = heat (cal_code_text_row (self, *(const guint *)left));
  double b = heat (cal_code_text_row (self, *(const guint *)right));

  return (a < b) - (a > b);
}

static CalCodeText *
finish (CalCodeText *self)
{
  guint widest = 0;

  for (guint i = 0; i < self->rows->len; i++) {
    const CalCodeRow *row = cal_code_text_row (self, i);

    self->greatest_self = MAX (self->greatest_self, row->self);
    self->greatest_total = MAX (self->greatest_total, row->total);
    if (row->in_function && (row->total != CAL_ABSENT || row->coverage))
      g_array_append_val (self->ranking, i);
    if (row->label > cal_code_text_row (self, widest)->label)
      widest = i;
  }
  g_array_sort_with_data (self->ranking, hottest_first, self);

  g_autofree char *cost = cal_format_quantity (self->unit, self->greatest_total);
  g_autofree char *label = self->rows->len ? cal_code_text_label (self, widest) : g_strdup ("");

  self->cost_width = MAX (self->cost_width, g_utf8_strlen (cost, -1));
  self->label_width = strlen (label);
  return self;
}

CalCodeText *
cal_code_text_new_source (CalTable *table, const CalMetric *metric, const char *path)
{
  CalCodeText *self = code_text_new (table, metric);
  const CalCell *own = cells (table, "self", metric), *total = cells (table, "total", metric);
  const CalCell *line = cells (table, "line", NULL), *text = cells (table, "text", NULL);
  const CalCell *in_function = cells (table, "in_function", NULL);
  const CalCell *coverage = cells (table, "coverage", NULL);

  self->path = path;
  for (guint i = 0; i < table->n_rows; i++)
    add_row (self,
             (CalCodeRow){
                 .key = table->keys[i],
                 .self = cost_or_absent (own[i].number),
                 .total = cost_or_absent (total[i].number),
                 .label = line[i].number,
                 .source_line = line[i].number,
                 .in_function = in_function[i].number == 1,
                 .coverage = self->is_coverage ? MAX (coverage[i].number, 0) : CAL_COVERAGE_UNKNOWN,
             },
             text[i].text, NULL);
  return finish (self);
}

static int
shortest_first (gconstpointer left, gconstpointer right)
{
  const CalJump *a = left, *b = right;

  return ABS ((int)a->to - (int)a->from) - ABS ((int)b->to - (int)b->from);
}

/* Gives each jump the innermost lane that is free along its way, and drops those that find none. */
static void
assign_lanes (CalCodeText *self)
{
  g_autofree guint8 *taken = g_new0 (guint8, self->rows->len + 1);
  guint n_kept = 0;

  g_array_sort (self->jumps, shortest_first);
  for (guint i = 0; i < self->jumps->len; i++) {
    CalJump jump = g_array_index (self->jumps, CalJump, i);
    guint first = MIN (jump.from, jump.to), last = MAX (jump.from, jump.to);
    guint all = (1 << CAL_JUMP_LANES) - 1, lanes = 0;

    for (guint row = first; row <= last && lanes != all; row++)
      lanes |= taken[row];
    if (lanes == all)
      continue;
    jump.lane = g_bit_nth_lsf (~lanes, -1);
    for (guint row = first; row <= last; row++)
      taken[row] |= 1 << jump.lane;
    g_array_index (self->jumps, CalJump, n_kept++) = jump;
  }
  g_array_set_size (self->jumps, n_kept);
}

static void
add_jumps (CalCodeText *self, const guint *rows, const CalIndexMap *rows_by_address)
{
  const CalCell *target = cells (self->table, "jump_target", NULL);

  for (guint i = 0; i < self->table->n_rows; i++) {
    CalJump jump = { rows[i], cal_index_map_find (rows_by_address, target[i].number, 0) };

    if (target[i].number != CAL_ABSENT && target[i].number != 0 && jump.to != CAL_NONE)
      g_array_append_val (self->jumps, jump);
  }
  assign_lanes (self);
}

CalCodeText *
cal_code_text_new_disassembly (CalTable *table, const CalMetric *metric)
{
  CalCodeText *self = code_text_new (table, metric);
  const CalCell *own = cells (table, "self", metric), *total = cells (table, "total", metric);
  const CalCell *address = cells (table, "address", NULL), *line = cells (table, "line", NULL);
  const CalCell *text = cells (table, "instruction", NULL), *source = cells (table, "source", NULL);
  const CalCell *holder = cells (table, "holder", NULL);
  const CalCell *is_target = cells (table, "is_jump_target", NULL);
  g_autofree guint *rows = g_new (guint, table->n_rows);
  g_auto (CalIndexMap) rows_by_address = { 0 };

  for (guint i = 0; i < table->n_rows; i++) {
    const char *place
        = i == 0 || g_strcmp0 (source[i].text, source[i - 1].text) ? source[i].text : NULL;

    if (holder[i].text) {
      g_autofree char *name = cal_shorten_name (holder[i].text);
      g_autofree char *heading = g_strconcat (name, ":", NULL);

      add_row (self, (CalCodeRow){ 0, CAL_ABSENT, CAL_ABSENT, CAL_ABSENT, CAL_ABSENT }, NULL,
               heading);
    }
    rows[i] = self->rows->len;
    cal_index_map_intern (&rows_by_address, address[i].number, 0, rows[i]);
    add_row (self,
             (CalCodeRow){
                 .key = table->keys[i],
                 .self = cost_or_absent (own[i].number),
                 .total = cost_or_absent (total[i].number),
                 .label = address[i].number,
                 .source_line = line[i].number,
                 .in_function = TRUE,
                 .is_jump_target = is_target[i].number == 1,
             },
             text[i].text ? text[i].text : "",
             place && strchr (place, '/') ? strrchr (place, '/') + 1 : place);
  }
  add_jumps (self, rows, &rows_by_address);
  return finish (self);
}

guint
cal_code_text_find (const CalCodeText *self, CalKey key, gint64 source_line)
{
  guint best = CAL_NONE;

  if (!key && source_line == CAL_ABSENT)
    return CAL_NONE;
  for (guint i = 0; i < self->rows->len; i++) {
    const CalCodeRow *row = cal_code_text_row (self, i);

    if ((key ? row->key == key : row->source_line == source_line)
        && (best == CAL_NONE || heat (row) > heat (cal_code_text_row (self, best))))
      best = i;
  }
  return best;
}

char *
cal_code_text_label (const CalCodeText *self, guint row)
{
  gint64 label = cal_code_text_row (self, row)->label;

  if (label == CAL_ABSENT)
    return g_strdup ("");
  return g_strdup_printf (self->path ? "%" G_GINT64_FORMAT : "%" G_GINT64_MODIFIER "x", label);
}

char *
cal_code_text_describe (const CalCodeText *self, guint row)
{
  const CalCodeRow *costs = cal_code_text_row (self, row);
  g_autofree char *label = cal_code_text_label (self, row);
  g_autofree char *place = g_strdup_printf (self->path ? _ ("Line %s") : _ ("Address 0x%s"), label);

  if (costs->coverage)
    return g_strdup_printf ("%s: %s", place, _ (cal_coverage_state_names[costs->coverage]));
  if (costs->total == CAL_ABSENT)
    return g_strdup (*label ? place : "");

  g_autofree char *own = cal_format_quantity (self->unit, MAX (costs->self, 0));
  g_autofree char *own_share = cal_format_share (MAX (costs->self, 0), self->whole);
  g_autofree char *total = cal_format_quantity (self->unit, costs->total);
  g_autofree char *total_share = cal_format_share (costs->total, self->whole);

  return g_strdup_printf (_ ("%s: self %s (%s), total %s (%s)"), place, own, own_share, total,
                          total_share);
}
