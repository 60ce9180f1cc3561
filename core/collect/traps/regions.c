#include "collect/traps/regions.h"

#include "collect/proc.h"

#include <sys/mman.h>

#define LARGEST_GUARD ((guint64)1 << 20)
#define NEAR_STACK_POINTER 256

/* Scripts match the names in brackets, so they are not translated. */
#define ANONYMOUS "[anonymous mappings]"

typedef struct {
  guint64 start, end;
  CalObjectKind kind;
  const char *name; /* in the texts; or NULL */
  gboolean is_guard;
  CalId subject; /* made on first use */
} Region;

struct CalRegions {
  CalRecording *recording;
  GPtrArray *spaces; /* for each process, NULL or a GTree of Region; none overlap */
  GStringChunk *texts;
  CalIndexMap subjects; /* by name and kind */
  gboolean has_gaps;    /* records were lost */
};

static int
compare_regions (gconstpointer a, gconstpointer b, gpointer data)
{
  guint64 first = ((const Region *)a)->end, second = ((const Region *)b)->end;

  return (first > second) - (first < second);
}

static void
insert (GTree *space, Region region)
{
  Region *copy = g_memdup2 (&region, sizeof region);

  g_tree_insert (space, copy, copy);
}

/* The first region that ends above ADDRESS, or NULL. */
static Region *
search (GTree *space, guint64 address)
{
  GTreeNode *node = g_tree_upper_bound (space, &(Region){ .end = address });

  return node ? g_tree_node_value (node) : NULL;
}

static Region *
find (GTree *space, guint64 address)
{
  Region *region = search (space, address);

  return region && region->start <= address ? region : NULL;
}

static Region
classify (CalRegions *self, const char *path)
{
  static const char *const shared[] = { "/dev/zero", "/SYSV", "/memfd:", "/dev/shm/" };
  gsize cut = g_str_has_suffix (path, CAL_DELETED) ? strlen (CAL_DELETED) : 0;
  g_autofree char *name = g_strndup (path, strlen (path) - cut);
  CalObjectKind kind = *path == '/' ? CAL_OBJECT_MAPPED_FILE : CAL_OBJECT_OTHER_MEMORY;

  if (g_str_equal (path, "[stack]"))
    return (Region){ .kind = CAL_OBJECT_STACK };
  if (g_str_equal (path, "[heap]"))
    return (Region){ .kind = CAL_OBJECT_HEAP };

  /* Large blocks from malloc(), its other threads' arenas, and all of other allocators. */
  if (!*path || g_str_equal (path, "//anon") || g_str_has_prefix (path, "/anon_hugepage")
      || g_str_has_prefix (path, "[anon:"))
    return (Region){ .kind = CAL_OBJECT_HEAP,
                     .name = g_string_chunk_insert_const (self->texts, ANONYMOUS) };

  for (guint i = 0; i < G_N_ELEMENTS (shared); i++)
    if (g_str_has_prefix (path, shared[i]))
      kind = CAL_OBJECT_OTHER_MEMORY;
  return (Region){ .kind = kind,
                   .name = g_string_chunk_insert_const (
                       self->texts, g_str_equal (name, "/dev/zero") ? "[shared memory]" : name) };
}

static void
map (CalRegions *self, GTree *space, const CalPmuMapping *mapping)
{
  Region fresh = classify (self, mapping->path), *old;

  fresh.start = mapping->start;
  fresh.end = mapping->start + mapping->size;
  fresh.is_guard = mapping->protection == PROT_NONE;
  while ((old = search (space, fresh.start)) && old->start < fresh.end) {
    Region below = *old;

    if (old->end > fresh.end)
      old->start = fresh.end;
    else
      g_tree_remove (space, old);
    below.end = fresh.start;
    if (below.start < below.end)
      insert (space, below);
  }
  insert (space, fresh);
}

typedef struct {
  CalRegions *regions;
  GTree *space;
} Mapper;

static void
map_existing (const CalPmuMapping *mapping, gpointer data)
{
  const Mapper *mapper = data;

  map (mapper->regions, mapper->space, mapping);
}

static gboolean
copy_region (gpointer key, gpointer region, gpointer space)
{
  insert (space, *(Region *)region);
  return FALSE;
}

static GTree *
find_space (CalRegions *self, CalId id)
{
  const CalProcess *process = CAL_AT (self->recording->run->processes, CalProcess, id);

  if (id >= self->spaces->len)
    g_ptr_array_set_size (self->spaces, id + 1);
  if (self->spaces->pdata[id])
    return self->spaces->pdata[id];

  GTree *space = self->spaces->pdata[id] = g_tree_new_full (compare_regions, NULL, NULL, g_free);

  if (process->origin == CAL_ORIGIN_ATTACH)
    cal_proc_mappings (process->pid, map_existing, &(Mapper){ self, space });
  else if (process->origin == CAL_ORIGIN_FORK && process->parent != CAL_NONE)
    g_tree_foreach (find_space (self, process->parent), copy_region, space);
  return space;
}

static CalId
process_of (const CalRegions *self, CalId thread)
{
  return CAL_AT (self->recording->run->threads, CalThread, thread)->process;
}

static void
space_free (gpointer space)
{
  if (space)
    g_tree_unref (space);
}

static void
on_sideband (const CalPmuRecord *record, gpointer data)
{
  CalRegions *self = data;

  if (record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT
      && record->type != PERF_RECORD_COMM && record->type != PERF_RECORD_MMAP2)
    return;

  CalId id = process_of (self, cal_tracker_task (self->recording->tracker, record).thread);
  const CalProcess *process = CAL_AT (self->recording->run->processes, CalProcess, id);
  GTree *space = find_space (self, id);

  if (record->type == PERF_RECORD_MMAP2)
    map (self, space, &record->mapping);
  if (process->origin == CAL_ORIGIN_EXEC && process->parent != CAL_NONE)
    g_clear_pointer (&self->spaces->pdata[process->parent], space_free);
  if (process->end != CAL_ABSENT)
    g_clear_pointer (&self->spaces->pdata[id], space_free);
}

CalRegions *
cal_regions_new (CalRecording *recording)
{
  CalRegions *self = g_new (CalRegions, 1);

  *self = (CalRegions){ recording, g_ptr_array_new_with_free_func (space_free),
                        g_string_chunk_new (1024) };
  cal_recording_listen (recording, on_sideband, self);
  return self;
}

void
cal_regions_free (CalRegions *self)
{
  g_ptr_array_unref (self->spaces);
  g_string_chunk_free (self->texts);
  cal_index_map_clear (&self->subjects);
  g_free (self);
}

void
cal_regions_apply (CalRegions *self, const CalPmuRecord *record)
{
  self->has_gaps |= record->type == PERF_RECORD_LOST;
  if (record->type == PERF_RECORD_MMAP2) {
    CalId thread = cal_tracker_task (self->recording->tracker, record).thread;

    map (self, find_space (self, process_of (self, thread)), &record->mapping);
  }
}

static CalId
subject_of (CalRegions *self, Region *region)
{
  CalRun *run = self->recording->run;
  guint64 name = GPOINTER_TO_SIZE (region->name);

  if (region->subject == CAL_NO_SUBJECT)
    region->subject = cal_index_map_find (&self->subjects, name, region->kind);
  if (region->subject == CAL_NONE) {
    CalSubject subject
        = { cal_run_add_object (run, region->kind, region->name), CAL_NONE, CAL_NONE };

    region->subject = cal_index_map_intern (&self->subjects, name, region->kind,
                                            cal_run_add_subject (run, subject));
  }
  return region->subject;
}

/* A thread's stack is anonymous memory like any other, but for the guard below it. The stack of a
 * coroutine can be in the heap, and is known only near the stack pointer. */
static gboolean
is_on_stack (GTree *space, const Region *region, guint64 address, guint64 stack_pointer)
{
  if (region->kind != CAL_OBJECT_HEAP || stack_pointer < region->start
      || stack_pointer >= region->end)
    return FALSE;

  const Region *below = find (space, region->start - 1);

  return address + NEAR_STACK_POINTER - stack_pointer < (guint64)2 * NEAR_STACK_POINTER
         || (below && below->is_guard && below->end - below->start <= LARGEST_GUARD);
}

CalId
cal_regions_subject (CalRegions *self, CalId thread, guint64 address, guint64 stack_pointer)
{
  GTree *space = find_space (self, process_of (self, thread));
  Region *region = find (space, address), other = { .kind = CAL_OBJECT_OTHER_MEMORY };

  /* The kernel tells of every mapping but what mremap() makes, which is realloc()'s way. */
  if (!region && !self->has_gaps)
    other = classify (self, "");
  else if (region && is_on_stack (space, region, address, stack_pointer))
    other.kind = CAL_OBJECT_STACK;
  else if (region)
    return subject_of (self, region);
  return subject_of (self, &other);
}
