#include "collect/valgrind/functions.h"

#include "collect/module-choice.h"
#include "collect/option-values.h"
#include "patch/plan.h"
#include "symbols/elf-file.h"
#include "symbols/instruction-set.h"
#include "symbols/ranges.h"

typedef struct {
  CalElfFile *file;
  GArray *functions; /* ranges; NULL if the module is not counted */
} Module;

static void
module_clear (gpointer data)
{
  Module *module = data;

  g_clear_pointer (&module->file, cal_elf_file_free);
  g_clear_pointer (&module->functions, g_array_unref);
}

static GArray *
read_modules (const CalRecording *recording, gboolean is_coverage)
{
  const CalSettings *settings = recording->spec->settings;
  g_autoptr (CalSearch) search = cal_settings_search (settings);
  GArray *modules = g_array_new (FALSE, TRUE, sizeof (Module));

  g_array_set_clear_func (modules, module_clear);
  g_array_set_size (modules, recording->run->modules->len);
  for (CalId id = 0; id < modules->len; id++) {
    const CalModule *entry = CAL_AT (recording->run->modules, CalModule, id);
    Module *module = CAL_AT (modules, Module, id);
    int fd = cal_images_origin (recording->images, id).fd;

    if (fd >= 0 && !g_str_has_prefix (entry->name, "vgpreload")
        && cal_module_is_counted (settings, entry, cal_image_role_of (entry->path), is_coverage)
        && (module->file = cal_elf_file_new (fd, entry->path)))
      module->functions = cal_list_functions (module->file, search);
  }
  return modules;
}

static const CalRange *
find_function (const GArray *modules, const CalFrame *frame)
{
  const GArray *functions = CAL_AT (modules, Module, frame->module)->functions;

  return functions ? cal_ranges_find (functions, frame->address, NULL) : NULL;
}

static CalId
stack_at (CalRun *run, CalId module, guint64 address)
{
  return cal_run_add_node (run, CAL_NONE, cal_run_add_frame (run, module, address));
}

/* The samples are at every instruction that ran. */
static void
settle_coverage (CalRun *run, const GArray *modules)
{
  g_auto (CalIndexMap) seen = { 0 };
  guint kept = 0;

  for (guint i = 0; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);
    CalFrame frame
        = *CAL_AT (run->frames, CalFrame, CAL_AT (run->nodes, CalNode, sample.stack)->frame);
    const CalRange *function = find_function (modules, &frame);

    if (!function)
      continue;
    sample.stack = stack_at (run, frame.module, function->start);
    sample.weight = 1;
    if (cal_index_map_intern (&seen, sample.stack, sample.thread, i) == i)
      cal_run_set_sample (run, kept++, sample);
  }
  cal_run_keep_samples (run, kept);
  g_array_set_size (run->arcs, 0);

  for (CalId id = 0; id < modules->len; id++) {
    const GArray *functions = CAL_AT (modules, Module, id)->functions;

    for (guint i = 0; functions && i < functions->len; i++)
      cal_run_add_sample (run,
                          (CalSample){ CAL_ABSENT, 0,
                                       stack_at (run, id, CAL_AT (functions, CalRange, i)->start),
                                       0, CAL_NO_CPU });
  }
}

/* Callgrind also takes for a call any jump to or from a cold part, and a loop back to the entry. */
static gboolean
is_call (const CalRun *run, const GArray *modules, const CalArc *arc)
{
  const CalFrame *site = CAL_AT (run->frames, CalFrame, arc->site);
  const CalFrame *callee = CAL_AT (run->frames, CalFrame, arc->callee);
  const CalRange *function = find_function (modules, callee);

  if (!function || function->start != callee->address)
    return FALSE;
  if (find_function (modules, site) != function)
    return TRUE;

  CalElfFile *file = CAL_AT (modules, Module, site->module)->file;
  const CalInstructionSet *set = cal_instruction_set_find (file->header.e_machine, NULL);

  return !set
         || set->peek_target (cal_elf_file_read_at (file, site->address), site->address).kind
                != CAL_TARGET_JUMP;
}

static void
settle_calls (CalRun *run, const GArray *modules, CalId calls)
{
  guint kept = 0;

  for (guint i = 0; i < run->samples.time->len; i++)
    if (cal_run_sample (run, i).metric != calls)
      cal_run_set_sample (run, kept++, cal_run_sample (run, i));
  cal_run_keep_samples (run, kept);

  kept = 0;
  for (guint i = 0; i < run->arcs->len; i++) {
    CalArc arc = *CAL_AT (run->arcs, CalArc, i);

    if (arc.metric == calls && !is_call (run, modules, &arc))
      continue;
    if (arc.metric == calls)
      cal_run_add_sample (run, (CalSample){ CAL_ABSENT, arc.value,
                                            cal_run_add_node (run, CAL_NONE, arc.callee),
                                            arc.thread, CAL_NO_CPU, calls });
    *CAL_AT (run->arcs, CalArc, kept++) = arc;
  }
  g_array_set_size (run->arcs, kept);
}

void
cal_simulated_functions_settle (CalRecording *recording)
{
  CalRun *run = recording->run;
  CalId calls = cal_run_find_metric (run, "calls");
  g_autoptr (GArray) modules = read_modules (recording, calls == CAL_NONE);

  if (calls == CAL_NONE)
    settle_coverage (run, modules);
  else
    settle_calls (run, modules, calls);
  cal_index_map_clear (&run->arc_ids);
}
