#include "formats/import/entry.h"

#include "collect/images.h"
#include "formats/import/bounds.h"

#include <glib/gi18n.h>

void
cal_entry_clear (CalEntry *self)
{
  cal_index_map_clear (&self->frames);
  g_clear_pointer (&self->modules, g_hash_table_unref);
}

static gboolean
refuse (CalEntry *self, const char *cause)
{
  return self->input->line ? cal_input_fail_line (self->input, "%s", cause)
                           : cal_input_fail (self->input, self->offset, "%s", cause);
}

CalId
cal_entry_add_metric (CalEntry *self, const char *name, CalUnit unit)
{
  g_autofree char *valid
      = g_utf8_make_valid (*name ? name : "unnamed", MIN (strlen (*name ? name : "unnamed"), 1000));
  g_autofree char *unique = g_strdup (valid);

  if (self->run->metrics->len >= CAL_MAX_EVENTS) {
    refuse (self, _ ("it has more events than the limit of 1,024"));
    return CAL_NONE;
  }
  for (guint number = self->run->metrics->len + 1;
       cal_run_find_metric (self->run, unique) != CAL_NONE; number++) {
    g_free (unique);
    unique = g_strdup_printf ("%s#%u", valid, number);
  }
  return cal_run_add_metric (self->run, unique, unit, CAL_METRIC_IMPORTED, CAL_ABSENT);
}

gboolean
cal_entry_allow (CalEntry *self, guint64 value)
{
  if (value > (guint64)(CAL_MAX_TOTAL - self->total))
    return refuse (self, _ ("its costs add up to more than the limit of 2^62"));
  self->total += value;
  return TRUE;
}

gboolean
cal_entry_allow_depth (CalEntry *self, guint64 depth)
{
  return depth <= CAL_MAX_STACK_DEPTH
         || refuse (self, _ ("a stack is deeper than the limit of 100,000 frames"));
}

gboolean
cal_entry_add_sample (CalEntry *self, CalSample sample)
{
  if (self->run->samples.time->len >= CAL_MAX_SAMPLES)
    return refuse (self, _ ("it has more samples than the limit of 250 million"));
  if (!cal_entry_allow (self, sample.weight))
    return FALSE;
  cal_run_add_sample (self->run, sample);
  return TRUE;
}

CalId
cal_entry_add_task (CalEntry *self, gint64 pid, const char *name)
{
  CalId process = cal_run_add_process (self->run, pid, CAL_NONE, CAL_ORIGIN_START, name);

  return cal_run_add_thread (self->run, pid, process, name);
}

CalId
cal_entry_module (CalEntry *self, const char *path)
{
  if (!path || !*path || g_str_equal (path, "???"))
    path = "[program]";
  if (g_str_equal (path, "[kernel]") || g_str_has_prefix (path, "[kernel.kallsyms]"))
    return CAL_KERNEL_MODULE;
  if (g_str_equal (path, "[no module]"))
    return CAL_NO_MODULE;
  if (!self->modules)
    self->modules = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  CalId id = GPOINTER_TO_UINT (g_hash_table_lookup (self->modules, path));
  if (id)
    return id;

  g_autofree char *name = g_path_get_basename (path);
  CalModuleKind kind = g_str_equal (path, "[vdso]")                   ? CAL_MODULE_VDSO
                       : cal_image_role_of (name) != CAL_ROLE_PROGRAM ? CAL_MODULE_LIBRARY
                                                                      : CAL_MODULE_PROGRAM;

  id = cal_run_add_module (self->run, kind, name, *path == '[' ? NULL : path);
  g_hash_table_insert (self->modules, g_strdup (path), GUINT_TO_POINTER (id));
  return id;
}

CalId
cal_entry_file (CalEntry *self, const char *path)
{
  return *path && !g_str_equal (path, "???") ? cal_names_add_file (self->run->names, path)
                                             : CAL_NONE;
}

CalId
cal_entry_function (CalEntry *self, CalId module, const char *name, CalId file, guint32 line)
{
  for (CalId id = 0; *name == '[' && id < CAL_N_PLACEHOLDERS; id++)
    if (g_str_equal (name, cal_names_function (self->run->names, id)->name))
      return id;
  return cal_names_add_function (self->run->names, module, *name ? name : "[unknown code]", file,
                                 line);
}

CalId
cal_entry_frame (CalEntry *self, guint64 address, CalId location)
{
  CalRun *run = self->run;
  CalId function = cal_names_location (run->names, location)->function;

  if (function < CAL_N_PLACEHOLDERS)
    return function;

  CalId id = cal_index_map_intern (&self->frames, address, location, run->frames->len);
  if (id == run->frames->len) {
    g_array_append_vals (
        run->frames, &(CalFrame){ address, cal_names_function (run->names, function)->module }, 1);
    g_array_append_val (run->names->frame_locations, location);
  }
  return id;
}
