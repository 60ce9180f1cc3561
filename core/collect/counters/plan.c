#include "collect/counters/plan.h"

#include "collect/option-values.h"
#include "model/error.h"
#include "pmu-event.h"
#include "pmu-group.h"

#include <errno.h>
#include <glib/gi18n.h>

#ifdef __x86_64__
#define CAN_PATCH TRUE
#else
#define CAN_PATCH FALSE
#endif

typedef struct {
  CalCounterPlan *plan;
  const CalSpec *spec;

} Planner;

void
cal_counter_plan_free (CalCounterPlan *self)
{
  cal_event_choice_free (self->counted);
  cal_event_choice_free (self->sampled);
  g_array_unref (self->pinned);
  g_strfreev (self->sources);
  g_free (self->why_no_counters);
  g_free (self);
}

static gboolean
has_source (const Planner *self, const char *name)
{
  return g_strv_contains ((const char **)self->spec->measurement->sources, name);
}

static gboolean
has_option (const Planner *self, CalOptionId id)
{
  return cal_settings_flag (self->spec->settings, id);
}

static const char *
sampled_name (const CalCounterPlan *plan, guint index)
{
  return CAL_AT (plan->sampled->events, CalWantedEvent, index)->name;
}

static gboolean
add_lists (CalEventChoice *choice, const char *const *lists, GError **error)
{
  for (guint i = 0; lists && lists[i]; i++)
    if (!cal_event_choice_add (choice, lists[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
read_choices (Planner *self, GError **error)
{
  const CalSettings *settings = self->spec->settings;
  const CalMeasurement *measurement = self->spec->measurement;
  CalEventChoice *sampled = self->plan->sampled;

  self->plan->names_counts
      = g_strcmp0 (cal_settings_text (settings, CAL_OPTION_METRICS),
                   cal_settings_text (measurement->defaults, CAL_OPTION_METRICS))
        != 0;
  if (!add_lists (self->plan->counted, cal_settings_list (settings, CAL_OPTION_METRICS), error)
      || !add_lists (sampled, (const char **)measurement->events, error))
    return FALSE;

  /* A trace has one event, and the user's takes the place of its own. */
  if (has_source (self, "pmu-trace") && has_option (self, CAL_OPTION_EVENT))
    g_array_set_size (sampled->events, 0);
  self->plan->n_offered = sampled->events->len;
  if (!add_lists (sampled, cal_settings_list (settings, CAL_OPTION_EVENT), error)
      || (has_option (self, CAL_OPTION_DCACHE_STORES)
          && !cal_event_choice_add (sampled, "sampled-stores", error)))
    return FALSE;
  if (has_source (self, "pmu-trace") && sampled->events->len != 1)
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("A trace samples one event; -m names those to read beside it"));
  return sampled->metrics->len == 0
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("--event takes events; a set or a ratio goes with -m"));
}

static gboolean
has_anything (const CalEventChoice *choice, const CalCpuFamily *simulator)
{
  for (guint i = 0; i < choice->events->len; i++)
    if (cal_event_is_available (CAL_AT (choice->events, CalWantedEvent, i)->name, simulator))
      return TRUE;
  for (guint i = 0; i < choice->metrics->len; i++)
    if (cal_derived_is_available (CAL_AT (choice->metrics, CalWantedMetric, i)->metric, simulator))
      return TRUE;
  return FALSE;
}

/* The kernel's own totals have these, whatever it lets the user open. */
static gboolean
is_tallied (const char *name)
{
  static const char *const names[] = { "page-faults", "context-switches", "migrations", NULL };

  return g_strv_contains (names, name);
}

static const char *
find_missing_count (const CalEventChoice *counted, const CalCpuFamily *simulator)
{
  for (guint i = 0; i < counted->events->len; i++) {
    const char *name = CAL_AT (counted->events, CalWantedEvent, i)->name;

    if ((simulator || !is_tallied (name)) && !cal_event_is_available (name, simulator))
      return name;
  }
  for (guint i = 0; i < counted->sets->len; i++)
    if (!cal_event_set_is_available (counted->sets->pdata[i], simulator))
      return ((CalEventSet *)counted->sets->pdata[i])->name;
  for (guint i = 0; i < counted->metrics->len; i++) {
    const CalWantedMetric *wanted = CAL_AT (counted->metrics, CalWantedMetric, i);

    if (!wanted->set && !cal_derived_is_available (wanted->metric, simulator))
      return wanted->metric->name;
  }
  return NULL;
}

/* The name of something that the run cannot do without and cannot have; or NULL. */
static const char *
find_missing (const Planner *self, const CalCpuFamily *simulator)
{
  const CalCounterPlan *plan = self->plan;
  gboolean has_own = plan->n_offered == 0;

  /* Of the measurement's own events, a simulator needs the first, and a processor any. */
  for (guint i = 0; i < MIN (plan->n_offered, simulator ? 1 : G_MAXUINT) && !has_own; i++)
    has_own = cal_event_is_available (sampled_name (plan, i), simulator);
  if (!has_own)
    return sampled_name (plan, 0);
  for (guint i = plan->n_offered; i < plan->sampled->events->len; i++)
    if (!cal_event_is_available (sampled_name (plan, i), simulator))
      return sampled_name (plan, i);
  if (!self->plan->names_counts
      && (!has_source (self, "counters") || has_anything (plan->counted, simulator)))
    return NULL;
  return find_missing_count (plan->counted, simulator);
}

static gboolean
refuse_hardware (const Planner *self, const char *missing, const char *why_not_simulated,
                 GError **error)
{
  const CalEventSet *set = cal_catalog_set (missing);
  const char *instead = self->spec->measurement->instead;
  const char *reason = self->plan->why_no_counters;

  if (set && set->instead && (!reason || set->metrics->len == 0))
    return cal_fail (error, CAL_ERROR_DENIED,
                     _ ("The set “%s” has no meaning on this processor. Use %s."), missing,
                     set->instead);
  if (!reason)
    reason = _ ("This processor does not count it.");

  g_autofree char *why = g_strjoin (" ", reason, why_not_simulated, NULL);
  return cal_fail (error, CAL_ERROR_DENIED, _ ("“%s” cannot be measured. %s %s"), missing, why,
                   instead ? instead : _ ("“caliper info all” lists what can be measured here."));
}

/* A sentence, or NULL if nothing stands in the way. */
static char *
find_obstacle (const Planner *self)
{
  static const CalOptionId unseen[]
      = { CAL_OPTION_DBRP, CAL_OPTION_DCACHE_DATA_PROFILE, CAL_OPTION_MEMORY_USAGE,
          CAL_OPTION_SYSTEM_USAGE, CAL_OPTION_USER_REGIONS };
  g_autofree char *valgrind = g_find_program_in_path ("valgrind");

  if (self->spec->attaches)
    return g_strdup (_ ("Only a program that caliper starts can be simulated."));
  if (self->plan->counted->modes != CAL_PMU_USER)
    return g_strdup (_ ("A simulation does not see the kernel."));
  for (guint i = 0; i < G_N_ELEMENTS (unseen); i++)
    if (has_option (self, unseen[i]))
      return g_strdup_printf (_ ("A simulation cannot do --%s."), cal_options[unseen[i]].name);
  return valgrind ? NULL : g_strdup (_ ("Install Valgrind to have it simulated."));
}

/* MISSING is what the hardware lacks, or NULL if simulation was asked for. */
static gboolean
choose_simulator (Planner *self, const char *missing, GError **error)
{
  const GPtrArray *families = cal_catalog ()->families;
  g_autofree char *obstacle = NULL;
  const char *first = NULL;

  for (guint i = 0; i < families->len && !self->plan->simulator; i++) {
    const CalCpuFamily *family = families->pdata[i];
    const char *lacking = family->geometry ? find_missing (self, family) : NULL;

    if (family->geometry && !lacking)
      self->plan->simulator = family;
    first = first ? first : lacking;
  }
  if (self->plan->simulator)
    obstacle = find_obstacle (self);
  else if (missing && (!self->plan->names_counts || g_str_equal (first, missing))
           && !cal_event_is_software (first))
    obstacle = g_strdup (_ ("Nor can it be simulated."));
  else
    obstacle = g_strdup_printf (_ ("A simulation cannot give “%s” in this run."), first);
  if (!obstacle)
    return TRUE;
  return missing ? refuse_hardware (self, missing, obstacle, error)
                 : cal_fail (error, CAL_ERROR_DENIED, "%s", obstacle);
}

static gboolean
check_modes (const CalEventChoice *choice, GError **error)
{
  CalPmuModes modes = choice->modes;

  for (guint i = 0; i < choice->events->len; i++)
    modes |= CAL_AT (choice->events, CalWantedEvent, i)->modes;
  for (guint i = 0; i < choice->metrics->len; i++)
    modes |= CAL_AT (choice->metrics, CalWantedMetric, i)->modes;

  int failure
      = modes & CAL_PMU_KERNEL ? cal_pmu_probe (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, TRUE) : 0;
  if (!failure)
    return TRUE;

  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (failure, TRUE);
  return cal_fail (error, CAL_ERROR_DENIED, _ ("Events in the kernel cannot be measured. %s %s"),
                   refusal.cause, refusal.remedy);
}

static gboolean
choose (Planner *self, GError **error)
{
  const CalSettings *settings = self->spec->settings;
  const CalMeasurement *measurement = self->spec->measurement;

  if (has_source (self, "valgrind") || (!CAN_PATCH && cal_measurement_counts (measurement))
      || cal_settings_has_choice (settings, CAL_OPTION_SOURCE, "simulated"))
    return measurement->simulated
               ? choose_simulator (self, NULL, error)
               : cal_fail (error, CAL_ERROR_USAGE,
                           _ ("%s is never simulated; dcache, icache, dtlb, "
                              "itlb, branch, ecount, fcount, fcover and cgprof can be"),
                           measurement->name);

  const char *missing = find_missing (self, NULL);
  if (!missing)
    return check_modes (self->plan->counted, error) && check_modes (self->plan->sampled, error);
  if (!measurement->simulated || cal_settings_has_choice (settings, CAL_OPTION_SOURCE, "hardware"))
    return refuse_hardware (self, missing, NULL, error);
  return choose_simulator (self, missing, error);
}

/* Leaves to the source "event-totals" the events that it has. Returns whether there were any. */
static gboolean
drop_tallied (GArray *events)
{
  guint before = events->len;

  for (guint i = events->len; i-- > 0;)
    if (is_tallied (CAL_AT (events, CalWantedEvent, i)->name))
      g_array_remove_index (events, i);
  return events->len < before;
}

static void
insert_source (GPtrArray *names, int index, const char *name)
{
  if (!g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
    g_ptr_array_insert (names, index, (gpointer)name);
}

static gboolean
list_sources (Planner *self, GError **error)
{
  CalCounterPlan *plan = self->plan;
  g_auto (GStrv) given = cal_spec_sources (self->spec);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  gboolean traces = has_source (self, "pmu-trace"), watches = has_option (self, CAL_OPTION_DBRP);
  gboolean filters
      = has_option (self, CAL_OPTION_OPCODE_MATCH) || has_option (self, CAL_OPTION_IBRP);
  gboolean only_clock = has_source (self, "cpu-clock") && !self->spec->measurement->sources[1];

  if (filters && !only_clock && !has_source (self, "event-samples"))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("--opcode-match and --ibrp choose among the samples of fprof, scgprof and "
                        "the counter profiles"));
  if (has_option (self, CAL_OPTION_USER_REGIONS) && !traces
      && (plan->names_counts || has_source (self, "counters")))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("Totals are of the whole run, so --user-regions cannot limit them; sample "
                        "the events with “fprof --event”"));
  if (watches && has_option (self, CAL_OPTION_OPCODE_MATCH))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("--opcode-match cannot go with --dbrp; for stores alone, add “:write”"));
  if (filters && only_clock && !watches && plan->sampled->events->len == 0)
    cal_event_choice_add (plan->sampled, "cpu-clock", NULL);

  /* What a plain profile is told to sample takes the place of its clock. */
  gboolean samples = plan->sampled->events->len > 0 && !traces;
  for (guint i = only_clock && (samples || watches); given[i]; i++)
    g_ptr_array_add (names, given[i]);
  if (samples)
    insert_source (names, only_clock ? 0 : -1, "event-samples");
  if (watches)
    insert_source (names, only_clock ? 0 : -1, "watchpoint");
  if (!traces && drop_tallied (plan->counted->events))
    insert_source (names, -1, "event-totals");
  if (!traces && (self->plan->names_counts || !plan->why_no_counters)
      && plan->counted->events->len + plan->counted->metrics->len > 0) {
    guint index = names->len;

    g_ptr_array_find_with_equal_func (names, "event-totals", g_str_equal, &index);
    insert_source (names, samples ? names->len : index, "counters");
  }
  if (plan->simulator) {
    g_ptr_array_set_size (names, 0);
    insert_source (names, 0, "valgrind");
  }
  g_ptr_array_add (names, NULL);
  plan->sources = g_strdupv ((GStrv)names->pdata);
  return TRUE;
}

static char *
explain_counters (void)
{
  int failure = cal_pmu_probe_counters ();
  g_auto (CalPmuRefusal) refusal = { 0 };

  if (failure == ENOENT || failure == ENODEV || failure == EOPNOTSUPP)
    return g_strdup (_ ("This machine has no hardware counters."));
  if (failure)
    refusal = cal_pmu_explain (failure, FALSE);
  return g_steal_pointer (&refusal.cause);
}

CalCounterPlan *
cal_counter_plan_new (const CalSpec *spec, GError **error)
{
  const char *asked = cal_settings_text (spec->settings, CAL_OPTION_EVENT_DEFAULTS);
  CalPmuModes modes = asked ? cal_parse_modes (asked)
                      : cal_settings_are_system_wide (spec->settings)
                          ? CAL_PMU_USER | CAL_PMU_KERNEL
                          : CAL_PMU_USER;
  g_autoptr (CalCounterPlan) plan = g_new0 (CalCounterPlan, 1);
  Planner self = { plan, spec };

  plan->counted = cal_event_choice_new (modes);
  plan->sampled = cal_event_choice_new (modes);
  plan->pinned = g_array_new (FALSE, FALSE, sizeof (CalPinnedEvent));
  plan->why_no_counters = explain_counters ();
  return read_choices (&self, error) && choose (&self, error) && list_sources (&self, error)
             ? g_steal_pointer (&plan)
             : NULL;
}

char *
cal_simulation_warning (const CalSpec *spec)
{
  g_autoptr (CalCounterPlan) plan
      = spec->measurement->simulated ? cal_counter_plan_new (spec, NULL) : NULL;
  const char *warning
      = _ ("The program will be simulated by Valgrind, which makes it some 100 times slower.");

  if (!plan || !plan->simulator)
    return NULL;
  return plan->why_no_counters && !cal_measurement_counts (spec->measurement)
             ? g_strjoin (" ", plan->why_no_counters, warning, NULL)
             : g_strdup (warning);
}

void
cal_counter_plan_add_pinned (const CalCounterPlan *self, const CalPmuCore *core, GArray *attrs)
{
  for (guint i = 0; i < self->pinned->len; i++) {
    const CalPinnedEvent *pinned = CAL_AT (self->pinned, CalPinnedEvent, i);
    struct perf_event_attr attr = cal_pmu_code_attr (&pinned->code, CAL_PMU_USER);

    if (pinned->core == core)
      g_array_append_val (attrs, attr);
  }
}

gboolean
cal_counter_plan_has_room (const CalCounterPlan *self, const CalPmuCore *core,
                           const CalPmuCode *code)
{
  g_autoptr (GArray) attrs = g_array_new (FALSE, FALSE, sizeof (struct perf_event_attr));
  struct perf_event_attr attr = cal_pmu_code_attr (code, CAL_PMU_USER);

  cal_counter_plan_add_pinned (self, core, attrs);
  g_array_append_val (attrs, attr);
  return attrs->len == 1
         || cal_pmu_try_group (core, (struct perf_event_attr *)attrs->data, attrs->len) == 0;
}

gboolean
cal_option_suits (CalOptionId id, const CalMeasurement *measurement)
{
  const char *const *sources = (const char **)measurement->sources;
  gboolean only_clock = g_strv_contains (sources, "cpu-clock") && !sources[1];
  gboolean samples = g_strv_contains (sources, "event-samples");

  switch (id) {
  case CAL_OPTION_CPU_AGGREGATION:
    return cal_settings_is_set (measurement->defaults, id);
  case CAL_OPTION_EVENT:
    return only_clock || measurement->events;
  case CAL_OPTION_METRICS:
  case CAL_OPTION_EVENT_DEFAULTS:
    return measurement->events || g_strv_contains (sources, "counters");
  case CAL_OPTION_SOURCE:
    return measurement->simulated && !g_strv_contains (sources, "valgrind");
  case CAL_OPTION_DCACHE_DATA_PROFILE:
    return samples && g_strv_contains ((const char **)measurement->tables, "data");
  case CAL_OPTION_DCACHE_HITS:
  case CAL_OPTION_DCACHE_STORES:
    return samples && g_strv_contains ((const char **)measurement->tables, "latency");
  case CAL_OPTION_OPCODE_MATCH:
  case CAL_OPTION_IBRP:
    return only_clock || samples;
  case CAL_OPTION_DBRP:
    return only_clock;
  default:
    return TRUE;
  }
}
