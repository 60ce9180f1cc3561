#include "symbols/namer-private.h"
#include "symbols/source-snapshot.h"

#include <glib/gi18n.h>

/* Below the first share of the samples a gap is not worth a word; above the second, it misleads. */
#define NOTE_SHARE 0.02
#define WARNING_SHARE 0.10

typedef struct {
  gint64 self[CAL_N_KNOWN];
  gint64 largest_total[CAL_N_KNOWN]; /* of any one frame; a sum would count a stack many times */
} Weights;

/* What is missing from one module, and how much that matters. */
typedef struct {
  GArray *diagnostics;
  const CalNamerModule *module;
  const char *share;
  CalSeverity severity;
} Gap;

static char *
debug_info_remedy (const CalNamerModule *module)
{
  const char *path = module->path ? module->path : module->name;
  gboolean is_packaged
      = (g_str_has_prefix (path, "/usr/") && !g_str_has_prefix (path, "/usr/local/"))
        || g_str_has_prefix (path, "/lib") || g_str_has_prefix (path, "/bin/");

  if (module->image && module->image->mismatched_debug_file)
    return g_strdup_printf (_ ("%s is from another build. Replace it with this build's."),
                            module->image->mismatched_debug_file);
  if (!is_packaged)
    return g_strdup_printf (_ ("Build %s with -g, which does not slow it, and do not strip it."),
                            module->name);
  if (g_str_has_prefix (module->name, "libc.so") || g_str_has_prefix (module->name, "libm.so")
      || g_str_has_prefix (module->name, "ld-linux"))
    return g_strdup (_ ("Use Fetch Symbols (“caliper fetch-symbols”), or install libc6-dbg "
                        "(glibc-debuginfo on Fedora)."));
  return g_strdup_printf (
      _ ("Use Fetch Symbols (“caliper fetch-symbols”), or install its debug package. On Debian and "
         "Ubuntu, “find-dbgsym-packages %s” names it; on Fedora, use “dnf debuginfo-install”."),
      path);
}

static void
report_unnamed (const Gap *gap)
{
  const CalNamerModule *module = gap->module;

  if (module->kind == CAL_MODULE_KERNEL)
    cal_diagnostics_add (
        gap->diagnostics, "missing-kernel-symbols", gap->severity,
        _ ("Run “sudo sysctl kernel.kptr_restrict=0”, or measure as root."),
        _ ("Kernel code in %s of the samples has no names, as /proc/kallsyms hides "
           "or lacks its addresses."),
        gap->share);
  else if (module->kind == CAL_MODULE_ANONYMOUS)
    cal_diagnostics_add (gap->diagnostics, "missing-jit-symbols", gap->severity,
                         _ ("Have the runtime write /tmp/perf-PID.map as it compiles: “node "
                            "--perf-basic-prof”, “python -X perf” or DOTNET_PerfMapEnabled=1."),
                         _ ("Code that was generated at run time, in %s of the samples, has no "
                            "names."),
                         gap->share);
  else if (module->was_overwritten)
    cal_diagnostics_add (gap->diagnostics, "unreadable-module", gap->severity,
                         _ ("Leave the file alone until the measurement ends."),
                         _ ("%s was overwritten during the run, so its code in %s of the samples "
                            "has no names."),
                         module->name, gap->share);
  else if (!module->image)
    cal_diagnostics_add (gap->diagnostics, "unreadable-module", gap->severity,
                         _ ("Check that it is an ELF file that you may read, and that it stays in "
                            "place during the run."),
                         _ ("%s could not be read, so its code in %s of the samples has no names."),
                         module->path ? module->path : module->name, gap->share);
  else if (!module->image->has_all_symbols) {
    g_autofree char *remedy = debug_info_remedy (module);

    cal_diagnostics_add (gap->diagnostics, "missing-symbols", gap->severity, remedy,
                         _ ("%s is stripped, so its functions in %s of the samples are named by "
                            "their addresses, and it has no source lines."),
                         module->name, gap->share);
  }
}

static void
report_absent (const Gap *gap)
{
  const CalNamerModule *module = gap->module;

  if (module->kind == CAL_MODULE_KERNEL)
    cal_diagnostics_add (gap->diagnostics, "missing-kernel-symbols", gap->severity,
                         _ ("Import it under the kernel that was recorded, as a user who may read "
                            "the addresses in /proc/kallsyms."),
                         _ ("Code of %s in %s of the samples has no names, as the recorded "
                            "kernel's symbols are not to be had here."),
                         module->name, gap->share);
  else
    cal_diagnostics_add (
        gap->diagnostics, "unreadable-module", gap->severity,
        _ ("Import it again with --module-search-path, giving a folder that has that build."),
        _ ("The recorded build of %s was not found here, so its code in %s of the samples has no "
           "names."),
        module->path ? module->path : module->name, gap->share);
}

static void
report_no_lines (const Gap *gap)
{
  g_autofree char *remedy = debug_info_remedy (gap->module);

  cal_diagnostics_add (
      gap->diagnostics, "missing-debug-info", gap->severity, remedy,
      _ ("%s has no debug information for its code in %s of the samples, so source "
         "lines and inlined functions are not shown there."),
      gap->module->name, gap->share);
}

static void
report_no_split_file (const Gap *gap)
{
  cal_diagnostics_add (gap->diagnostics, "missing-split-dwarf", gap->severity,
                       _ ("Put the .dwo files back where the compiler wrote them, or build without "
                          "-gsplit-dwarf."),
                       _ ("Split debug information of %s, such as %s, is missing or from another "
                          "build, so inlined functions are not shown in %s of the samples."),
                       gap->module->name, gap->module->missing_split_file, gap->share);
}

static void
report_faulty_files (const Gap *gap)
{
  const CalImage *image = gap->module->image;
  const char *shared
      = image->debug ? cal_debug_units_missing_shared_file (cal_debug_info_units (image->debug))
                     : NULL;

  if (shared)
    cal_diagnostics_add (
        gap->diagnostics, "missing-shared-debug-info", gap->severity,
        _ ("Install or restore the file that “dwz -m” made for this build."),
        _ ("Part of the debug information of %s is in %s, which is missing or from "
           "another build, so some inlined functions are not shown."),
        gap->module->name, shared);
  else if (cal_image_is_damaged (image))
    cal_diagnostics_add (gap->diagnostics, "damaged-debug-info", gap->severity,
                         _ ("Rebuild or reinstall it."),
                         _ ("The debug information of %s is damaged, so some source lines and "
                            "inlined functions are missing or wrong."),
                         gap->module->name);
}

/* Calls REPORT if the module's frames known to a degree from FIRST to LAST weigh enough, and says
 * whether they do. */
static gboolean
report_if_heavy (const CalNamer *self, Gap gap, const Weights *weights, CalKnown first,
                 CalKnown last, void (*report) (const Gap *))
{
  gint64 weight = 0, total = 0;

  for (CalKnown known = first; known <= last; known++) {
    weight += weights->self[known];
    total = MAX (total, weights->largest_total[known]);
  }
  /* A program that spends its time in libraries still needs names for the calls. Its entry code has
   * no debug information even when the rest has. */
  if (gap.module->kind == CAL_MODULE_PROGRAM && weight < NOTE_SHARE * self->weight
      && (first > CAL_KNOWN_NAME || last == CAL_KNOWN_ALL || !gap.module->image
          || !gap.module->image->debug))
    weight = MIN (MAX (weight, total), self->weight);
  if (weight < NOTE_SHARE * self->weight)
    return FALSE;

  g_autofree char *share = cal_format_share (weight, self->weight);

  gap.share = share;
  gap.severity = weight >= WARNING_SHARE * self->weight && last != CAL_KNOWN_NAME
                     ? CAL_SEVERITY_WARNING
                     : CAL_SEVERITY_NOTE;
  report (&gap);
  return TRUE;
}

static void
diagnose_module (const CalNamer *self, Gap gap, const Weights *weights)
{
  const CalImage *image = gap.module->image;
  gboolean is_absent = self->is_recorded && !image && gap.module->kind != CAL_MODULE_ANONYMOUS;
  gboolean is_unnamed = report_if_heavy (self, gap, weights, CAL_KNOWN_NOTHING, CAL_KNOWN_NOTHING,
                                         is_absent ? report_absent : report_unnamed);

  if (!image || gap.module->was_overwritten)
    return;
  if ((!is_unnamed || image->has_all_symbols) && !cal_image_is_damaged (image))
    report_if_heavy (self, gap, weights, CAL_KNOWN_NAME, CAL_KNOWN_NAME, report_no_lines);
  report_if_heavy (self, gap, weights, CAL_KNOWN_LINE_ONLY, CAL_KNOWN_LINE_ONLY,
                   report_no_split_file);
  report_if_heavy (self, gap, weights, CAL_KNOWN_NOTHING, CAL_KNOWN_ALL, report_faulty_files);
}

static void
diagnose_modules (const CalNamer *self, GArray *diagnostics)
{
  g_autofree Weights *weights = g_new0 (Weights, self->modules->len);

  for (guint i = 0; i < self->frames->len; i++) {
    const CalNamerFrame *frame = CAL_AT (self->frames, CalNamerFrame, i);
    gint64 *largest = &weights[frame->module].largest_total[frame->known];

    weights[frame->module].self[frame->known] += frame->self;
    *largest = MAX (*largest, frame->total);
  }
  for (guint i = 0; i < self->modules->len; i++) {
    const CalNamerModule *module = self->modules->pdata[i];

    /* The vdso comes stripped with the kernel, and there is nothing to be done about it. */
    if (module && module->kind != CAL_MODULE_PLACEHOLDER && module->kind != CAL_MODULE_VDSO)
      diagnose_module (self, (Gap){ diagnostics, module }, &weights[i]);
  }
}

static void
report_sources (GArray *diagnostics, CalSourceState state, guint count, const char *heaviest)
{
  if (state == CAL_SOURCE_NEWER)
    cal_diagnostics_add (
        diagnostics, "newer-source", CAL_SEVERITY_WARNING, _ ("Rebuild, and measure again."),
        ngettext ("%u source file was changed after its binary was built, so costs may be shown on "
                  "the wrong lines: “%s”.",
                  "%u source files were changed after their binaries were built, so costs may be "
                  "shown on the wrong lines. The hottest is “%s”.",
                  count),
        count, heaviest);
  else if (state == CAL_SOURCE_UNREADABLE)
    cal_diagnostics_add (
        diagnostics, "unreadable-source", CAL_SEVERITY_NOTE,
        _ ("If the source has moved, say where to with --source-path-map. Only text files with a "
           "source file's extension are kept."),
        ngettext ("%u source file could not be read, so its text is not shown: “%s”.",
                  "%u source files could not be read, so their text is not shown. The hottest "
                  "is “%s”.",
                  count),
        count, heaviest);
  else {
    g_autofree char *each = cal_format_quantity (CAL_UNIT_BYTES, CAL_MAX_SOURCE_SIZE);
    g_autofree char *all = cal_format_quantity (CAL_UNIT_BYTES, CAL_MAX_SOURCES_SIZE);
    g_autofree char *remedy = g_strdup_printf (
        _ ("Open the file in an editor. A run keeps files of up to %s, and %s in all."), each, all);

    cal_diagnostics_add (diagnostics, "large-source", CAL_SEVERITY_NOTE, remedy,
                         ngettext ("%u source file is too large to keep: “%s”.",
                                   "%u source files are too large to keep. The hottest is “%s”.",
                                   count),
                         count, heaviest);
  }
}

/* The weight of each file, in the code where its text would be missed. */
static gint64 *
weigh_files (const CalNamer *self)
{
  gint64 *weights = g_new0 (gint64, self->names->files->len + 1);

  for (guint i = 0; i < self->frames->len; i++) {
    const CalNamerFrame *frame = CAL_AT (self->frames, CalNamerFrame, i);
    const CalNamerModule *module = self->modules->pdata[frame->module];
    const CalLocation *location;

    for (CalId id = *CAL_AT (self->names->frame_locations, CalId, i); id != CAL_NONE;
         id = location->inlined_into) {
      location = cal_names_location (self->names, id);
      if (location->file == CAL_NONE)
        continue;

      /* Nobody expects to have the source of an installed library. */
      if (*CAL_AT (self->source_states, CalSourceState, location->file) != CAL_SOURCE_UNREADABLE)
        weights[location->file] += MAX (frame->self, frame->total);
      else if (module->kind == CAL_MODULE_PROGRAM || !module->image || !module->image->separate)
        weights[location->file] += location->inlined_into == CAL_NONE ? frame->self : 0;
    }
  }
  return weights;
}

static void
diagnose_sources (const CalNamer *self, GArray *diagnostics)
{
  g_autofree gint64 *weights = weigh_files (self);

  for (CalSourceState state = CAL_SOURCE_NEWER; state <= CAL_SOURCE_TOO_LARGE; state++) {
    CalId heaviest = 0;
    gint64 sum = 0;
    guint count = 0;

    for (CalId file = 0; file < self->source_states->len; file++)
      if (*CAL_AT (self->source_states, CalSourceState, file) == state && weights[file] > 0) {
        if (count++ == 0 || weights[file] > weights[heaviest])
          heaviest = file;
        sum += weights[file];
      }
    if (sum >= NOTE_SHARE * self->weight)
      report_sources (diagnostics, state, count, cal_names_file (self->names, heaviest));
  }
}

void
cal_namer_diagnose (CalNamer *self, GArray *diagnostics)
{
  if (self->weight <= 0)
    return;
  diagnose_modules (self, diagnostics);
  if (self->source_states->len > 0)
    diagnose_sources (self, diagnostics);
}
