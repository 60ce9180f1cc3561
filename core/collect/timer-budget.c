#include "collect/timer-budget.h"

#include "pmu-event.h"

#include <sys/timerfd.h>
#include <unistd.h>

/* The timer may cost one part in this many of the time, and a run starts with some savings. */
#define PARTS 50
#define SAVINGS (20 * CAL_MILLISECOND)

#define FREE_SWITCHES 1000
#define TRIALS 8

/* The least time that it takes to set a timer and clear it again. */
static gint64
time_timer (int timer, gint64 delay)
{
  struct itimerspec set = { .it_value = { delay / CAL_SECOND, delay % CAL_SECOND } };
  gint64 least = G_MAXINT64;

  for (guint i = 0; i < TRIALS; i++) {
    gint64 start = cal_pmu_now ();

    timerfd_settime (timer, 0, &set, NULL);
    timerfd_settime (timer, 0, &(struct itimerspec){ 0 }, NULL);

    gint64 time = cal_pmu_now () - start;
    least = MIN (least, time);
  }
  return least;
}

static gint64
measure_switch_cost (void)
{
  int timer = timerfd_create (CLOCK_MONOTONIC, TFD_CLOEXEC);

  if (timer < 0)
    return 1;

  gint64 cost = time_timer (timer, 30 * CAL_MICROSECOND) - time_timer (timer, 100 * CAL_SECOND);
  close (timer);
  return MAX (cost, 1);
}

gboolean
cal_timer_budget_update (CalTimerBudget *self, gint64 switches, gint64 time)
{
  gboolean was_coarse = self->is_coarse;

  /* A measurement is too low if another timer was nearer still, so the highest of a few counts. */
  if (switches > FREE_SWITCHES && self->n_measurements < 3) {
    gint64 cost = measure_switch_cost ();

    self->switch_cost = MAX (self->switch_cost, cost);
    self->n_measurements++;
  }
  if (!was_coarse)
    self->debt += (switches - self->switches) * self->switch_cost;
  self->debt = CLAMP (self->debt - (time - self->time) / PARTS, 0, 2 * SAVINGS);
  self->switches = switches;
  self->time = time;
  self->is_coarse = self->debt > (was_coarse ? SAVINGS / 2 : SAVINGS);
  return self->is_coarse != was_coarse;
}
