#include "analyze/merge-parts.h"

#include <math.h>

/* A sum that lacks a run would pass for that of all. */
static gint64
combine (gint64 a, gint64 b, gboolean is_level)
{
  return a == CAL_ABSENT || b == CAL_ABSENT ? CAL_ABSENT : is_level ? MAX (a, b) : a + b;
}

/* The quotient of the sums. */
static gint64
pool (const CalFigure *a, const CalFigure *b)
{
  if (a->value == CAL_ABSENT || b->value == CAL_ABSENT || a->count <= 0 || b->count <= 0)
    return MAX (a->value, b->value);
  return llround (((double)a->value * a->count + (double)b->value * b->count)
                  / ((double)a->count + b->count));
}

static void
add_figure (CalMerger *self, const CalFigure *figure)
{
  GArray *all = self->run->figures;
  CalId id = cal_merger_intern (self, all->len, "figure %s %s %d %d", figure->section, figure->name,
                                figure->unit, figure->source);

  if (id == all->len) {
    cal_run_add_figure (self->run, *figure);
    return;
  }

  CalFigure *sum = CAL_AT (all, CalFigure, id);
  if (figure->scaled_from > 0
      && (sum->scaled_from <= 0 || figure->scaled_from < sum->scaled_from)) {
    sum->scaled_from = figure->scaled_from;
    cal_set_text (&sum->reason, figure->reason);
  }

  /* A quotient is that of the runs that have it. */
  if (cal_unit_is_quotient (sum->unit)) {
    sum->value = pool (sum, figure);
    if (figure->count != CAL_ABSENT)
      sum->count = MAX (sum->count, 0) + figure->count;
    return;
  }

  /* Levels are compared, unless they are to be averaged. */
  sum->value = combine (sum->value, figure->value, figure->is_level && self->kind == CAL_MERGE_SUM);
  sum->count = combine (sum->count, figure->count, FALSE);
  if (figure->reason && (!sum->reason || figure->value == CAL_ABSENT))
    cal_set_text (&sum->reason, figure->reason);
}

void
cal_merger_add_usage (CalMerger *self, const CalRun *run, gint64 offset)
{
  g_autofree CalId *gauges = g_new (CalId, run->gauges->len);

  for (guint i = 0; i < run->figures->len; i++)
    add_figure (self, CAL_AT (run->figures, CalFigure, i));

  /* Curves that lie over each other have no mean that any run had, so the first stands for all. */
  if (self->kind == CAL_MERGE_MEAN && self->n_runs > 0)
    return;
  for (CalId id = 0; id < run->gauges->len; id++) {
    const CalGauge *gauge = CAL_AT (run->gauges, CalGauge, id);

    gauges[id] = cal_merger_intern (self, self->run->gauges->len, "gauge %s", gauge->name);
    if (gauges[id] == self->run->gauges->len)
      cal_run_add_gauge (self->run, *gauge);
  }
  for (guint i = 0; i < run->readings->len; i++) {
    const CalReading *reading = CAL_AT (run->readings, CalReading, i);

    g_array_append_vals (
        self->run->readings,
        &(CalReading){ reading->time + offset, reading->value, gauges[reading->gauge] }, 1);
  }
}

void
cal_merger_average_usage (CalMerger *self)
{
  for (guint i = 0; i < self->run->figures->len; i++) {
    CalFigure *figure = CAL_AT (self->run->figures, CalFigure, i);

    if (figure->value != CAL_ABSENT && !cal_unit_is_quotient (figure->unit))
      figure->value = (figure->value + self->n_runs / 2) / self->n_runs;
    if (figure->count != CAL_ABSENT)
      figure->count = (figure->count + self->n_runs / 2) / self->n_runs;
  }
}

CalId *
cal_merger_add_subjects (CalMerger *self, const CalRun *run, const CalId *threads,
                         const CalId *nodes, gint64 offset)
{
  g_autofree CalId *objects = g_new (CalId, run->objects->len);
  CalId *subjects = g_new0 (CalId, run->subjects->len);

  for (CalId id = 0; id < run->objects->len; id++) {
    const CalObject *object = CAL_AT (run->objects, CalObject, id);

    objects[id] = cal_merger_intern (self, self->run->objects->len, "object %d %s", object->kind,
                                     object->name ? object->name : "");
    if (objects[id] == self->run->objects->len)
      cal_run_add_object (self->run, object->kind, object->name);
  }
  for (CalId id = CAL_NO_SUBJECT + 1; id < run->subjects->len; id++) {
    const CalSubject *subject = CAL_AT (run->subjects, CalSubject, id);

    subjects[id] = cal_run_add_subject (
        self->run,
        (CalSubject){ objects[subject->object],
                      subject->holder == CAL_NONE ? CAL_NONE : threads[subject->holder],
                      subject->holder_stack == CAL_NONE ? CAL_NONE : nodes[subject->holder_stack],
                      subject->latency, subject->level });
  }
  for (guint i = 0; i < run->regions->len; i++) {
    const CalRegion *region = CAL_AT (run->regions, CalRegion, i);

    g_array_append_vals (self->run->regions,
                         &(CalRegion){ region->start + offset, region->length,
                                       threads[region->thread], objects[region->name] },
                         1);
  }
  return subjects;
}
