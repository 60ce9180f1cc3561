#include "collect/marks/marks.h"

#include "model/error.h"
#include "model/stretches.h"

#include <glib/gi18n.h>

#define CALIPER_ONLY_LAYOUT_
#include "include/caliper_control.h"

typedef struct {
  CalId id;
  GArray *open;    /* CalRegion: those that have begun, the innermost last */
  GArray *enabled; /* CalStretch; the last is endless while the thread is measured */
  gint64 last_trigger;
} Thread;

typedef struct {
  CalRecording *recording;
  gboolean is_selective; /* only what is enabled is kept */
  GPtrArray *threads;    /* by id: a Thread, or NULL */
  GHashTable *ids;       /* of threads, by tid: the newest one's, plus 1 */
  guint n_indexed;
  GHashTable *names; /* the id of each one's object, plus 1 */
  gint64 n_strays, n_unmatched;
  gboolean was_enabled;
} Marks;

static void
thread_free (gpointer data)
{
  Thread *thread = data;

  if (!thread)
    return;
  g_array_unref (thread->open);
  g_array_unref (thread->enabled);
  g_free (thread);
}

/* An exec, or a number that is used again, gives one tid several threads. */
static CalId
find_thread_id (Marks *self, int tid, gint64 time)
{
  const GArray *threads = self->recording->run->threads;

  for (; self->n_indexed < threads->len; self->n_indexed++)
    g_hash_table_insert (self->ids,
                         GINT_TO_POINTER (CAL_AT (threads, CalThread, self->n_indexed)->tid),
                         GUINT_TO_POINTER (self->n_indexed + 1));

  CalId newest = GPOINTER_TO_UINT (g_hash_table_lookup (self->ids, GINT_TO_POINTER (tid))) - 1;

  for (CalId id = newest; id != CAL_NONE; id--)
    if (CAL_AT (threads, CalThread, id)->tid == tid
        && CAL_AT (threads, CalThread, id)->start <= time)
      return id;
  return newest;
}

static Thread *
need_thread (Marks *self, CalId id)
{
  if (id >= self->threads->len)
    g_ptr_array_set_size (self->threads, id + 1);
  if (!self->threads->pdata[id]) {
    Thread *thread = self->threads->pdata[id] = g_new (Thread, 1);

    *thread = (Thread){ id, g_array_new (FALSE, FALSE, sizeof (CalRegion)), cal_stretches_new (),
                        MAX (CAL_AT (self->recording->run->threads, CalThread, id)->start, 0) };
  }
  return self->threads->pdata[id];
}

static CalId
intern_name (Marks *self, const char *name)
{
  CalId id = GPOINTER_TO_UINT (g_hash_table_lookup (self->names, name)) - 1;

  if (id == CAL_NONE) {
    id = cal_run_add_object (self->recording->run, CAL_OBJECT_REGION, *name ? name : "[no name]");
    g_hash_table_insert (self->names, g_strdup (name), GUINT_TO_POINTER (id + 1));
  }
  return id;
}

static void
add_region (Marks *self, CalRegion region, gint64 end)
{
  region.length = MAX (end - region.start, 0);
  g_array_append_val (self->recording->run->regions, region);
}

static void
end_region (Marks *self, Thread *thread, CalId name, gint64 time)
{
  for (guint i = thread->open->len; i-- > 0;)
    if (CAL_AT (thread->open, CalRegion, i)->name == name) {
      add_region (self, *CAL_AT (thread->open, CalRegion, i), time);
      g_array_remove_index (thread->open, i);
      return;
    }
  self->n_unmatched++;
}

static void
begin_region (Thread *thread, CalId name, gint64 time)
{
  g_array_append_vals (thread->open, &(CalRegion){ time, 0, thread->id, name }, 1);
}

static void
set_enabled (Marks *self, Thread *thread, gboolean enables, gint64 time)
{
  CalStretch *last = thread->enabled->len
                         ? CAL_AT (thread->enabled, CalStretch, thread->enabled->len - 1)
                         : NULL;

  if (enables == (last && last->end == G_MAXINT64))
    return;

  CalId name = intern_name (self, "enabled");

  self->was_enabled = TRUE;
  if (enables) {
    cal_stretches_append (thread->enabled, time, G_MAXINT64);
    begin_region (thread, name, time);
  } else {
    last->end = MAX (time, last->start);
    end_region (self, thread, name, time);
  }
}

static void
take_mark (Marks *self, const CalUserMark *mark, gint64 time)
{
  CalId id = find_thread_id (self, mark->thread, time);
  Thread *thread = id == CAL_NONE ? NULL : need_thread (self, id);

  if (!thread) {
    self->n_strays++;
  } else if (mark->kind == CALIPER_BEGIN_) {
    begin_region (thread, intern_name (self, mark->name), time);
  } else if (mark->kind == CALIPER_END_) {
    end_region (self, thread, intern_name (self, mark->name), time);
  } else if (mark->kind == CALIPER_TRIGGER_) {
    g_autofree char *name = g_strdup_printf ("TRG(%u)", mark->trigger);

    add_region (self, (CalRegion){ thread->last_trigger, 0, id, intern_name (self, name) }, time);
    thread->last_trigger = time;
  } else {
    set_enabled (self, thread, mark->kind == CALIPER_ENABLE_, time);
  }
}

static void
read_marks (Marks *self, gint64 until)
{
  CalUserMark mark;
  gint64 time;

  for (gsize i = 0;
       i < CALIPER_N_MARKS_ && cal_mark_ring_read (self->recording->marks, until, &mark, &time);
       i++)
    take_mark (self, &mark, CLAMP (time - self->recording->origin, 0, G_MAXINT64 / 4));
}

/* The tracker knows the threads of this much. */
static void
collect (gpointer state)
{
  Marks *self = state;

  read_marks (self, self->recording->drained);
}

static gboolean
admits (CalSample *sample, gpointer data)
{
  Marks *self = data;
  const Thread *thread
      = sample->thread < self->threads->len ? self->threads->pdata[sample->thread] : NULL;

  return thread && cal_stretches_admit (thread->enabled, self->recording->run, sample);
}

static void
sift (guint first, gpointer data)
{
  Marks *self = data;
  CalRun *run = self->recording->run;
  CalId cpu = cal_run_find_metric (run, "cpu");
  guint kept = first;

  collect (self);
  for (guint i = first; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);

    if (admits (&sample, self)) {
      cal_run_set_sample (run, kept++, sample);
    } else if (sample.time != CAL_ABSENT && (cpu == CAL_NONE || sample.metric == cpu)) {
      run->info->samples = MAX (run->info->samples - 1, 0);
      run->info->truncated = MIN (run->info->truncated, run->info->samples);
    }
  }
  cal_run_keep_samples (run, kept);
}

static void
marks_free (gpointer state)
{
  Marks *self = state;

  g_ptr_array_unref (self->threads);
  g_hash_table_unref (self->ids);
  g_hash_table_unref (self->names);
  g_free (self);
}

static gboolean
has_timed_samples (const CalRun *run)
{
  gboolean all_have = run->metrics->len > 0;

  for (CalId id = 0; id < run->metrics->len; id++) {
    const CalMetric *metric = CAL_AT (run->metrics, CalMetric, id);

    all_have &= metric->callers == CAL_CALLERS_STACKS && metric->source != CAL_METRIC_SIMULATED;
  }
  return all_have;
}

static gpointer
marks_open (CalRecording *recording, GError **error)
{
  const CalSettings *settings = recording->spec->settings;
  gboolean is_selective
      = cal_settings_flag (settings, CAL_OPTION_USER_REGIONS)
        && !cal_settings_has_choice (settings, CAL_OPTION_USER_REGIONS, "default");

  if (is_selective && !has_timed_samples (recording->run)) {
    cal_fail (error, CAL_ERROR_USAGE,
              _ ("--user-regions keeps the samples between a program’s marks, but the counts of %s "
                 "belong to no one moment. Measure with fprof, cstack or traps."),
              recording->spec->measurement->name);
    return NULL;
  }

  Marks *self = g_new (Marks, 1);

  *self = (Marks){ recording, is_selective, g_ptr_array_new_with_free_func (thread_free),
                   g_hash_table_new (NULL, NULL),
                   .names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  if (is_selective)
    recording->sieve = (CalSieve){ sift, self };
  return self;
}

static void
diagnose (const Marks *self, CalRun *run)
{
  gint64 n_lost = cal_mark_ring_n_lost (self->recording->marks) + self->n_strays;

  if (n_lost > 0)
    cal_diagnostics_add (run->diagnostics, "marks-lost", CAL_SEVERITY_WARNING,
                         _ ("Mark larger regions, fewer than a million a second, in threads of the "
                            "PID namespace that caliper is in."),
                         _ ("%'ld of the program’s marks were lost, so some regions are missing or "
                            "too long."),
                         (long)n_lost);
  else if (self->n_unmatched > 0)
    cal_diagnostics_add (run->diagnostics, "region-not-begun", CAL_SEVERITY_WARNING,
                         _ ("End a region on the thread that began it, and by the same name."),
                         _ ("%'ld times a region was ended that had not begun."),
                         (long)self->n_unmatched);
  if (self->is_selective && !self->was_enabled)
    cal_diagnostics_add (run->diagnostics, "never-enabled", CAL_SEVERITY_WARNING,
                         _ ("Call it where measuring should start, or measure the whole run with "
                            "--user-regions=default."),
                         _ ("Nothing was measured, because the program never called "
                            "CALIPER_PMU_ENABLE()."));
  else if (self->is_selective)
    cal_diagnostics_add (
        run->diagnostics, "user-regions", CAL_SEVERITY_NOTE, NULL,
        _ ("Only the samples between CALIPER_PMU_ENABLE() and "
           "CALIPER_PMU_DISABLE() were kept. The run’s times and totals are of all of it."));
}

/* A region that was never ended lasts as long as its thread. */
static void
finish (gpointer state)
{
  Marks *self = state;
  CalRun *run = self->recording->run;

  read_marks (self, G_MAXINT64);
  for (CalId id = 0; id < self->threads->len; id++) {
    const Thread *thread = self->threads->pdata[id];
    gint64 end = CAL_AT (run->threads, CalThread, id)->end;

    for (guint i = 0; thread && i < thread->open->len; i++)
      add_region (self, *CAL_AT (thread->open, CalRegion, i),
                  end == CAL_ABSENT ? run->info->wall : end);
  }
  diagnose (self, run);
}

const CalSourceType cal_marks_source
    = { "marks", marks_open, collect, NULL, finish, marks_free, .abilities = CAL_CAN_DO_PART };

void
cal_diagnose_unheard_marks (CalRecording *recording)
{
  const GArray *modules = recording->run->modules;

  for (CalId id = 0; id < modules->len; id++)
    if (cal_file_has_marks (cal_images_origin (recording->images, id).fd)) {
      cal_diagnostics_add (recording->run->diagnostics, "marks-not-heard", CAL_SEVERITY_NOTE,
                           _ ("To record them, start the program with --user-regions=default."),
                           _ ("%s marks regions, but is not the program that caliper started."),
                           CAL_AT (modules, CalModule, id)->name);
      return;
    }
}
