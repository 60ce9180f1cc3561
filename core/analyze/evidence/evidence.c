#include "analyze/columns.h"
#include "analyze/evidence/parts.h"

#include <stdlib.h>

const CalRole *
cal_evidence_role (CalEvidence *self, CalId id)
{
  CalRole *role = &self->roles[id];

  if (!role->is_known) {
    const CalFunction *function = cal_names_function (self->run->names, id);
    gboolean is_mine = id >= CAL_N_PLACEHOLDERS && cal_function_is_mine (self->run, id);

    /* Code of the program's that has no source may be a library that was linked in. */
    if (!is_mine || function->file == CAL_NONE)
      role->family = cal_function_family (function->name);
    if (is_mine && cal_is_allocator_wrapper (function->name))
      role->family = "allocator";
    role->is_own = is_mine && !role->family;
    role->is_known = TRUE;
  }
  return role;
}

/* What one frame does to a site. With a place, it replaces that of its callers. */
static CalSite
frame_site (CalEvidence *self, CalId frame)
{
  CalNames *names = self->run->names;
  CalSite site = { CAL_NONE, frame, CAL_NONE, CAL_NONE, CAL_NONE };

  for (CalId id = g_array_index (names->frame_locations, CalId, frame); id != CAL_NONE;
       id = cal_names_location (names, id)->inlined_into) {
    CalId function = cal_names_location (names, id)->function;
    const CalRole *role = cal_evidence_role (self, function);

    if (role->is_own) {
      site.place = cal_names_line_locations (names)[id];
      break;
    }
    site.callee = function;
    if (role->family)
      site.outer = function;
    if (site.inner == CAL_NONE)
      site.inner = site.outer;
  }
  return site;
}

static void
find_sites (CalEvidence *self)
{
  const CalRun *run = self->run;
  g_autofree CalSite *of_frames = g_new0 (CalSite, run->frames->len);

  for (CalId frame = 0; frame < run->frames->len; frame++)
    of_frames[frame] = frame_site (self, frame);
  self->sites = g_new0 (CalSite, run->nodes->len);
  for (CalId id = 0; id < run->nodes->len; id++) {
    const CalNode *node = CAL_AT (run->nodes, CalNode, id);
    CalSite site = of_frames[node->frame];

    if (site.place == CAL_NONE && node->parent != CAL_NONE) {
      const CalSite *above = &self->sites[node->parent];

      site = (CalSite){ above->place, above->frame,
                        above->callee == CAL_NONE ? site.callee : above->callee,
                        above->outer == CAL_NONE ? site.outer : above->outer,
                        site.inner == CAL_NONE ? above->inner : site.inner };
    }
    self->sites[id] = site;
  }
}

static void
sum_samples (CalEvidence *self)
{
  const CalRun *run = self->run;

  self->weights = g_new0 (gint64, (gsize)run->nodes->len * self->n_metrics);
  for (guint i = 0; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);

    if (!cal_view_admits (self->view, &sample))
      continue;

    gint64 *weights = self->weights + (gsize)sample.stack * self->n_metrics;
    CalId whole = CAL_AT (run->metrics, CalMetric, sample.metric)->part_of;

    weights[sample.metric] += sample.weight;
    if (whole != CAL_NONE)
      weights[whole] += sample.weight;
  }
}

CalEvidence *
cal_evidence_new (CalView *view)
{
  CalEvidence *self = g_new0 (CalEvidence, 1);

  self->view = cal_view_ref (view);
  self->run = view->run;
  self->n_metrics = self->run->metrics->len;
  self->roles = g_new0 (CalRole, self->run->names->functions->len);
  self->read = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)cal_routine_free);
  find_sites (self);
  sum_samples (self);
  return self;
}

void
cal_evidence_free (CalEvidence *self)
{
  g_clear_pointer (&self->hot_code, g_array_unref);
  g_clear_pointer (&self->pieces, g_array_unref);
  g_hash_table_unref (self->read);
  g_free (self->roles);
  g_free (self->sites);
  g_free (self->weights);
  cal_view_unref (self->view);
  g_free (self);
}

typedef struct {
  CalId module, snapshot;
  guint64 start, end;
} Piece;

/* Pieces that overlap count as equal, so that an address finds its own. */
static int
compare_pieces (gconstpointer a, gconstpointer b)
{
  const Piece *left = a, *right = b;

  if (left->module != right->module)
    return left->module < right->module ? -1 : 1;
  return (left->start >= right->end) - (left->end <= right->start);
}

CalId
cal_evidence_find_code (CalEvidence *self, CalId id)
{
  const GArray *code = self->run->names->code;
  const CalFrame *frame = CAL_AT (self->run->frames, CalFrame, id);

  if (code->len == 0)
    return CAL_NONE;
  if (!self->pieces) {
    self->pieces = g_array_new (FALSE, FALSE, sizeof (Piece));
    for (CalId i = 0; i < code->len; i++) {
      const CalCodeSnapshot *each = CAL_AT (code, CalCodeSnapshot, i);
      Piece piece = { each->module, i, each->address, each->address + each->size };

      g_array_append_val (self->pieces, piece);
    }
    g_array_sort (self->pieces, compare_pieces);
  }

  const Piece *found = bsearch (&(Piece){ frame->module, 0, frame->address, frame->address + 1 },
                                self->pieces->data, code->len, sizeof (Piece), compare_pieces);
  return found ? found->snapshot : CAL_NONE;
}

const CalRoutine *
cal_evidence_routine (CalEvidence *self, CalId snapshot)
{
  gpointer key = GUINT_TO_POINTER (snapshot);

  if (snapshot != CAL_NONE && !g_hash_table_contains (self->read, key))
    g_hash_table_insert (
        self->read, key,
        cal_routine_new (CAL_AT (self->run->names->code, CalCodeSnapshot, snapshot)));
  return g_hash_table_lookup (self->read, key);
}

const CalOperation *
cal_evidence_operation (CalEvidence *self, CalId frame)
{
  const CalRoutine *routine = cal_evidence_routine (self, cal_evidence_find_code (self, frame));

  return routine ? cal_routine_find (routine, CAL_AT (self->run->frames, CalFrame, frame)->address)
                 : NULL;
}

gboolean
cal_evidence_matters (const CalEvidence *self, CalId metric, gint64 weight, double share)
{
  return weight > 0 && weight >= share * cal_view_total (self->view, metric);
}

CalTable *
cal_evidence_table (CalEvidence *self, const char *id, const char *columns)
{
  CalTable *table = cal_table_new (self->run, id, id);
  g_auto (GStrv) names = g_strsplit (columns, " ", -1);

  for (char **each = names; *each; each++) {
    const char *name = cal_table_take (table, g_strndup (*each, strcspn (*each, "#%")));

    cal_table_add_column (table, (CalColumn){ name, name,
                                              strchr (*each, '#')   ? CAL_COLUMN_INTEGER
                                              : strchr (*each, '%') ? CAL_COLUMN_REAL
                                                                    : CAL_COLUMN_TEXT });
  }
  return table;
}

CalPlace
cal_evidence_place (const CalEvidence *self, CalId id)
{
  if (id == CAL_NONE)
    return (CalPlace){ NULL, NULL, CAL_ABSENT };

  const CalLocation *location = cal_names_location (self->run->names, id);
  return (CalPlace){ cal_evidence_name (self, location->function),
                     cal_names_file (self->run->names, location->file),
                     cal_line_cell (location->line) };
}

const char *
cal_evidence_name (const CalEvidence *self, CalId function)
{
  return function == CAL_NONE ? NULL : cal_names_function (self->run->names, function)->name;
}

const char *
cal_evidence_family (CalEvidence *self, CalId function)
{
  return function == CAL_NONE ? NULL : cal_evidence_role (self, function)->family;
}

void
cal_contest_add (CalContest *self, CalId group, CalLeader *leader, CalId id, gint64 weight)
{
  if (id == CAL_NONE)
    return;
  if (!self->sums)
    self->sums = g_array_new (FALSE, TRUE, sizeof (gint64));

  CalId index = cal_index_map_intern (&self->ids, group, id, self->sums->len);
  if (index == self->sums->len)
    g_array_set_size (self->sums, index + 1);

  gint64 sum = g_array_index (self->sums, gint64, index) += weight;
  if (sum > leader->weight)
    *leader = (CalLeader){ id, sum };
}

void
cal_contest_clear (CalContest *self)
{
  cal_index_map_clear (&self->ids);
  g_clear_pointer (&self->sums, g_array_unref);
}
