#include "formats/import/callgrind-private.h"
#include "formats/import/naming.h"
#include "formats/import/parsers.h"
#include "symbols/elf-file.h"

CalCallgrind *
cal_callgrind_new (CalRun *run, CalMetricSource source, gboolean binaries_are_current,
                   const CalImportOptions *options)
{
  CalCallgrind *self = g_new (CalCallgrind, 1);

  *self = (CalCallgrind){ { run }, source, binaries_are_current, options, CAL_NONE };
  return self;
}

void
cal_callgrind_free (CalCallgrind *self)
{
  cal_entry_clear (&self->entry);
  cal_index_map_clear (&self->tasks);
  cal_index_map_clear (&self->placed);
  g_free (self);
}

gboolean
cal_callgrind_read (CalCallgrind *self, const char *path, GError **error)
{
  g_autoptr (CalInput) input = cal_input_open (path, self->options);

  cal_callgrind_parse (self, input);
  return cal_input_finish (input, error);
}

/* Whether the module's file is there. */
static gboolean
introduce (CalNamer *namer, CalRun *run, CalId id)
{
  CalModule *module = CAL_AT (run->modules, CalModule, id);
  struct stat status;
  int fd = module->path ? cal_open_regular (module->path, 0, &status) : -1;
  g_autoptr (CalElfFile) file = fd >= 0 ? cal_elf_file_new (fd, module->path) : NULL;
  gboolean is_there = file != NULL;

  if (is_there) {
    module->build_id = cal_build_id_text (cal_elf_file_build_id (file));
    module->modified = cal_modification_time (&status);
  }
  g_clear_pointer (&file, cal_elf_file_free);
  if (fd >= 0)
    cal_namer_add_module (namer, id, module, fd, 0);
  return is_there;
}

void
cal_callgrind_finish (CalCallgrind *self)
{
  CalRun *run = self->entry.run;

  if (self->placed.used == 0)
    return;

  g_autoptr (CalNamer) namer
      = cal_namer_new (run->names, cal_import_search (self->options), self->options->keep_source);
  g_autofree guint8 *is_there = g_new0 (guint8, run->modules->len);
  g_autoptr (GArray) given = g_array_copy (run->names->frame_locations);

  for (CalId id = CAL_KERNEL_MODULE + 1; id < run->modules->len; id++)
    is_there[id] = introduce (namer, run, id);
  g_array_set_size (run->names->frame_locations, CAL_N_PLACEHOLDERS);
  cal_name_imported_frames (namer, run, self->options->cancel);
  for (CalId id = 0; id < run->names->frame_locations->len; id++)
    if (!is_there[CAL_AT (run->frames, CalFrame, id)->module]
        || !CAL_AT (run->frames, CalFrame, id)->address)
      g_array_index (run->names->frame_locations, CalId, id) = g_array_index (given, CalId, id);
}

void
cal_read_callgrind (CalInput *input, CalRun *run)
{
  g_autoptr (CalCallgrind) self
      = cal_callgrind_new (run, CAL_METRIC_IMPORTED, FALSE, input->options);

  cal_callgrind_parse (self, input);
}
