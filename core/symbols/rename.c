#include "symbols/rename.h"

#include "model/language.h"
#include "symbols/debug-files.h"
#include "symbols/namer-private.h"
#include "symbols/source-snapshot.h"

static const CalLocation *
frame_location (const CalRun *run, CalId frame)
{
  return cal_names_location (run->names, g_array_index (run->names->frame_locations, CalId, frame));
}

GArray *
cal_run_bare_modules (const CalRun *run)
{
  enum {
    SAMPLED = 1,
    HAS_LINES = 2,
  };
  g_autofree guint8 *traits = g_new0 (guint8, run->modules->len);
  GArray *bare = g_array_new (FALSE, FALSE, sizeof (CalId));

  for (CalId frame = 0; frame < run->frames->len; frame++)
    traits[CAL_AT (run->frames, CalFrame, frame)->module]
        |= SAMPLED | (frame_location (run, frame)->line ? HAS_LINES : 0);
  for (CalId id = 0; id < run->modules->len; id++)
    if (traits[id] == SAMPLED && CAL_AT (run->modules, CalModule, id)->kind <= CAL_MODULE_LIBRARY)
      g_array_append_val (bare, id);
  return bare;
}

/* The frames of an imported module whose file was never seen have offsets in it for addresses. */
static gboolean
has_offsets (const CalModule *module)
{
  return module->modified == CAL_ABSENT;
}

/* 0 if no code is there, as in a debug file, which does not keep the layout. */
static guint64
offset_address (CalElfFile *file, guint64 offset)
{
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (file->elf, i, &segment); i++)
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X
        && offset - segment.p_offset < segment.p_filesz)
      return offset - segment.p_offset + segment.p_vaddr;
  return 0;
}

/* A build ID can be fixed by hand, so the file that is still in place must have its old date. */
static char *
find_binary (const CalModule *module, const CalSearch *search)
{
  g_autoptr (CalElfFile) file = module->path ? cal_elf_file_open (module->path) : NULL;
  g_autofree char *id = file ? cal_build_id_text (cal_elf_file_build_id (file)) : NULL;
  struct stat status;

  if (file && g_strcmp0 (id, module->build_id) == 0 && stat (module->path, &status) == 0
      && (cal_modification_time (&status) == module->modified || (id && has_offsets (module))))
    return g_strdup (module->path);
  for (CalBuildPart part = CAL_BUILD_CODE; part <= CAL_BUILD_DEBUG; part++) {
    g_autoptr (CalElfFile) copy = cal_find_build (search, module->build_id, module->name, part);

    if (copy)
      return g_strdup (copy->path);
  }
  return NULL;
}

/* Whether the namer has more of the module than the binary's exported symbols. */
static gboolean
introduce (CalNamer *namer, const CalRun *run, CalId id)
{
  CalModule module = *CAL_AT (run->modules, CalModule, id);
  g_autofree char *path = module.path = find_binary (&module, namer->search);

  cal_namer_add_module (namer, id, &module,
                        path ? cal_open_regular (path, 0, &(struct stat){ 0 }) : -1, 0);

  const CalImage *image = cal_namer_image (namer, id);
  if (has_offsets (&module))
    return image && cal_elf_file_find_section (image->binary, ".text", &(GElf_Shdr){ 0 });
  ((CalNamerModule *)namer->modules->pdata[id])->built = module.modified;
  return image && image->has_all_symbols;
}

static void
weigh (CalNamer *namer, const CalRun *run, const CalId *namer_frames)
{
  g_autofree gint64 *own = g_new0 (gint64, run->nodes->len);
  g_autofree gint64 *below = g_new0 (gint64, run->nodes->len);

  for (guint i = 0; i < run->samples.stack->len; i++)
    own[g_array_index (run->samples.stack, CalId, i)]
        += g_array_index (run->samples.weight, gint64, i);
  for (CalId id = run->nodes->len; id-- > 0;) {
    const CalNode *node = CAL_AT (run->nodes, CalNode, id);

    cal_namer_add_weight (namer, namer_frames[node->frame], own[id], own[id] + below[id]);
    if (node->parent != CAL_NONE)
      below[node->parent] += own[id] + below[id];
  }
}

/* The snapshots from FIRST_NEW on have lines, and take the place of those that they overlap. */
static void
drop_old_code (GArray *code, guint first_new)
{
  for (guint i = first_new; i-- > 0;)
    for (guint j = first_new; j < code->len; j++) {
      const CalCodeSnapshot *old = CAL_AT (code, CalCodeSnapshot, i),
                            *new = CAL_AT (code, CalCodeSnapshot, j);

      if (old->module == new->module
          && old->address < new->address + new->size &&new->address < old->address + old->size) {
        g_array_remove_index (code, i);
        first_new--;
        break;
      }
    }
}

/* Drops the diagnostics of CODES that are about NAME. */
static void
withdraw (GArray *diagnostics, const char *codes, const char *name)
{
  g_autofree char *escaped = g_regex_escape_string (name, -1);
  g_autofree char *word = g_strdup_printf ("(^|[ /“])%s[ ”]", escaped);

  for (guint i = diagnostics->len; i-- > 0;) {
    const CalDiagnostic *diagnostic = CAL_AT (diagnostics, CalDiagnostic, i);

    if (strstr (codes, diagnostic->code) && g_regex_match_simple (word, diagnostic->message, 0, 0))
      g_array_remove_index (diagnostics, i);
  }
}

static gboolean
is_better (const CalRun *run, CalId frame, CalId location)
{
  const CalLocation *new = cal_names_location (run->names, location);

  return new->line
         || !g_str_equal (
             cal_names_function (run->names, new->function)->name,
             cal_names_function (run->names, frame_location (run, frame)->function)->name);
}

static void
rename_module (CalNamer *namer, CalRun *run, CalId module, CalId *namer_frames)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (CalFrame));

  for (CalId id = 0; id < run->frames->len; id++)
    if (CAL_AT (run->frames, CalFrame, id)->module == module) {
      namer_frames[id] = namer->frames->len + frames->len;
      g_array_append_vals (frames, CAL_AT (run->frames, CalFrame, id), 1);
    }

  guint first_piece = namer->pieces->len;
  gboolean is_moved = FALSE;
  for (guint i = 0; has_offsets (CAL_AT (run->modules, CalModule, module)) && i < frames->len;
       i++) {
    guint64 *address = &CAL_AT (frames, CalFrame, i)->address, offset = *address;

    *address = offset_address (cal_namer_image (namer, module)->binary, offset);
    is_moved |= *address != offset;
  }
  cal_namer_name_frames (namer, (const CalFrame *)frames->data, frames->len);

  /* The run's frames would point at the wrong instructions of a snapshot. */
  for (guint i = first_piece; is_moved && i < namer->pieces->len; i++)
    CAL_AT (namer->pieces, CalNamerPiece, i)->was_snapshotted = TRUE;
}

/* The namer gets the frames of the bare modules as if they were the run's only ones. */
static void
rename_modules (CalNamer *namer, CalRun *run, GPtrArray *gained)
{
  CalNames *names = run->names;
  g_autoptr (GArray) bare = cal_run_bare_modules (run);
  g_autoptr (GArray) fresh = g_array_new (FALSE, FALSE, sizeof (CalId));
  g_autoptr (GArray) diagnostics = cal_diagnostics_new ();
  g_autofree CalId *namer_frames = g_new (CalId, run->frames->len);
  g_autofree guint8 *has_gained = g_new0 (guint8, run->modules->len);
  GArray *stored = names->frame_locations;
  guint n_old_pieces = names->code->len;

  memset (namer_frames, 0xff, run->frames->len * sizeof *namer_frames);
  names->frame_locations = fresh;
  for (guint i = 0; i < bare->len; i++)
    if (introduce (namer, run, g_array_index (bare, CalId, i)))
      rename_module (namer, run, g_array_index (bare, CalId, i), namer_frames);
  weigh (namer, run, namer_frames);
  cal_namer_snapshot_code (namer);
  cal_namer_diagnose (namer, diagnostics);
  names->frame_locations = stored;
  drop_old_code (names->code, n_old_pieces);

  /* A debug file alone cannot name stubs, or find the bounds of code that has no symbol. */
  for (CalId id = 0; id < run->frames->len; id++)
    if (namer_frames[id] != CAL_NONE
        && CAL_AT (namer->frames, CalNamerFrame, namer_frames[id])->known != CAL_KNOWN_NOTHING) {
      CalId location = g_array_index (fresh, CalId, namer_frames[id]);

      has_gained[CAL_AT (run->frames, CalFrame, id)->module] |= is_better (run, id, location);
      g_array_index (stored, CalId, id) = location;
    }

  for (guint i = 0; i < bare->len; i++) {
    CalId id = g_array_index (bare, CalId, i);
    char *name = CAL_AT (run->modules, CalModule, id)->name;

    withdraw (has_gained[id] ? run->diagnostics : diagnostics,
              "missing-symbols missing-debug-info unreadable-module", name);
    if (has_gained[id])
      g_ptr_array_add (gained, name);
  }
  for (guint i = 0; gained->len > 0 && i < diagnostics->len; i++) {
    const CalDiagnostic *new = CAL_AT (diagnostics, CalDiagnostic, i);

    cal_diagnostics_add (run->diagnostics, new->code, new->severity, new->remedy, "%s",
                         new->message);
  }
}

static gint64
build_date (const CalRun *run, CalId file)
{
  for (CalId id = 0; id < run->names->locations->len; id++) {
    const CalLocation *location = cal_names_location (run->names, id);

    if (location->file == file)
      return CAL_AT (run->modules, CalModule,
                     cal_names_function (run->names, location->function)->module)
          ->modified;
  }
  return G_MAXINT64;
}

static void
reread_sources (CalRun *run, const CalSearch *search, GPtrArray *gained)
{
  CalNames *names = run->names;
  gsize budget = CAL_MAX_SOURCES_SIZE;

  for (guint i = 0; i < names->sources->len; i++) {
    CalSourceSnapshot *source = CAL_AT (names->sources, CalSourceSnapshot, i);
    const char *path = cal_names_file (names, source->file);
    g_autofree char *mapped = source->text ? NULL : cal_search_map_source (search, path);

    if (!mapped)
      continue;
    *source = cal_snapshot_source (source->file, mapped, build_date (run, source->file), &budget);
    if (source->text) {
      withdraw (run->diagnostics, "unreadable-source", path);
      g_ptr_array_add (gained, (gpointer)path);
      cal_names_move_file (names, source->file, mapped);
    }
  }
}

GPtrArray *
cal_run_rename (CalRun *run, CalSearch *search, gboolean keep_source)
{
  g_auto (CalEnglish) english = cal_write_english (NULL);
  g_autoptr (CalNamer) namer = cal_namer_new (run->names, search, keep_source);
  GPtrArray *gained = g_ptr_array_new ();

  cal_names_reopen (run->names);
  rename_modules (namer, run, gained);
  reread_sources (run, search, gained);
  return gained;
}
