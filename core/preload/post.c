#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Writes letters into the mailbox. */

#define MOST_ATTEMPTS 3

CalMailbox *mailbox;
CalMailboxTerms terms;

bool
post_shares_numbers (void)
{
  CalFileId own = cal_file_id (CAL_PID_NAMESPACE);

  return own.inode == 0 || own.inode == terms.pid_namespace.inode;
}

static bool
terms_fit (size_t size)
{
  return terms.n_slots <= CAL_MOST_SLOTS
         && size == cal_mailbox_offset (terms.n_slots, terms.slot_size)
         && terms.slot_size >= sizeof (CalLetter) + MAX (terms.stack_size, CAL_SMALLEST_ROOM);
}

bool
post_open (const char *path)
{
  int fd = open (path, O_RDWR | O_CLOEXEC);
  struct stat status;

  if (fd < 0)
    return false;
  if (fstat (fd, &status) == 0 && read (fd, &terms, sizeof terms) == sizeof terms
      && terms_fit (status.st_size) && post_shares_numbers ()) {
    void *memory = mmap (NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    /* It holds the stacks of other processes. */
    if (memory != MAP_FAILED) {
      madvise (memory, status.st_size, MADV_DONTDUMP);
      mailbox = memory;
    }
  }
  close (fd);
  return !post_is_closed ();
}

bool
post_is_closed (void)
{
  return !mailbox || mailbox->is_closed;
}

int64_t
read_clock (clockid_t clock)
{
  struct timespec now = { 0 };

  syscall (SYS_clock_gettime, clock, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

size_t
post_room (void)
{
  return terms.slot_size - sizeof (CalLetter);
}

/* Taking the first free slot keeps the memory in use small. Samples leave the last quarter to the
 * letters that they depend on. */
static CalLetter *
claim_slot (CalLetterType type, int pid)
{
  bool is_sample = type == CAL_LETTER_SAMPLE;
  size_t n_slots = is_sample ? terms.n_slots / 4 * 3 : terms.n_slots;

  for (size_t i = 0; i < n_slots; i++) {
    int state = CAL_SLOT_FREE;

    if (mailbox->states[i] == state
        && atomic_compare_exchange_strong (&mailbox->states[i], &state, pid))
      return (CalLetter *)((char *)mailbox + cal_mailbox_offset (i, terms.slot_size));
  }
  atomic_fetch_add (is_sample ? &mailbox->lost_samples : &mailbox->lost_others, 1);
  if (syscall (SYS_kill, terms.collector, 0) != 0 && errno == ESRCH)
    mailbox->is_closed = true;
  return NULL;
}

static void
stamp (CalLetter *letter)
{
  letter->cpu_time = read_clock (CLOCK_THREAD_CPUTIME_ID);
  letter->time = read_clock (CLOCK_MONOTONIC);
}

CalLetter *
post_begin (CalLetterType type)
{
  int pid = syscall (SYS_getpid);
  CalLetter *letter = post_is_closed () ? NULL : claim_slot (type, pid);

  if (!letter)
    return NULL;
  letter->type = type;
  letter->size = 0;
  letter->pid = pid;
  letter->tid = syscall (SYS_gettid);
  stamp (letter);
  syscall (SYS_prctl, PR_GET_NAME, letter->name);
  return letter;
}

/* The second number in the file. */
static int64_t
read_delay (int fd)
{
  char text[64] = "", *rest = text;

  syscall (SYS_pread64, fd, text, sizeof text - 1, 0);
  while (*rest && *rest != ' ')
    rest++;
  return *rest ? strtoll (rest, NULL, 10) : -1;
}

/* The clocks and the delay fit together only if the thread kept its CPU between them. */
static void
add_delay (CalLetter *letter)
{
  int fd = syscall (SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  int64_t before = -1, after = fd < 0 ? -1 : read_delay (fd);

  for (int i = 0; i < MOST_ATTEMPTS && before != after; i++) {
    before = after;
    stamp (letter);
    after = read_delay (fd);
  }
  letter->task.delay = after;
  if (fd >= 0)
    syscall (SYS_close, fd);
}

CalLetter *
post_begin_task (CalLetterType type)
{
  CalLetter *letter = post_begin (type);

  if (letter) {
    letter->task.parent_pid = letter->task.parent_tid = getppid ();
    letter->task.delay = -1;
    if (terms.wants_delays)
      add_delay (letter);
    letter->task.lost_signal
        = (type == CAL_LETTER_END || type == CAL_LETTER_EXIT) && signals_are_lost ();
  }
  return letter;
}

void
post_send (CalLetter *letter)
{
  size_t slot = ((char *)letter - (char *)(mailbox + 1)) / terms.slot_size;

  letter->sequence = atomic_fetch_add (&mailbox->sequence, 1);
  mailbox->states[slot] = CAL_SLOT_READY;
}
