#include "collect/counters/selection.h"

#include "model/error.h"

#include <glib/gi18n.h>

#define LONGEST_PERIOD G_GINT64_CONSTANT (1000000000000)

static const char *const mode_names[] = { NULL, "user", "kernel", "all" };

static void
wanted_event_clear (gpointer event)
{
  g_free (((CalWantedEvent *)event)->name);
}

CalEventChoice *
cal_event_choice_new (CalPmuModes modes)
{
  CalEventChoice *self = g_new (CalEventChoice, 1);

  *self = (CalEventChoice){ modes, g_array_new (FALSE, FALSE, sizeof (CalWantedEvent)),
                            g_array_new (FALSE, FALSE, sizeof (CalWantedMetric)),
                            g_ptr_array_new () };
  g_array_set_clear_func (self->events, wanted_event_clear);
  return self;
}

void
cal_event_choice_free (CalEventChoice *self)
{
  g_array_unref (self->events);
  g_array_unref (self->metrics);
  g_ptr_array_unref (self->sets);
  g_free (self);
}

CalPmuModes
cal_parse_modes (const char *text)
{
  if (g_ascii_strncasecmp (text, "PLM=", 4) == 0)
    text += 4;
  for (guint modes = 1; modes < G_N_ELEMENTS (mode_names); modes++)
    if (g_ascii_strcasecmp (text, mode_names[modes]) == 0
        || (*text == *mode_names[modes] && !text[1]))
      return modes;
  return 0;
}

gboolean
cal_check_modes (const char *text, GError **error)
{
  return cal_parse_modes (text)
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("“%s” is not user, kernel or all. A threshold is part of an event, as in "
                         "cpu/event=0x9c,umask=1,cmask=4/"),
                      text);
}

GStrv
cal_split_event_list (const char *list)
{
  g_autoptr (GStrvBuilder) entries = g_strv_builder_new ();
  gboolean inside = FALSE;

  for (const char *start = list, *at = list; start; at++) {
    inside ^= *at == '/';
    if (*at && (*at != ',' || inside))
      continue;

    g_autofree char *entry = g_strndup (start, at - start);
    if (*g_strstrip (entry))
      g_strv_builder_add (entries, entry);
    start = *at ? at + 1 : NULL;
  }
  return g_strv_builder_end (entries);
}

/* Cuts what follows the name off ENTRY. Other words after a colon are a vendor's. */
static gboolean
take_suffixes (char *entry, CalWantedEvent *event, GError **error)
{
  char *mark = strrchr (entry, '@');

  if (mark) {
    *mark = '\0';
    if (!g_ascii_string_to_signed (mark + 1, 10, 1, LONGEST_PERIOD, &event->period, NULL))
      return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not a number of events"), mark + 1);
  }
  for (; (mark = strrchr (entry, ':')); *mark = '\0')
    if (cal_parse_modes (mark + 1))
      event->modes = cal_parse_modes (mark + 1);
    else if (g_ascii_strcasecmp (mark + 1, "latency") == 0)
      event->with_latency = TRUE;
    else if (g_ascii_strcasecmp (mark + 1, "records") == 0)
      event->with_records = TRUE;
    else
      break;
  return TRUE;
}

static char *
our_spelling (const char *name)
{
  static const char *const synonyms[][2] = {
    { "cpu-cycles", "cycles" },         { "branch-instructions", "branches" },
    { "inst-retired", "instructions" }, { "ia64-inst-retired", "instructions" },
    { "cpu-migrations", "migrations" },
  };
  g_autofree char *lower = g_strdelimit (g_ascii_strdown (name, -1), "_", '-');

  for (guint i = 0; i < G_N_ELEMENTS (synonyms); i++)
    if (g_str_equal (lower, synonyms[i][0]))
      return g_strdup (synonyms[i][1]);
  return g_steal_pointer (&lower);
}

static void
add_metric (CalEventChoice *self, CalWantedMetric wanted)
{
  for (guint i = 0; i < self->metrics->len; i++) {
    const CalWantedMetric *other = CAL_AT (self->metrics, CalWantedMetric, i);

    if (other->metric == wanted.metric && other->modes == wanted.modes)
      return;
  }
  g_array_append_val (self->metrics, wanted);
}

static void
add_event (CalEventChoice *self, const char *name, CalWantedEvent event)
{
  for (guint i = 0; i < self->events->len; i++) {
    CalWantedEvent *other = CAL_AT (self->events, CalWantedEvent, i);

    if (!*name || (g_str_equal (other->name, name) && other->modes == event.modes)) {
      other->period = event.period;
      other->with_latency |= event.with_latency;
      other->with_records |= event.with_records;
      return;
    }
  }
  event.name = g_strdup (*name ? name : "cycles");
  g_array_append_val (self->events, event);
}

static gboolean
is_known (const char *name)
{
  const GPtrArray *cores = cal_pmu_cores ();

  for (guint i = 0; i < cores->len; i++) {
    const CalCpuFamily *family = cal_catalog_family_of (cores->pdata[i]);
    g_autoptr (GArray) codes = cal_event_codes (cores->pdata[i], family, name);

    if (codes->len > 0 || cal_cpu_family_formula (family, name))
      return TRUE;
  }
  return FALSE;
}

static gboolean
add_entry (CalEventChoice *self, char *entry, GError **error)
{
  CalWantedEvent event = { .modes = self->modes };

  if (!take_suffixes (entry, &event, error))
    return FALSE;

  g_autofree char *ours = our_spelling (entry), *lower = g_ascii_strdown (entry, -1);
  const CalEventSet *set = cal_catalog_set (ours);

  if (set) {
    g_ptr_array_add (self->sets, (gpointer)set);
    for (guint i = 0; i < set->metrics->len; i++)
      add_metric (self, (CalWantedMetric){ set->metrics->pdata[i], event.modes, set });
  } else if (cal_catalog_metric (ours)) {
    add_metric (self, (CalWantedMetric){ cal_catalog_metric (ours), event.modes });
  } else if (!*entry || cal_catalog_event_title (ours) || cal_event_is_software (ours)) {
    add_event (self, ours, event);
  } else if (is_known (lower)) {
    add_event (self, lower, event);
  } else {
    g_autofree char *hint = cal_event_suggest (entry);
    const char *problem = cal_catalog ()->problem;

    return cal_fail (error, CAL_ERROR_USAGE, _ ("There is no event or set “%s”. %s"), entry,
                     problem ? problem : hint);
  }
  return TRUE;
}

gboolean
cal_event_choice_add (CalEventChoice *self, const char *list, GError **error)
{
  g_auto (GStrv) entries = cal_split_event_list (list);

  for (guint i = 0; entries[i]; i++)
    if (!add_entry (self, entries[i], error))
      return FALSE;
  return TRUE;
}

/* Names are left for the run to check: a specification may be meant for another machine. */
gboolean
cal_check_event_list (const char *text, GError **error)
{
  g_auto (GStrv) entries = cal_split_event_list (text);

  for (guint i = 0; entries[i]; i++)
    if (!take_suffixes (entries[i], &(CalWantedEvent){ 0 }, error))
      return FALSE;
  return entries[0] || cal_fail (error, CAL_ERROR_USAGE, _ ("the list is empty"));
}

char *
cal_event_choice_label (const CalEventChoice *self, const char *name, CalPmuModes modes)
{
  return g_strjoin (":", name, modes == self->modes ? NULL : mode_names[modes], NULL);
}

static gboolean
is_prime (gint64 number)
{
  for (gint64 factor = 2; factor * factor <= number; factor++)
    if (number % factor == 0)
      return FALSE;
  return TRUE;
}

/* The kernel cannot vary a period. A prime keeps out of step with loops just as well. */
char *
cal_event_from_sampling_spec (const char *text, GError **error)
{
  g_auto (GStrv) fields = g_strsplit (text, ",", 3);
  const char *event = fields[2] ? fields[2] : "";
  gint64 period;

  if (!*fields[0] && *event)
    return g_strdup (event);
  if (!g_ascii_string_to_signed (fields[0], 10, 1, LONGEST_PERIOD / 2, &period, NULL)) {
    cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is neither a time nor EVENTS,VARIATION,EVENT"),
              text);
    return NULL;
  }
  while (g_ascii_strtod (fields[1], NULL) > 0 && !is_prime (period))
    period++;
  return g_strdup_printf ("%s@%" G_GINT64_FORMAT, event, period);
}
