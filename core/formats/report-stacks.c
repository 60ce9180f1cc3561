#include "formats/report-stacks.h"

#include "analyze/waits.h"

#include <glib/gi18n.h>

static gboolean
is_on_cpu (const CalRun *run, const CalSample *sample)
{
  return !cal_metric_has_spans (CAL_AT (run->metrics, CalMetric, sample->metric));
}

static gboolean
has_stack (const CalRun *run, const CalSample *sample)
{
  return CAL_AT (run->nodes, CalNode, sample->stack)->frame >= CAL_N_PLACEHOLDERS;
}

static gboolean
is_whole (const CalRun *run, const CalSample *sample)
{
  const CalNode *node = CAL_AT (run->nodes, CalNode, sample->stack);

  while (node->parent != CAL_NONE)
    node = CAL_AT (run->nodes, CalNode, node->parent);
  return node->frame >= CAL_N_PLACEHOLDERS;
}

/* A preempted thread's stack is borrowed from another of its samples. */
static int
rank (const CalRun *run, const CalSample *sample)
{
  gboolean is_own = is_on_cpu (run, sample) || sample->subject != CAL_NO_SUBJECT;

  return is_own ? has_stack (run, sample) + is_whole (run, sample) : 0;
}

/* With no stack to show, the state that lasted longest says most. */
static gboolean
is_better (const CalRun *run, const CalSample *sample, const CalSample *best)
{
  if (best->weight == 0)
    return TRUE;
  if (rank (run, sample) != rank (run, best))
    return rank (run, sample) > rank (run, best);
  return rank (run, sample) > 0 ? sample->time < best->time : sample->weight > best->weight;
}

static char *
describe_state (const CalRun *run, const CalSample *sample)
{
  const CalSubject *subject = CAL_AT (run->subjects, CalSubject, sample->subject);

  if (sample->weight == 0)
    return g_strdup (_ ("not seen"));
  if (sample->subject == CAL_NO_SUBJECT)
    return g_strdup (is_on_cpu (run, sample) ? _ ("running") : _ ("ready to run"));

  const CalObject *object = CAL_AT (run->objects, CalObject, subject->object);
  g_autofree char *title = cal_object_title (object);

  if (object->kind == CAL_OBJECT_UNKNOWN)
    return g_strdup (_ ("blocked"));
  if (subject->holder == CAL_NONE)
    return g_strdup_printf (_ ("blocked on %s"), title);
  return g_strdup_printf (_ ("blocked on %s, held by thread %d"), title,
                          (int)CAL_AT (run->threads, CalThread, subject->holder)->tid);
}

static CalTable *
thread_table (CalRun *run, const CalThread *thread, const CalSample *sample)
{
  gboolean is_seen = sample->weight > 0 && rank (run, sample) > 0;
  CalTable *table = cal_run_stack (run, is_seen ? sample->stack : CAL_NONE);
  g_autofree char *state = describe_state (run, sample);

  table->id = cal_table_take (table, g_strdup_printf ("thread-%d", (int)thread->tid));
  table->title = cal_table_take (
      table, g_strdup_printf (_ ("Thread %d (%s): %s"), (int)thread->tid, thread->name, state));
  table->note = is_seen ? NULL : _ ("Its stack could not be read.");
  return table;
}

CalDocument *
cal_report_stacks (CalRun *run)
{
  CalDocument *document = cal_document_new (
      g_strdup_printf (_ ("Stacks of %s"), run->info->command ? run->info->command : ""));
  g_autofree CalSample *best = g_new0 (CalSample, run->threads->len);

  for (guint i = 0; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);

    if (is_better (run, &sample, &best[sample.thread]))
      best[sample.thread] = sample;
  }
  for (CalId process = 0; process < run->processes->len; process++)
    for (CalId id = 0; id < run->threads->len; id++) {
      const CalThread *thread = CAL_AT (run->threads, CalThread, id);

      /* Those that started later are not of the moment. */
      if (thread->process == process && thread->start == 0)
        g_ptr_array_add (document->tables, thread_table (run, thread, &best[id]));
    }
  return document;
}
