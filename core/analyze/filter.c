#include "analyze/filter.h"

#include "analyze/waits.h"
#include "symbols/demangle.h"

#include <glib/gi18n.h>

GArray *
cal_filter_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (CalTerm));
}

void
cal_filter_add (GArray *filter, CalTerm term)
{
  if (term.kind == CAL_TERM_TIME)
    cal_filter_remove_kind (filter, CAL_TERM_TIME);
  for (guint i = 0; i < filter->len; i++)
    if (CAL_AT (filter, CalTerm, i)->kind == term.kind
        && (term.kind >= CAL_TERM_MY_CODE || CAL_AT (filter, CalTerm, i)->id == term.id))
      return;
  g_array_append_val (filter, term);
}

void
cal_filter_remove_kind (GArray *filter, CalTermKind kind)
{
  for (guint i = filter->len; i-- > 0;)
    if (CAL_AT (filter, CalTerm, i)->kind == kind)
      g_array_remove_index (filter, i);
}

GArray *
cal_filter_without (const GArray *filter, CalTermKind kind)
{
  GArray *copy = g_array_copy ((GArray *)filter);

  cal_filter_remove_kind (copy, kind);
  return copy;
}

gboolean
cal_terms_equal (const CalTerm *a, const CalTerm *b)
{
  return a->kind == b->kind && a->id == b->id && a->start == b->start && a->end == b->end;
}

gboolean
cal_filters_equal (const GArray *a, const GArray *b)
{
  if (a->len != b->len)
    return FALSE;
  for (guint i = 0; i < a->len; i++)
    if (!cal_terms_equal (CAL_AT (a, CalTerm, i), CAL_AT (b, CalTerm, i)))
      return FALSE;
  return TRUE;
}

gboolean
cal_filters_equal_but_for (const GArray *a, const GArray *b, CalTermKind kind)
{
  g_autoptr (GArray) left = cal_filter_without (a, kind);
  g_autoptr (GArray) right = cal_filter_without (b, kind);

  return cal_filters_equal (left, right);
}

const CalTerm *
cal_filter_find (const GArray *filter, CalTermKind kind)
{
  for (guint i = 0; i < filter->len; i++)
    if (CAL_AT (filter, CalTerm, i)->kind == kind)
      return CAL_AT (filter, CalTerm, i);
  return NULL;
}

gboolean
cal_filter_has (const GArray *filter, CalTermKind kind)
{
  return cal_filter_find (filter, kind) != NULL;
}

guint8 *
cal_filter_mark (const GArray *filter, CalTermKind kind, guint n_ids)
{
  guint8 *marks = memset (g_malloc (n_ids + 1), !cal_filter_has (filter, kind), n_ids);

  for (guint i = 0; i < filter->len; i++)
    if (CAL_AT (filter, CalTerm, i)->kind == kind)
      marks[CAL_AT (filter, CalTerm, i)->id] = 1;
  return marks;
}

static char *
describe_time (const CalTerm *term)
{
  g_autofree char *start = cal_format_quantity (CAL_UNIT_NANOSECONDS, term->start);
  g_autofree char *end = cal_format_quantity (CAL_UNIT_NANOSECONDS, term->end);

  return term->end == G_MAXINT64 ? g_strdup_printf (_ ("From %s"), start)
                                 : g_strdup_printf (_ ("%s to %s"), start, end);
}

static char *
describe_function (const CalTerm *term, const CalRun *run)
{
  g_autofree char *name = cal_shorten_name (cal_names_function (run->names, term->id)->name);

  return g_strdup_printf (term->kind == CAL_TERM_FOCUS  ? _ ("Focus on %s")
                          : term->kind == CAL_TERM_SKIP ? _ ("Hide %s")
                                                        : _ ("Stop at %s"),
                          name);
}

char *
cal_term_describe (const CalTerm *term, const CalRun *run)
{
  switch (term->kind) {
  case CAL_TERM_TIME:
    return describe_time (term);
  case CAL_TERM_PROCESS: {
    const CalProcess *process = CAL_AT (run->processes, CalProcess, term->id);

    if (process->rank != CAL_ABSENT)
      return g_strdup_printf (_ ("Process %s of rank %ld"), process->name, (long)process->rank);
    return process->pid == CAL_ABSENT
               ? g_strdup_printf (_ ("Process %s"), process->name)
               : g_strdup_printf (_ ("Process %s (%ld)"), process->name, (long)process->pid);
  }
  case CAL_TERM_THREAD: {
    const CalThread *thread = CAL_AT (run->threads, CalThread, term->id);

    return thread->tid == CAL_ABSENT
               ? g_strdup_printf (_ ("Thread %s"), thread->name)
               : g_strdup_printf (_ ("Thread %s (%ld)"), thread->name, (long)thread->tid);
  }
  case CAL_TERM_OBJECT:
    return cal_object_title (CAL_AT (run->objects, CalObject, term->id));
  case CAL_TERM_REGION:
    return g_strdup_printf (_ ("Region %s"), CAL_AT (run->objects, CalObject, term->id)->name);
  case CAL_TERM_NO_IDLE:
    return g_strdup (_ ("No idle waits"));
  case CAL_TERM_MODULE:
    return g_strdup_printf (_ ("Module %s"), CAL_AT (run->modules, CalModule, term->id)->name);
  case CAL_TERM_MY_CODE:
    return g_strdup (_ ("My code only"));
  case CAL_TERM_NO_INLINES:
    return g_strdup (_ ("No inlined functions"));
  default:
    return describe_function (term, run);
  }
}
