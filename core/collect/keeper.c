#include "collect/keeper.h"

#include "collect/option-values.h"
#include "model/language.h"
#include "pmu-event.h"
#include "symbols/namer.h"

#include <fcntl.h>
#include <sched.h>

#define ROUND (100 * G_TIME_SPAN_MILLISECOND)
#define ROUNDS_PER_SNAPSHOT 5
#define ROUNDS_PER_COMMIT 20

typedef struct {
  gint64 self, total;
  guint last_sample; /* plus one; so that recursion counts once */
} Weight;

typedef struct {
  CalId id;
  CalModule module; /* its texts never change, and live as long as the run */
  CalModuleOrigin origin;
} NewModule;

struct CalKeeper {
  CalRecording *recording;
  CalRunWriter *writer;
  CalNamer *namer;
  GThread *thread;
  GAsyncQueue *stop;
  GError *error;

  /* How much of the run has been copied out, and the copies that the namer has yet to get. */
  guint n_modules, n_frames, n_samples;
  GArray *modules;   /* NewModule */
  GArray *frames;    /* CalFrame */
  GArray *weights;   /* Weight, for each frame */
  GArray *weighed;   /* CalId: the frames that have any */
  GArray *questions; /* CalGlobalQuestion */
};

static void
weigh_samples (CalKeeper *self, const CalRun *run)
{
  g_array_set_size (self->weights, run->frames->len);
  for (; self->n_samples < run->samples.stack->len; self->n_samples++) {
    CalSample sample = cal_run_sample (run, self->n_samples);

    /* Having run makes no code hot. */
    if (CAL_AT (run->metrics, CalMetric, sample.metric)->callers == CAL_CALLERS_REACHED)
      continue;
    for (CalId id = sample.stack; id != CAL_NONE;) {
      const CalNode *node = CAL_AT (run->nodes, CalNode, id);
      Weight *weight = CAL_AT (self->weights, Weight, node->frame);

      if (weight->last_sample == 0)
        g_array_append_val (self->weighed, node->frame);
      if (id == sample.stack)
        weight->self += sample.weight;
      if (weight->last_sample != self->n_samples + 1)
        weight->total += sample.weight;
      weight->last_sample = self->n_samples + 1;
      id = node->parent;
    }
  }
}

static void
copy_news (CalKeeper *self, gboolean for_commit)
{
  CalRecording *recording = self->recording;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&recording->lock);
  CalRun *run = recording->run;

  if (for_commit && recording->watcher.on_commit)
    recording->watcher.on_commit (recording->watcher.data);
  if (recording->sieve.sift)
    recording->sieve.sift (self->n_samples, recording->sieve.data);
  for (CalId id = self->n_modules; id < run->modules->len; id++) {
    NewModule module
        = { id, *CAL_AT (run->modules, CalModule, id), cal_images_origin (recording->images, id) };

    g_array_append_val (self->modules, module);
  }
  self->n_modules = run->modules->len;
  g_array_append_vals (self->frames, CAL_AT (run->frames, CalFrame, self->n_frames),
                       run->frames->len - self->n_frames);
  self->n_frames = run->frames->len;
  weigh_samples (self, run);
  cal_globals_take_questions (recording->globals, self->questions);

  if (for_commit) {
    cal_run_writer_take (self->writer, run);
    self->n_samples = 0;
  }
}

static void
name_globals (CalKeeper *self)
{
  if (self->questions->len == 0)
    return;
  for (guint i = 0; i < self->questions->len; i++) {
    CalGlobalQuestion *question = CAL_AT (self->questions, CalGlobalQuestion, i);

    question->variable = cal_namer_find_variable (self->namer, question->place, &question->offset);
  }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->recording->lock);

  for (guint i = 0; i < self->questions->len; i++)
    cal_globals_answer (self->recording->globals, CAL_AT (self->questions, CalGlobalQuestion, i));
  g_array_set_size (self->questions, 0);
}

static void
name_news (CalKeeper *self)
{
  for (guint i = 0; i < self->modules->len; i++) {
    const NewModule *fresh = CAL_AT (self->modules, NewModule, i);

    cal_namer_add_module (self->namer, fresh->id, &fresh->module,
                          fresh->origin.fd < 0 ? -1 : fcntl (fresh->origin.fd, F_DUPFD_CLOEXEC, 0),
                          fresh->origin.pid);
  }
  name_globals (self);
  cal_namer_name_frames (self->namer, (const CalFrame *)self->frames->data, self->frames->len);
  for (guint i = 0; i < self->weighed->len; i++) {
    CalId frame = g_array_index (self->weighed, CalId, i);
    Weight *weight = CAL_AT (self->weights, Weight, frame);

    cal_namer_add_weight (self->namer, frame, weight->self, weight->total);
    *weight = (Weight){ 0 };
  }
  g_array_set_size (self->modules, 0);
  g_array_set_size (self->frames, 0);
  g_array_set_size (self->weighed, 0);
}

static void
commit (CalKeeper *self)
{
  g_clear_error (&self->error);
  cal_run_writer_commit (self->writer, self->recording->run->names, &self->error);
}

static gpointer
keep (gpointer data)
{
  CalKeeper *self = data;

  /* A batch thread does not take the CPU from the program when it wakes. A lower priority could
   * leave it holding the lock on a busy machine. */
  sched_setscheduler (0, SCHED_BATCH, &(struct sched_param){ 0 });

  for (guint round = 1; !g_async_queue_timeout_pop (self->stop, ROUND); round++) {
    /* An early commit leaves something even of a run that is killed soon. */
    gboolean for_commit = round % ROUNDS_PER_COMMIT == ROUNDS_PER_SNAPSHOT;

    copy_news (self, for_commit);
    name_news (self);
    if (round == 1 || round % ROUNDS_PER_SNAPSHOT == 0)
      cal_namer_snapshot_settled_code (self->namer);
    if (for_commit)
      commit (self);
  }
  return NULL;
}

CalKeeper *
cal_keeper_start (CalRecording *recording, CalRunWriter *writer)
{
  CalKeeper *self = g_new0 (CalKeeper, 1);
  CalNames *names = recording->run->names;
  const CalSettings *settings = recording->spec->settings;

  /* Other people's programs are measured too, so their source is kept only on request. */
  gboolean keeps_source
      = !cal_settings_flag (settings, CAL_OPTION_NO_SOURCE)
        && (!recording->is_system_wide || cal_settings_flag (settings, CAL_OPTION_KEEP_SOURCE));

  self->recording = recording;
  self->writer = writer;
  self->namer = cal_namer_new (names, cal_settings_search (settings), keeps_source);
  self->n_modules = CAL_KERNEL_MODULE + 1; /* the namer starts with those */
  self->n_frames = names->frame_locations->len;
  self->modules = g_array_new (FALSE, FALSE, sizeof (NewModule));
  self->frames = g_array_new (FALSE, FALSE, sizeof (CalFrame));
  self->weights = g_array_new (FALSE, TRUE, sizeof (Weight));
  self->weighed = g_array_new (FALSE, FALSE, sizeof (CalId));
  self->questions = g_array_new (FALSE, FALSE, sizeof (CalGlobalQuestion));
  self->stop = g_async_queue_new ();

  /* With no thread to spare, everything is done at the end. */
  self->thread = cal_thread_start ("keeper", keep, self, NULL);
  return self;
}

gboolean
cal_keeper_finish (CalKeeper *self, GError **error)
{
  CalRun *run = self->recording->run;

  g_async_queue_push (self->stop, self);
  g_clear_pointer (&self->thread, g_thread_join);

  /* The first round can add samples, for the second to weigh. */
  for (guint round = 0; round < 2; round++) {
    copy_news (self, FALSE);
    name_news (self);
  }
  cal_namer_snapshot_code (self->namer);
  cal_namer_diagnose (self->namer, run->diagnostics);
  run->info->status = CAL_RUN_COMPLETE;
  cal_run_writer_take (self->writer, run);
  commit (self);

  gboolean stored = self->error == NULL;
  if (!stored)
    g_propagate_error (error, self->error);
  cal_namer_free (self->namer);
  g_async_queue_unref (self->stop);
  g_array_unref (self->modules);
  g_array_unref (self->frames);
  g_array_unref (self->weights);
  g_array_unref (self->weighed);
  g_array_unref (self->questions);
  g_free (self);
  return stored;
}
