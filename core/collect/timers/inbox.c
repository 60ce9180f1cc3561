#include "collect/timers/inbox.h"

#include "collect/proc.h"
#include "collect/timers/diagnostics.h"
#include "model/error.h"
#include "pmu-event.h"
#include "preload-resources.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define LIBRARY "/org/opencaliper/Caliper/timers.so"

/* At least a fifth of a second of samples. Only the slots that are used take memory. */
#define SLOTS_PER_CPU 256
#define FEWEST_SLOTS 1024

/* A timer with this period fires at every tick, even in a thread that has only just started. */
#define EVERY_TICK (100 * CAL_MICROSECOND)

typedef struct {
  guint64 sequence;
  guint slot;
} Delivery;

struct CalInbox {
  int library, memory;
  CalMailbox *mailbox;
  CalMailboxTerms terms;
  GArray *deliveries;
};

int
cal_perf_denial (void)
{
  int failure = cal_pmu_probe (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, FALSE);

  /* Sandboxes that imitate the kernel answer ENODEV. */
  return failure == EACCES || failure == EPERM || failure == ENOSYS || failure == ENODEV ? failure
                                                                                         : 0;
}

gint64
cal_kernel_tick (void)
{
  struct timespec tick = { 0 };

  clock_getres (CLOCK_MONOTONIC_COARSE, &tick);
  return MAX (tick.tv_nsec, CAL_MILLISECOND);
}

gboolean
cal_has_schedules (void)
{
  return cal_proc_thread_time (getpid (), getpid ()) != CAL_ABSENT;
}

static gsize
memory_size (const CalInbox *self)
{
  return cal_mailbox_offset (self->terms.n_slots, self->terms.slot_size);
}

/* On failure, errno says why. */
static gboolean
make_files (CalInbox *self)
{
  g_autoptr (GBytes) code = g_resource_lookup_data (cal_preload_get_resource (), LIBRARY, 0, NULL);
  gssize size = g_bytes_get_size (code);
  struct rlimit limit;

  /* Going beyond the limit would kill this process. */
  errno = EFBIG;
  if (getrlimit (RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < memory_size (self)
      || (self->library = memfd_create (CAL_LIBRARY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING)) < 0
      || write (self->library, g_bytes_get_data (code, NULL), size) != size
      || fcntl (self->library, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) != 0
      || (self->memory = memfd_create ("caliper-mailbox", MFD_CLOEXEC | MFD_ALLOW_SEALING)) < 0
      || ftruncate (self->memory, memory_size (self)) != 0
      || fcntl (self->memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
    return FALSE;

  void *memory
      = mmap (NULL, memory_size (self), PROT_READ | PROT_WRITE, MAP_SHARED, self->memory, 0);
  self->mailbox = memory == MAP_FAILED ? NULL : memory;
  return self->mailbox != NULL;
}

/* /proc can belong to another PID namespace, where this process has another number. */
static void
describe_files (const CalInbox *self, CalInjection *injection)
{
  g_autofree char *number = g_file_read_link ("/proc/self", NULL);
  g_autofree char *library
      = g_strdup_printf ("/proc/%s/fd/%d", number ? number : "self", self->library);
  g_autofree char *memory
      = g_strdup_printf ("/proc/%s/fd/%d", number ? number : "self", self->memory);

  cal_injection_init (injection, library, memory);
}

/* On failure it has no mailbox, and errno says why. */
static CalInbox *
inbox_new (const CalSettings *settings, gboolean wants_delays)
{
  gsize stack_size = cal_settings_number (settings, CAL_OPTION_STACK_SIZE) * 1024;
  gint64 period = cal_settings_number (settings, CAL_OPTION_SAMPLING_SPEC);
  gint64 n_slots = SLOTS_PER_CPU * sysconf (_SC_NPROCESSORS_ONLN);
  CalInbox *self = g_new0 (CalInbox, 1);

  self->library = self->memory = -1;
  self->deliveries = g_array_new (FALSE, FALSE, sizeof (Delivery));
  self->terms = (CalMailboxTerms){
    .collector = getpid (),
    .n_slots = CLAMP (n_slots, FEWEST_SLOTS, CAL_MOST_SLOTS),
    .slot_size = sizeof (CalLetter) + MAX (stack_size, CAL_SMALLEST_ROOM),
    .stack_size = stack_size,
    .wants_delays = wants_delays,
    .period = period > cal_kernel_tick () ? period : EVERY_TICK,
    .pid_namespace = cal_file_id (CAL_PID_NAMESPACE),
  };
  if (make_files (self))
    self->mailbox->terms = self->terms;
  return self;
}

gboolean
cal_inbox_prepare (CalInbox **inbox, const CalSpec *spec, const char *path, GStrv *environment,
                   GError **error)
{
  g_auto (GStrv) names = cal_spec_sources (spec);
  const char *const *sources = (const char *const *)names;
  int denial = g_strv_contains (sources, "cpu-clock") ? cal_perf_denial () : 0;

  if (!denial)
    return TRUE;

  CalInbox *self = *inbox = inbox_new (spec->settings, g_strv_contains (sources, "waits"));
  if (!self->mailbox) {
    g_autofree char *reason = g_strdup_printf (
        _ ("Timers cannot be used instead, because their memory could not be made (%s)."),
        g_strerror (errno));

    return cal_timers_refuse (denial, reason, NULL, error);
  }

  CalInjection injection;
  describe_files (self, &injection);

  CalObstacle obstacle = cal_injection_check (&injection, path);
  if (obstacle > CAL_OBSTACLE_NO_FILE) {
    g_autofree char *reason = g_strdup_printf (_ ("Timers cannot sample “%s” instead, because %s."),
                                               path, cal_obstacle_cause (obstacle));

    return cal_timers_refuse (denial, reason, cal_obstacle_remedy (obstacle), error);
  }

  g_auto (GStrv) before = *environment;
  g_autofree gpointer room = g_malloc (cal_injection_size (before));
  *environment = g_strdupv (cal_injection_apply (&injection, before, room));
  return TRUE;
}

void
cal_inbox_free (CalInbox *self)
{
  if (self->mailbox) {
    cal_inbox_close (self);
    munmap (self->mailbox, memory_size (self));
  }
  if (self->library >= 0)
    close (self->library);
  if (self->memory >= 0)
    close (self->memory);
  g_array_unref (self->deliveries);
  g_free (self);
}

static const CalLetter *
letter_in (const CalInbox *self, guint slot)
{
  return (gconstpointer)((char *)self->mailbox + cal_mailbox_offset (slot, self->terms.slot_size));
}

static int
compare_deliveries (gconstpointer a, gconstpointer b)
{
  guint64 left = ((const Delivery *)a)->sequence, right = ((const Delivery *)b)->sequence;

  return (left > right) - (left < right);
}

void
cal_inbox_drain (CalInbox *self, CalLetterFunc func, gpointer user_data)
{
  /* The causes of a letter that is numbered by now are ready, and so cannot be passed over. */
  guint64 limit = self->mailbox->sequence;

  g_array_set_size (self->deliveries, 0);
  for (guint slot = 0; slot < self->terms.n_slots; slot++)
    if (self->mailbox->states[slot] == CAL_SLOT_READY && letter_in (self, slot)->sequence < limit)
      g_array_append_vals (self->deliveries, &(Delivery){ letter_in (self, slot)->sequence, slot },
                           1);
  g_array_sort (self->deliveries, compare_deliveries);

  gint64 now = cal_pmu_now (), offset = cal_pmu_clock_offset ();
  for (guint i = 0; i < self->deliveries->len; i++) {
    guint slot = CAL_AT (self->deliveries, Delivery, i)->slot;
    CalLetter letter = *letter_in (self, slot);

    letter.name[sizeof letter.name - 1] = '\0';
    letter.time = CLAMP (letter.time, offset, now + offset) - offset;
    if (letter.size <= self->terms.slot_size - sizeof letter && letter.pid > 0 && letter.tid > 0)
      func (&letter, (const guint8 *)(letter_in (self, slot) + 1), user_data);
    self->mailbox->states[slot] = CAL_SLOT_FREE;
  }
}

void
cal_inbox_forget (CalInbox *self, int pid)
{
  for (guint slot = 0; slot < self->terms.n_slots; slot++)
    if (self->mailbox->states[slot] == pid)
      self->mailbox->states[slot] = CAL_SLOT_FREE;
}

void
cal_inbox_close (CalInbox *self)
{
  self->mailbox->is_closed = TRUE;
}

const CalMailbox *
cal_inbox_mailbox (const CalInbox *self)
{
  return self->mailbox;
}

int
cal_inbox_library (const CalInbox *self)
{
  return self->library;
}
