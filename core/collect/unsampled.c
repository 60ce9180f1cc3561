#include "collect/unsampled.h"

#include <math.h>

/* The kernel splits CPU time into user and system by looking once a tick; this is the longest. */
#define TICK (10 * CAL_MILLISECOND)

GArray *
cal_accounts_new (void)
{
  return g_array_new (FALSE, TRUE, sizeof (CalAccount));
}

CalAccount *
cal_accounts_find (GArray *accounts, CalTask task)
{
  if (task.first_thread >= accounts->len)
    g_array_set_size (accounts, task.first_thread + 1);

  CalAccount *account = CAL_AT (accounts, CalAccount, task.first_thread);
  account->thread = MAX (account->thread, task.thread);
  return account;
}

static gint64
time_of (const CalAccount *account)
{
  return account->switched ? account->switched : account->clocked;
}

static gint64
gap_of (const CalAccount *account)
{
  return MAX (time_of (account) - account->sampled, 0);
}

/* The most of a task's gap that unfinished periods can explain. */
static gint64
unfinished_of (const CalAccount *account, const CalTimeFacts *facts)
{
  return MIN (gap_of (account),
              (facts->period + facts->coarse_period) * facts->n_timers + facts->trimmed);
}

void
cal_time_facts_add_totals (CalTimeFacts *facts, CalRunInfo *info, gint64 clocked)
{
  facts->system = info->system;
  facts->total = info->user + info->system;
  if (clocked > facts->total + facts->total / 20 + 50 * CAL_MILLISECOND) {
    facts->system += clocked - facts->total;
    info->user = info->system = CAL_ABSENT;
  }
  facts->total = MAX (facts->total, clocked);
}

void
cal_time_facts_reduce_to_clocks (CalTimeFacts *facts, const GArray *accounts)
{
  gint64 total = 0;

  for (guint i = 0; i < accounts->len; i++)
    total += time_of (CAL_AT (accounts, CalAccount, i));
  facts->paused_system
      = total < facts->total ? facts->system * (1 - (double)total / facts->total) : 0;
  facts->system -= facts->paused_system;
  facts->total = total;
}

CalUnsampled
cal_unsampled_split (const GArray *accounts, const CalTimeFacts *facts)
{
  gint64 gap = facts->total, unfinished = 0, clocked = 0;
  CalUnsampled result = { 0 };

  for (guint i = 0; i < accounts->len; i++) {
    const CalAccount *account = CAL_AT (accounts, CalAccount, i);

    gap -= account->sampled;
    clocked += account->clocked;
    unfinished += unfinished_of (account, facts);
  }
  gap = MAX (gap, 0);
  result.lost = MIN (gap, facts->dropped);
  gap -= result.lost;

  /* Even where the kernel is sampled, the very start and end of a task are not. */
  gint64 hidden = facts->system;
  if (facts->kernel_sampled)
    hidden = CLAMP (facts->total - clocked, 0, hidden);
  result.too_short = CLAMP (gap - hidden, 0, unfinished);
  gap -= result.too_short;

  /* The missing samples measure the time in the kernel better than its ticks do, so the system
   * time limits it only beyond its own error. */
  gint64 step = MAX (TICK, facts->coarse_period);
  gint64 error = 3 * step * sqrt ((double)facts->system / step + 1);
  result.in_kernel
      = MIN (gap, facts->kernel_sampled ? hidden : hidden + error + facts->paused_system);
  gap -= result.in_kernel;

  if (gap > 2 * TICK && gap > facts->total / 50) {
    result.unexplained = gap;
    result.lost += gap;
  }
  return result;
}

/* Shares AMOUNT in proportion to CLAIMS, which it replaces by the shares. With no claims at all it
 * goes to the first account. */
static void
share_out (gint64 amount, gint64 *claims, guint n)
{
  gint64 unmet = 0;

  for (guint i = 0; i < n; i++)
    unmet += claims[i];
  if (unmet == 0)
    claims[0] = unmet = 1;
  for (guint i = 0; i < n; i++) {
    gint64 claim = claims[i];

    claims[i] = claim == unmet ? amount : (gint64)((double)amount * claim / unmet);
    amount -= claims[i];
    unmet -= claim;
  }
}

/* A task that ran several programs keeps as much of its share as it did of its samples. */
static gint64
kept_part (const CalAccount *account, gint64 share)
{
  if (account->is_left_out)
    return 0;
  return account->discarded ? share * (1 - (double)account->discarded / account->sampled) : share;
}

static gint64
add_shares (CalRun *run, CalId metric, CalPlaceholder frame, const GArray *accounts,
            const gint64 *shares)
{
  gint64 sum = 0;

  for (guint i = 0; i < accounts->len; i++) {
    const CalAccount *account = CAL_AT (accounts, CalAccount, i);
    gint64 weight = kept_part (account, shares[i]);

    if (weight > 0)
      cal_run_add_sample (run,
                          (CalSample){ CAL_ABSENT, weight, cal_run_add_node (run, CAL_NONE, frame),
                                       account->thread, CAL_NO_CPU, metric });
    sum += weight;
  }
  return sum;
}

CalUnsampled
cal_unsampled_add (CalRun *run, CalId metric, const GArray *accounts, const CalTimeFacts *facts,
                   const CalUnsampled *unsampled)
{
  guint n = accounts->len;
  g_autofree gint64 *too_short = g_new0 (gint64, n + 1);
  g_autofree gint64 *in_kernel = g_new0 (gint64, n + 1);
  g_autofree gint64 *lost = g_new0 (gint64, n + 1);

  for (guint i = 0; i < n; i++)
    too_short[i] = unfinished_of (CAL_AT (accounts, CalAccount, i), facts);
  share_out (unsampled->too_short, too_short, n);

  for (guint i = 0; i < n; i++)
    in_kernel[i] = lost[i] = MAX (gap_of (CAL_AT (accounts, CalAccount, i)) - too_short[i], 0);
  share_out (unsampled->in_kernel, in_kernel, n);
  share_out (unsampled->lost, lost, n);

  CalUnsampled added;
  added.too_short = add_shares (run, metric, CAL_FRAME_TOO_SHORT, accounts, too_short);
  added.in_kernel = add_shares (run, metric, CAL_FRAME_IN_KERNEL, accounts, in_kernel);
  added.lost = add_shares (run, metric, CAL_FRAME_LOST, accounts, lost);
  added.unexplained = MIN (unsampled->unexplained, added.lost);
  return added;
}
