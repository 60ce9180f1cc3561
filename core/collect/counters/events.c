#include "collect/counters/events.h"

#include "pmu-group.h"

#include <errno.h>
#include <glib/gi18n.h>

#define MOST_SUGGESTIONS 3
#define LONGEST_COMPARED 80

/* TEXT is a name, or a vendor's name with the raw code and perhaps a second register. */
static gboolean
read_code (const CalPmuCore *core, const char *text, CalPmuCode *code)
{
  char *numbers = strstr (text, " 0x");

  if (!numbers)
    return cal_pmu_encode (core, text, code);
  *code = (CalPmuCode){ core->type };
  for (guint i = 0; i < G_N_ELEMENTS (code->config); i++)
    code->config[i] = g_ascii_strtoull (numbers, &numbers, 16);
  return cal_pmu_core_has_event (core, code->config[0]);
}

/* The family's definition that starts with a vendor's NAME. It knows newer processors than libpfm4.
 */
static const char *
find_by_vendor (const CalCpuFamily *family, const char *name)
{
  const GPtrArray *events = cal_catalog ()->events;
  gsize length = strlen (name);

  for (guint i = 0; i < events->len; i++) {
    const char *definition = cal_cpu_family_event (family, events->pdata[i]);

    if (definition && g_ascii_strncasecmp (definition, name, length) == 0
        && g_str_has_prefix (definition + length, " 0x"))
      return definition;
  }
  return NULL;
}

GArray *
cal_event_codes (const CalPmuCore *core, const CalCpuFamily *family, const char *name)
{
  const char *own = cal_cpu_family_event (family, name);
  const char *definition = own ? own : find_by_vendor (family, name);
  g_auto (GStrv) choices = g_strsplit (definition ? definition : "", "|", -1);
  GArray *codes = g_array_new (FALSE, FALSE, sizeof (CalPmuCode));
  CalPmuCode code;

  for (guint i = 0; choices[i]; i++)
    if (read_code (core, g_strstrip (choices[i]), &code))
      g_array_append_val (codes, code);

  /* One of our names may be the kernel's too, but what a vendor means by it is anybody's guess. */
  if (codes->len == 0
      && (cal_catalog_event_title (name) ? cal_pmu_encode_generic : cal_pmu_encode) (core, name,
                                                                                     &code))
    g_array_append_val (codes, code);
  return codes;
}

int
cal_event_try (const CalPmuCore *core, const char *name, CalPmuModes modes, CalPmuCode *code)
{
  g_autoptr (GArray) codes = cal_event_codes (core, cal_catalog_family_of (core), name);
  int failure = ENOENT;

  for (guint i = 0; i < codes->len && failure; i++) {
    *code = g_array_index (codes, CalPmuCode, i);

    struct perf_event_attr attr = cal_pmu_code_attr (code, modes);
    failure = cal_pmu_try_group (core, &attr, 1);
  }
  return failure;
}

gboolean
cal_event_is_software (const char *name)
{
  const CalPmuCore *core = cal_pmu_cores ()->pdata[0];
  CalPmuCode code;

  return (strchr (name, '/') ? cal_pmu_encode : cal_pmu_encode_generic) (core, name, &code)
         && !cal_pmu_code_is_of_core (&code, core);
}

void
cal_event_add_inputs (const CalCpuFamily *family, const char *name, GPtrArray *names)
{
  if (cal_cpu_family_formula (family, name))
    cal_cpu_family_add_inputs (family, name, names);
  else
    g_ptr_array_add (names, g_strdup (name));
}

GPtrArray *
cal_derived_inputs (const CalDerived *metric, const CalCpuFamily *family)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  cal_cpu_family_add_inputs (family, metric->whole, names);
  cal_cpu_family_add_inputs (family, metric->part, names);
  return names;
}

/* CORE is NULL for a simulator. */
static gboolean
has_all (const CalPmuCore *core, const CalCpuFamily *family, const GPtrArray *names)
{
  CalPmuCode code;

  for (guint i = 0; i < names->len; i++)
    if (core ? cal_event_try (core, names->pdata[i], CAL_PMU_USER, &code) != 0
             : !cal_cpu_family_event (family, names->pdata[i]))
      return FALSE;
  return TRUE;
}

/* One of NAME and METRIC is NULL. */
static gboolean
is_available (const char *name, const CalDerived *metric, const CalCpuFamily *simulator)
{
  const GPtrArray *cores = cal_pmu_cores ();

  for (guint i = 0; i < (simulator ? 1 : cores->len); i++) {
    const CalPmuCore *core = simulator ? NULL : cores->pdata[i];
    const CalCpuFamily *family = core ? cal_catalog_family_of (core) : simulator;
    g_autoptr (GPtrArray) names
        = metric ? cal_derived_inputs (metric, family) : g_ptr_array_new_with_free_func (g_free);

    if (name)
      cal_event_add_inputs (family, name, names);
    if (has_all (core, family, names))
      return TRUE;
  }
  return FALSE;
}

gboolean
cal_event_is_available (const char *name, const CalCpuFamily *simulator)
{
  return is_available (name, NULL, simulator);
}

/* A simulation has no time to divide by. */
gboolean
cal_derived_is_available (const CalDerived *metric, const CalCpuFamily *simulator)
{
  return (metric->whole || !simulator) && is_available (NULL, metric, simulator);
}

gboolean
cal_event_set_is_available (const CalEventSet *set, const CalCpuFamily *simulator)
{
  for (guint i = 0; i < set->metrics->len; i++)
    if (cal_derived_is_available (set->metrics->pdata[i], simulator))
      return TRUE;
  return FALSE;
}

/* How many characters must be added, dropped or changed to make one text of the other. */
static guint
count_edits (const char *a, const char *b)
{
  guint row[LONGEST_COMPARED + 1], length = MIN (strlen (b), LONGEST_COMPARED);

  for (guint j = 0; j <= length; j++)
    row[j] = j;
  for (; *a; a++) {
    guint diagonal = row[0]++;

    for (guint j = 1; j <= length; j++) {
      guint changed = diagonal + (*a != b[j - 1]);

      diagonal = row[j];
      row[j] = MIN (changed, MIN (row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

typedef struct {
  const char *wanted;
  guint fewest;
  GPtrArray *best;
} Search;

static void
consider (const char *name, const char *origin, const char *description, gpointer data)
{
  Search *self = data;
  g_autofree char *lower = g_ascii_strdown (name, -1);
  guint edits = strlen (self->wanted) > 2 && strstr (lower, self->wanted)
                    ? 1
                    : count_edits (self->wanted, lower);

  if (edits < self->fewest)
    g_ptr_array_set_size (self->best, 0);
  self->fewest = MIN (self->fewest, edits);
  if (edits == self->fewest && self->best->len < MOST_SUGGESTIONS
      && !g_ptr_array_find_with_equal_func (self->best, name, g_str_equal, NULL))
    g_ptr_array_add (self->best, g_strdup (name));
}

char *
cal_event_suggest (const char *name)
{
  const CalCatalog *catalog = cal_catalog ();
  g_autofree char *lower = g_ascii_strdown (name, strnlen (name, LONGEST_COMPARED));
  g_autoptr (GPtrArray) best = g_ptr_array_new_with_free_func (g_free);
  Search search = { lower, 1 + strlen (lower) / 4, best };

  for (guint i = 0; i < catalog->sets->len; i++)
    consider (((CalEventSet *)catalog->sets->pdata[i])->name, NULL, NULL, &search);
  for (guint i = 0; i < catalog->events->len; i++)
    consider (catalog->events->pdata[i], NULL, NULL, &search);
  for (guint i = 0; i < catalog->metrics->len; i++)
    consider (((CalDerived *)catalog->metrics->pdata[i])->name, NULL, NULL, &search);
  cal_pmu_list_names (cal_pmu_cores ()->pdata[0], consider, &search);
  if (best->len == 0)
    return g_strdup (_ ("“caliper info all” lists them."));

  g_ptr_array_add (best, NULL);
  g_autofree char *names = g_strjoinv (", ", (GStrv)best->pdata);
  return g_strdup_printf (_ ("Did you mean %s?"), names);
}
