#include "collect/counters/bank.h"
#include "collect/counters/totals.h"
#include "collect/source.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <math.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Counts events over the whole run, and perhaps over each interval, on every kind of core. */

/* HP Caliper's raw sample, which --cpu-aggregation counts. */
#define RAW_INTERVAL (8 * CAL_MILLISECOND)

/* Above this, an event had a counter all the time. */
#define FULL_COVERAGE 0.9995

typedef struct {
  const CalTotal *total;
  CalInputs **inputs; /* for each bank; NULL where it cannot be counted */
  CalId gauge;
} Figure;

typedef struct {
  CalRecording *recording;
  GPtrArray *banks;
  GArray *totals;
  Figure *figures;
  gboolean is_alone; /* no other source gives the run a metric */
  int timer;         /* or -1, if there are no intervals */
  gint64 interval, last_read;
} Counters;

static void
counters_free (gpointer state)
{
  Counters *self = state;

  for (guint i = 0; i < self->totals->len; i++)
    g_free (self->figures[i].inputs);
  g_free (self->figures);
  g_array_unref (self->totals);
  g_ptr_array_unref (self->banks);
  if (self->timer >= 0)
    close (self->timer);
  g_free (self);
}

static gboolean
is_software (const CalTotal *total)
{
  if (total->event)
    return cal_event_is_software (total->event);

  g_autoptr (GPtrArray) names = cal_derived_inputs (total->metric, NULL);
  for (guint i = 0; i < names->len; i++)
    if (!cal_event_is_software (names->pdata[i]))
      return FALSE;
  return TRUE;
}

static CalMetricSource
source_of (const CalTotal *total)
{
  return is_software (total) ? CAL_METRIC_KERNEL : CAL_METRIC_HARDWARE;
}

static guint
count_banks (const Counters *self, const Figure *figure)
{
  guint count = 0;

  for (guint i = 0; i < self->banks->len; i++)
    count += figure->inputs[i] != NULL;
  return count;
}

static void
place (Counters *self, Figure *figure, const CalTotal *total)
{
  *figure = (Figure){ total, g_new0 (CalInputs *, self->banks->len), CAL_NONE };
  for (guint i = 0; i < (is_software (total) ? 1 : self->banks->len); i++) {
    const CalCpuFamily *family = cal_bank_family (self->banks->pdata[i]);
    g_autoptr (GPtrArray) names = total->metric ? cal_derived_inputs (total->metric, family)
                                                : g_ptr_array_new_with_free_func (g_free);

    if (total->event)
      cal_event_add_inputs (family, total->event, names);
    figure->inputs[i] = cal_bank_place (self->banks->pdata[i], names, total->modes);
  }
  if (self->timer >= 0 && total->metric && count_banks (self, figure) > 0)
    figure->gauge = cal_run_add_gauge (
        self->recording->run,
        (CalGauge){ total->label, total->title, total->metric->unit, source_of (total) });
}

static void
start_timer (Counters *self, gint64 aggregation)
{
  self->interval = aggregation * RAW_INTERVAL;

  struct timespec period = { self->interval / CAL_SECOND, self->interval % CAL_SECOND };
  self->timer = timerfd_create (CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  timerfd_settime (self->timer, 0, &(struct itimerspec){ period, period }, NULL);
  epoll_ctl (self->recording->epoll, EPOLL_CTL_ADD, self->timer, &(struct epoll_event){ EPOLLIN });
}

static gpointer
counters_open (CalRecording *recording, GError **error)
{
  const GPtrArray *cores = cal_pmu_cores ();
  gint64 aggregation = cal_settings_number (recording->spec->settings, CAL_OPTION_CPU_AGGREGATION);
  Counters *self = g_new (Counters, 1);

  *self = (Counters){ recording, g_ptr_array_new_with_free_func ((GDestroyNotify)cal_bank_free),
                      cal_totals_new (recording->plan->counted), .timer = -1 };
  self->figures = g_new0 (Figure, self->totals->len);
  if (aggregation != CAL_ABSENT)
    start_timer (self, aggregation);
  for (guint i = 0; i < cores->len; i++)
    g_ptr_array_add (self->banks, cal_bank_new (recording, cores->pdata[i]));
  for (guint i = 0; i < self->totals->len; i++)
    place (self, &self->figures[i], CAL_AT (self->totals, CalTotal, i));
  for (guint i = 0; i < self->banks->len; i++)
    if (!cal_bank_open (self->banks->pdata[i])) {
      cal_recording_refuse (errno, error);
      counters_free (self);
      return NULL;
    }
  self->is_alone = recording->run->metrics->len == 0;
  if (self->is_alone)
    cal_run_add_metric (recording->run, "cpu", CAL_UNIT_NANOSECONDS, CAL_METRIC_TIMER, 0);
  return self;
}

/* Over all kinds of core. A metric's two sides are summed apart, which weighs the kinds rightly. */
static void
evaluate (const Counters *self, const Figure *figure, CalSpan span, double *part, double *whole)
{
  const CalDerived *metric = figure->total->metric;

  *part = *whole = 0;
  for (guint i = 0; i < self->banks->len; i++)
    if (figure->inputs[i]) {
      *part += cal_inputs_evaluate (figure->inputs[i], metric ? metric->part : figure->total->event,
                                    span);
      *whole += metric ? cal_inputs_evaluate (figure->inputs[i], metric->whole, span) : 0;
    }
}

static void
read_banks (Counters *self)
{
  for (guint i = 0; i < self->banks->len; i++)
    cal_bank_read (self->banks->pdata[i]);
}

static void
end_interval (Counters *self, gint64 time)
{
  read_banks (self);
  self->last_read = time;
  for (const Figure *figure = self->figures; figure < self->figures + self->totals->len; figure++) {
    double part, whole;

    if (figure->gauge == CAL_NONE)
      continue;
    evaluate (self, figure, CAL_SPAN_INTERVAL, &part, &whole);

    CalReading reading = { time, cal_total_value (figure->total, part, whole), figure->gauge };
    if (reading.value != CAL_ABSENT)
      g_array_append_val (self->recording->run->readings, reading);
  }
}

static void
counters_collect (gpointer state)
{
  Counters *self = state;
  gint64 now = cal_pmu_now () - self->recording->origin;
  guint64 ticks;

  if (self->timer >= 0 && read (self->timer, &ticks, sizeof ticks) > 0
      && now - self->last_read > self->interval / 2)
    end_interval (self, now);
}

static void G_GNUC_PRINTF (2, 3) add_sentence (GString *text, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_string_append (text, text->len ? " " : "");
  g_string_append_vprintf (text, format, arguments);
  va_end (arguments);
}

static void
annotate (const Counters *self, const Figure *figure, CalFigure *result)
{
  const GPtrArray *cores = cal_pmu_cores ();
  g_autoptr (GString) note = g_string_new (NULL);
  gboolean are_apart = FALSE;
  double coverage = 1;

  for (guint i = 0; i < self->banks->len; i++)
    if (figure->inputs[i]) {
      coverage = MIN (coverage, cal_inputs_coverage (figure->inputs[i]));
      are_apart |= cal_inputs_are_apart (figure->inputs[i]);
    } else if (!is_software (figure->total)) {
      add_sentence (note, _ ("Leaves out the time on %s."), ((CalPmuCore *)cores->pdata[i])->name);
    }
  if (coverage == 0) {
    add_sentence (note, _ ("It had no turn at a counter; measure for longer, or fewer events."));
  } else if (result->value == CAL_ABSENT) {
    add_sentence (note, _ ("There was nothing to divide by."));
  } else if (coverage < FULL_COVERAGE) {
    result->scaled_from = MAX (llround (coverage * 1e6), 1);
    add_sentence (note,
                  are_apart ? _ ("Estimated from %.1f%% of the time, in different turns.")
                            : _ ("Estimated from %.1f%% of the time."),
                  100 * coverage);
  }
  cal_set_text (&result->reason, note->len ? note->str : NULL);
}

/* So that runs can be compared by it. */
static void
add_lump (CalRun *run, CalId metric, gint64 weight)
{
  if (weight > 0)
    cal_run_add_sample (run, (CalSample){ CAL_ABSENT, weight,
                                          cal_run_add_node (run, CAL_NONE, CAL_FRAME_NO_STACK),
                                          .cpu = CAL_NO_CPU, .metric = metric });
}

static void
add_figure (Counters *self, const Figure *figure)
{
  CalRun *run = self->recording->run;
  const CalTotal *total = figure->total;
  CalMetricSource source = source_of (total);
  CalPmuCode code;
  double part, whole;

  if (count_banks (self, figure) == 0) {
    if (total->was_named)
      cal_set_text (&cal_total_add (total, run, source, NAN, NAN)->reason,
                    _ ("This processor has no counter for it."));
    return;
  }
  evaluate (self, figure, CAL_SPAN_RUN, &part, &whole);

  CalFigure *result = cal_total_add (total, run, source, part, whole);
  annotate (self, figure, result);
  if (total->event && cal_pmu_encode_generic (cal_pmu_cores ()->pdata[0], total->event, &code)
      && cal_pmu_code_is_clock (&code)) {
    result->unit = CAL_UNIT_NANOSECONDS;
    result->source = CAL_METRIC_TIMER;
  }
  if (self->is_alone && total->event && total->was_named && !result->reason)
    add_lump (run, cal_run_add_metric (run, result->name, result->unit, result->source, 0),
              result->value);
}

static void
counters_finish (gpointer state)
{
  Counters *self = state;
  CalRun *run = self->recording->run;
  const char *problem = cal_catalog ()->problem;

  /* A last sliver would be all noise. */
  if (self->timer >= 0
      && (self->last_read == 0 || run->info->wall - self->last_read > self->interval / 2))
    end_interval (self, run->info->wall);
  read_banks (self);
  if (self->is_alone && run->info->user != CAL_ABSENT)
    add_lump (run, 0, run->info->user + run->info->system);
  for (guint i = 0; i < self->totals->len; i++)
    add_figure (self, &self->figures[i]);
  if (problem)
    cal_diagnostics_add (run->diagnostics, "bad-event-set", CAL_SEVERITY_WARNING, NULL, "%s",
                         problem);
}

const CalSourceType cal_counters_source = {
  "counters",      counters_open, counters_collect,           NULL,
  counters_finish, counters_free, .abilities = CAL_CAN_PAUSE,
};
