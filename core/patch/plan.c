#include "patch/patcher.h"
#include "symbols/debug-files.h"
#include "symbols/ranges.h"

#include <glib/gi18n.h>

static gboolean
relocates_code (CalElfFile *file)
{
  CalCursor entries = cal_elf_file_read_section (file, ".dynamic", NULL);

  while (cal_cursor_left (&entries) > 0) {
    guint64 tag = cal_cursor_unsigned (&entries, 8), value = cal_cursor_unsigned (&entries, 8);

    if (tag == DT_TEXTREL || (tag == DT_FLAGS && value & DF_TEXTREL))
      return TRUE;
  }
  return FALSE;
}

/* Finds the code, and returns why it cannot be patched, or NULL. */
static const char *
find_text (CalPlan *self, CalElfFile *file)
{
  GElf_Phdr segment;
  GElf_Shdr header;

  for (int i = 0; gelf_getphdr (file->elf, i, &segment); i++) {
    if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || segment.p_filesz == 0)
      continue;
    if (self->text_size)
      return N_ ("its code is in several segments");
    self->text = segment.p_vaddr;
    self->text_offset = segment.p_offset;
    self->text_size = segment.p_filesz;
    if (segment.p_flags & PF_W)
      return N_ ("it may change its own code");
  }

  CalCursor code = cal_elf_file_read_at (file, self->text);

  if (cal_cursor_left (&code) < self->text_size || self->text_size > G_MAXINT32 / 2
      || !cal_elf_file_find_section (file, ".text", &header))
    return N_ ("its file is damaged or has no sections");
  if (cal_elf_file_find_section (file, ".go.buildinfo", &header))
    return N_ ("Go’s runtime must know every instruction that it runs");
  return relocates_code (file) ? N_ ("the loader changes its code") : NULL;
}

static const char *
explain (const CalPatcher *patcher, const CalRoutine *routine)
{
  if (routine->limit - routine->start < CAL_NEAR_JUMP_SIZE)
    return N_ ("too short to hold a jump");
  if (cal_any_marked (patcher, CAL_MARK_ENTERED, routine->start,
                      routine->start + CAL_NEAR_JUMP_SIZE))
    return N_ ("a table or a pointer leads into its first bytes");
  return N_ ("its first instructions cannot be moved");
}

static void
plan_patches (CalPlan *self, CalPatcher *patcher)
{
  guint counter = patcher->request->first_counter;

  cal_find_references (patcher);
  self->takes_segment = patcher->takes_segment;
  for (CalId id = 0; patcher->request->kind != CAL_PROBE_NOTHING && id < patcher->routines->len;
       id++)
    if (!cal_routine (patcher, id)->is_fragment)
      cal_routine (patcher, id)->counter = counter++;
  if (counter > CAL_MOST_COUNTERS) {
    self->obstacle = N_ ("the run has over a million functions");
    return;
  }

  cal_place_detours (patcher);
  for (CalId id = 0; id < patcher->routines->len; id++) {
    const CalRoutine *routine = cal_routine (patcher, id);
    CalPlannedFunction function
        = { routine->start, routine->entry == CAL_NONE ? explain (patcher, routine) : NULL };

    if (routine->counter != CAL_NONE)
      g_array_append_val (self->functions, function);
  }
  if (patcher->detours->len > 0)
    self->bytes = cal_write_stubs (patcher);
}

/* Finds the routines, and hands them to USE. */
static void
survey (CalPlan *self, CalElfFile *file, const CalPlanRequest *request,
        void (*use) (CalPlan *, CalPatcher *))
{
  GElf_Shdr header;
  gboolean is_stripped = !cal_elf_file_find_section (file, ".symtab", &header);
  g_autofree char *mismatched = NULL;
  g_autoptr (CalElfFile) separate
      = is_stripped ? cal_find_debug_file (request->search, file, &mismatched) : NULL;
  g_autoptr (CalElfFile) mini = is_stripped && !separate ? cal_unpack_mini_debug_file (file) : NULL;
  g_autoptr (GArray) routines = g_array_new (FALSE, FALSE, sizeof (CalRoutine));
  g_autoptr (GArray) arrivals = g_array_new (FALSE, FALSE, sizeof (CalArrival));
  g_autoptr (GArray) system_calls = g_array_new (FALSE, FALSE, sizeof (CalId));
  g_autoptr (GArray) detours = g_array_new (FALSE, FALSE, sizeof (CalDetour));
  g_autoptr (GArray) redirects = g_array_new (FALSE, FALSE, sizeof (CalOp));
  g_autofree guint8 *marks = g_malloc0_n (self->text_size / 8 + 1, CAL_N_MARKS);
  CalPatcher patcher = {
    .request = request,
    .file = file,
    .text = self->text,
    .size = self->text_size,
    .code = cal_elf_file_read_at (file, self->text).at,
    .marks = marks,
    .routines = routines,
    .arrivals = arrivals,
    .system_calls = system_calls,
    .detours = detours,
    .redirects = redirects,
  };

  cal_find_routines (&patcher, separate, mini);
  if (routines->len > 0)
    use (self, &patcher);
}

CalPlan *
cal_plan_new (int fd, const char *path, const CalPlanRequest *request)
{
  g_autoptr (CalElfFile) file = cal_elf_file_new (fd, path);

  if (!file || file->header.e_machine != EM_X86_64 || file->header.e_ident[EI_CLASS] != ELFCLASS64)
    return NULL;

  CalPlan *self = g_new0 (CalPlan, 1);

  self->functions = g_array_new (FALSE, FALSE, sizeof (CalPlannedFunction));
  self->obstacle = find_text (self, file);
  if (!self->obstacle)
    survey (self, file, request, plan_patches);
  return self;
}

static void
list_ranges (CalPlan *self, CalPatcher *patcher)
{
  for (CalId id = 0; id < patcher->routines->len; id++)
    if (!cal_routine (patcher, id)->is_fragment)
      cal_ranges_add (self->functions, cal_routine (patcher, id)->start,
                      cal_routine (patcher, id)->end, 0);
}

GArray *
cal_list_functions (CalElfFile *file, const CalSearch *search)
{
  CalPlan plan = { .functions = cal_ranges_new () };

  find_text (&plan, file);

  CalCursor code = cal_elf_file_read_at (file, plan.text);

  if (plan.text_size <= cal_cursor_left (&code))
    survey (&plan, file, &(CalPlanRequest){ .search = search }, list_ranges);
  cal_ranges_flatten (plan.functions);
  return plan.functions;
}

void
cal_plan_free (CalPlan *self)
{
  g_array_unref (self->functions);
  g_clear_pointer (&self->bytes, g_byte_array_unref);
  g_free (self);
}
