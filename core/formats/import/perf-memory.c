#include "collect/loads.h"
#include "formats/import/perf-parts.h"

/* What data a sample touched. */

typedef struct {
  CalId process;
  guint64 start, end;
  CalObjectKind kind;
  char name[]; /* empty if it has none */
} Region;

static int
compare_regions (gconstpointer a, gconstpointer b, gpointer data)
{
  const Region *left = a, *right = b;

  if (left->process != right->process)
    return left->process < right->process ? -1 : 1;
  return (left->start > right->start) - (left->start < right->start);
}

GTree *
cal_perf_regions_new (void)
{
  return g_tree_new_full (compare_regions, NULL, g_free, NULL);
}

static CalId
task_process (const CalPerfRun *self, CalTask task)
{
  return CAL_AT (self->run->threads, CalThread, task.thread)->process;
}

void
cal_perf_take_data_mapping (CalPerfRun *self, const CalPmuRecord *record)
{
  const char *path = record->mapping.path;
  CalObjectKind kind = g_str_has_prefix (path, "[stack") ? CAL_OBJECT_STACK
                       : g_str_equal (path, "[heap]")    ? CAL_OBJECT_HEAP
                       : cal_mapping_is_file (path)      ? CAL_OBJECT_MAPPED_FILE
                                                         : CAL_OBJECT_OTHER_MEMORY;
  const char *name = kind == CAL_OBJECT_MAPPED_FILE    ? path
                     : kind == CAL_OBJECT_OTHER_MEMORY ? "[anonymous]"
                                                       : "";
  Region *region = g_malloc (sizeof *region + strlen (name) + 1);

  *region = (Region){ task_process (self, cal_tracker_task (self->tracker, record)),
                      record->mapping.start, record->mapping.start + record->mapping.size, kind };
  memcpy (region->name, name, strlen (name) + 1);

  /* Older ones that start inside it are gone. */
  for (GTreeNode *node; (node = g_tree_lower_bound (self->regions, region));) {
    const Region *old = g_tree_node_key (node);

    if (old->process != region->process || old->start >= region->end)
      break;
    g_tree_remove (self->regions, old);
  }
  g_tree_insert (self->regions, region, NULL);
}

/* A forked process has its parent's memory too. */
static const Region *
find_region (const CalPerfRun *self, CalId process, guint64 address)
{
  for (guint depth = 0; process != CAL_NONE && depth < 8; depth++) {
    const CalProcess *entry = CAL_AT (self->run->processes, CalProcess, process);
    GTreeNode *above = g_tree_upper_bound (self->regions, &(Region){ process, address });
    GTreeNode *node = above ? g_tree_node_previous (above) : g_tree_node_last (self->regions);
    const Region *region = node ? g_tree_node_key (node) : NULL;

    if (region && region->process == process && address < region->end)
      return region;
    process = entry->origin == CAL_ORIGIN_FORK ? entry->parent : CAL_NONE;
  }
  return NULL;
}

static CalId
add_object (CalPerfRun *self, CalObjectKind kind, const char *name)
{
  g_autofree char *key = g_strdup_printf ("%d %s", kind, name);
  gpointer known;

  if (g_hash_table_lookup_extended (self->objects, key, NULL, &known))
    return GPOINTER_TO_UINT (known);

  CalId id = cal_run_add_object (self->run, kind, *name ? name : NULL);
  g_hash_table_insert (self->objects, g_steal_pointer (&key), GUINT_TO_POINTER (id));
  return id;
}

static CalId
find_object (CalPerfRun *self, guint64 address, CalTask task)
{
  CalFrame place;

  if ((gint64)address <= 0)
    return add_object (self, CAL_OBJECT_OTHER_MEMORY, address ? "[kernel]" : "[unknown]");
  if (task.space && cal_address_space_find_data (task.space, address, &place)) {
    const char *variable = cal_namer_find_variable (cal_perf_namer (self), place, &(guint64){ 0 });
    g_autofree char *unnamed
        = variable ? NULL
                   : g_strdup_printf ("[unnamed data in %s]",
                                      CAL_AT (self->run->modules, CalModule, place.module)->name);

    return add_object (self, CAL_OBJECT_GLOBAL, variable ? variable : unnamed);
  }

  const Region *region = find_region (self, task_process (self, task), address);
  return region ? add_object (self, region->kind, region->name)
                : add_object (self, CAL_OBJECT_OTHER_MEMORY, "[unknown]");
}

CalId
cal_perf_add_subject (CalPerfRun *self, const CalPmuSample *sample, CalTask task)
{
  CalSubject subject = cal_load_subject (sample);

  if (!sample->address && !subject.latency && !subject.level)
    return CAL_NO_SUBJECT;
  subject.object = find_object (self, sample->address, task);
  return cal_run_add_subject (self->run, subject);
}
