#include "collect/proc.h"

#include "model/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first version of the kernel's struct pidfd_info, which older headers lack. */
typedef struct {
  guint64 mask;
  guint64 cgroup;
  guint32 ids[11];
  gint32 exit_status;
} PidfdInfo;

#define MOST_EMPTY_ARGUMENTS 3

#define GET_PIDFD_INFO _IOWR (0xFF, 11, PidfdInfo)
#define PIDFD_HAS_EXIT (1U << 3)

char *
cal_proc_text (const char *format, ...)
{
  va_list arguments;
  char *text = NULL;

  va_start (arguments, format);
  g_autofree char *path = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_file_get_contents (path, &text, NULL, NULL);
  return text;
}

/* The number after the Nth space. */
static gint64
field (const char *text, guint n)
{
  while (text && n-- > 0)
    text = strchr (text + 1, ' ');
  return text ? g_ascii_strtoll (text, NULL, 10) : 0;
}

static gint64
from_ticks (gint64 ticks)
{
  return ticks * (CAL_SECOND / sysconf (_SC_CLK_TCK));
}

gint64
cal_proc_number (const char *text, const char *key)
{
  const char *found = text ? strstr (text, key) : NULL;

  return found ? g_ascii_strtoll (found + strlen (key), NULL, 10) : CAL_ABSENT;
}

gboolean
cal_proc_read (int pid, CalProcEntry *entry)
{
  g_autofree char *text = cal_proc_text ("/proc/%d/stat", pid);
  const char *rest = text ? strrchr (text, ')') : NULL; /* the name can hold anything */

  if (rest)
    *entry = (CalProcEntry){
      .pid = pid,
      .ppid = field (rest, 2),
      .state = rest[1] ? rest[2] : 0,
      .usage.user = from_ticks (field (rest, 12) + field (rest, 14)),
      .usage.system = from_ticks (field (rest, 13) + field (rest, 15)),
      .own_usage = { from_ticks (field (rest, 12)), from_ticks (field (rest, 13)) },
      .minor_faults = field (rest, 8) + field (rest, 9),
      .major_faults = field (rest, 10) + field (rest, 11),
    };
  return rest != NULL;
}

GArray *
cal_proc_list (void)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CalProcEntry));
  g_autoptr (GDir) entries = g_dir_open ("/proc", 0, NULL);
  CalProcEntry entry;

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    if (g_ascii_isdigit (*name) && cal_proc_read (g_ascii_strtoll (name, NULL, 10), &entry))
      g_array_append_val (list, entry);
  return list;
}

GArray *
cal_proc_threads (int pid)
{
  GArray *tids = g_array_new (FALSE, FALSE, sizeof (int));
  g_autofree char *path = g_strdup_printf ("/proc/%d/task", pid);
  g_autoptr (GDir) entries = g_dir_open (path, 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    g_array_append_vals (tids, &(int){ g_ascii_strtoll (name, NULL, 10) }, 1);
  return tids;
}

char *
cal_proc_link (int pid, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);

  return g_file_read_link (path, NULL);
}

void
cal_proc_mappings (int pid, CalMappingHandler handler, gpointer data)
{
  g_autofree char *text = cal_proc_text ("/proc/%d/maps", pid);

  if (text)
    cal_parse_mappings (text, handler, data);
}

void
cal_parse_mappings (const char *text, CalMappingHandler handler, gpointer data)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  for (char **line = lines; *line; line++) {
    g_auto (GStrv) fields = g_strsplit (*line, " ", 6);
    CalPmuMapping mapping = { 0 };
    char *end;

    if (g_strv_length (fields) < 6 || !strchr (fields[0], '-') || !strchr (fields[3], ':'))
      continue;
    mapping.start = g_ascii_strtoull (fields[0], &end, 16);
    mapping.size = g_ascii_strtoull (end + 1, NULL, 16) - mapping.start;
    mapping.protection = (strchr (fields[1], 'r') ? PROT_READ : 0)
                         | (strchr (fields[1], 'w') ? PROT_WRITE : 0)
                         | (strchr (fields[1], 'x') ? PROT_EXEC : 0);
    mapping.offset = g_ascii_strtoull (fields[2], NULL, 16);
    mapping.major = g_ascii_strtoull (fields[3], &end, 16);
    mapping.minor = g_ascii_strtoull (end + 1, NULL, 16);
    mapping.inode = g_ascii_strtoull (fields[4], NULL, 10);
    mapping.path = g_strchug (fields[5]);
    handler (&mapping, data);
  }
}

char *
cal_proc_command (int pid, const char *executable)
{
  gsize size = 0;
  g_autofree char *path = g_strdup_printf ("/proc/%d/cmdline", pid);
  g_autofree char *words = NULL;
  g_autofree char *running = g_file_get_contents (path, &words, &size, NULL) && size > 0
                                 ? cal_proc_link (pid, "exe")
                                 : NULL;

  if (!running || g_strcmp0 (running, executable) != 0)
    return NULL;

  /* A server that gives itself a title fills the rest with zeros. */
  gsize used = size;
  while (used > 1 && words[used - 1] == '\0')
    used--;
  if (size - used > MOST_EMPTY_ARGUMENTS + 1)
    size = used;

  g_autoptr (GPtrArray) argv = g_ptr_array_new ();
  for (char *word = words; word < words + size; word += strlen (word) + 1)
    g_ptr_array_add (argv, word);
  g_ptr_array_add (argv, NULL);
  return cal_format_command ((const char *const *)argv->pdata);
}

gint64
cal_proc_thread_time (int pid, int tid)
{
  g_autofree char *text = cal_proc_text ("/proc/%d/task/%d/schedstat", pid, tid);

  return text ? field (text, 0) : CAL_ABSENT;
}

char
cal_proc_thread_state (int pid, int tid)
{
  g_autofree char *text = cal_proc_text ("/proc/%d/task/%d/stat", pid, tid);
  const char *rest = text ? strrchr (text, ')') : NULL;

  return rest && rest[1] ? rest[2] : 0;
}

gint64
cal_proc_stolen_time (void)
{
  g_autofree char *text = cal_proc_text ("/proc/stat");

  return from_ticks (field (text, 9)); /* two spaces follow "cpu" */
}

gint64
cal_proc_busy_time (void)
{
  static const guint busy_fields[] = { 2, 3, 4, 7, 8, 9 };
  g_autofree char *text = cal_proc_text ("/proc/stat");
  gint64 time = 0;

  for (guint i = 0; i < G_N_ELEMENTS (busy_fields); i++)
    time += from_ticks (field (text, busy_fields[i]));
  return time;
}

/* The file is slow to read whole on a large machine. */
char *
cal_proc_processor (void)
{
  FILE *file = fopen ("/proc/cpuinfo", "re");
  char line[256], *model = NULL;

  if (!file)
    return NULL;
  while (!model && fgets (line, sizeof line, file))
    if (g_str_has_prefix (line, "model name") && strchr (line, ':'))
      model = g_strdup (g_strstrip (strchr (line, ':') + 1));
  fclose (file);
  return model;
}

gboolean
cal_proc_can_spare (int fd)
{
  struct rlimit limit;

  return getrlimit (RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd <= limit.rlim_cur / 2;
}

int
cal_proc_watch (int pid)
{
  int fd = syscall (SYS_pidfd_open, pid, 0);

  if (fd >= 0 && !cal_proc_can_spare (fd))
    close (g_steal_fd (&fd));
  return fd;
}

CalExitState
cal_proc_exit_status (int watch, int *status)
{
  PidfdInfo info = { .mask = PIDFD_HAS_EXIT };

  if (ioctl (watch, GET_PIDFD_INFO, &info) != 0)
    return CAL_EXIT_UNTOLD;
  *status = info.exit_status;
  return info.mask & PIDFD_HAS_EXIT ? CAL_EXIT_KNOWN : CAL_EXIT_NOT_YET;
}
