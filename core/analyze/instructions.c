#include "analyze/columns.h"
#include "analyze/scope.h"
#include "symbols/code.h"

#include <glib/gi18n.h>

/* A small function can be inlined into hundreds of others. Past this many, only the addresses that
 * have a cost are listed. */
#define MAX_PIECES 24

enum {
  ADDRESS,
  INSTRUCTION,
  LINE,
  SOURCE,
  JUMP_TARGET,
  IS_JUMP_TARGET,
  HOLDER,
  FIRST_COST,
};

/* A frame that has a cost, and the snapshot that holds it. */
typedef struct {
  CalId frame;
  guint64 address;
  CalId snapshot; /* or CAL_NONE */
  gint64 snapshot_weight;
} Spot;

typedef struct {
  CalView *view;
  CalTable *table;
  const char *file; /* the one whose lines are wanted, or NULL for each instruction's own */
  CalId *frame_rows;
  guint32 first_line; /* where the listed function starts in that file, or 0 */
} Listing;

static CalId
find_snapshot (const CalNames *names, const CalFrame *frame)
{
  for (CalId id = 0; id < names->code->len; id++) {
    const CalCodeSnapshot *code = CAL_AT (names->code, CalCodeSnapshot, id);

    if (code->module == frame->module && frame->address - code->address < code->size)
      return id;
  }
  return CAL_NONE;
}

static int
compare_spots (gconstpointer left, gconstpointer right)
{
  const Spot *a = left, *b = right;

  if (a->snapshot_weight != b->snapshot_weight)
    return a->snapshot_weight > b->snapshot_weight ? -1 : 1;
  if (a->snapshot != b->snapshot)
    return a->snapshot < b->snapshot ? -1 : 1;
  return (a->address > b->address) - (a->address < b->address);
}

/* The spots of the chosen steps, by snapshot from the heaviest, and then by address. */
static GArray *
find_spots (CalView *view, const CalId *step_frames)
{
  const CalRun *run = view->run;
  guint n_frames = run->frames->len;
  g_autofree CalCost *costs = cal_stacks_sum_places (view->stacks, step_frames, n_frames);
  g_autofree gint64 *weights = g_new0 (gint64, run->names->code->len + 1);
  GArray *spots = g_array_new (FALSE, FALSE, sizeof (Spot));

  for (CalId id = CAL_N_PLACEHOLDERS; id < n_frames; id++)
    if (CAL_AT (run->frames, CalFrame, id)->address && cal_has_cost (view, costs, n_frames, id)) {
      const CalFrame *frame = CAL_AT (run->frames, CalFrame, id);
      Spot spot = { id, frame->address, find_snapshot (run->names, frame) };

      if (spot.snapshot != CAL_NONE)
        weights[spot.snapshot] += costs[id].total;
      g_array_append_val (spots, spot);
    }
  for (guint i = 0; i < spots->len; i++) {
    Spot *spot = CAL_AT (spots, Spot, i);

    spot->snapshot_weight = spot->snapshot == CAL_NONE ? -1 : weights[spot->snapshot];
  }
  g_array_sort (spots, compare_spots);
  return spots;
}

/* Call it for each line of a row, from the innermost outwards. */
static void
note_line (Listing *self, guint row, const char *file, guint32 line)
{
  CalTable *table = self->table;

  if (!file || !line)
    return;
  if (cal_table_is_absent (table, row, SOURCE)) {
    g_autofree char *name = g_path_get_basename (file);

    cal_table_cell (table, row, SOURCE)->text
        = cal_table_take (table, g_strdup_printf ("%s:%u", name, line));
  }
  if (self->file && !g_str_equal (self->file, file))
    return;

  /* Of lines inlined from one file, the function's own is the first from its start on. */
  gint64 *noted = &cal_table_cell (table, row, LINE)->number;
  if (*noted == CAL_ABSENT
      || (self->first_line && line >= self->first_line
          && (*noted < self->first_line || line < *noted)))
    *noted = line;
}

static void
place_spot (Listing *self, const Spot *spot, guint row)
{
  self->frame_rows[spot->frame] = row;
  if (!self->table->keys[row])
    self->table->keys[row] = CAL_KEY (CAL_LEVEL_INSTRUCTION, spot->frame);
}

static guint
add_address (Listing *self, guint64 address)
{
  guint row = cal_table_add_row (self->table, 0);

  cal_table_cell (self->table, row, ADDRESS)->number = address;
  cal_table_cell (self->table, row, IS_JUMP_TARGET)->number = FALSE;
  return row;
}

static void
add_bare_spot (Listing *self, const Spot *spot)
{
  const CalNames *names = self->view->run->names;
  guint row = add_address (self, spot->address);

  place_spot (self, spot, row);
  for (CalId id = g_array_index (names->frame_locations, CalId, spot->frame); id != CAL_NONE;) {
    const CalLocation *location = cal_names_location (names, id);

    note_line (self, row, cal_names_file (names, location->file), location->line);
    id = location->inlined_into;
  }
}

static const char *
holder_name (const CalNames *names, CalId frame)
{
  const CalLocation *location
      = cal_names_location (names, g_array_index (names->frame_locations, CalId, frame));

  while (location->inlined_into != CAL_NONE)
    location = cal_names_location (names, location->inlined_into);
  return cal_names_function (names, location->function)->name;
}

/* Adds the instructions of a snapshot, and returns how many of its spots they cover. */
static guint
add_piece (Listing *self, const CalDisassembly *code, const Spot *spots, guint n_spots)
{
  CalTable *table = self->table;
  guint placed = 0;

  for (guint i = 0; i < code->instructions->len; i++) {
    const CalInstruction *instruction = CAL_AT (code->instructions, CalInstruction, i);
    guint row = add_address (self, instruction->address);

    cal_table_cell (table, row, INSTRUCTION)->text = cal_table_keep (table, instruction->text);
    cal_table_cell (table, row, IS_JUMP_TARGET)->number = instruction->is_jump_target;
    if (instruction->jump_target)
      cal_table_cell (table, row, JUMP_TARGET)->number = instruction->jump_target;
    for (guint depth = 0; depth < instruction->n_lines; depth++)
      note_line (self, row, instruction->lines[depth].file, instruction->lines[depth].line);
    while (placed < n_spots && spots[placed].address < instruction->address + instruction->size)
      place_spot (self, &spots[placed++], row);
  }
  return placed;
}

static void
add_rows (Listing *self, const GArray *all_spots)
{
  const CalNames *names = self->view->run->names;
  CalTable *table = self->table;

  for (guint first = 0, n_spots, n_pieces = 0; first < all_spots->len; first += n_spots) {
    const Spot *spots = CAL_AT (all_spots, Spot, first);
    g_autoptr (CalDisassembly) code = NULL;
    guint first_row = table->n_rows;

    n_spots = 1;
    while (first + n_spots < all_spots->len && spots[n_spots].snapshot == spots->snapshot)
      n_spots++;
    if (spots->snapshot != CAL_NONE && n_pieces++ < MAX_PIECES)
      code = cal_disassemble (CAL_AT (names->code, CalCodeSnapshot, spots->snapshot), NULL);
    for (guint i = code ? add_piece (self, code, spots, n_spots) : 0; i < n_spots; i++)
      add_bare_spot (self, &spots[i]);
    if (spots->snapshot != CAL_NONE)
      cal_table_cell (table, first_row, HOLDER)->text = holder_name (names, spots->frame);
    else if (first == 0)
      table->note = _ ("The run has no copy of this machine code, so only the sampled addresses "
                       "are shown.");
  }
  if (table->n_rows == 0)
    table->note = _ ("No instruction here has a cost.");
}

static CalTable *
new_table (CalView *view)
{
  CalTable *table = cal_table_new (view->run, "instructions", _ ("Instructions"));

  cal_table_add_column (table, (CalColumn){ "address", _ ("Address"), CAL_COLUMN_ADDRESS,
                                            _ ("As in the program or library file") });
  cal_table_add_column (table, (CalColumn){ "instruction", _ ("Instruction"), CAL_COLUMN_CODE });
  cal_add_column (table, CAL_SHOW_LINE);
  cal_table_add_column (table, (CalColumn){ "source", _ ("Compiled from") });
  cal_add_internal_column (table, "jump_target");
  cal_add_internal_column (table, "is_jump_target");
  cal_table_add_column (
      table, (CalColumn){ "holder", "", CAL_COLUMN_FUNCTION, .audience = CAL_AUDIENCE_INTERNAL });
  cal_add_cost_columns (table, view);
  return table;
}

CalTable *
cal_view_instructions (CalView *view, CalKey within, CalId file)
{
  const GArray *steps = view->stacks->steps;
  guint n_frames = view->run->frames->len;
  g_autofree CalId *groups = g_new (CalId, steps->len);
  g_autofree CalId *frame_rows = memset (g_new (CalId, n_frames), 0xff, n_frames * sizeof (CalId));
  CalTable *table = new_table (view);
  Listing listing = { view, table, cal_names_file (view->run->names, file), frame_rows };

  if (CAL_KEY_LEVEL (within) == CAL_LEVEL_FUNCTION && file != CAL_NONE) {
    const CalFunction *function = cal_names_function (view->run->names, CAL_KEY_ID (within));

    listing.first_line = function->file == file ? function->line : 0;
  }
  for (CalId id = 0; id < steps->len; id++) {
    const CalStep *step = CAL_AT (steps, CalStep, id);

    groups[id] = cal_step_is_within (view->run, step, within) ? step->frame : CAL_NONE;
  }

  g_autoptr (GArray) spots = find_spots (view, groups);
  add_rows (&listing, spots);

  /* A call is two frames, as a sampled instruction and as a caller, so sum again by row. */
  for (CalId id = 0; id < steps->len; id++)
    if (groups[id] != CAL_NONE)
      groups[id] = frame_rows[groups[id]];

  g_autofree CalCost *costs = cal_stacks_sum_places (view->stacks, groups, table->n_rows);
  for (guint row = 0; row < table->n_rows; row++)
    if (table->keys[row])
      cal_set_costs (table, row, FIRST_COST, costs, table->n_rows, row);
  return table;
}
