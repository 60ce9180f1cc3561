#include "analyze/evidence/parts.h"
#include "analyze/stacks.h"

/* The tables of the run as a whole, of its threads, and of its course. */

#define N_SLICES 100
/* A thread that works must be seen in each slice. */
#define LEAST_PERIODS_IN_SLICE 5
#define LEAST_SLICE (5 * CAL_MILLISECOND)

static gint64
metric_total (const CalEvidence *self, const char *name)
{
  CalId metric = cal_run_find_metric (self->run, name);

  return metric == CAL_NONE ? CAL_ABSENT : cal_view_total (self->view, metric);
}

/* What the kernel counted for the whole run says nothing of a part of it. */
static gboolean
is_whole (const CalEvidence *self)
{
  for (CalId thread = 0; thread < self->run->threads->len; thread++)
    if (!cal_view_keeps_thread (self->view, thread))
      return FALSE;
  for (guint i = 0; i < self->view->filter->len; i++)
    if (CAL_AT (self->view->filter, CalTerm, i)->kind != CAL_TERM_PROCESS)
      return FALSE;
  return TRUE;
}

static gint64
figure (const CalEvidence *self, const char *name)
{
  for (guint i = 0; i < self->run->figures->len; i++)
    if (g_str_equal (CAL_AT (self->run->figures, CalFigure, i)->name, name))
      return CAL_AT (self->run->figures, CalFigure, i)->value;
  return CAL_ABSENT;
}

CalTable *
cal_evidence_run (CalEvidence *self)
{
  const CalRunInfo *info = self->run->info;
  CalId cpu = cal_run_find_metric (self->run, "cpu");
  CalTable *table = cal_evidence_table (
      self, "run",
      "measurement wall# cpus# cpu# blocked# preempted# samples# period# user# system# other_work# "
      "read_calls# read_bytes# write_calls# written_bytes# minor_faults# major_faults# "
      "voluntary_switches# involuntary_switches# peak_resident#");

  cal_table_add_cells (
      table,
      (CalCell[]){ TEXT (info->measurement),
                   NUMBER (info->wall),
                   NUMBER (info->cpus),
                   NUMBER (metric_total (self, "cpu")),
                   NUMBER (metric_total (self, "blocked")),
                   NUMBER (metric_total (self, "preempted")),
                   NUMBER (cpu == CAL_NONE ? CAL_ABSENT : cal_view_n_samples (self->view, cpu)),
                   NUMBER (cpu == CAL_NONE ? CAL_ABSENT
                                           : CAL_AT (self->run->metrics, CalMetric, cpu)->period),
                   NUMBER (info->user),
                   NUMBER (info->system),
                   NUMBER (info->other_work),
                   NUMBER (figure (self, "read-calls")),
                   NUMBER (figure (self, "read-bytes")),
                   NUMBER (figure (self, "write-calls")),
                   NUMBER (figure (self, "written-bytes")),
                   NUMBER (figure (self, "minor-faults")),
                   NUMBER (figure (self, "major-faults")),
                   NUMBER (figure (self, "voluntary-switches")),
                   NUMBER (figure (self, "involuntary-switches")),
                   NUMBER (figure (self, "peak-resident")) });
  for (guint i = cal_table_find_column (table, "user", NULL);
       !is_whole (self) && i < table->n_columns; i++)
    cal_table_cell (table, 0, i)->number = CAL_ABSENT;
  return table;
}

/* The threads of runs that were put together did not live side by side. */
static gboolean
has_own_course (const CalEvidence *self)
{
  return self->run->mean_of == 1 && self->run->info->merged == CAL_ABSENT
         && self->run->info->wall > 0 && is_whole (self);
}

static gint64
thread_weight (const CalEvidence *self, CalId thread, const char *name)
{
  CalId metric = cal_run_find_metric (self->run, name);

  return metric == CAL_NONE ? CAL_ABSENT
                            : self->view->thread_weights[(gsize)thread * self->n_metrics + metric];
}

CalTable *
cal_evidence_tasks (CalEvidence *self)
{
  CalTable *table = cal_evidence_table (
      self, "tasks", "thread tid# process pid# origin main# start# life# cpu# blocked# preempted#");

  for (CalId id = 0; has_own_course (self) && id < self->run->threads->len; id++) {
    const CalThread *thread = CAL_AT (self->run->threads, CalThread, id);
    const CalProcess *process = CAL_AT (self->run->processes, CalProcess, thread->process);
    gint64 end = thread->end == CAL_ABSENT ? self->run->info->wall : thread->end;

    cal_table_add_cells (
        table, (CalCell[]){ TEXT (thread->name), NUMBER (thread->tid), TEXT (process->name),
                            NUMBER (process->pid), TEXT (cal_origin_names[process->origin]),
                            NUMBER (self->view->main_threads[id]), NUMBER (thread->start),
                            NUMBER (end - MAX (thread->start, 0)),
                            NUMBER (thread_weight (self, id, "cpu")),
                            NUMBER (thread_weight (self, id, "blocked")),
                            NUMBER (thread_weight (self, id, "preempted")) });
  }
  return table;
}

typedef struct {
  gint64 cpu, n_threads;
  CalId thread; /* one of them */
  CalLeader place;
} Slice;

typedef struct {
  Slice slices[N_SLICES];
  gint64 length;
  guint8 *seen; /* at thread * N_SLICES + slice */
} Course;

static void
mark_thread (Course *course, CalId thread, gint64 from, gint64 to)
{
  for (gint64 i = MAX (from, 0) / course->length; i <= to / course->length && i < N_SLICES; i++)
    if (!course->seen[(gsize)thread * N_SLICES + i]) {
      course->seen[(gsize)thread * N_SLICES + i] = TRUE;
      course->slices[i].n_threads++;
      course->slices[i].thread = thread;
    }
}

static void
follow_course (const CalEvidence *self, CalId cpu, Course *course)
{
  CalId preempted = cal_run_find_metric (self->run, "preempted");
  g_auto (CalContest) places = { 0 };

  for (guint i = 0; i < self->run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (self->run, i);
    gint64 index = sample.time / course->length;

    if (sample.time < 0 || index >= N_SLICES)
      continue;
    if (sample.metric == preempted) {
      mark_thread (course, sample.thread, sample.time - sample.weight, sample.time);
    } else if (sample.metric == cpu) {
      Slice *slice = &course->slices[index];

      mark_thread (course, sample.thread, sample.time, sample.time);
      slice->cpu += sample.weight;
      /* Only where one thread works alone does a line speak for the slice. */
      if (slice->n_threads == 1)
        cal_contest_add (&places, index, &slice->place, self->sites[sample.stack].place,
                         sample.weight);
    }
  }
}

CalTable *
cal_evidence_activity (CalEvidence *self)
{
  CalId cpu = cal_run_find_metric (self->run, "cpu");
  CalTable *table = cal_evidence_table (
      self, "activity", "start# length# cpu# threads# tid# pid# main# function file line#");

  if (cpu == CAL_NONE || !has_own_course (self))
    return table;

  gint64 wall = self->run->info->wall;
  gint64 period = CLAMP (CAL_AT (self->run->metrics, CalMetric, cpu)->period, 0, wall);
  g_autofree guint8 *seen = g_new0 (guint8, (gsize)self->run->threads->len * N_SLICES);
  Course course
      = { .length = MAX (wall / N_SLICES + 1, MAX (LEAST_PERIODS_IN_SLICE * period, LEAST_SLICE)),
          .seen = seen };

  follow_course (self, cpu, &course);
  for (gint64 i = 0; i * course.length < wall; i++) {
    const Slice *slice = &course.slices[i];
    const CalThread *alone
        = slice->n_threads == 1 ? CAL_AT (self->run->threads, CalThread, slice->thread) : NULL;
    CalPlace place = cal_evidence_place (self, alone ? cal_leader_id (slice->place) : CAL_NONE);

    cal_table_add_cells (
        table,
        (CalCell[]){ NUMBER (i * course.length),
                     NUMBER (MIN (course.length, wall - i * course.length)), NUMBER (slice->cpu),
                     NUMBER (slice->n_threads), NUMBER (alone ? alone->tid : CAL_ABSENT),
                     NUMBER (alone ? CAL_AT (self->run->processes, CalProcess, alone->process)->pid
                                   : CAL_ABSENT),
                     NUMBER (alone ? self->view->main_threads[slice->thread] : CAL_ABSENT),
                     PLACE (place) });
  }
  return table;
}
