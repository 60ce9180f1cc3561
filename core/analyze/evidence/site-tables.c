#include "analyze/evidence/parts.h"
#include "analyze/source-text.h"
#include "analyze/stacks.h"
#include "analyze/waits.h"
#include "symbols/demangle.h"

/* The tables that charge costs to the user's own lines. */

#define LEAST_LINE 0.001

static const char *
source_line (CalEvidence *self, CalTable *table, GHashTable *sources, CalId id)
{
  const CalLocation *location = cal_names_location (self->run->names, id);
  gpointer key = GUINT_TO_POINTER (location->file);

  if (location->file == CAL_NONE)
    return NULL;
  if (!g_hash_table_contains (sources, key))
    g_hash_table_insert (sources, key, cal_source_text_new (self->run->names, location->file));
  return cal_table_keep (table,
                         cal_source_text_line (g_hash_table_lookup (sources, key), location->line));
}

static CalCost *
sum_own_lines (CalEvidence *self)
{
  const CalStacks *stacks = self->view->stacks;
  g_autofree CalId *groups = g_new (CalId, stacks->steps->len);

  for (CalId id = 0; id < stacks->steps->len; id++) {
    const CalStep *step = cal_stacks_step (stacks, id);

    groups[id] = cal_evidence_role (self, step->function)->is_own
                     ? cal_names_line_locations (self->run->names)[step->location]
                     : CAL_NONE;
  }
  return cal_stacks_sum_places (stacks, groups, self->run->names->locations->len);
}

CalTable *
cal_evidence_own_lines (CalEvidence *self)
{
  const CalNames *names = self->run->names;
  gsize n_lines = names->locations->len;
  CalTable *table = cal_evidence_table (
      self, "own_lines", "metric function file line# module text self# charged# total#");
  g_autoptr (GHashTable) sources
      = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)cal_source_text_free);
  g_autofree CalCost *costs = sum_own_lines (self);

  for (CalId metric = 0; metric < self->n_metrics; metric++) {
    g_autofree gint64 *charged = g_new0 (gint64, n_lines);

    for (CalId node = 0; node < self->run->nodes->len; node++)
      if (self->sites[node].place != CAL_NONE)
        charged[self->sites[node].place] += self->weights[(gsize)node * self->n_metrics + metric];
    for (CalId id = 0; id < n_lines; id++) {
      const CalCost *cost = &costs[metric * n_lines + id];

      if (!cal_evidence_matters (self, metric, MAX (cost->total, charged[id]), LEAST_LINE))
        continue;

      CalPlace place = cal_evidence_place (self, id);
      CalId module = cal_names_function (names, cal_names_location (names, id)->function)->module;
      cal_table_add_cells (
          table, (CalCell[]){ METRIC (self, metric), PLACE (place),
                              TEXT (CAL_AT (self->run->modules, CalModule, module)->name),
                              TEXT (source_line (self, table, sources, id)), NUMBER (cost->self),
                              NUMBER (charged[id]), NUMBER (cost->total) });
    }
  }
  return table;
}

typedef struct {
  const char *callee, *via, *family, *innermost, *inner_family;
  gboolean is_direct; /* the line calls VIA itself, or through the C++ library */
} Callees;

/* A library's symbols may be missing or internal; the call itself has the name that was written. */
static Callees
name_callees (CalEvidence *self, CalTable *table, const CalSite *site, const CalOperation *call)
{
  Callees names = { cal_evidence_name (self, site->callee), cal_evidence_name (self, site->outer),
                    cal_evidence_family (self, site->outer), cal_evidence_name (self, site->inner),
                    cal_evidence_family (self, site->inner) };
  const char *called = call ? cal_table_take (table, cal_operation_callee (call)) : NULL;
  const char *family = called ? cal_function_family (called) : NULL;

  names.is_direct = names.via && (site->outer == site->callee || strstr (names.callee, "std::"));
  if (!family || g_strcmp0 (names.family, "plt") == 0 || g_strcmp0 (names.family, "loader") == 0
      || (names.family && site->outer != site->callee && !cal_is_address_name (names.callee)))
    return names;
  if (names.family && site->outer == site->callee && !g_str_equal (family, names.family))
    return names;
  if (site->inner == CAL_NONE || site->inner == site->callee) {
    names.innermost = called;
    names.inner_family = family;
  }
  names.is_direct = TRUE;
  names.via = called;
  names.family = family;
  return names;
}

static const CalOperation *
find_call (CalEvidence *self, const CalSite *site)
{
  return site->place == CAL_NONE ? NULL : cal_evidence_operation (self, site->frame);
}

typedef struct {
  CalId node;
  gint64 weight;
} Call;

static GArray *
sum_calls (const CalEvidence *self, CalId metric)
{
  GArray *calls = g_array_new (FALSE, TRUE, sizeof (Call));
  g_auto (CalIndexMap) chains = { 0 };
  g_auto (CalIndexMap) ids = { 0 };

  for (CalId node = 0; node < self->run->nodes->len; node++) {
    const CalSite *site = &self->sites[node];
    gint64 weight = self->weights[(gsize)node * self->n_metrics + metric];

    if (weight == 0 || site->callee == CAL_NONE)
      continue;

    CalId chain = cal_index_map_intern (&chains, cal_id_pair (site->outer, site->inner),
                                        site->callee, chains.used);
    CalId id = cal_index_map_intern (&ids, site->place == CAL_NONE ? CAL_NONE : site->frame, chain,
                                     calls->len);
    if (id == calls->len)
      g_array_append_vals (calls, &(Call){ node }, 1);
    CAL_AT (calls, Call, id)->weight += weight;
  }
  return calls;
}

CalTable *
cal_evidence_library_calls (CalEvidence *self)
{
  CalTable *table
      = cal_evidence_table (self, "library_calls",
                            "metric function file line# callee module via family direct# "
                            "innermost inner_family in_loop# value#");

  for (CalId metric = 0; metric < self->n_metrics; metric++) {
    g_autoptr (GArray) calls = sum_calls (self, metric);

    for (guint i = 0; i < calls->len; i++) {
      const Call *each = CAL_AT (calls, Call, i);
      const CalSite *site = &self->sites[each->node];
      gboolean matters = cal_evidence_matters (self, metric, each->weight, LEAST_LINE);

      if (!matters && site->outer == CAL_NONE)
        continue;

      const CalOperation *call = matters ? find_call (self, site) : NULL;
      Callees names = name_callees (self, table, site, call);
      CalPlace place = cal_evidence_place (self, site->place);
      CalId module = cal_names_function (self->run->names, site->callee)->module;
      cal_table_add_cells (
          table, (CalCell[]){ METRIC (self, metric), PLACE (place), TEXT (names.callee),
                              TEXT (CAL_AT (self->run->modules, CalModule, module)->name),
                              TEXT (names.via), TEXT (names.family), NUMBER (names.is_direct),
                              TEXT (names.innermost), TEXT (names.inner_family),
                              NUMBER (call ? call->loop != CAL_NONE : CAL_ABSENT),
                              NUMBER (each->weight) });
    }
  }
  return table;
}

typedef struct {
  CalId stack, subject;
  gboolean in_main, is_idle;
  gint64 blocked;
} Wait;

static GArray *
sum_waits (const CalEvidence *self)
{
  CalId metric = cal_run_find_metric (self->run, "blocked");
  GArray *waits = g_array_new (FALSE, FALSE, sizeof (Wait));
  g_auto (CalIndexMap) ids = { 0 };

  for (guint i = 0; metric != CAL_NONE && i < self->run->samples.time->len; i++) {
    if (g_array_index (self->run->samples.metric, guint16, i) != metric)
      continue;

    CalSample sample = cal_run_sample (self->run, i);
    if (sample.subject == CAL_NO_SUBJECT || !cal_view_admits (self->view, &sample))
      continue;

    gboolean in_main = self->view->main_threads[sample.thread];
    CalId object = CAL_AT (self->run->subjects, CalSubject, sample.subject)->object;
    CalId id = cal_index_map_intern (&ids, cal_id_pair (sample.stack, sample.subject), in_main,
                                     waits->len);
    if (id == waits->len)
      g_array_append_vals (waits,
                           &(Wait){ sample.stack, sample.subject, in_main,
                                    cal_view_is_idle (self->view, object, sample.thread) },
                           1);
    CAL_AT (waits, Wait, id)->blocked += sample.weight;
  }
  return waits;
}

CalTable *
cal_evidence_wait_sites (CalEvidence *self)
{
  static const CalSite nowhere = { CAL_NONE, CAL_NONE, CAL_NONE, CAL_NONE, CAL_NONE };
  CalTable *table = cal_evidence_table (
      self, "wait_sites",
      "kind object name function file line# via family inner_family in_loop# main# idle# blocked# "
      "holder_function holder_file holder_line# holder_via holder_family");
  g_autoptr (GArray) waits = sum_waits (self);

  for (guint i = 0; i < waits->len; i++) {
    const Wait *wait = CAL_AT (waits, Wait, i);
    const CalSubject *subject = CAL_AT (self->run->subjects, CalSubject, wait->subject);
    const CalObject *object = CAL_AT (self->run->objects, CalObject, subject->object);
    const CalSite *site = &self->sites[wait->stack];
    const CalSite *holder
        = subject->holder_stack == CAL_NONE ? &nowhere : &self->sites[subject->holder_stack];
    const CalOperation *call = find_call (self, site);
    Callees names = name_callees (self, table, site, call);
    Callees held = name_callees (self, table, holder, find_call (self, holder));
    CalPlace place = cal_evidence_place (self, site->place);
    CalPlace holder_place = cal_evidence_place (self, holder->place);

    cal_table_add_cells (
        table,
        (CalCell[]){ TEXT (cal_object_kind_names[object->kind]),
                     TEXT (cal_table_take (table, cal_object_title (object))), TEXT (object->name),
                     PLACE (place), TEXT (names.via), TEXT (names.family),
                     TEXT (names.inner_family), NUMBER (call ? call->loop != CAL_NONE : CAL_ABSENT),
                     NUMBER (wait->in_main), NUMBER (wait->is_idle), NUMBER (wait->blocked),
                     PLACE (holder_place), TEXT (held.via), TEXT (held.inner_family) });
  }
  return table;
}
