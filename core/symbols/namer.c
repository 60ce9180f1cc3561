#include "symbols/demangle.h"
#include "symbols/kernel-file.h"
#include "symbols/namer-private.h"
#include "symbols/source-snapshot.h"

#include <unistd.h>

static void
module_free (gpointer data)
{
  CalNamerModule *module = data;

  if (!module)
    return;
  g_clear_pointer (&module->image, cal_image_free);
  if (module->fd >= 0)
    close (module->fd);
  g_free (module->name);
  g_free (module->path);
  g_free (module->missing_split_file);
  g_free (module);
}

static void
add_kernel (CalNamer *self)
{
  const char *path = self->search->kernel_path;
  CalKernelFile file = { -1 };

  if (path && cal_kernel_file_open (&file, path, NULL) && file.fd < 0)
    self->kernel = cal_kernel_symbols_new (path);
  cal_namer_add_module (self, CAL_KERNEL_MODULE,
                        &(CalModule){ CAL_MODULE_KERNEL, (char *)"[kernel]" }, file.fd, 0);
  ((CalNamerModule *)self->modules->pdata[CAL_KERNEL_MODULE])->slide = file.slide;
}

CalNamer *
cal_namer_new (CalNames *names, CalSearch *search, gboolean keep_source)
{
  CalNamer *self = g_new0 (CalNamer, 1);

  self->names = names;
  self->search = search;
  self->keep_source = keep_source;
  self->batch = 1;
  self->modules = g_ptr_array_new_with_free_func (module_free);
  self->frames = g_array_new (FALSE, TRUE, sizeof (CalNamerFrame));
  self->pieces = g_array_new (FALSE, FALSE, sizeof (CalNamerPiece));
  self->source_states = g_array_new (FALSE, TRUE, sizeof (CalSourceState));
  self->source_budget = CAL_MAX_SOURCES_SIZE;
  self->code_budget = CAL_MAX_CODE_SIZE;
  self->jit_maps = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)cal_jit_map_free);
  self->variables = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->chain = g_array_new (FALSE, FALSE, sizeof (CalDebugLine));
  cal_namer_add_module (self, CAL_NO_MODULE, &(CalModule){ CAL_MODULE_PLACEHOLDER }, -1, 0);
  add_kernel (self);
  return self;
}

void
cal_namer_free (CalNamer *self)
{
  g_ptr_array_unref (self->modules);
  g_array_unref (self->frames);
  g_array_unref (self->pieces);
  g_array_unref (self->source_states);
  cal_index_map_clear (&self->piece_ids);
  cal_index_map_clear (&self->debug_ids);
  g_clear_pointer (&self->kernel, cal_kernel_symbols_free);
  g_hash_table_unref (self->jit_maps);
  g_hash_table_unref (self->variables);
  g_array_unref (self->chain);
  cal_search_free (self->search);
  g_free (self);
}

void
cal_namer_set_recorded (CalNamer *self, const char *kernel_list)
{
  self->is_recorded = TRUE;
  g_clear_pointer (&self->kernel, cal_kernel_symbols_free);
  self->kernel = cal_kernel_symbols_new (kernel_list ? kernel_list : "/dev/null");
}

void
cal_namer_add_module (CalNamer *self, CalId id, const CalModule *module, int fd, gint64 pid)
{
  CalNamerModule *added = g_new (CalNamerModule, 1);

  *added = (CalNamerModule){ module->kind, g_strdup (module->name ? module->name : ""),
                             g_strdup (module->path), pid, fd };
  if (fd >= 0 && fstat (fd, &added->status) == 0)
    added->built = cal_modification_time (&added->status);
  if (id >= self->modules->len)
    g_ptr_array_set_size (self->modules, id + 1);
  module_free (self->modules->pdata[id]);
  self->modules->pdata[id] = added;

  if (module->kind == CAL_MODULE_ANONYMOUS
      && !g_hash_table_contains (self->jit_maps, GINT_TO_POINTER (pid)))
    g_hash_table_insert (self->jit_maps, GINT_TO_POINTER (pid), cal_jit_map_new (pid));
}

/* Whether this is the module's first use in the batch. */
static gboolean
check_in (CalNamer *self, CalNamerModule *module)
{
  gboolean is_first = module->checked_in != self->batch;

  module->checked_in = self->batch;
  return is_first;
}

CalImage *
cal_namer_image (CalNamer *self, CalId id)
{
  CalNamerModule *module = self->modules->pdata[id];
  struct stat now;

  /* A file overwritten in place, as by cp, would give wrong names, and SIGBUS past its new end. */
  if (check_in (self, module) && module->fd >= 0 && fstat (module->fd, &now) == 0)
    module->was_overwritten
        |= now.st_size != module->status.st_size
           || cal_modification_time (&now) != cal_modification_time (&module->status);
  if (module->was_overwritten || module->fd < 0)
    return NULL;
  if (!module->was_opened)
    module->image = cal_image_new (module->fd, module->name, module->path, self->search);
  module->was_opened = module->was_read = TRUE;
  return module->image;
}

void
cal_namer_end_batch (CalNamer *self)
{
  for (guint i = 0; i < self->modules->len; i++) {
    CalNamerModule *module = self->modules->pdata[i];

    if (module && module->was_read && module->image) {
      cal_image_release_pages (module->image);
      module->was_read = FALSE;
    }
  }
  self->batch++;
}

static CalId
add_file (CalNamer *self, CalId module_id, const char *path)
{
  CalId file = path ? cal_index_map_find (&self->debug_ids, GPOINTER_TO_SIZE (path), module_id) : 0;

  if (!path || file != CAL_NONE)
    return path ? file : CAL_NONE;

  const CalNamerModule *module = self->modules->pdata[module_id];
  guint fresh = self->names->files->len;
  g_autofree char *mapped = cal_search_map_source (self->search, path);

  file = cal_names_add_file (self->names, mapped ? mapped : path);
  g_array_set_size (self->source_states, self->names->files->len);
  if (file == fresh && self->keep_source) {
    g_autofree char *place = cal_locate_source (module->path, mapped ? mapped : path);
    CalSourceSnapshot source
        = cal_snapshot_source (file, place, module->built, &self->source_budget);

    g_array_append_val (self->names->sources, source);
    *CAL_AT (self->source_states, CalSourceState, file) = source.state;
  }
  return cal_index_map_intern (&self->debug_ids, GPOINTER_TO_SIZE (path), module_id, file);
}

static CalId
add_debug_function (CalNamer *self, CalId module, const CalDebugFunction *function)
{
  CalId id = cal_index_map_find (&self->debug_ids, GPOINTER_TO_SIZE (function), module);

  if (id != CAL_NONE)
    return id;
  id = cal_names_add_function (self->names, module, function->name,
                               add_file (self, module, function->file), function->line);
  return cal_index_map_intern (&self->debug_ids, GPOINTER_TO_SIZE (function), module, id);
}

static CalId
add_bare_location (CalNamer *self, CalId function)
{
  return cal_names_add_location (self->names, (CalLocation){ function, CAL_NONE, 0, CAL_NONE });
}

/* Scripts match the names given here in brackets, so they are not translated. */
static CalId
add_bare_name (CalNamer *self, CalId module, const char *name)
{
  return add_bare_location (self, cal_names_add_function (self->names, module, name, CAL_NONE, 0));
}

static CalId
find_piece (CalNamer *self, CalImage *image, const CalFrame *frame)
{
  CalNamerPiece piece = { cal_image_find_piece (image, frame->address), frame->module, CAL_NONE };
  CalId id = cal_index_map_intern (&self->piece_ids, piece.piece.start, frame->module,
                                   self->pieces->len);

  if (id == self->pieces->len)
    g_array_append_val (self->pieces, piece);
  return id;
}

static CalId
piece_function (CalNamer *self, CalImage *image, CalNamerPiece *piece)
{
  if (piece->function == CAL_NONE) {
    g_autofree char *name = cal_image_name_piece (image, &piece->piece);

    piece->function = cal_names_add_function (self->names, piece->module, name, CAL_NONE, 0);
  }
  return piece->function;
}

/* Adds the locations of the chain in the scratch space, and returns the innermost. */
static CalId
add_chain (CalNamer *self, CalImage *image, CalNamerPiece *piece, guint64 address)
{
  CalId location = CAL_NONE;

  for (guint i = self->chain->len; i-- > 0;) {
    const CalDebugLine *line = CAL_AT (self->chain, CalDebugLine, i);
    const CalDebugFunction *function = cal_debug_info_function (image->debug, line);
    gboolean is_inlined = location != CAL_NONE;

    /* An inlined function that calls the rest of itself would seem to recurse. */
    if (is_inlined
        && (!function->name
            || (i == 0 && cal_image_calls_part_of (image, address, function->name))))
      break;

    CalLocation next = {
      function->name ? add_debug_function (self, piece->module, function)
                     : piece_function (self, image, piece),
      add_file (self, piece->module, line->file),
      line->line,
      location,
    };

    if (!is_inlined && next.file != CAL_NONE && self->keep_source)
      piece->has_source
          |= *CAL_AT (self->source_states, CalSourceState, next.file) <= CAL_SOURCE_NEWER;
    location = cal_names_add_location (self->names, next);
  }
  return location;
}

static CalId
name_in_file (CalNamer *self, const CalFrame *frame, CalNamerFrame *state)
{
  CalNamerModule *module = self->modules->pdata[frame->module];
  CalImage *image = cal_namer_image (self, frame->module);

  if (!image) {
    g_autofree char *name = g_strdup_printf ("[unnamed code in %s]", module->name);

    return add_bare_name (self, frame->module, name);
  }
  state->piece = find_piece (self, image, frame);

  CalNamerPiece *piece = CAL_AT (self->pieces, CalNamerPiece, state->piece);
  guint64 limit = G_MAXUINT64;
  const CalCompilationUnit *unit
      = image->debug && !piece->piece.is_stub
            ? cal_debug_info_find (image->debug, frame->address, self->chain, &limit)
            : NULL;

  const char *go_file = NULL;
  guint32 go_line = unit ? 0 : cal_go_table_line (&image->go, frame->address, &go_file);

  if (go_line) {
    state->known = CAL_KNOWN_ALL;
    return cal_names_add_location (
        self->names, (CalLocation){ piece_function (self, image, piece),
                                    add_file (self, piece->module, go_file), go_line, CAL_NONE });
  }
  if (!unit) {
    if (piece->piece.symbol)
      state->known = piece->piece.is_stub ? CAL_KNOWN_ALL : CAL_KNOWN_NAME;
    return add_bare_location (self, piece_function (self, image, piece));
  }
  state->known = unit->missing_split_file ? CAL_KNOWN_LINE_ONLY : CAL_KNOWN_ALL;
  if (!module->missing_split_file && unit->missing_split_file)
    module->missing_split_file = g_strdup (unit->missing_split_file);
  return add_chain (self, image, piece, frame->address);
}

static CalId
name_in_kernel (CalNamer *self, const CalFrame *frame, CalNamerFrame *state)
{
  const CalNamerModule *module = self->modules->pdata[frame->module];
  CalImage *image = cal_namer_image (self, frame->module);
  CalFrame in_file = { frame->address - module->slide, frame->module };
  CalSymbol symbol;

  /* The image lacks the kernel's modules, and the code that it generates. */
  if (image && cal_symbol_table_find (image->symbols, in_file.address))
    return name_in_file (self, &in_file, state);
  if (!self->kernel)
    self->kernel = cal_kernel_symbols_new ("/proc/kallsyms");
  if (!cal_kernel_symbols_find (self->kernel, frame->address, &symbol))
    return add_bare_name (self, frame->module, "[unnamed kernel code]");

  g_autofree char *name = cal_demangle (symbol.name);

  state->known = CAL_KNOWN_ALL;
  return add_bare_name (self, frame->module, name);
}

static CalId
name_in_memory (CalNamer *self, const CalFrame *frame, CalNamerFrame *state)
{
  CalNamerModule *module = self->modules->pdata[frame->module];
  CalJitMap *map = g_hash_table_lookup (self->jit_maps, GINT_TO_POINTER (module->pid));

  if (check_in (self, module))
    cal_jit_map_update (map);

  const char *name = cal_jit_map_find (map, frame->address);

  if (name)
    state->known = CAL_KNOWN_ALL;
  return add_bare_name (self, frame->module, name ? name : "[unnamed generated code]");
}

static CalId
name_frame (CalNamer *self, const CalFrame *frame, CalNamerFrame *state)
{
  const CalNamerModule *module
      = frame->module < self->modules->len ? self->modules->pdata[frame->module] : NULL;

  *state = (CalNamerFrame){ module ? frame->module : CAL_NO_MODULE, CAL_NONE };
  switch (module ? module->kind : CAL_MODULE_PLACEHOLDER) {
  case CAL_MODULE_PLACEHOLDER:
    return add_bare_name (self, frame->module, "[unknown code]");
  case CAL_MODULE_KERNEL:
    return name_in_kernel (self, frame, state);
  case CAL_MODULE_ANONYMOUS:
    return name_in_memory (self, frame, state);
  default:
    return name_in_file (self, frame, state);
  }
}

void
cal_namer_name_frames (CalNamer *self, const CalFrame *frames, guint n_frames)
{
  guint first = self->names->frame_locations->len;

  g_array_set_size (self->frames, first + n_frames);
  for (guint i = 0; i < n_frames; i++) {
    CalId location = name_frame (self, &frames[i], CAL_AT (self->frames, CalNamerFrame, first + i));

    g_array_append_val (self->names->frame_locations, location);
  }
  cal_namer_end_batch (self);
}

static char *
name_variable (const char *symbol)
{
  char *name = cal_demangle (symbol), *dot = strrchr (name, '.');

  /* GCC numbers the static variables of C functions: "count.0". */
  if (dot && dot > name && dot[1 + strspn (dot + 1, "0123456789")] == '\0')
    *dot = '\0';
  return name;
}

const char *
cal_namer_find_variable (CalNamer *self, CalFrame place, guint64 *offset)
{
  CalImage *image = cal_namer_image (self, place.module);
  const CalSymbol *symbol = image ? cal_image_find_variable (image, place.address) : NULL;

  if (!symbol)
    return NULL;
  if (!g_hash_table_contains (self->variables, symbol))
    g_hash_table_insert (self->variables, (gpointer)symbol, name_variable (symbol->name));
  *offset = place.address - symbol->start;
  return g_hash_table_lookup (self->variables, symbol);
}

void
cal_namer_add_weight (CalNamer *self, CalId id, gint64 self_weight, gint64 total_weight)
{
  self->weight += self_weight;
  if (self_weight > 0 && (self->least_weight == 0 || self_weight < self->least_weight))
    self->least_weight = self_weight;
  if (id >= self->frames->len)
    return;

  CalNamerFrame *frame = CAL_AT (self->frames, CalNamerFrame, id);

  frame->self += self_weight;
  frame->total += total_weight;
  if (frame->module != CAL_NO_MODULE && frame->piece != CAL_NONE) {
    CAL_AT (self->pieces, CalNamerPiece, frame->piece)->self += self_weight;
    CAL_AT (self->pieces, CalNamerPiece, frame->piece)->total += total_weight;
  }
}
