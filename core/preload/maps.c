#include "preload.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

/* Keeps the collector told of the process's code, which it could not read for itself once a short
 * process has gone. A wrapper of dlopen() would change where libraries are searched for, and miss
 * those that the C library loads, so each sample looks at the end of the loader's list instead. */

#define MOST_RANGES 4096
#define MOST_LIBRARIES 8192
#define LONGEST_LINE (4096 + 128)

/* Generated code that only ever calls other code is found by looking again now and then. */
#define FIRST_PAUSE 1
#define LONGEST_PAUSE 1024

typedef struct {
  uintptr_t start, end;
} Range;

/* Whoever has is_busy may use the rest. None of this is on the stack, which may be small. */
static atomic_bool is_busy, is_stale;
static Range ranges[MOST_RANGES];
static size_t n_ranges, letter_size;
static const struct link_map *last_library;
static unsigned samples_since, pause_length = FIRST_PAUSE;
static bool is_incomplete;
static char chunk[4096], line[LONGEST_LINE];

/* Another thread may be unloading it. */
static const struct link_map *
next_library (const struct link_map *library)
{
  return memory_is_readable ((uintptr_t)&library->l_next) ? library->l_next : NULL;
}

static void
find_last_library (void)
{
  const struct link_map *next = _r_debug.r_map;

  for (int i = 0; next && i < MOST_LIBRARIES; i++) {
    last_library = next;
    next = next_library (next);
  }
}

static uintptr_t
parse_address (const char **text)
{
  uintptr_t address = 0;

  for (char digit; (digit = *(*text)++) >= '0';)
    address = address * 16 + (digit <= '9' ? digit - '0' : digit - 'a' + 10);
  return address;
}

/* Adds the line to LETTER, or to a new one, if it is about code. Returns the letter to go on with.
 */
static CalLetter *
add_line (CalLetter *letter, size_t length)
{
  const char *rest = line;
  Range range;

  range.start = parse_address (&rest);
  range.end = parse_address (&rest);
  if (rest[2] != 'x')
    return letter;
  if (n_ranges < MOST_RANGES)
    ranges[n_ranges++] = range;

  if (letter && letter_size + length > post_room ()) {
    post_send (letter);
    letter = NULL;
  }
  letter_size = letter ? letter_size : 0;
  if (!letter && !(letter = post_begin (CAL_LETTER_MAPS))) {
    is_stale = true;
    return NULL;
  }
  letter->maps.program = getauxval (AT_ENTRY);
  letter->maps.loader = _r_debug.r_brk;
  for (size_t i = 0; i < length; i++)
    ((char *)(letter + 1))[letter_size++] = line[i];
  letter->size = letter_size;
  return letter;
}

static void
read_maps (void)
{
  CalLetter *letter = NULL;
  size_t length = 0;

  is_stale = false;
  samples_since = 0;
  find_last_library ();

  int fd = syscall (SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return;
  n_ranges = 0;
  for (long size; (size = syscall (SYS_read, fd, chunk, sizeof chunk)) > 0;)
    for (long i = 0; i < size; i++) {
      length -= length == sizeof line;
      line[length++] = chunk[i];
      if (chunk[i] == '\n') {
        letter = add_line (letter, length);
        length = 0;
      }
    }
  syscall (SYS_close, fd);
  if (letter)
    post_send (letter);
}

static bool
is_known (uintptr_t pc)
{
  for (size_t i = 0; i < n_ranges; i++)
    if (pc >= ranges[i].start && pc < ranges[i].end)
      return true;
  return false;
}

void
maps_update (uintptr_t pc)
{
  if (atomic_exchange (&is_busy, true))
    return;

  bool is_due = ++samples_since >= pause_length;
  if (is_due && pause_length < LONGEST_PAUSE)
    pause_length *= 2;
  if (is_due || is_stale || (last_library && next_library (last_library))
      || (!is_incomplete && !is_known (pc))) {
    read_maps ();
    is_incomplete = !is_known (pc);
  }
  is_busy = false;
}

void
maps_send (void)
{
  read_maps ();
}

void
maps_after_fork (void)
{
  /* The parent may have ended, or run another program, before the collector hears of the fork. */
  is_stale = true;
  is_busy = false;
}

/* The next library can get the same addresses, and the same entry in the loader's list. */
EXPORT int
dlclose (void *handle)
{
  int result = originals ()->dlclose (handle);

  is_stale = true;
  return result;
}
