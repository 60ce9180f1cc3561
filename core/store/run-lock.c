#include "store/run-lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_BYTE (G_GINT64_CONSTANT (1) << 60)

struct CalLockFile {
  dev_t device;
  ino_t inode;
  int fd;
  guint users;
};

static GMutex mutex;
static GSList *open_files;

CalLockFile *
cal_lock_file_open (const char *path)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  struct stat status;

  if (stat (path, &status) < 0)
    return NULL;
  for (GSList *link = open_files; link; link = link->next) {
    CalLockFile *known = link->data;

    if (known->device == status.st_dev && known->inode == status.st_ino) {
      known->users++;
      return known;
    }
  }

  int fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return NULL;

  CalLockFile *self = g_new (CalLockFile, 1);
  *self = (CalLockFile){ status.st_dev, status.st_ino, fd, 1 };
  open_files = g_slist_prepend (open_files, self);
  return self;
}

void
cal_lock_file_close (CalLockFile *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  if (--self->users > 0)
    return;
  open_files = g_slist_remove (open_files, self);
  close (self->fd);
  g_free (self);
}

static struct flock
run_byte (gint64 run_id, short type)
{
  return (struct flock){ .l_type = type, .l_start = FIRST_BYTE + (guint32)run_id, .l_len = 1 };
}

void
cal_lock_file_hold (CalLockFile *self, gint64 run_id, gboolean held)
{
  struct flock lock = run_byte (run_id, held ? F_RDLCK : F_UNLCK);

  fcntl (self->fd, F_OFD_SETLK, &lock);
}

gboolean
cal_lock_file_is_held (CalLockFile *self, gint64 run_id)
{
  struct flock lock = run_byte (run_id, F_WRLCK);

  /* Asking as a process, not as the descriptor, also finds the locks of this descriptor. */
  return fcntl (self->fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
