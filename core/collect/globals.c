#include "collect/globals.h"

struct CalGlobals {
  CalRun *run;
  GArray *questions;
  CalIndexMap subjects; /* by a variable's address and module */
};

CalGlobals *
cal_globals_new (CalRun *run)
{
  CalGlobals *self = g_new0 (CalGlobals, 1);

  self->run = run;
  self->questions = g_array_new (FALSE, FALSE, sizeof (CalGlobalQuestion));
  return self;
}

void
cal_globals_free (CalGlobals *self)
{
  g_array_unref (self->questions);
  cal_index_map_clear (&self->subjects);
  g_free (self);
}

void
cal_globals_name_object (CalGlobals *self, CalId object, CalFrame place, guint inset)
{
  g_array_append_vals (self->questions, &(CalGlobalQuestion){ place, object, .inset = inset }, 1);
}

void
cal_globals_add_sample (CalGlobals *self, CalSample sample, CalFrame place)
{
  g_array_append_vals (self->questions, &(CalGlobalQuestion){ place, CAL_NONE, sample }, 1);
}

void
cal_globals_take_questions (CalGlobals *self, GArray *questions)
{
  g_array_append_vals (questions, self->questions->data, self->questions->len);
  g_array_set_size (self->questions, 0);
}

static const char *
module_name (const CalGlobals *self, const CalGlobalQuestion *question)
{
  return CAL_AT (self->run->modules, CalModule, question->place.module)->name;
}

static void
rename_object (CalGlobals *self, const CalGlobalQuestion *question)
{
  const char *base = question->variable ? question->variable : module_name (self, question);
  guint64 offset = question->variable ? question->offset : question->place.address;

  offset -= MIN (offset, question->inset);

  g_autofree char *name = g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", base, offset);

  cal_set_text (&CAL_AT (self->run->objects, CalObject, question->object)->name,
                offset ? name : base);
}

/* All of a module's data that has no symbol is one object. */
static CalId
find_subject (CalGlobals *self, const CalGlobalQuestion *question)
{
  guint64 start = question->variable ? question->place.address - question->offset : G_MAXUINT64;
  CalId subject = cal_index_map_find (&self->subjects, start, question->place.module);

  if (subject != CAL_NONE)
    return subject;

  g_autofree char *name
      = question->variable ? g_strdup (question->variable)
                           : g_strdup_printf ("[unnamed data in %s]", module_name (self, question));
  CalId object = cal_run_add_object (self->run, CAL_OBJECT_GLOBAL, name);

  subject = cal_run_add_subject (self->run, (CalSubject){ object, CAL_NONE, CAL_NONE });
  return cal_index_map_intern (&self->subjects, start, question->place.module, subject);
}

void
cal_globals_answer (CalGlobals *self, const CalGlobalQuestion *question)
{
  CalSample sample = question->sample;

  if (question->object != CAL_NONE) {
    rename_object (self, question);
    return;
  }
  CalSubject subject = *CAL_AT (self->run->subjects, CalSubject, sample.subject);

  /* A load keeps its latency. */
  sample.subject = find_subject (self, question);
  if (subject.latency || subject.level) {
    subject.object = CAL_AT (self->run->subjects, CalSubject, sample.subject)->object;
    sample.subject = cal_run_add_subject (self->run, subject);
  }
  cal_run_add_sample (self->run, sample);
}
