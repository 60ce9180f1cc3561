#include "collect/marks/ring.h"

#include "model/error.h"
#include "pmu-event.h"
#include "symbols/elf-file.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define CALIPER_ONLY_LAYOUT_
#include "include/caliper_control.h"

/* A thread that is killed while it writes a mark never finishes that. */
#define PATIENCE (2 * CAL_SECOND)

struct CalMarkRing {
  int fd;
  struct caliper_ring_ *shared;
  guint64 n_read;
  gint64 n_skipped, stuck_since;
};

static gboolean
has_marks (CalElfFile *file)
{
  return file && cal_elf_file_find_section (file, CALIPER_SECTION_, &(GElf_Shdr){ 0 });
}

gboolean
cal_file_has_marks (int fd)
{
  g_autoptr (CalElfFile) file = fd < 0 ? NULL : cal_elf_file_new (fd, NULL);

  return has_marks (file);
}

gboolean
cal_mark_ring_prepare (CalMarkRing **ring, const CalSpec *spec, const char *path,
                       GStrv *environment, GError **error)
{
  g_autoptr (CalElfFile) program = cal_elf_file_open (path);
  struct rlimit limit;

  if (!cal_settings_flag (spec->settings, CAL_OPTION_USER_REGIONS) && !has_marks (program))
    return TRUE;

  CalMarkRing *self = *ring = g_new (CalMarkRing, 1);

  *self = (CalMarkRing){ memfd_create ("caliper-marks", MFD_CLOEXEC), MAP_FAILED };
  if (getrlimit (RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof *self->shared)
    errno = EFBIG; /* trying would end this process */
  else if (self->fd >= 0 && ftruncate (self->fd, sizeof *self->shared) == 0)
    self->shared
        = mmap (NULL, sizeof *self->shared, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, 0);
  if (self->shared == MAP_FAILED)
    return cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot share memory with the program: %s"),
                     g_strerror (errno));

  g_autofree char *name = g_strdup_printf ("/proc/%d/fd/%d", getpid (), self->fd);

  self->shared->magic = CALIPER_MAGIC_;
  *environment = g_environ_setenv (*environment, CALIPER_VARIABLE_, name, TRUE);
  return TRUE;
}

void
cal_mark_ring_free (CalMarkRing *self)
{
  if (self->shared != MAP_FAILED)
    munmap (self->shared, sizeof *self->shared);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self);
}

static void
advance (CalMarkRing *self)
{
  self->stuck_since = 0;
  __atomic_store_n (&self->shared->read, ++self->n_read, __ATOMIC_RELEASE);
}

gboolean
cal_mark_ring_read (CalMarkRing *self, gint64 until, CalUserMark *mark, gint64 *time)
{
  while (__atomic_load_n (&self->shared->written, __ATOMIC_ACQUIRE) - self->n_read - 1
         < CALIPER_N_MARKS_) {
    const CalUserMark *next = &self->shared->marks[self->n_read % CALIPER_N_MARKS_];

    if (__atomic_load_n (&next->number, __ATOMIC_ACQUIRE) == self->n_read + 1) {
      *mark = *next;
      mark->name[sizeof mark->name - 1] = '\0';
      *time = (guint64)mark->time[0] * CAL_SECOND + mark->time[1] - cal_pmu_clock_offset ();
      if (*time > until && *time <= cal_pmu_now ())
        return FALSE;
      advance (self);
      return TRUE;
    }
    self->stuck_since = self->stuck_since ? self->stuck_since : until;
    if (until != G_MAXINT64 && until - self->stuck_since < PATIENCE)
      return FALSE;
    self->n_skipped++;
    advance (self);
  }
  return FALSE;
}

gint64
cal_mark_ring_n_lost (const CalMarkRing *self)
{
  return (self->shared->lost & G_MAXINT32) + self->n_skipped;
}
