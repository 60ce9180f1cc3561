#include "symbols/jit-map.h"

#include "symbols/elf-file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
  guint64 start, end;
  char name[];
} Entry;

struct CalJitMap {
  gint64 pid;
  uid_t owner; /* of the process */
  FILE *file;  /* kept open, as the program may delete it */
  GTree *entries;
};

/* Entries that overlap are equal, and so the tree holds none that do. */
static int
compare_entries (gconstpointer a, gconstpointer b, gpointer data)
{
  const Entry *left = a, *right = b;

  return left->end <= right->start ? -1 : left->start >= right->end;
}

static void
open_map (CalJitMap *self)
{
  g_autofree char *path = g_strdup_printf ("/tmp/perf-%" G_GINT64_FORMAT ".map", self->pid);
  struct stat status;
  int fd = cal_open_regular (path, O_NOFOLLOW, &status);

  /* Anyone can put a file there. */
  if (fd >= 0 && (status.st_uid == self->owner || status.st_uid == geteuid ()))
    self->file = fdopen (fd, "r");
  if (fd >= 0 && !self->file)
    close (fd);
}

CalJitMap *
cal_jit_map_new (gint64 pid)
{
  CalJitMap *self = g_new0 (CalJitMap, 1);
  g_autofree char *process = g_strdup_printf ("/proc/%" G_GINT64_FORMAT, pid);
  struct stat status;

  self->pid = pid;
  self->owner = stat (process, &status) == 0 ? status.st_uid : geteuid ();
  self->entries = g_tree_new_full (compare_entries, NULL, g_free, NULL);
  open_map (self);
  return self;
}

void
cal_jit_map_free (CalJitMap *self)
{
  if (self->file)
    fclose (self->file);
  g_tree_unref (self->entries);
  g_free (self);
}

/* Reads "START SIZE name", with hexadecimal numbers. */
static void
add_line (CalJitMap *self, char *line)
{
  char *name;
  guint64 start = g_ascii_strtoull (line, &name, 16);
  guint64 end = start + g_ascii_strtoull (name, &name, 16);

  if (end <= start || *name != ' ' || !*g_strstrip (name))
    return;

  gsize size = strlen (name) + 1;
  Entry *entry = g_malloc (sizeof (Entry) + size);

  entry->start = start;
  entry->end = end;
  memcpy (entry->name, name, size);
  while (g_tree_remove (self->entries, entry))
    ; /* new code has taken the place of old */
  g_tree_insert (self->entries, entry, entry);
}

void
cal_jit_map_update (CalJitMap *self)
{
  char line[4096];

  if (!self->file)
    open_map (self);
  if (!self->file)
    return;
  clearerr (self->file);
  while (fgets (line, sizeof line, self->file)) {
    if (feof (self->file)) { /* half written: leave it for next time */
      fseek (self->file, -(long)strlen (line), SEEK_CUR);
      return;
    }
    add_line (self, line);
  }
}

const char *
cal_jit_map_find (CalJitMap *self, guint64 address)
{
  Entry wanted = { address, address + 1 };
  const Entry *entry = g_tree_lookup (self->entries, &wanted);

  return entry ? entry->name : NULL;
}
