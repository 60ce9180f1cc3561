#include "model/run.h"

/* Analyses follow ids without looking, so a run from a file is checked once, here. */

#define EACH(type, item, array)                                                                    \
  for (const type *item = (const type *)(array)->data, *end = item ? item + (array)->len : NULL;   \
       item != end; item++)

static inline gboolean
is_none_or_below (CalId id, guint limit)
{
  return id == CAL_NONE || id < limit;
}

static gboolean
all_below (const GArray *ids, guint limit)
{
  gboolean ok = TRUE;

  EACH (CalId, id, ids)
    ok &= *id < limit;
  return ok;
}

static gboolean
names_are_consistent (const CalRun *run)
{
  const CalNames *names = run->names;
  guint n_files = names->files->len;
  guint earlier = 0;
  gboolean ok = names->frame_locations->len == run->frames->len
                && names->functions->len >= CAL_N_PLACEHOLDERS
                && all_below (names->frame_locations, names->locations->len);

  EACH (CalFunction, function, names->functions)
    ok &= function->module < run->modules->len && is_none_or_below (function->file, n_files);
  EACH (CalLocation, location, names->locations) {
    ok &= location->function < names->functions->len && is_none_or_below (location->file, n_files)
          && is_none_or_below (location->inlined_into, earlier);
    earlier++;
  }
  EACH (CalSourceSnapshot, source, names->sources)
    ok &= source->file < n_files;
  EACH (CalCodeSnapshot, code, names->code)
    ok &= code->module < run->modules->len && code->code != NULL;
  return ok;
}

static gboolean
stacks_are_consistent (const CalRun *run)
{
  gboolean ok = run->frames->len >= CAL_N_PLACEHOLDERS;
  guint earlier = 0;

  EACH (CalFrame, frame, run->frames)
    ok &= frame->module < run->modules->len;
  EACH (CalNode, node, run->nodes) {
    ok &= node->frame < run->frames->len && is_none_or_below (node->parent, earlier);
    earlier++;
  }
  return ok;
}

static gboolean
samples_are_consistent (const CalRun *run)
{
  gboolean ok = all_below (run->samples.stack, run->nodes->len)
                && all_below (run->samples.thread, run->threads->len)
                && all_below (run->samples.subject, run->subjects->len);
  gint64 sum = 0;

  EACH (guint16, metric, run->samples.metric)
    ok &= *metric < run->metrics->len;
  EACH (gint64, weight, run->samples.weight)
    ok &= *weight >= 0 && !__builtin_add_overflow (sum, *weight, &sum);
  return ok;
}

static gboolean
subjects_are_consistent (const CalRun *run)
{
  gboolean ok = run->subjects->len > 0 && CAL_AT (run->subjects, CalSubject, 0)->object == CAL_NONE;

  EACH (CalSubject, subject, run->subjects)
    ok &= (subject->object < run->objects->len || subject == CAL_AT (run->subjects, CalSubject, 0))
          && is_none_or_below (subject->holder, run->threads->len)
          && is_none_or_below (subject->holder_stack, run->nodes->len)
          && subject->level < CAL_N_MEMORY_LEVELS;
  EACH (CalReading, reading, run->readings)
    ok &= reading->gauge < run->gauges->len;
  return ok;
}

static gboolean
adds_up (gint64 *sum, gint64 value)
{
  return value >= 0 && !__builtin_add_overflow (*sum, value, sum);
}

static gboolean
arcs_are_consistent (const CalRun *run)
{
  guint n_frames = run->frames->len;
  gboolean ok = TRUE;
  gint64 sum = 0;

  EACH (CalArc, arc, run->arcs)
    ok &= arc->site < n_frames && arc->callee < n_frames && arc->thread < run->threads->len
          && arc->metric < run->metrics->len && arc->reenters <= 1 && adds_up (&sum, arc->value);
  EACH (CalRegion, region, run->regions)
    ok &= region->thread < run->threads->len && region->name < run->objects->len
          && region->start >= 0 && region->start <= G_MAXINT64 / 2
          && region->length <= G_MAXINT64 / 2 && adds_up (&sum, region->length);
  EACH (CalBranch, branch, run->branches)
    ok &= branch->from < n_frames && branch->to < n_frames && branch->thread < run->threads->len
          && adds_up (&sum, branch->taken) && adds_up (&sum, branch->judged)
          && adds_up (&sum, branch->mispredicted) && adds_up (&sum, branch->timed)
          && adds_up (&sum, branch->cycles);
  return ok;
}

gboolean
cal_run_is_consistent (const CalRun *self)
{
  gboolean ok = self->metrics->len > 0;
  guint earlier = 0;

  EACH (CalProcess, process, self->processes) {
    ok &= is_none_or_below (process->parent, earlier);
    earlier++;
  }
  EACH (CalMetric, metric, self->metrics)
    ok &= metric->part_of == CAL_NONE
          || (metric->part_of < self->metrics->len
              && CAL_AT (self->metrics, CalMetric, metric->part_of)->part_of == CAL_NONE);
  EACH (CalThread, thread, self->threads)
    ok &= thread->process < self->processes->len;
  return ok && stacks_are_consistent (self) && names_are_consistent (self)
         && subjects_are_consistent (self) && samples_are_consistent (self)
         && arcs_are_consistent (self);
}
