#include "injection.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#ifdef __x86_64__
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

/* The kernel's limits on a script's first line, and on scripts that run scripts. */
#define HEAD_SIZE 256
#define MOST_INTERPRETERS 5

typedef union {
  Elf64_Ehdr elf;
  char text[HEAD_SIZE + 1];
} Head;

CalFileId
cal_file_id (const char *path)
{
  struct stat status;

  return stat (path, &status) == 0 ? (CalFileId){ status.st_dev, status.st_ino } : (CalFileId){ 0 };
}

static bool
is_file (const char *path, CalFileId id)
{
  CalFileId found = cal_file_id (path);

  return found.inode == id.inode && found.device == id.device;
}

static int
find_loader (struct dl_phdr_info *program, size_t size, void *id)
{
  for (int i = 0; i < program->dlpi_phnum; i++)
    if (program->dlpi_phdr[i].p_type == PT_INTERP)
      *(CalFileId *)id = cal_file_id ((char *)(program->dlpi_addr + program->dlpi_phdr[i].p_vaddr));
  return 1;
}

void
cal_injection_init (CalInjection *self, const char *library, const char *mailbox)
{
  *self = (CalInjection){ 0 };
  memcpy (self->library, library, MIN (strcspn (library, ":"), sizeof self->library - 1));
  memcpy (self->mailbox, mailbox, strnlen (mailbox, sizeof self->mailbox - 1));
  self->library_id = cal_file_id (self->library);
  dl_iterate_phdr (find_loader, &self->loader_id);
}

static CalObstacle
check_elf (const CalInjection *self, int fd, const Elf64_Ehdr *header)
{
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != OWN_MACHINE)
    return CAL_OBSTACLE_OTHER_MACHINE;

  for (size_t i = 0; i < header->e_phnum; i++) {
    Elf64_Phdr segment;
    char loader[HEAD_SIZE] = "";

    if (pread (fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment)
        != sizeof segment)
      break;
    if (segment.p_type == PT_INTERP && pread (fd, loader, sizeof loader - 1, segment.p_offset) > 0)
      return is_file (loader, self->loader_id) ? CAL_OBSTACLE_NONE : CAL_OBSTACLE_OTHER_LIBC;
  }
  return CAL_OBSTACLE_STATIC;
}

static bool
gains_privileges (int fd, const struct stat *status)
{
  return (status->st_mode & S_ISUID && status->st_uid != getuid ())
         || (status->st_mode & S_ISGID && status->st_gid != getgid ())
         || (getuid () != 0 && fgetxattr (fd, "security.capability", NULL, 0) > 0);
}

/* PATH may lie in HEAD, which gets the file's first bytes. */
static CalObstacle
check_file (const CalInjection *self, const char *path, Head *head)
{
  CalObstacle obstacle = CAL_OBSTACLE_NONE;
  struct stat status;

  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode) || access (path, X_OK) != 0)
    return CAL_OBSTACLE_NO_FILE;

  int fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return errno == EACCES ? CAL_OBSTACLE_PRIVILEGED : CAL_OBSTACLE_OUT_OF_REACH;

  memset (head, 0, sizeof *head);
  if (read (fd, head, HEAD_SIZE) > 0 && memcmp (head->elf.e_ident, ELFMAG, SELFMAG) == 0) {
    if (gains_privileges (fd, &status))
      obstacle = CAL_OBSTACLE_PRIVILEGED;
    else if (status.st_ino != self->loader_id.inode || status.st_dev != self->loader_id.device)
      obstacle = check_elf (self, fd, &head->elf);
  }
  close (fd);
  return obstacle;
}

CalObstacle
cal_injection_check (const CalInjection *self, const char *path)
{
  Head head;

  for (int depth = 0; depth < MOST_INTERPRETERS; depth++) {
    CalObstacle obstacle = check_file (self, path, &head);

    if (obstacle != CAL_OBSTACLE_NONE)
      return obstacle;
    if (strncmp (head.text, "#!", 2) != 0)
      break;

    char *interpreter = head.text + 2 + strspn (head.text + 2, " \t");
    interpreter[strcspn (interpreter, " \t\n")] = '\0';
    path = interpreter;
  }

  /* The collector may be gone, and its number somebody else's. */
  return getuid () == geteuid () && getgid () == getegid () && access (self->library, R_OK) == 0
                 && is_file (self->library, self->library_id)
             ? CAL_OBSTACLE_NONE
             : CAL_OBSTACLE_OUT_OF_REACH;
}

static size_t
count_entries (char *const *environment)
{
  size_t n = 0;

  while (environment && environment[n])
    n++;
  return n;
}

static bool
has_prefix (const char *entry, const char *prefix)
{
  return strncmp (entry, prefix, strlen (prefix)) == 0;
}

char *
cal_environment_find (char *const *environment, const char *prefix)
{
  for (size_t i = count_entries (environment); i-- > 0;)
    if (has_prefix (environment[i], prefix))
      return environment[i] + strlen (prefix);
  return NULL;
}

size_t
cal_injection_size (char *const *environment)
{
  const char *others = cal_environment_find (environment, CAL_PRELOAD_PREFIX);

  return (count_entries (environment) + 3) * sizeof (char *) + sizeof CAL_PRELOAD_PREFIX
         + sizeof CAL_MAILBOX_PREFIX + sizeof (CalInjection) + (others ? strlen (others) : 0);
}

/* The loader obeys the last LD_PRELOAD, so the program's own can stay as it is. */
char **
cal_injection_apply (const CalInjection *self, char *const *environment, void *room)
{
  const char *others = cal_environment_find (environment, CAL_PRELOAD_PREFIX);
  size_t n = count_entries (environment);
  char **entries = room;
  char *text = (char *)(entries + n + 3);

  for (size_t i = 0; i < n; i++)
    entries[i] = environment[i];
  entries[n] = text;
  text = stpcpy (stpcpy (text, CAL_PRELOAD_PREFIX), self->library);
  if (others)
    text = stpcpy (stpcpy (text, ":"), others);
  entries[n + 1] = ++text;
  stpcpy (stpcpy (text, CAL_MAILBOX_PREFIX), self->mailbox);
  entries[n + 2] = NULL;
  return entries;
}

static void
remove_last (char **environment, const char *prefix)
{
  size_t n = count_entries (environment);

  for (size_t i = n; i-- > 0;)
    if (has_prefix (environment[i], prefix)) {
      memmove (environment + i, environment + i + 1, (n - i) * sizeof *environment);
      return;
    }
}

void
cal_injection_undo (char **environment)
{
  size_t n = count_entries (environment);
  char *ours = cal_environment_find (environment, CAL_PRELOAD_PREFIX);
  const char *others = ours ? strchr (ours, ':') : NULL;

  remove_last (environment, CAL_MAILBOX_PREFIX);
  remove_last (environment, CAL_PRELOAD_PREFIX);

  /* A shell keeps only one of two entries with the same name. */
  if (others && !cal_environment_find (environment, CAL_PRELOAD_PREFIX)) {
    memmove (ours, others + 1, strlen (others + 1) + 1);
    environment[n - 2] = ours - strlen (CAL_PRELOAD_PREFIX);
  } else if (ours) {
    /* Some runtimes look for the auxiliary vector right after the environment. */
    environment[n - 1] = (char *)AT_IGNORE;
  }
}
