#include "collect/counters/bank.h"

#include "pmu-group.h"

#include <errno.h>
#include <math.h>

/* Older groups are full, and each try takes system calls. */
#define GROUPS_TO_TRY 3

typedef struct {
  char *name;
  CalPmuCode code;
  CalPmuEvent *event;
  CalPmuReading now, before;
} Slot;

typedef struct {
  CalPmuModes modes;
  gboolean is_of_core;
  GPtrArray *slots;
} Group;

struct CalBank {
  CalRecording *recording;
  const CalPmuCore *core;
  const CalCpuFamily *family;
  GPtrArray *groups, *inputs;

  /* On a hybrid processor an event is also enabled while its task is on the other cores. This one
   * always has a counter, so it runs for just the time on these. */
  Slot anchor;
};

struct CalInputs {
  const CalBank *bank;
  GPtrArray *slots; /* borrowed */
  gboolean are_apart;
};

static void
slot_free (gpointer slot)
{
  g_free (((Slot *)slot)->name);
  g_free (slot);
}

static void
group_free (gpointer group)
{
  g_ptr_array_unref (((Group *)group)->slots);
  g_free (group);
}

static void
inputs_free (gpointer inputs)
{
  g_ptr_array_unref (((CalInputs *)inputs)->slots);
  g_free (inputs);
}

CalBank *
cal_bank_new (CalRecording *recording, const CalPmuCore *core)
{
  CalBank *self = g_new (CalBank, 1);

  *self = (CalBank){ recording, core, cal_catalog_family_of (core),
                     g_ptr_array_new_with_free_func (group_free),
                     g_ptr_array_new_with_free_func (inputs_free) };
  if (core->cpus && cal_event_try (core, "instructions", CAL_PMU_USER, &self->anchor.code) == 0)
    self->anchor.name = (char *)"instructions";
  return self;
}

void
cal_bank_free (CalBank *self)
{
  g_ptr_array_unref (self->inputs);
  g_ptr_array_unref (self->groups);
  g_free (self);
}

const CalCpuFamily *
cal_bank_family (const CalBank *self)
{
  return self->family;
}

static Slot *
find_slot (const GPtrArray *slots, const char *name)
{
  for (guint i = 0; i < slots->len; i++)
    if (g_str_equal (((Slot *)slots->pdata[i])->name, name))
      return slots->pdata[i];
  return NULL;
}

static void
add_attr (GArray *attrs, const CalPmuCode *code, CalPmuModes modes)
{
  struct perf_event_attr attr = cal_pmu_code_attr (code, modes);

  g_array_append_val (attrs, attr);
}

/* Whether the group gets counters while the pinned events have theirs. */
static gboolean
fits (const CalBank *self, const Group *group)
{
  g_autoptr (GArray) attrs = g_array_new (FALSE, FALSE, sizeof (struct perf_event_attr));

  for (guint i = 0; i < group->slots->len; i++)
    add_attr (attrs, &((Slot *)group->slots->pdata[i])->code, group->modes);
  if (group->is_of_core && self->anchor.name)
    add_attr (attrs, &self->anchor.code, CAL_PMU_USER);
  if (group->is_of_core)
    cal_counter_plan_add_pinned (self->recording->plan, self->core, attrs);
  return cal_pmu_try_group (self->core, (struct perf_event_attr *)attrs->data, attrs->len) == 0;
}

/* Adds those of WANTED that the group lacks, if it has room and MAY_GROW. */
static gboolean
join (const CalBank *self, Group *group, const Slot *wanted, guint n_wanted, gboolean may_grow)
{
  guint before = group->slots->len;

  for (guint i = 0; i < n_wanted; i++)
    if (!find_slot (group->slots, wanted[i].name)) {
      Slot slot = { g_strdup (wanted[i].name), wanted[i].code };

      may_grow &= group->is_of_core == cal_pmu_code_is_of_core (&slot.code, self->core)
                  && (group->is_of_core || group->slots->len == 0);
      g_ptr_array_add (group->slots, g_memdup2 (&slot, sizeof slot));
    }
  if (group->slots->len == before || (may_grow && fits (self, group)))
    return TRUE;
  g_ptr_array_set_size (group->slots, before);
  return FALSE;
}

static Group *
find_room (CalBank *self, const Slot *wanted, guint n_wanted, CalPmuModes modes)
{
  GPtrArray *groups = self->groups;

  for (guint round = 0; round < 2; round++)
    for (guint i = round ? groups->len - MIN (groups->len, GROUPS_TO_TRY) : 0; i < groups->len; i++)
      if (((Group *)groups->pdata[i])->modes == modes
          && join (self, groups->pdata[i], wanted, n_wanted, round))
        return groups->pdata[i];

  Group *group = g_new (Group, 1);
  *group = (Group){ modes, cal_pmu_code_is_of_core (&wanted->code, self->core),
                    g_ptr_array_new_with_free_func (slot_free) };
  g_ptr_array_add (groups, group);
  if (join (self, group, wanted, n_wanted, TRUE))
    return group;
  g_ptr_array_set_size (groups, groups->len - 1);
  return NULL;
}

CalInputs *
cal_bank_place (CalBank *self, const GPtrArray *names, CalPmuModes modes)
{
  g_autofree Slot *wanted = g_new0 (Slot, names->len + 1);
  g_autoptr (GPtrArray) slots = g_ptr_array_new ();

  for (guint i = 0; i < names->len; i++) {
    wanted[i].name = names->pdata[i];
    if (cal_event_try (self->core, wanted[i].name, modes, &wanted[i].code) != 0)
      return NULL;
  }

  const Group *shared = names->len > 0 ? find_room (self, wanted, names->len, modes) : NULL;
  for (guint i = 0; i < names->len; i++) {
    const Group *group = shared ? shared : find_room (self, &wanted[i], 1, modes);

    if (!group)
      return NULL;
    g_ptr_array_add (slots, find_slot (group->slots, wanted[i].name));
  }
  if (slots->len == 0)
    return NULL;

  CalInputs inputs = { self, g_steal_pointer (&slots), !shared };
  g_ptr_array_add (self->inputs, g_memdup2 (&inputs, sizeof inputs));
  return self->inputs->pdata[self->inputs->len - 1];
}

gboolean
cal_bank_open (CalBank *self)
{
  if (self->anchor.name && self->groups->len > 0) {
    CalPmuRequest request = { cal_pmu_code_attr (&self->anchor.code, CAL_PMU_USER) };

    request.attr.pinned = TRUE;
    if (!(self->anchor.event = cal_recording_open_event (self->recording, &request)))
      return FALSE;
  }
  for (guint i = 0; i < self->groups->len; i++) {
    const Group *group = self->groups->pdata[i];
    Slot **slots = (Slot **)group->slots->pdata;

    for (guint j = 0; j < group->slots->len; j++) {
      CalPmuRequest request
          = { cal_pmu_code_attr (&slots[j]->code, group->modes), .leader = slots[0]->event };

      if (!(slots[j]->event = cal_recording_open_event (self->recording, &request)))
        return FALSE;
    }
  }
  return TRUE;
}

static void
read_slot (gpointer data, gpointer unused)
{
  Slot *slot = data;

  slot->before = slot->now;
  if (slot->event)
    slot->now = cal_pmu_event_read (slot->event);
}

void
cal_bank_read (CalBank *self)
{
  read_slot (&self->anchor, NULL);
  for (guint i = 0; i < self->groups->len; i++)
    g_ptr_array_foreach (((Group *)self->groups->pdata[i])->slots, read_slot, NULL);
}

static CalPmuReading
reading_in (const Slot *slot, CalSpan span)
{
  CalPmuReading from = span == CAL_SPAN_INTERVAL ? slot->before : (CalPmuReading){ 0 };

  return (CalPmuReading){ slot->now.count - from.count, slot->now.enabled - from.enabled,
                          slot->now.running - from.running };
}

/* ENABLED is the time for which it could have counted. */
static CalPmuReading
read_on_core (const CalBank *self, const Slot *slot, CalSpan span)
{
  CalPmuReading reading = reading_in (slot, span);

  if (self->anchor.event && cal_pmu_code_is_of_core (&slot->code, self->core))
    reading.enabled = MAX (reading_in (&self->anchor, span).running, reading.running);
  return reading;
}

typedef struct {
  const CalInputs *inputs;
  CalSpan span;
} Question;

static double
scaled_count (const char *name, gpointer data)
{
  const Question *question = data;
  const CalInputs *self = question->inputs;
  const Slot *slot = find_slot (self->slots, name);
  CalPmuReading reading
      = slot ? read_on_core (self->bank, slot, question->span) : (CalPmuReading){ .enabled = 1 };

  if (reading.running == reading.enabled)
    return reading.count;
  return reading.running ? (double)reading.count * reading.enabled / reading.running : NAN;
}

double
cal_inputs_evaluate (const CalInputs *self, const char *formula, CalSpan span)
{
  Question question = { self, span };

  if (!formula)
    return read_on_core (self->bank, self->slots->pdata[0], span).enabled;

  /* A raw event's name need not be one that a formula could have. */
  return find_slot (self->slots, formula)
             ? scaled_count (formula, &question)
             : cal_cpu_family_evaluate (self->bank->family, formula, scaled_count, &question);
}

double
cal_inputs_coverage (const CalInputs *self)
{
  double least = 1;

  for (guint i = 0; i < self->slots->len; i++) {
    CalPmuReading reading = read_on_core (self->bank, self->slots->pdata[i], CAL_SPAN_RUN);

    if (reading.enabled > 0)
      least = MIN (least, (double)reading.running / reading.enabled);
  }
  return least;
}

gboolean
cal_inputs_are_apart (const CalInputs *self)
{
  return self->are_apart;
}
