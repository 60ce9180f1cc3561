#include "analyze/columns.h"
#include "analyze/evidence/parts.h"

/* The tables of machine code. */

#define LEAST_ROUTINE 0.005
#define LEAST_INSTRUCTION 0.001

static const char *const pattern_names[] = { "fixed", "stepped", "striding", "computed", "loaded" };

/* A routine that matters to one metric. */
typedef struct {
  CalId snapshot, metric;
  const CalRoutine *routine;
  gint64 self;
  gint64 *weights;  /* by instruction */
  CalId function;   /* the one that holds the code */
  CalLeader place;  /* the own line that most of its cost is charged to */
  CalLeader caller; /* a frame */
} Hot;

static void
hot_clear (gpointer hot)
{
  g_free (((Hot *)hot)->weights);
}

static CalId
frame_location (const CalEvidence *self, CalId frame)
{
  return g_array_index (self->run->names->frame_locations, CalId, frame);
}

static CalId
holder_of (const CalEvidence *self, CalId frame)
{
  const CalLocation *location = cal_names_location (self->run->names, frame_location (self, frame));

  while (location->inlined_into != CAL_NONE)
    location = cal_names_location (self->run->names, location->inlined_into);
  return location->function;
}

static void
add_hot_code (CalEvidence *self, CalId metric, const CalId *snapshots)
{
  const CalRun *run = self->run;
  g_autofree Hot *all = g_new0 (Hot, run->names->code->len);
  g_auto (CalContest) places = { 0 };
  g_auto (CalContest) callers = { 0 };

  for (CalId id = 0; id < run->nodes->len; id++) {
    CalId snapshot = snapshots[CAL_AT (run->nodes, CalNode, id)->frame];

    if (snapshot != CAL_NONE)
      all[snapshot].self += self->weights[(gsize)id * self->n_metrics + metric];
  }
  for (CalId id = 0; id < run->names->code->len; id++)
    if (cal_evidence_matters (self, metric, all[id].self, LEAST_ROUTINE)
        && (all[id].routine = cal_evidence_routine (self, id)))
      all[id].weights = g_new0 (gint64, all[id].routine->n_operations);

  for (CalId id = 0; id < run->nodes->len; id++) {
    const CalNode *node = CAL_AT (run->nodes, CalNode, id);
    gint64 weight = self->weights[(gsize)id * self->n_metrics + metric];
    CalId snapshot = snapshots[node->frame];
    Hot *hot = snapshot == CAL_NONE ? NULL : &all[snapshot];
    const CalOperation *operation
        = weight && hot && hot->routine ? cal_evidence_operation (self, node->frame) : NULL;

    if (!operation)
      continue;
    hot->weights[operation - hot->routine->operations] += weight;
    hot->function = holder_of (self, node->frame);
    cal_contest_add (&places, snapshot, &hot->place, self->sites[id].place, weight);
    if (node->parent != CAL_NONE)
      cal_contest_add (&callers, snapshot, &hot->caller,
                       CAL_AT (run->nodes, CalNode, node->parent)->frame, weight);
  }
  for (CalId id = 0; id < run->names->code->len; id++)
    if (all[id].routine) {
      all[id].snapshot = id;
      all[id].metric = metric;
      g_array_append_val (self->hot_code, all[id]);
    }
}

static const GArray *
hot_code (CalEvidence *self)
{
  if (self->hot_code)
    return self->hot_code;

  g_autofree CalId *snapshots = g_new (CalId, self->run->frames->len);

  self->hot_code = g_array_new (FALSE, FALSE, sizeof (Hot));
  g_array_set_clear_func (self->hot_code, hot_clear);
  for (CalId frame = 0; frame < self->run->frames->len; frame++)
    snapshots[frame] = cal_evidence_find_code (self, frame);
  for (CalId metric = 0; metric < self->n_metrics; metric++)
    if (!cal_metric_has_spans (CAL_AT (self->run->metrics, CalMetric, metric)))
      add_hot_code (self, metric, snapshots);
  return self->hot_code;
}

static gboolean
is_own (CalEvidence *self, const Hot *hot)
{
  return cal_evidence_role (self, hot->function)->is_own;
}

/* The function on a line is known only if a sample was there; else it is the one around it. */
static CalId
function_at (const CalEvidence *self, const Hot *hot, const CalCodeLine *line)
{
  const CalNames *names = self->run->names;
  CalId module = cal_names_function (names, hot->function)->module;

  for (CalId id = 0; id < names->locations->len; id++) {
    const CalLocation *location = cal_names_location (names, id);

    if (location->line == line->line
        && g_strcmp0 (cal_names_file (names, location->file), line->file) == 0
        && cal_names_function (names, location->function)->module == module)
      return location->function;
  }
  return hot->function;
}

/* The own line that an instruction belongs to, or else the one that called its routine most. */
static CalPlace
own_place (CalEvidence *self, const Hot *hot, guint index)
{
  const CalInstruction *instruction = hot->routine->operations[index].instruction;

  for (guint i = 0; is_own (self, hot) && i < instruction->n_lines; i++) {
    const CalCodeLine *line = &instruction->lines[i];

    if (line->file && line->line && cal_source_is_mine (line->file))
      return (CalPlace){ cal_evidence_name (self, function_at (self, hot, line)), line->file,
                         line->line };
  }
  return cal_evidence_place (self, cal_leader_id (hot->place));
}

/* The last -O flag counts. A compiler that lists its flags and has none did not optimise. */
static const char *
optimisation (CalTable *table, const char *producer)
{
  const char *flag = producer ? g_strrstr (producer, " -O") : NULL;

  if (flag)
    return cal_table_take (table, g_strndup (flag + 1, strcspn (flag + 1, " ")));
  return producer && g_str_has_prefix (producer, "GNU ") && strstr (producer, " -g") ? "-O0" : NULL;
}

/* The family of the function that an instruction calls, if a compiler adds such calls. */
static const char *
instrumentation (const CalOperation *operation)
{
  static const char *const added[] = { "sanitizer", "profiling", NULL };
  g_autofree char *callee = cal_operation_callee (operation);
  const char *family = callee ? cal_function_family (callee) : NULL;

  return family && g_strv_contains (added, family) ? family : NULL;
}

static void
add_routine (CalEvidence *self, CalTable *table, const Hot *hot)
{
  const CalRoutine *routine = hot->routine;
  const CalFunction *function = cal_names_function (self->run->names, hot->function);
  CalId caller = cal_leader_id (hot->caller);
  const CalOperation *call = caller == CAL_NONE ? NULL : cal_evidence_operation (self, caller);
  CalId from = caller == CAL_NONE ? CAL_NONE : frame_location (self, caller);
  const char *instrumented = NULL;
  CalRegisters used = 0;
  guint in_frame = 0, calls = 0;

  while (
      from != CAL_NONE
      && !cal_evidence_role (self, cal_names_location (self->run->names, from)->function)->is_own)
    from = cal_names_location (self->run->names, from)->inlined_into;
  for (guint i = 0; i < routine->n_operations; i++) {
    const CalOperation *operation = &routine->operations[i];

    instrumented = instrumented ? instrumented : instrumentation (operation);
    used |= operation->writes & ~CAL_FLOAT_REGISTERS;
    in_frame += operation->in_frame;
    calls += operation->class == CAL_CLASS_CALL
             || (operation->class == CAL_CLASS_JUMP && !operation->instruction->jump_target);
  }

  CalPlace place = cal_evidence_place (self, cal_leader_id (hot->place));
  CalPlace caller_place = cal_evidence_place (self, from);
  cal_table_add_cells (
      table, (CalCell[]){ METRIC (self, hot->metric), TEXT (function->name),
                          TEXT (CAL_AT (self->run->modules, CalModule, function->module)->name),
                          NUMBER (is_own (self, hot)), PLACE (place), NUMBER (hot->self),
                          NUMBER (routine->n_operations), NUMBER (routine->loops->len),
                          NUMBER (calls), REAL ((double)in_frame / routine->n_operations),
                          NUMBER (__builtin_popcountll (used)), TEXT (instrumented),
                          TEXT (routine->code->producer),
                          TEXT (optimisation (table, routine->code->producer)),
                          PLACE (caller_place), NUMBER (call ? call->is_indirect : CAL_ABSENT) });
}

CalTable *
cal_evidence_routines (CalEvidence *self)
{
  CalTable *table = cal_evidence_table (
      self, "routines",
      "metric routine module own# function file line# self# instructions# loops# calls# in_frame% "
      "registers# instrumented compiler optimisation caller caller_file caller_line# indirect#");

  for (guint i = 0; i < hot_code (self)->len; i++)
    add_routine (self, table, CAL_AT (self->hot_code, Hot, i));
  return table;
}

/* Addresses repeat between modules, so a loop is known by its snapshot and number. */
static gint64
loop_id (const Hot *hot, CalId loop)
{
  return loop == CAL_NONE ? CAL_ABSENT : (gint64)cal_id_pair (hot->snapshot, loop);
}

static void
add_loop (CalEvidence *self, CalTable *table, const Hot *hot, CalId id)
{
  static const char *const carried[] = { NULL, "sum", "other" };
  const CalLoop *loop = CAL_AT (hot->routine->loops, CalLoop, id);
  const guint *counts = loop->of_class;
  gint64 weight = 0;

  for (guint i = loop->first; i <= loop->last; i++)
    weight += hot->routine->operations[i].loop == id ? hot->weights[i] : 0;
  if (!cal_evidence_matters (self, hot->metric, weight, LEAST_INSTRUCTION))
    return;

  CalPlace place = own_place (self, hot, loop->last);
  cal_table_add_cells (
      table, (CalCell[]){ METRIC (self, hot->metric),
                          NUMBER (loop_id (hot, id)),
                          TEXT (cal_evidence_name (self, hot->function)),
                          NUMBER (is_own (self, hot)),
                          PLACE (place),
                          NUMBER (weight),
                          NUMBER (loop->is_innermost),
                          NUMBER (loop->size),
                          NUMBER (loop->loads),
                          NUMBER (loop->stores),
                          NUMBER (counts[CAL_CLASS_CALL]),
                          NUMBER (counts[CAL_CLASS_BRANCH]),
                          NUMBER (counts[CAL_CLASS_SCALAR]),
                          NUMBER (counts[CAL_CLASS_VECTOR]),
                          NUMBER (counts[CAL_CLASS_DIVIDE]),
                          NUMBER (counts[CAL_CLASS_ATOMIC]),
                          NUMBER (counts[CAL_CLASS_PAUSE]),
                          NUMBER (loop->is_counted),
                          NUMBER (loop->is_contiguous),
                          TEXT (loop->loads + loop->stores ? pattern_names[loop->pattern] : NULL),
                          TEXT (carried[loop->carried]),
                          TEXT (optimisation (table, hot->routine->code->producer)) });
}

CalTable *
cal_evidence_loops (CalEvidence *self)
{
  CalTable *table = cal_evidence_table (
      self, "loops",
      "metric loop# routine own# function file line# self# innermost# instructions# loads# stores# "
      "calls# branches# scalar# vector# divisions# atomics# pauses# counted# contiguous# "
      "pattern carried optimisation");

  for (guint i = 0; i < hot_code (self)->len; i++) {
    const Hot *hot = CAL_AT (self->hot_code, Hot, i);

    for (CalId loop = 0; loop < hot->routine->loops->len; loop++)
      add_loop (self, table, hot, loop);
  }
  return table;
}

/* A timer stops the processor once the instruction that held it up is done, and so names the next.
 * That tells nothing where a jump leads to the next one too. */
static gint64
held_up (const Hot *hot, guint index)
{
  const CalOperation *operation = &hot->routine->operations[index];

  if (index + 1 == hot->routine->n_operations
      || (operation->class >= CAL_CLASS_JUMP && operation->class <= CAL_CLASS_RETURN)
      || (operation[1].instruction->is_jump_target && operation->class < CAL_CLASS_DIVIDE))
    return 0;
  return hot->weights[index + 1];
}

static void
add_instruction (CalEvidence *self, CalTable *table, const Hot *hot, guint index)
{
  const CalOperation *operation = &hot->routine->operations[index];
  gint64 stall = held_up (hot, index);

  if (!cal_evidence_matters (self, hot->metric, MAX (stall, hot->weights[index]),
                             LEAST_INSTRUCTION))
    return;

  const CalInstruction *instruction = operation->instruction;
  const char *file = instruction->n_lines ? instruction->lines[0].file : NULL;
  gboolean has_pattern = operation->loop != CAL_NONE && (operation->loads || operation->stores);
  CalPlace place = own_place (self, hot, index);
  cal_table_add_cells (
      table,
      (CalCell[]){ METRIC (self, hot->metric), TEXT (cal_evidence_name (self, hot->function)),
                   TEXT (cal_evidence_family (self, hot->function)),
                   NUMBER (is_own (self, hot) && (!file || cal_source_is_mine (file))),
                   PLACE (place), NUMBER (instruction->address), TEXT (instruction->text),
                   TEXT (cal_instruction_class_names[operation->class]), NUMBER (operation->loads),
                   NUMBER (operation->stores), NUMBER (operation->on_stack),
                   TEXT (has_pattern ? pattern_names[operation->pattern] : NULL),
                   NUMBER (operation->stride), NUMBER (loop_id (hot, operation->loop)),
                   NUMBER (hot->weights[index]), NUMBER (stall) });
}

CalTable *
cal_evidence_instructions (CalEvidence *self)
{
  CalTable *table
      = cal_evidence_table (self, "instructions",
                            "metric routine family own# function file line# address# "
                            "instruction class loads# stores# on_stack# pattern stride# loop# "
                            "self# stall#");

  for (guint i = 0; i < hot_code (self)->len; i++) {
    const Hot *hot = CAL_AT (self->hot_code, Hot, i);

    for (guint index = 0; index < hot->routine->n_operations; index++)
      add_instruction (self, table, hot, index);
  }
  return table;
}
