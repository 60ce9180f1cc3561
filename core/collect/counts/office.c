#include "collect/counts/office.h"

#include "counting-resources.h"
#include "model/error.h"
#include "model/language.h"
#include "model/types.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define SHORT_WAIT (30 * CAL_MICROSECOND)
#define LONG_WAIT (500 * CAL_MILLISECOND)

/* A thread that was killed while it asked leaves its slot taken. */
#define ABANDONED_AFTER (5 * G_TIME_SPAN_SECOND)

G_STATIC_ASSERT (sizeof (pthread_mutex_t) <= sizeof ((CalDesk *)NULL)->presence);

struct CalOffice {
  int fd;
  guint64 size;
  CalDesk *desk;
  CalClerk clerk;
  GThread *thread;
  GAsyncQueue *opened;
  int is_closing;
  gint64 next_tidying;
  gint32 old_owners[CAL_DESK_SLOTS];
};

guint64
cal_office_allocate (CalOffice *self, guint64 size)
{
  guint64 offset = self->size,
          end = offset + (size + getpagesize () - 1) / getpagesize () * getpagesize ();
  struct rlimit limit;

  /* Going over the limit would end this process. */
  if (getrlimit (RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur) {
    errno = EFBIG;
    return 0;
  }
  if (ftruncate (self->fd, end) != 0)
    return 0;
  self->size = end;
  return offset;
}

CalOffice *
cal_office_new (GError **error)
{
  g_autoptr (GBytes) runtime = g_resource_lookup_data (
      cal_counting_get_resource (), "/org/opencaliper/Caliper/runtime.bin", 0, NULL);
  CalOffice *self = g_new0 (CalOffice, 1);
  gssize size = g_bytes_get_size (runtime);

  self->size = CAL_DESK_OFFSET;
  self->desk = MAP_FAILED;
  self->fd = memfd_create ("caliper-counts", MFD_CLOEXEC);
  if (self->fd >= 0 && cal_office_allocate (self, CAL_DESK_SIZE)
      && write (self->fd, g_bytes_get_data (runtime, NULL), size) == size)
    self->desk
        = mmap (NULL, CAL_DESK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, CAL_DESK_OFFSET);
  if (self->desk != MAP_FAILED)
    return self;
  cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot share memory with the program: %s"),
            g_strerror (errno));
  cal_office_free (self);
  return NULL;
}

void
cal_office_free (CalOffice *self)
{
  cal_office_close (self);
  if (self->desk != MAP_FAILED)
    munmap (self->desk, CAL_DESK_SIZE);
  if (self->fd >= 0)
    close (self->fd);
  g_clear_pointer (&self->opened, g_async_queue_unref);
  g_free (self);
}

static void
wake (guint32 *futex)
{
  syscall (SYS_futex, futex, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static gboolean
is_proven (const CalQuestion *question)
{
  guint64 token = 0;

  return process_vm_readv (question->tid, &(struct iovec){ &token, sizeof token }, 1,
                           &(struct iovec){ (void *)question->proof, sizeof token }, 1, 0)
             == sizeof token
         && token == question->token;
}

static void
answer_all (CalOffice *self)
{
  for (guint i = 0; i < CAL_DESK_SLOTS; i++) {
    CalSlot *slot = &self->desk->slots[i];

    if (g_atomic_int_get (&slot->state) != CAL_SLOT_ASKED)
      continue;

    CalQuestion question = slot->question;

    self->clerk.answer (&question, is_proven (&question), self->clerk.data);
    slot->question = question;
    self->old_owners[i] = 0;
    g_atomic_int_set (&slot->state, CAL_SLOT_ANSWERED);
    wake (&slot->state);
  }
}

static void
free_abandoned_slots (CalOffice *self)
{
  if (g_get_monotonic_time () < self->next_tidying)
    return;
  self->next_tidying = g_get_monotonic_time () + ABANDONED_AFTER;
  for (guint i = 0; i < CAL_DESK_SLOTS; i++) {
    CalSlot *slot = &self->desk->slots[i];
    gint32 owner = g_atomic_int_get (&slot->owner);

    if (owner > 0 && owner == self->old_owners[i] && kill (owner, 0) != 0 && errno == ESRCH) {
      slot->state = CAL_SLOT_IDLE;
      g_atomic_int_compare_and_exchange (&slot->owner, owner, 0);
    }
    self->old_owners[i] = owner;
  }
}

static gpointer
serve (gpointer data)
{
  CalOffice *self = data;
  pthread_mutex_t *presence = (pthread_mutex_t *)self->desk->presence;
  pthread_mutexattr_t attributes;

  pthread_mutexattr_init (&attributes);
  pthread_mutexattr_setpshared (&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust (&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init (presence, &attributes);
  pthread_mutex_lock (presence);
  prctl (PR_SET_TIMERSLACK, 1);
  self->clerk.attend (self->clerk.data);
  g_async_queue_push (self->opened, self);

  /* An exec that takes long is looked at less and less often. */
  for (gint64 wait = SHORT_WAIT;;) {
    guint32 bell = g_atomic_int_get (&self->desk->bell);

    if (g_atomic_int_get (&self->is_closing))
      break;
    answer_all (self);
    free_abandoned_slots (self);

    struct timespec time = { 0, self->clerk.attend (self->clerk.data) ? wait : LONG_WAIT };

    syscall (SYS_futex, &self->desk->bell, FUTEX_WAIT, bell, &time, NULL, 0);
    wait = (guint32)g_atomic_int_get (&self->desk->bell) != bell
               ? SHORT_WAIT
               : MIN (wait + wait / 8, CAL_MILLISECOND);
  }
  pthread_mutex_unlock (presence);
  return NULL;
}

gboolean
cal_office_open (CalOffice *self, CalClerk clerk, GError **error)
{
  self->clerk = clerk;
  self->opened = g_async_queue_new ();
  self->thread = cal_thread_start ("office", serve, self, error);
  return self->thread && g_async_queue_pop (self->opened);
}

void
cal_office_close (CalOffice *self)
{
  if (!self->thread)
    return;
  g_atomic_int_set (&self->is_closing, TRUE);
  g_atomic_int_inc (&self->desk->bell);
  wake (&self->desk->bell);
  g_clear_pointer (&self->thread, g_thread_join);
}

int
cal_office_fd (const CalOffice *self)
{
  return self->fd;
}

guint
cal_office_n_setless (const CalOffice *self)
{
  return g_atomic_int_get (&self->desk->n_setless);
}
