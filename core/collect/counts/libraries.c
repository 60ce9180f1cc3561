#include "collect/counts/counts.h"

#include "collect/module-choice.h"
#include "pmu-event.h"

#include <glib/gi18n.h>
#include <unistd.h>

/* Makes a plan for each file that processes map, and knows where each process has what. */

typedef struct {
  guint64 address;
  CalPmuMapping mapping; /* owns its path */
} Search;

void
cal_library_free (CalLibrary *self)
{
  g_clear_pointer (&self->plan, cal_plan_free);
  g_free (self);
}

CalId
cal_library_stack (const CalLibrary *self, CalRun *run, guint function)
{
  guint64 address = CAL_AT (self->plan->functions, CalPlannedFunction, function)->address;

  return cal_run_add_node (run, CAL_NONE, cal_run_add_frame (run, self->module, address));
}

CalLoaded *
cal_space_find (const CalSpace *self, guint64 address)
{
  for (guint i = 0; i < self->loaded->len; i++) {
    CalLoaded *loaded = CAL_AT (self->loaded, CalLoaded, i);

    if (address - loaded->text < loaded->library->plan->text_size)
      return loaded;
  }
  return NULL;
}

static void
match_mapping (const CalPmuMapping *mapping, gpointer data)
{
  Search *search = data;

  if (search->address - mapping->start < mapping->size) {
    search->mapping = *mapping;
    search->mapping.path = g_strdup (mapping->path);
  }
}

static void
make_plan (CalCounting *self, CalLibrary *library, CalMappedKind kind)
{
  CalRecording *recording = self->recording;
  int fd = cal_images_origin (recording->images, library->module).fd;
  const char *path = CAL_AT (recording->run->modules, CalModule, library->module)->path;
  CalPlanRequest request = {
    library->is_chosen ? self->kind : CAL_PROBE_NOTHING,
    library->first_counter,
    kind == CAL_MAPPED_LOADER || kind == CAL_MAPPED_STATIC_PROGRAM,
    self->search,
  };

  g_mutex_unlock (&recording->lock);

  CalPlan *plan = fd < 0 ? NULL : cal_plan_new (fd, path, &request);
  const GByteArray *bytes = plan ? plan->bytes : NULL;
  guint64 offset = bytes ? cal_office_allocate (self->office, bytes->len) : 0;

  if (offset
      && pwrite (cal_office_fd (self->office), bytes->data, bytes->len, offset) != bytes->len)
    offset = 0;
  g_mutex_lock (&recording->lock);
  library->plan = plan;
  library->offset = offset;
  library->was_refused = bytes && !offset;
  self->n_counters += plan ? plan->functions->len : 0;
}

static CalLibrary *
find_library (CalCounting *self, const CalQuestion *question, const CalPmuMapping *mapping)
{
  static const CalImageRole roles[] = {
    [CAL_MAPPED_LIBRARY] = CAL_ROLE_LIBRARY,
    [CAL_MAPPED_PROGRAM] = CAL_ROLE_PROGRAM,
    [CAL_MAPPED_STATIC_PROGRAM] = CAL_ROLE_PROGRAM,
    [CAL_MAPPED_LOADER] = CAL_ROLE_LOADER,
  };
  CalRecording *recording = self->recording;
  CalMappedKind kind = MIN (question->mapped, CAL_MAPPED_LOADER);
  CalPmuRecord record = { PERF_RECORD_MMAP2, .pid = question->pid, .tid = question->tid,
                          .time = cal_pmu_now (), .mapping = *mapping };
  CalImage *image = cal_images_open (recording->images, &record, roles[kind]);
  CalId module = image ? cal_image_module (image) : CAL_NONE;

  cal_image_unref (image);
  if (module == CAL_NONE)
    return NULL;
  for (guint i = 0; i < self->libraries->len; i++)
    if (((CalLibrary *)self->libraries->pdata[i])->module == module)
      return self->libraries->pdata[i];

  CalLibrary *library = g_new (CalLibrary, 1);

  *library = (CalLibrary){
    module,
    .first_counter = self->n_counters,
    .is_chosen = cal_module_is_counted (recording->spec->settings,
                                        CAL_AT (recording->run->modules, CalModule, module),
                                        roles[kind], self->kind == CAL_PROBE_REACHED),
  };
  make_plan (self, library, kind);
  g_ptr_array_add (self->libraries, library);
  return library;
}

static gboolean
overlaps (guint64 a, guint64 a_size, guint64 b, guint64 b_size)
{
  return a < b + b_size && b < a + a_size;
}

/* The return addresses that were counted so far belong to what was there before. */
static void
make_room (CalCounting *self, CalSpace *space, const CalLoaded *fresh)
{
  for (guint i = space->loaded->len; i-- > 0;) {
    const CalLoaded *old = CAL_AT (space->loaded, CalLoaded, i);

    if (!overlaps (old->text, old->library->plan->text_size, fresh->text,
                   fresh->library->plan->text_size))
      continue;
    if (self->kind == CAL_PROBE_ARCS
        && (old->library != fresh->library || old->text != fresh->text))
      cal_counting_harvest (self, space);
    g_array_remove_index (space->loaded, i);
  }
}

void
cal_counting_give_plan (CalCounting *self, CalQuestion *question, gboolean is_proven)
{
  CalSpace *space = cal_counting_space (self, question->space);
  Search search = { question->address };

  if (space && is_proven)
    cal_proc_mappings (question->tid, match_mapping, &search);

  g_autofree char *path = (char *)search.mapping.path;
  const CalPmuMapping *mapping = &search.mapping;
  CalLibrary *library = path ? find_library (self, question, mapping) : NULL;
  const CalPlan *plan = library ? library->plan : NULL;

  self->n_unreadable += !library;
  if (!plan || plan->text_offset < mapping->offset
      || plan->text_offset + plan->text_size > mapping->offset + mapping->size)
    return;

  CalLoaded loaded = { library, mapping->start + plan->text_offset - mapping->offset };

  make_room (self, space, &loaded);
  g_array_prepend_val (space->loaded, loaded);
  question->retires = plan->takes_segment;
  question->address = loaded.text;
  question->offset = library->offset;
  question->size = library->offset ? plan->bytes->len : 0;
}

/* Samples of no weight say which functions could not be counted and, for coverage, which could. */
static void
list_functions (CalCounting *self, const CalLibrary *library)
{
  CalRun *run = self->recording->run;
  g_autoptr (GHashTable) subjects = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < library->plan->functions->len; i++) {
    const char *obstacle = CAL_AT (library->plan->functions, CalPlannedFunction, i)->obstacle;
    CalId subject = GPOINTER_TO_UINT (g_hash_table_lookup (subjects, obstacle));

    if (obstacle && subject == CAL_NO_SUBJECT) {
      subject = cal_run_add_subject (
          run, (CalSubject){ cal_run_add_object (run, CAL_OBJECT_NOT_COUNTED, _ (obstacle)),
                             CAL_NONE, CAL_NONE });
      g_hash_table_insert (subjects, (gpointer)obstacle, GUINT_TO_POINTER (subject));
    }
    if (obstacle || self->kind == CAL_PROBE_REACHED)
      cal_run_add_sample (run, (CalSample){ CAL_ABSENT, 0, cal_library_stack (library, run, i), 0,
                                            CAL_NO_CPU, self->metric, subject });
  }
}

void
cal_counting_note_patched (CalCounting *self, const CalQuestion *question)
{
  CalSpace *space = cal_counting_space (self, question->space);
  CalLoaded *loaded = space ? cal_space_find (space, question->address) : NULL;

  if (!loaded || !loaded->library->offset)
    return;

  CalLibrary *library = loaded->library;

  loaded->stubs = question->stubs;
  library->was_refused |= !loaded->stubs;
  if (!loaded->stubs)
    return;
  if (!g_ptr_array_find (space->libraries, library, NULL))
    g_ptr_array_add (space->libraries, library);
  if (!library->is_listed)
    list_functions (self, library);
  library->is_listed = TRUE;
}
