#include "analyze/flame.h"

#include "symbols/demangle.h"

#include <glib/gi18n.h>
#include <math.h>

/* Boxes narrower than one part in this many are left out. */
#define RESOLUTION 4000

CalCodeKind
cal_code_kind (const CalRun *run, CalId function)
{
  CalId module = cal_names_function (run->names, function)->module;

  switch (CAL_AT (run->modules, CalModule, module)->kind) {
  case CAL_MODULE_KERNEL:
    return CAL_CODE_KERNEL;
  case CAL_MODULE_PLACEHOLDER:
    return CAL_CODE_OTHER;
  default:
    return cal_function_is_mine (run, function) ? CAL_CODE_MINE : CAL_CODE_LIBRARY;
  }
}

const char *
cal_code_kind_title (CalCodeKind kind)
{
  static const char *const titles[] = {
    [CAL_CODE_MINE] = N_ ("My code"),
    [CAL_CODE_LIBRARY] = N_ ("Libraries"),
    [CAL_CODE_KERNEL] = N_ ("Kernel"),
    [CAL_CODE_OTHER] = N_ ("Other"),
  };

  return _ (titles[kind]);
}

/* SHADE goes from 0 to 255. */
static guint32
blend (guint32 one_end, guint32 other_end, guint32 shade)
{
  guint32 colour = 0;

  for (guint shift = 0; shift < 24; shift += 8) {
    guint32 from = one_end >> shift & 0xff, to = other_end >> shift & 0xff;

    colour |= (from * (255 - shade) + to * shade) / 255 << shift;
  }
  return colour;
}

guint32
cal_code_colour (CalCodeKind kind, const char *name, gboolean dark)
{
  /* The two ends of each range of shades, for a light and for a dark background. */
  static const guint32 ranges[2][CAL_N_CODE_KINDS][2] = {
    { { 0xf99d52, 0xfcd073 },
      { 0x8ebdf0, 0xbcdcf5 },
      { 0xd29ad8, 0xe3bce6 },
      { 0xd4d2cf, 0xd4d2cf } },
    { { 0xa8480f, 0x9c6812 },
      { 0x28568f, 0x386f96 },
      { 0x75408a, 0x8a4f96 },
      { 0x55555a, 0x55555a } },
  };
  const guint32 *range = ranges[dark != FALSE][kind];

  return blend (range[0], range[1], (g_str_hash (name) * 2654435761U) >> 24);
}

CalSwatch
cal_change_swatch (guint index, gboolean dark)
{
  /* Blue and orange can be told apart with any colour vision. */
  static const guint32 colours[2][CAL_N_CHANGE_SWATCHES]
      = { { 0x4f9cf0, 0xdedcd9, 0xf58a2e }, { 0x1f62b8, 0x505055, 0xb8500a } };
  const char *const titles[] = { _ ("Less"), _ ("About the same"), _ ("More") };

  return (CalSwatch){ colours[dark != FALSE][index], titles[index] };
}

typedef struct {
  gint64 before, after;
  gboolean stands_out; /* by more than sampling alone would make it */
} Shift;

static Shift
box_shift (const CalFlame *self, const CalFlameBox *box)
{
  gint64 period = CAL_AT (cal_view_run (self->view)->metrics, CalMetric, self->metric)->period;
  Shift shift = self->metric > self->other ? (Shift){ box->other, box->total }
                                           : (Shift){ box->total, box->other };

  shift.stands_out = ABS (shift.after - shift.before)
                     > 3 * sqrt ((double)(shift.before + shift.after) * MAX (period, 0));
  return shift;
}

guint32
cal_flame_colour (const CalFlame *self, CalId id, gboolean dark)
{
  const CalFlameBox *box = cal_flame_box (self, id);

  if (self->other == CAL_NONE)
    return cal_code_colour (box->kind, box->short_name, dark);

  /* A factor of two has the full colour. */
  Shift shift = box_shift (self, box);
  double strength
      = shift.stands_out
            ? MIN (2.0 * ABS (shift.after - shift.before) / MAX (shift.before, shift.after), 1)
            : 0;
  return blend (cal_change_swatch (1, dark).colour,
                cal_change_swatch (shift.after > shift.before ? 2 : 0, dark).colour,
                255 * sqrt (strength));
}

static char *
describe_shift (Shift shift)
{
  if (shift.before == 0 || shift.after == 0)
    return g_strdup (shift.before ? _ ("gone") : _ ("new"));
  return cal_format_change ((double)(shift.after - shift.before) / shift.before);
}

/* So that colour is not the only sign of a change. */
static void
label_shifts (CalFlame *self)
{
  for (CalId id = 0; id < self->boxes->len; id++) {
    CalFlameBox *box = CAL_AT (self->boxes, CalFlameBox, id);
    Shift shift = box_shift (self, box);

    if (shift.stands_out) {
      g_autofree char *change = describe_shift (shift);
      g_autofree char *label = g_strconcat (box->short_name, "  ", change, NULL);

      box->short_name = g_string_chunk_insert (self->strings, label);
    }
  }
}

static CalFlame *
flame_new (CalView *view, CalId metric, CalId other, gboolean bottom_up)
{
  CalFlame *self = g_atomic_rc_box_new0 (CalFlame);

  self->view = cal_view_ref (view);
  self->metric = metric;
  self->other = other;
  self->bottom_up = bottom_up;
  self->boxes = g_array_new (FALSE, FALSE, sizeof (CalFlameBox));
  self->rows = g_array_new (FALSE, TRUE, sizeof (guint));
  self->strings = g_string_chunk_new (4096);
  return self;
}

CalFlame *
cal_flame_ref (CalFlame *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
flame_clear (gpointer data)
{
  CalFlame *self = data;

  cal_view_unref (self->view);
  g_array_unref (self->boxes);
  g_array_unref (self->rows);
  g_string_chunk_free (self->strings);
}

void
cal_flame_unref (CalFlame *self)
{
  g_atomic_rc_box_release_full (self, flame_clear);
}

/* Fills in what follows from each box's function, working it out once for each function. */
static void
name_boxes (CalFlame *self)
{
  const CalRun *run = cal_view_run (self->view);
  g_auto (CalIndexMap) first_boxes = { 0 };

  for (CalId i = 1; i < self->boxes->len; i++) {
    CalFlameBox *box = CAL_AT (self->boxes, CalFlameBox, i);
    CalId first = cal_index_map_intern (&first_boxes, box->function, 0, i);

    box->name = cal_names_function (run->names, box->function)->name;
    if (first == i) {
      g_autofree char *short_name = cal_shorten_name (box->name);

      box->short_name = g_string_chunk_insert (self->strings, short_name);
      box->kind = cal_code_kind (run, box->function);
    } else {
      box->short_name = cal_flame_box (self, first)->short_name;
      box->kind = cal_flame_box (self, first)->kind;
    }
  }
}

/* Sets where each row starts, given the boxes down to the zoom and the TREE below it. Returns the
 * depth of each row of the tree. */
static guint *
count_rows (CalFlame *self, const CalTable *tree)
{
  guint *depths = g_new (guint, tree->n_rows);

  g_array_set_size (self->rows, self->zoom + 2);
  for (guint depth = 0; depth <= self->zoom; depth++)
    g_array_index (self->rows, guint, depth + 1) = 1;
  for (guint row = 0; row < tree->n_rows; row++) {
    CalId parent = tree->parents ? tree->parents[row] : CAL_NONE;

    depths[row] = (parent == CAL_NONE ? self->zoom : depths[parent]) + 1;
    g_array_set_size (self->rows, MAX (self->rows->len, depths[row] + 2));
    g_array_index (self->rows, guint, depths[row] + 1)++;
  }
  for (guint i = 1; i < self->rows->len; i++)
    g_array_index (self->rows, guint, i) += g_array_index (self->rows, guint, i - 1);
  return depths;
}

static CalTable *
tree_below_zoom (const CalFlame *self)
{
  g_autofree CalId *path = g_new (CalId, self->zoom + 1);

  for (guint i = 0; i < self->zoom; i++)
    path[i] = cal_flame_box (self, i + 1)->function;
  return cal_view_tree (self->view,
                        &(CalTreeRequest){
                            .metric = self->metric,
                            .bottom_up = self->bottom_up,
                            .fold_recursion = self->is_folded,
                            .path = path,
                            .path_length = self->zoom,
                            .min_total = cal_flame_box (self, self->zoom)->total / RESOLUTION,
                            .has_baseline = self->other != CAL_NONE,
                            .baseline = self->other,
                        });
}

/* Adds everything below the last box, which becomes the zoom. */
static CalFlame *
lay_out (CalFlame *self)
{
  self->zoom = self->boxes->len - 1;

  g_autoptr (CalTable) tree = tree_below_zoom (self);
  g_autofree guint *depths = count_rows (self, tree);
  g_autofree CalId *next_in_row = g_memdup2 (self->rows->data, self->rows->len * sizeof (guint));
  guint total = cal_table_find_column (tree, "total", NULL);
  guint own = cal_table_find_column (tree, "self", NULL);
  guint inlined = cal_table_find_column (tree, "inlined", NULL);
  guint other = cal_table_find_column (tree, "base", NULL);

  g_array_set_size (self->boxes, self->zoom + 1 + tree->n_rows);
  for (guint row = 0; row < tree->n_rows; row++) {
    guint depth = depths[row];
    /* Rows come in preorder, so the parent is the newest box of the row above. */
    CalId parent = depth == self->zoom + 1 ? self->zoom : next_in_row[depth - 1] - 1;
    CalId id = next_in_row[depth]++;
    const CalFlameBox *left = cal_flame_box (self, id - 1);
    gboolean has_sibling = id > cal_flame_row_start (self, depth) && left->parent == parent;

    *CAL_AT (self->boxes, CalFlameBox, id) = (CalFlameBox){
      .function = CAL_KEY_ID (tree->keys[row]),
      .parent = parent,
      .depth = depth,
      .inlined = cal_table_cell (tree, row, inlined)->number == 1,
      .start = has_sibling ? left->start + left->total : cal_flame_box (self, parent)->start,
      .total = cal_table_cell (tree, row, total)->number,
      .self = MAX (cal_table_cell (tree, row, own)->number, 0),
      .other = other == CAL_NONE ? 0 : cal_table_cell (tree, row, other)->number,
    };
  }
  name_boxes (self);
  if (self->other != CAL_NONE)
    label_shifts (self);
  return self;
}

static CalFlame *
lay_out_whole (CalFlame *self)
{
  CalFlameBox root = {
    .function = CAL_NONE,
    .parent = CAL_NONE,
    .kind = CAL_CODE_OTHER,
    .total = cal_view_total (self->view, self->metric),
    .other = self->other == CAL_NONE ? 0 : cal_view_total (self->view, self->other),
  };

  if (cal_metric_why_no_stacks (
          CAL_AT (cal_view_run (self->view)->metrics, CalMetric, self->metric)))
    root.total = root.other = 0;
  root.name = root.short_name = _ ("All");
  g_array_append_val (self->boxes, root);
  return lay_out (self);
}

CalFlame *
cal_flame_new (CalView *view, CalId metric, gboolean bottom_up)
{
  return lay_out_whole (flame_new (view, metric, CAL_NONE, bottom_up));
}

CalFlame *
cal_flame_new_folded (CalView *view, CalId metric, gboolean bottom_up)
{
  CalFlame *self = flame_new (view, metric, CAL_NONE, bottom_up);

  self->is_folded = TRUE;
  return lay_out_whole (self);
}

CalFlame *
cal_flame_new_differential (CalView *view, CalId metric, CalId other)
{
  return lay_out_whole (flame_new (view, metric, other, FALSE));
}

CalFlame *
cal_flame_zoom (const CalFlame *self, CalId box)
{
  CalFlame *zoomed = flame_new (self->view, self->metric, self->other, self->bottom_up);

  zoomed->is_folded = self->is_folded;
  g_array_set_size (zoomed->boxes, cal_flame_box (self, box)->depth + 1);
  for (; box != CAL_NONE; box = cal_flame_box (self, box)->parent) {
    CalFlameBox copy = *cal_flame_box (self, box);

    copy.parent = copy.depth ? copy.depth - 1 : CAL_NONE;
    copy.start = 0;
    copy.short_name = copy.name; /* the old text is SELF's */
    g_array_index (zoomed->boxes, CalFlameBox, copy.depth) = copy;
  }
  return lay_out (zoomed);
}

void
cal_flame_place (const CalFlame *self, CalId box, double picture_width, double *x, double *width)
{
  double scale = picture_width / MAX (cal_flame_box (self, self->zoom)->total, 1);

  *x = cal_flame_box (self, box)->start * scale;
  *width = box <= self->zoom ? picture_width : cal_flame_box (self, box)->total * scale;
}

CalId
cal_flame_find (const CalFlame *self, guint depth, double position)
{
  if (depth >= cal_flame_n_rows (self) || position < 0 || position >= 1)
    return CAL_NONE;

  double weight = position * cal_flame_box (self, self->zoom)->total;
  CalId low = cal_flame_row_start (self, depth), high = cal_flame_row_start (self, depth + 1);

  while (high - low > 1) {
    CalId middle = low + (high - low) / 2;

    if (cal_flame_box (self, middle)->start <= weight)
      low = middle;
    else
      high = middle;
  }

  const CalFlameBox *box = cal_flame_box (self, low);
  return weight >= box->start && weight < box->start + box->total ? low : CAL_NONE;
}

char *
cal_flame_describe_cost (const CalFlame *self, CalId box)
{
  const CalFlameBox *costs = cal_flame_box (self, box);
  CalUnit unit = CAL_AT (cal_view_run (self->view)->metrics, CalMetric, self->metric)->unit;
  gint64 whole = cal_flame_box (self, 0)->total;
  g_autofree char *total = cal_format_quantity (unit, costs->total);
  g_autofree char *total_share = cal_format_share (costs->total, whole);
  g_autofree char *own = cal_format_quantity (unit, costs->self);
  g_autofree char *own_share = cal_format_share (costs->self, whole);

  if (self->other != CAL_NONE) {
    Shift shift = box_shift (self, costs);
    g_autofree char *before = cal_format_quantity (unit, shift.before);
    g_autofree char *after = cal_format_quantity (unit, shift.after);
    g_autofree char *change = describe_shift (shift);

    return g_strdup_printf (_ ("%s before, %s after (%s)"), before, after, change);
  }

  /* Bottom up, a box's own part is what has no further caller, which is no self cost. */
  if (costs->self == 0 || self->bottom_up)
    return g_strdup_printf ("%s (%s)", total, total_share);
  return g_strdup_printf (_ ("%s (%s), self %s (%s)"), total, total_share, own, own_share);
}
