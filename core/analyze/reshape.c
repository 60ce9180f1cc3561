#include "analyze/reshape.h"

#include "analyze/counting.h"

/* A frame looks one way below the focus, and another where the focus begins in it. A reshaped node
 * refers to the second look by the frame's id plus the number of frames. */

enum {
  FOCUSED = 1 << 0,
  HIDDEN = 1 << 1,
  STOPS = 1 << 2,
};

typedef struct {
  const CalRun *run;
  guint8 *function_marks;
  gboolean inlines;
  GArray *chain;         /* CalId: scratch */
  const guint8 *entries; /* or NULL; a call counts for the function, whatever it starts with */
} Rules;

static guint8 *
mark_functions (const CalRun *run, const GArray *filter)
{
  guint n_functions = run->names->functions->len;
  guint8 *marks = g_new0 (guint8, n_functions);

  for (guint i = 0; i < filter->len; i++) {
    const CalTerm *term = CAL_AT (filter, CalTerm, i);

    if (term->kind == CAL_TERM_FOCUS)
      marks[term->id] |= FOCUSED;
    else if (term->kind == CAL_TERM_SKIP)
      marks[term->id] |= HIDDEN;
    else if (term->kind == CAL_TERM_STOP)
      marks[term->id] |= STOPS;
  }
  if (cal_filter_has (filter, CAL_TERM_MY_CODE))
    for (CalId function = CAL_N_PLACEHOLDERS; function < n_functions; function++)
      if (!(marks[function] & FOCUSED) && !cal_function_is_mine (run, function))
        marks[function] |= HIDDEN;
  return marks;
}

/* Adds the steps that are left of a frame, and returns the first or CAL_NONE. Sets STOPS if nothing
 * that the frame calls is shown. With FROM_FOCUS, starts at a focused function, and sets FOCUSED if
 * there is one. */
static CalId
add_steps (GArray *steps, const Rules *rules, CalId frame, gboolean from_focus, guint8 *marks)
{
  const CalNames *names = rules->run->names;
  CalId first = steps->len;
  guint depth = 0;

  for (CalId location = g_array_index (names->frame_locations, CalId, frame); location != CAL_NONE;
       location = cal_names_location (names, location)->inlined_into) {
    if (depth == rules->chain->len)
      g_array_set_size (rules->chain, depth + 16);
    g_array_index (rules->chain, CalId, depth++) = location;
  }

  gboolean inlines = rules->inlines && !(rules->entries && rules->entries[frame]);

  for (guint innermost = inlines ? 0 : depth - 1; depth-- > innermost && !(*marks & STOPS);) {
    CalId location = g_array_index (rules->chain, CalId, depth);
    CalId function = cal_names_location (names, location)->function;
    guint8 mark = rules->function_marks[function];

    *marks |= mark & FOCUSED;
    if (from_focus && !(*marks & FOCUSED))
      continue;
    *marks |= mark & STOPS;
    if (!(mark & HIDDEN))
      g_array_append_vals (steps, &(CalStep){ frame, location, function }, 1);
  }
  for (CalId step = first; step < steps->len; step++)
    CAL_AT (steps, CalStep, step)->last = steps->len - 1;
  return steps->len > first ? first : CAL_NONE;
}

/* Takes hidden frames out of the tree. One more node, the last, takes what has no frame left. */
static void
reshape_nodes (CalShape *self, const CalRun *run, const guint8 *frame_marks, gboolean has_focus)
{
  const CalNode *nodes = (const CalNode *)run->nodes->data;
  guint n_nodes = run->nodes->len;
  CalId frameless = n_nodes;
  g_autofree guint8 *stopped = g_new0 (guint8, n_nodes);

  self->owners = cal_bulk_new (CalId, n_nodes);
  self->own_nodes = cal_bulk_new (CalNode, n_nodes + 1);
  self->own_nodes[frameless] = (CalNode){ CAL_NONE, CAL_FRAME_FILTERED };
  for (CalId node = 0; node < n_nodes; node++) {
    CalId parent = nodes[node].parent;
    CalId look = nodes[node].frame;
    CalId above = parent != CAL_NONE ? self->owners[parent] : has_focus ? CAL_NONE : frameless;

    self->owners[node] = above;
    self->own_nodes[node] = (CalNode){ CAL_NONE, CAL_FRAME_FILTERED };
    if (above == CAL_NONE) {
      look += run->frames->len;
      if (!(frame_marks[look] & FOCUSED))
        continue;
      self->owners[node] = above = frameless;
    } else if (parent != CAL_NONE && stopped[parent]) {
      stopped[node] = TRUE;
      continue;
    }
    stopped[node] = frame_marks[look] & STOPS;
    if (self->first_steps[look] != CAL_NONE) {
      self->owners[node] = node;
      self->own_nodes[node] = (CalNode){ above == frameless ? CAL_NONE : above, look };
    }
  }
  self->nodes = self->own_nodes;
  self->n_nodes = n_nodes + 1;
}

static void
keep_modules (CalShape *self, const CalRun *run, const GArray *filter)
{
  g_autofree guint8 *kept = cal_filter_mark (filter, CAL_TERM_MODULE, run->modules->len);

  for (CalId node = 0; node < run->nodes->len; node++)
    if (self->owners[node] != CAL_NONE) {
      CalId step = self->first_steps[self->nodes[self->owners[node]].frame];

      if (!kept[cal_names_function (run->names, CAL_AT (self->steps, CalStep, step)->function)
                    ->module])
        self->owners[node] = CAL_NONE;
    }
}

void
cal_shape_init (CalShape *self, const CalRun *run, const GArray *filter)
{
  guint n_frames = run->frames->len;
  gboolean has_focus = cal_filter_has (filter, CAL_TERM_FOCUS);
  gboolean has_modules = cal_filter_has (filter, CAL_TERM_MODULE);
  gboolean reshapes = has_focus || has_modules;
  g_autofree guint8 *function_marks = mark_functions (run, filter);
  g_autofree guint8 *frame_marks = g_new0 (guint8, 2 * (gsize)n_frames);
  g_autoptr (GArray) chain = g_array_new (FALSE, FALSE, sizeof (CalId));
  g_autofree guint8 *entries = cal_run_mark_entries (run);
  Rules rules
      = { run, function_marks, !cal_filter_has (filter, CAL_TERM_NO_INLINES), chain, entries };

  function_marks[CAL_FRAME_FILTERED] &= ~HIDDEN;
  *self = (CalShape){
    .steps = g_array_sized_new (FALSE, FALSE, sizeof (CalStep), n_frames),
    .first_steps = g_new (CalId, 2 * (gsize)n_frames),
    .nodes = (const CalNode *)run->nodes->data,
    .n_nodes = run->nodes->len,
  };
  for (CalId frame = 0; frame < n_frames; frame++) {
    self->first_steps[frame] = add_steps (self->steps, &rules, frame, FALSE, &frame_marks[frame]);
    reshapes |= self->first_steps[frame] == CAL_NONE || frame_marks[frame] & STOPS;
    if (has_focus && frame_marks[frame])
      self->first_steps[n_frames + frame]
          = add_steps (self->steps, &rules, frame, TRUE, &frame_marks[n_frames + frame]);
  }
  if (reshapes)
    reshape_nodes (self, run, frame_marks, has_focus);
  if (has_modules)
    keep_modules (self, run, filter);
}

void
cal_shape_clear (CalShape *self)
{
  g_array_unref (self->steps);
  g_free (self->first_steps);
  g_free (self->owners);
  g_free (self->own_nodes);
}
