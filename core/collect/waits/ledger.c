#include "collect/waits/ledger.h"

/* A stretch this long is a sample of its own. Shorter ones are pooled for this long. */
#define LONG_STRETCH CAL_MILLISECOND
#define WINDOW (20 * CAL_MILLISECOND)

/* Each class has waits twice as long as the one before; the first, those under 8 microseconds. */
#define FIRST_CLASS_BITS 13
#define N_CLASSES 20

/* A torn wait takes the stack of one at the same site that is up to this many classes longer. */
#define LENDING_CLASSES 3

#define MOST_CALLS 1024

typedef struct {
  gint64 end, time;
} Stretch;

typedef struct {
  gint64 pooled;  /* unseen in this window */
  GArray *unseen; /* Stretch: from before; or NULL */
  CalCause last, last_whole;
  gint64 credit; /* how much more LAST may stand for */
} Class;

typedef struct {
  CalCause cause;
  gint64 time;
} Entry;

struct CalLedger {
  CalBooks *books;
  CalId thread;
  Class *classes; /* once there has been a wait */

  gint64 window_start, window_end;
  gint64 preempted;
  CalId preempted_stack;
  GArray *entries; /* the window's short waits that have a cause */
};

CalLedger *
cal_ledger_new (CalBooks *books, CalId thread)
{
  CalLedger *self = g_new0 (CalLedger, 1);

  self->books = books;
  self->thread = thread;
  self->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  return self;
}

void
cal_ledger_free (CalLedger *self)
{
  for (guint i = 0; self->classes && i < N_CLASSES; i++)
    g_clear_pointer (&self->classes[i].unseen, g_array_unref);
  g_free (self->classes);
  g_array_unref (self->entries);
  g_free (self);
}

gint64
cal_ledger_measured (const CalLedger *self, gint64 start, gint64 end)
{
  return cal_extent_overlap (self->books->extent, start, end);
}

/* Adds the parts of STRETCH that are measured, and returns their sum. */
static gint64
add_sample (CalLedger *self, CalId metric, Stretch stretch, CalId stack, CalId subject)
{
  CalExtent *extent = self->books->extent;
  CalInterval rest = { stretch.end - stretch.time, stretch.end }, part;
  gint64 sum = 0;

  while (cal_extent_take (extent, &rest, &part) && cal_extent_has_thread (extent, self->thread)) {
    cal_run_add_sample (self->books->run, (CalSample){ part.end, part.end - part.start, stack,
                                                       self->thread, CAL_NO_CPU, metric, subject });
    sum += part.end - part.start;
  }
  return sum;
}

static void
add_blocked (CalLedger *self, Stretch stretch, const CalCause *cause)
{
  CalBooks *books = self->books;

  if (cause->stack == CAL_NONE)
    cause = &books->unknown;
  stretch.time = add_sample (self, books->blocked, stretch, cause->stack, cause->subject);
  books->total += stretch.time;
  books->unseen += cause->subject == books->unknown.subject ? stretch.time : 0;
  if (cause->call >= 0 && cause->call < MOST_CALLS) {
    g_array_set_size (books->by_call, MAX (books->by_call->len, cause->call + 1U));
    g_array_index (books->by_call, gint64, cause->call) += stretch.time;
  }
}

void
cal_ledger_add_part (CalLedger *self, gint64 start, gint64 end, CalCause cause)
{
  if (end > start)
    add_blocked (self, (Stretch){ end, end - start }, &cause);
}

static void
hold_back (Class *class, Stretch stretch)
{
  if (!class->unseen)
    class->unseen = g_array_new (FALSE, FALSE, sizeof (Stretch));
  g_array_append_val (class->unseen, stretch);
}

/* Lays the window's sums end to end, so that they do not overlap. */
static void
close_window (CalLedger *self)
{
  gint64 end = self->window_end;

  add_sample (self, self->books->preempted, (Stretch){ end, self->preempted },
              self->preempted_stack, CAL_NO_SUBJECT);
  end -= self->preempted;
  for (guint i = 0; i < self->entries->len; i++) {
    const Entry *entry = CAL_AT (self->entries, Entry, i);

    add_blocked (self, (Stretch){ end, entry->time }, &entry->cause);
    end -= entry->time;
  }
  for (guint i = 0; self->classes && i < N_CLASSES; i++) {
    Class *class = &self->classes[i];

    if (class->pooled > 0)
      hold_back (class, (Stretch){ end, class->pooled });
    end -= class->pooled;
    class->pooled = 0;
  }
  g_array_set_size (self->entries, 0);
  self->preempted = self->window_end = 0;
}

static void
enter_window (CalLedger *self, gint64 start, gint64 end)
{
  if (self->window_end > 0 && end - self->window_start > WINDOW)
    close_window (self);
  if (self->window_end == 0)
    self->window_start = start;
  self->window_end = MAX (self->window_end, end);
}

static void
add_entry (CalLedger *self, const CalCause *cause, gint64 time)
{
  for (guint i = 0; i < self->entries->len; i++) {
    Entry *entry = CAL_AT (self->entries, Entry, i);

    if (entry->cause.stack == cause->stack && entry->cause.subject == cause->subject) {
      entry->time += time;
      return;
    }
  }
  g_array_append_vals (self->entries, &(Entry){ *cause, time }, 1);
}

/* Gives the class's unseen time to the last wait that was seen, the latest first. */
static void
spend_credit (CalLedger *self, Class *class)
{
  gint64 pooled = MIN (class->pooled, class->credit);

  if (pooled > 0)
    add_entry (self, &class->last, pooled);
  class->pooled -= pooled;
  class->credit -= pooled;
  while (class->unseen && class->unseen->len > 0) {
    Stretch stretch = *CAL_AT (class->unseen, Stretch, class->unseen->len - 1);
    gboolean is_covered = stretch.time <= class->credit;

    add_blocked (self, stretch, is_covered ? &class->last : &self->books->unknown);
    class->credit -= is_covered ? stretch.time : 0;
    g_array_set_size (class->unseen, class->unseen->len - 1);
  }
}

static CalCause
mend (const CalLedger *self, guint index, CalCause cause)
{
  for (guint i = index; cause.torn && i < MIN (index + LENDING_CLASSES, N_CLASSES); i++)
    if (self->classes[i].last_whole.site == cause.site)
      return self->classes[i].last_whole;
  return cause;
}

CalId
cal_ledger_add_wait (CalLedger *self, gint64 start, gint64 end, gint64 length, CalCause cause)
{
  guint index = MIN (g_bit_storage (length >> (FIRST_CLASS_BITS - 1)), N_CLASSES) - 1;
  Stretch stretch = { end, MAX (end - start, 0) };
  gboolean is_long = stretch.time >= LONG_STRETCH;

  if (!cal_extent_has_time (self->books->extent, end)
      && cal_ledger_measured (self, start, end) == 0)
    return cause.stack;
  if (!self->classes)
    self->classes = g_new0 (Class, N_CLASSES);
  if (!is_long)
    enter_window (self, start, end);

  Class *class = &self->classes[index];
  if (cause.stack == CAL_NONE) {
    if (is_long)
      hold_back (class, stretch);
    else
      class->pooled += stretch.time;
    return class->credit > 0 ? class->last.stack : CAL_NONE;
  }

  if (!cause.torn)
    class->last_whole = cause;
  class->last = mend (self, index, cause);
  class->credit = self->books->reach;
  if (is_long)
    add_blocked (self, stretch, &class->last);
  else
    add_entry (self, &class->last, stretch.time);
  spend_credit (self, class);
  return class->last.stack;
}

void
cal_ledger_add_preempted (CalLedger *self, gint64 start, gint64 end, CalId stack)
{
  if (cal_ledger_measured (self, start, end) == 0)
    return;
  if (stack == CAL_NONE)
    stack = self->books->unknown.stack;
  if (end - start >= LONG_STRETCH) {
    add_sample (self, self->books->preempted, (Stretch){ end, end - start }, stack, CAL_NO_SUBJECT);
    return;
  }
  enter_window (self, start, end);

  /* Each stretch has a chance to lend the window its stack, in proportion to its length. */
  self->preempted += end - start;
  if (stack != self->preempted_stack && g_random_double () * self->preempted <= end - start)
    self->preempted_stack = stack;
}

void
cal_ledger_flush (CalLedger *self)
{
  close_window (self);
  for (guint i = 0; self->classes && i < N_CLASSES; i++)
    spend_credit (self, &self->classes[i]);
}
