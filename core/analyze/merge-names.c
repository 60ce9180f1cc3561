#include "analyze/merge-parts.h"

/* Builds of a module keep their own frames, machine code and source texts, since an address or a
 * line means something else in each. Their functions are shared, so that costs add up by name. */

typedef struct {
  CalId build; /* the module that frames and code belong to */
  CalId named; /* the first module of the same name, which functions belong to */
} Mapping;

static Mapping
add_module (CalMerger *self, const CalRun *run, CalId id)
{
  const CalModule *module = CAL_AT (run->modules, CalModule, id);
  GArray *modules = self->run->modules;

  /* Addresses in code that has no file hold for one run only. */
  gboolean has_file = module->kind == CAL_MODULE_PROGRAM || module->kind == CAL_MODULE_LIBRARY;
  if (id <= CAL_KERNEL_MODULE)
    return (Mapping){ id, id };

  Mapping mapping = {
    cal_merger_intern (self, modules->len, "build %s\n%s\n%s %ld", module->name,
                       module->build_id ? module->build_id : "", has_file ? "" : run->info->uuid,
                       (long)(has_file ? module->modified : id)),
    cal_merger_intern (self, modules->len, "module %s", module->name),
  };
  if (mapping.build == modules->len) {
    cal_run_add_module (self->run, module->kind, module->name, module->path);
    cal_set_text (&CAL_AT (modules, CalModule, mapping.build)->build_id, module->build_id);
    CAL_AT (modules, CalModule, mapping.build)->modified = module->modified;
    if (has_file && mapping.named != mapping.build && !self->mixed_module
        && mapping.named < self->n_earlier_modules)
      self->mixed_module = g_strdup (module->name);
  }
  return mapping;
}

static Mapping *
add_files (CalMerger *self, const CalNames *from)
{
  CalNames *names = self->run->names;
  Mapping *files = g_new0 (Mapping, from->files->len);
  g_autofree const CalSourceSnapshot **snapshots
      = g_new0 (const CalSourceSnapshot *, from->files->len);

  for (guint i = 0; i < from->sources->len; i++)
    snapshots[CAL_AT (from->sources, CalSourceSnapshot, i)->file]
        = CAL_AT (from->sources, CalSourceSnapshot, i);
  for (CalId id = 0; id < from->files->len; id++) {
    const CalSourceSnapshot *snapshot = snapshots[id];
    guint n_files = names->files->len;
    CalId first = cal_names_add_file (names, cal_names_file (from, id));
    CalId version = cal_merger_intern (self, n_files, "file %u %d %s", first,
                                       snapshot ? (int)snapshot->state : -1,
                                       snapshot && snapshot->text ? snapshot->text->hash : "");

    files[id] = (Mapping){ version, first };
    if (version == names->files->len)
      g_array_append_vals (names->files, &(const char *){ cal_names_file (names, first) }, 1);
    if (version == n_files && snapshot)
      g_array_append_vals (
          names->sources,
          &(CalSourceSnapshot){ version, snapshot->state,
                                snapshot->text ? cal_blob_ref (snapshot->text) : NULL },
          1);
  }
  return files;
}

static CalId *
add_locations (CalMerger *self, const CalNames *from, const Mapping *modules)
{
  CalNames *names = self->run->names;
  g_autofree Mapping *files = add_files (self, from);
  g_autofree CalId *functions = g_new0 (CalId, from->functions->len);
  CalId *locations = g_new0 (CalId, from->locations->len);

  for (CalId id = 0; id < from->functions->len; id++) {
    const CalFunction *function = cal_names_function (from, id);

    functions[id] = cal_names_add_function (
        names, modules[function->module].named, function->name,
        function->file == CAL_NONE ? CAL_NONE : files[function->file].named, function->line);
  }
  for (CalId id = 0; id < from->locations->len; id++) {
    CalLocation location = *cal_names_location (from, id);

    location.function = functions[location.function];
    if (location.file != CAL_NONE)
      location.file = files[location.file].build;
    if (location.inlined_into != CAL_NONE)
      location.inlined_into = locations[location.inlined_into];
    locations[id] = cal_names_add_location (names, location);
  }
  return locations;
}

static void
add_code (CalMerger *self, const CalNames *from, const Mapping *modules)
{
  GArray *all = self->run->names->code;

  for (guint i = 0; i < from->code->len; i++) {
    CalCodeSnapshot code = *CAL_AT (from->code, CalCodeSnapshot, i);

    code.module = modules[code.module].build;
    if (cal_merger_intern (self, all->len, "code %u %" G_GUINT64_FORMAT, code.module, code.address)
        == all->len) {
      cal_blob_ref (code.code);
      g_array_append_val (all, code);
    }
  }
}

CalId *
cal_merger_add_frames (CalMerger *self, const CalRun *run)
{
  CalRun *merged = self->run;
  g_autofree Mapping *modules = g_new0 (Mapping, run->modules->len);
  CalId *frames = g_new (CalId, run->frames->len);

  self->n_earlier_modules = merged->modules->len;
  for (CalId id = 0; id < run->modules->len; id++)
    modules[id] = add_module (self, run, id);
  add_code (self, run->names, modules);

  g_autofree CalId *locations = add_locations (self, run->names, modules);
  for (CalId id = 0; id < run->frames->len; id++) {
    CalFrame frame = *CAL_AT (run->frames, CalFrame, id);
    CalId location = locations[g_array_index (run->names->frame_locations, CalId, id)];

    /* The location is part of the key: one address can have two names, as the kernel's do after a
     * restart. */
    frame.module = modules[frame.module].build;
    frames[id] = id < CAL_N_PLACEHOLDERS
                     ? id
                     : cal_index_map_intern (&merged->frame_ids,
                                             frame.address + ((guint64)frame.module << 40),
                                             location, merged->frames->len);
    if (frames[id] == merged->frames->len) {
      g_array_append_val (merged->frames, frame);
      g_array_append_val (merged->names->frame_locations, location);
    }
  }
  return frames;
}
