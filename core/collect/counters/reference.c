#include "collect/counters/reference.h"

#include "collect/counters/plan.h"
#include "model/language.h"

#include <glib/gi18n.h>

typedef enum {
  MEASUREMENT,
  SET,
  METRIC,
  EVENT,
} Kind;

typedef enum {
  NOWHERE,
  HARDWARE,
  KERNEL,
  SIMULATED,
  NATIVE,
} Means;

typedef struct {
  CalTable *table;
  GStrv words; /* or NULL */
  GHashTable *listed;
  gboolean has_counters, can_simulate;
} Lister;

static void
lister_init (Lister *self, const char *title)
{
  g_autofree char *valgrind = g_find_program_in_path ("valgrind");
  const CalColumn columns[] = {
    { "name", _ ("Name") },
    { "kind", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "kind", _ ("Kind"), .audience = CAL_AUDIENCE_PEOPLE },
    { "available", "", CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_SCRIPTS },
    { "here", _ ("Here") },
    { "description", _ ("Description") },
    { "definition", _ ("Definition") },
  };

  *self = (Lister){ cal_table_new (NULL, "reference", title), NULL,
                    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                    cal_pmu_probe_counters () == 0, valgrind != NULL };
  cal_table_add_columns (self->table, columns, G_N_ELEMENTS (columns));
}

static CalTable *
lister_finish (Lister *self)
{
  g_strfreev (self->words);
  g_hash_table_unref (self->listed);
  return self->table;
}

/* Whether a row for it is called for, and has not been made. */
static gboolean
is_due (Lister *self, Kind kind, const char *name, const char *description)
{
  g_autofree char *both = g_strjoin (" ", name, description, NULL);
  g_autofree char *text = g_utf8_casefold (both, -1);

  for (guint i = 0; self->words && self->words[i]; i++)
    if (!strstr (text, self->words[i]))
      return FALSE;
  return g_hash_table_add (self->listed, g_strdup_printf ("%d %s", kind, name));
}

/* Takes DEFINITION. */
static void
add_row (Lister *self, Kind kind, const char *name, Means means, const char *description,
         char *definition)
{
  static const char *const kinds[]
      = { N_ ("measurement"), N_ ("set"), N_ ("metric"), N_ ("event") };
  const char *const means_titles[]
      = { _ ("no"), _ ("hardware"), _ ("kernel"), _ ("simulated"), _ ("yes") };
  CalTable *table = self->table;

  cal_table_add_cells (table, (CalCell[]){ { cal_table_keep (table, name) },
                                           { kinds[kind] },
                                           { _ (kinds[kind]) },
                                           { .number = means != NOWHERE },
                                           { means_titles[means] },
                                           { cal_table_keep (table, description) },
                                           { cal_table_take (table, definition) } });
}

static gboolean
is_available (Kind kind, gconstpointer entry, const CalCpuFamily *simulator)
{
  if (kind == EVENT)
    return cal_event_is_available (entry, simulator);
  return kind == SET ? cal_event_set_is_available (entry, simulator)
                     : cal_derived_is_available (entry, simulator);
}

/* Sets FAMILY to the one that defines it here. */
static Means
find_means (const Lister *self, Kind kind, gconstpointer entry, const CalCpuFamily **family)
{
  const GPtrArray *families = cal_catalog ()->families;

  *family = cal_catalog_family_of (cal_pmu_cores ()->pdata[0]);
  if (kind == EVENT && cal_event_is_software (entry))
    return is_available (kind, entry, NULL) ? KERNEL : NOWHERE;
  if (self->has_counters && is_available (kind, entry, NULL))
    return HARDWARE;
  for (guint i = 0; self->can_simulate && i < families->len; i++)
    if (((CalCpuFamily *)families->pdata[i])->geometry
        && is_available (kind, entry, families->pdata[i])) {
      *family = families->pdata[i];
      return SIMULATED;
    }
  return NOWHERE;
}

static void
add_event (const char *name, const char *origin, const char *description, gpointer data)
{
  Lister *self = data;
  const CalCpuFamily *family;

  if (!is_due (self, EVENT, name, description))
    return;

  Means means = find_means (self, EVENT, name, &family);
  const char *formula = cal_cpu_family_formula (family, name),
             *code = cal_cpu_family_event (family, name);
  add_row (self, EVENT, name, means, description,
           g_strdup (origin    ? origin
                     : formula ? formula
                               : code));
}

static void
add_metric (Lister *self, const CalDerived *metric)
{
  const CalCpuFamily *family;

  if (is_due (self, METRIC, metric->name, cal_translate (metric->title)))
    add_row (self, METRIC, metric->name, find_means (self, METRIC, metric, &family),
             cal_translate (metric->title),
             g_strjoin (" / ", metric->part, metric->whole ? metric->whole : _ ("seconds"), NULL));
}

static void
add_set (Lister *self, const CalEventSet *set)
{
  const CalCpuFamily *family;

  if (!is_due (self, SET, set->name, cal_translate (set->title)))
    return;

  Means means = find_means (self, SET, set, &family);
  add_row (self, SET, set->name, means, cal_translate (set->title),
           set->instead && means == NOWHERE && (self->has_counters || set->metrics->len == 0)
               ? g_strdup_printf (_ ("Use %s"), set->instead)
               : g_strdup_printf (ngettext ("%u metric", "%u metrics", set->metrics->len),
                                  set->metrics->len));
}

static void
add_measurement (Lister *self, const CalMeasurement *measurement, gboolean with_reason)
{
  if (!is_due (self, MEASUREMENT, measurement->name, measurement->description))
    return;

  g_autoptr (CalSpec) spec = cal_spec_new (measurement);
  g_autoptr (GError) error = NULL;
  g_autoptr (CalCounterPlan) plan = cal_counter_plan_new (spec, &error);

  add_row (self, MEASUREMENT, measurement->name,
           !plan             ? NOWHERE
           : plan->simulator ? SIMULATED
                             : NATIVE,
           measurement->description, g_strdup (measurement->title));
  if (with_reason && (!plan || plan->simulator))
    self->table->note = cal_table_take (self->table, plan ? cal_simulation_warning (spec)
                                                          : g_strdup (error->message));
}

static void
add_all_events (Lister *self)
{
  const GPtrArray *cores = cal_pmu_cores (), *events = cal_catalog ()->events;

  for (guint i = 0; i < events->len; i++)
    add_event (events->pdata[i], NULL, cal_translate (cal_catalog_event_title (events->pdata[i])),
               self);
  for (guint i = 0; i < cores->len; i++)
    cal_pmu_list_names (cores->pdata[i], add_event, self);
}

CalTable *
cal_reference_search (const char *words)
{
  const CalCatalog *catalog = cal_catalog ();
  const GPtrArray *measurements = cal_measurements ();
  g_autofree char *valid = g_utf8_make_valid (words ? words : "", -1),
                  *folded = g_utf8_casefold (valid, -1);
  Lister self;

  lister_init (&self, _ ("Measurements, sets and events"));
  self.words = g_strsplit (folded, " ", -1);
  for (guint i = 0; i < measurements->len; i++)
    add_measurement (&self, measurements->pdata[i], FALSE);
  for (guint i = 0; i < catalog->sets->len; i++)
    add_set (&self, catalog->sets->pdata[i]);
  for (guint i = 0; i < catalog->metrics->len; i++)
    add_metric (&self, catalog->metrics->pdata[i]);
  add_all_events (&self);
  self.table->note = catalog->problem;
  return lister_finish (&self);
}

static void
add_named_event (Lister *self, const char *name)
{
  if (cal_catalog_event_title (name))
    add_event (name, NULL, cal_translate (cal_catalog_event_title (name)), self);
}

static void
add_parts (Lister *self, const GPtrArray *metrics)
{
  for (guint i = 0; i < metrics->len; i++)
    add_metric (self, metrics->pdata[i]);
  for (guint i = 0; i < metrics->len; i++) {
    g_autoptr (GPtrArray) names = cal_derived_inputs (metrics->pdata[i], NULL);

    for (guint j = 0; j < names->len; j++)
      add_named_event (self, names->pdata[j]);
  }
}

CalTable *
cal_reference_explain (const char *name)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);
  const CalMeasurement *measurement = cal_measurement_find (lower);
  g_autoptr (CalEventChoice) choice = cal_event_choice_new (CAL_PMU_USER);
  g_autoptr (GPtrArray) metrics = g_ptr_array_new ();
  Lister self;

  if (!measurement && !cal_catalog_set (lower) && !cal_catalog_metric (lower))
    return NULL;
  lister_init (&self, measurement ? measurement->title : _ ("Measurements, sets and events"));
  if (measurement) {
    const char *counted = cal_settings_text (measurement->defaults, CAL_OPTION_METRICS);

    add_measurement (&self, measurement, TRUE);
    for (guint i = 0; measurement->events && measurement->events[i]; i++)
      cal_event_choice_add (choice, measurement->events[i], NULL);
    cal_event_choice_add (choice, counted ? counted : "", NULL);
  }
  if (cal_catalog_set (lower) || cal_catalog_metric (lower))
    cal_event_choice_add (choice, lower, NULL);
  for (guint i = 0; i < choice->sets->len; i++)
    add_set (&self, choice->sets->pdata[i]);
  for (guint i = 0; i < choice->metrics->len; i++)
    g_ptr_array_add (metrics, (gpointer)CAL_AT (choice->metrics, CalWantedMetric, i)->metric);
  add_parts (&self, metrics);
  for (guint i = 0; i < choice->events->len; i++)
    add_named_event (&self, CAL_AT (choice->events, CalWantedEvent, i)->name);
  return lister_finish (&self);
}
