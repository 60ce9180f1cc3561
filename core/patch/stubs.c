#include "patch/patcher.h"

/* Writes the stubs, and the tables that tell a process what to change. */

/* For coverage, a function asks after this many calls to have its patch taken out. */
#define HOT_CALLS 128

#define STUB_ALIGNMENT 16

typedef struct {
  guint32 field; /* in the plan */
  guint64 target;
} Link;

typedef struct {
  CalPatcher *patcher;
  GByteArray *bytes;
  GArray *rows, *patches, *fields;
  GArray *links;         /* Link: branches to the copy of an instruction */
  GHashTable *copies;    /* by address: the offset of an instruction's copy */
  GHashTable *redirects; /* by address: the CalOps that no stub has a copy of yet */
  guint64 original;      /* the instruction that is being stood in for */
} Writer;

#define PUT(self, ...)                                                                             \
  g_byte_array_append ((self)->bytes, (const guint8[]){ __VA_ARGS__ },                             \
                       sizeof (const guint8[]){ __VA_ARGS__ })
#define WORD(value)                                                                                \
  (guint8) (value), (guint8)((guint32)(value) >> 8), (guint8)((guint32)(value) >> 16),             \
      (guint8)((guint32)(value) >> 24)

static void
set_word (Writer *self, guint32 offset, guint32 value)
{
  memcpy (self->bytes->data + offset, &value, sizeof value);
}

/* Says how much the code that follows has on the stack. */
static void
note (Writer *self, guint pushed)
{
  CalStubRow row = { self->bytes->len, self->original - self->patcher->text, pushed };

  g_array_append_val (self->rows, row);
}

/* Makes the field at OFFSET, of the instruction just written, lead to ADDRESS in the module. */
static void
aim_at_module (Writer *self, guint32 offset, guint64 address)
{
  set_word (self, offset, address - self->patcher->text - self->bytes->len);
  g_array_append_val (self->fields, offset);
}

static void
put_jump (Writer *self, guint64 address)
{
  PUT (self, 0xe9, WORD (0));
  aim_at_module (self, self->bytes->len - 4, address);
}

static void
put_handler_call (Writer *self, guint handler)
{
  PUT (self, 0xff, 0x15, WORD (handler - self->bytes->len - 6));
}

/* The handler steps back over the red zone as it returns. */
static void
put_guarded_call (Writer *self, guint handler)
{
  PUT (self, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp), %rsp */
  note (self, CAL_RED_ZONE);
  put_handler_call (self, handler);
  note (self, 0);
}

/* Compiled functions expect nothing in the flags or below the stack pointer; other code may. */
static gboolean
needs_care (const CalPatcher *self, const CalRoutine *routine)
{
  gboolean is_called = cal_is_marked (self, CAL_MARK_CALLED, routine->start);

  if (routine->has_plain_entry && cal_routine_starts_with_push (self, routine))
    return FALSE;
  return (!is_called && !routine->has_plain_entry)
         || (!is_called && !routine->name && cal_is_marked (self, CAL_MARK_JUMPED, routine->start))
         || (!is_called && cal_is_marked (self, CAL_MARK_BRANCHED, routine->start))
         || cal_code_reads_flags (cal_code_at (self, routine->start));
}

static void
put_arc_count (Writer *self, guint counter, guint pushed)
{
  if (pushed) {
    PUT (self, 0xff, 0xb4, 0x24, WORD (pushed)); /* push the return address again */
    note (self, pushed + 8);
  }
  PUT (self, 0x68, WORD (counter)); /* push */
  note (self, pushed ? pushed + 16 : 8);
  PUT (self, 0xe8, WORD (CAL_PLAN_COUNT_ARC - self->bytes->len - 5));
  if (pushed) {
    note (self, pushed + 8);
    PUT (self, 0x48, 0x8d, 0x64, 0x24, 8); /* lea 8(%rsp), %rsp */
  }
  note (self, pushed);
}

/* By one store, and without harm to the islands and hooks that rely on it. */
static gboolean
can_be_taken_out (const CalDetour *detour, const CalRoutine *routine)
{
  guint size = detour->island ? CAL_SHORT_JUMP_SIZE : CAL_NEAR_JUMP_SIZE;

  return !detour->is_hook && !cal_routine_finds_tables (routine)
         && detour->spare == detour->start + size
         && detour->start % CAL_CACHE_LINE + size <= CAL_CACHE_LINE;
}

static void
put_count (Writer *self, const CalDetour *detour, const CalRoutine *routine)
{
  CalProbeKind kind = self->patcher->request->kind;
  guint32 offset = CAL_SET_COUNTERS + 8 * routine->counter;
  gboolean with_care = needs_care (self->patcher, routine);

  if (with_care) {
    PUT (self, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp), %rsp */
    note (self, CAL_RED_ZONE);
    PUT (self, 0x9c); /* pushf */
    note (self, CAL_RED_ZONE + 8);
  }
  if (kind == CAL_PROBE_ARCS)
    put_arc_count (self, routine->counter, with_care ? CAL_RED_ZONE + 8 : 0);
  else
    PUT (self, 0x65, 0x48, 0xff, 0x04, 0x25, WORD (offset)); /* incq %gs:offset */

  if (kind == CAL_PROBE_REACHED && can_be_taken_out (detour, routine)) {
    PUT (self, 0x65, 0xf7, 0x04, 0x25, WORD (offset), WORD (HOT_CALLS - 1)); /* testl */
    PUT (self, 0x75, 6);                                                     /* jnz */
    put_handler_call (self, CAL_PLAN_ON_HOT);
  }
  if (with_care) {
    PUT (self, 0x9d); /* popf */
    note (self, CAL_RED_ZONE);
    PUT (self, 0x48, 0x8d, 0xa4, 0x24, WORD (CAL_RED_ZONE)); /* lea 128(%rsp), %rsp */
    note (self, 0);
  }
}

/* The callee must find the return address that it would have, for exceptions and for its arc. A
 * real call pushes it, so that the processor's own stack of them stays in step. */
static void
put_return_address (Writer *self, const CalOp *op)
{
  PUT (self, 0xe8, WORD (1), 0xcc);
  note (self, 8);
  PUT (self, 0x50); /* push %rax */
  note (self, 16);
  PUT (self, 0x48, 0x8d, 0x05, WORD (0)); /* lea return(%rip), %rax */
  aim_at_module (self, self->bytes->len - 4, op->end);
  PUT (self, 0x48, 0x89, 0x44, 0x24, 8, 0x58); /* mov %rax, 8(%rsp); pop %rax */
  note (self, 8);
}

static void
put_copy (Writer *self, const CalDetour *detour, const CalOp *op)
{
  gboolean is_redirected = g_hash_table_remove (self->redirects, GSIZE_TO_POINTER (op->address));

  if (cal_op_is_call (op))
    put_return_address (self, op);
  if (op->kind != CAL_OP_JUMP && op->kind != CAL_OP_BRANCH && op->kind != CAL_OP_CALL) {
    guint32 start = self->bytes->len;

    g_byte_array_append (self->bytes, op->bytes, op->end - op->address);
    if (op->kind == CAL_OP_INDIRECT_CALL)
      self->bytes->data[start + op->modrm] ^= 0x30; /* makes it a jump */
    if (op->field)
      aim_at_module (self, start + op->field, op->target);
    return;
  }

  if (op->kind == CAL_OP_BRANCH)
    PUT (self, 0x0f, 0x80 | op->condition, WORD (0));
  else
    PUT (self, 0xe9, WORD (0));
  if (is_redirected || (op->target > detour->start && op->target < detour->end))
    g_array_append_vals (self->links, &(Link){ self->bytes->len - 4, op->target }, 1);
  else
    aim_at_module (self, self->bytes->len - 4, op->target);
}

/* The handler leaves in %rcx whether to make the call as usual (0), whether it has been made (1),
 * or whether it makes a child, which cannot return through the handler's frame (2). */
static void
put_hook (Writer *self)
{
  guint64 call = self->original;

  put_guarded_call (self, CAL_PLAN_ON_SYSTEM_CALL);
  PUT (self, 0xe3, 2, 0xeb, 5); /* jrcxz; jmp */
  put_jump (self, call);
  PUT (self, 0x48, 0x8d, 0x49, 0xff, 0xe3, 20); /* lea -1(%rcx), %rcx; jrcxz done */
  PUT (self, 0x0f, 0x05);                       /* syscall */
  self->original += 2;
  note (self, 0);
  PUT (self, 0x48, 0x89, 0xc1, 0xe3, 2, 0xeb, 11); /* mov %rax, %rcx; jrcxz; jmp done */
  put_guarded_call (self, CAL_PLAN_ON_CHILD);
  put_jump (self, call + 2);
}

static void
add_patch (Writer *self, CalPatchKind kind, guint64 address, guint size, guint32 target)
{
  CalPatch patch = { address - self->patcher->text, target, kind, size };

  memcpy (patch.original, cal_code_at (self->patcher, address).at, size);
  g_array_append_val (self->patches, patch);
}

static void
align (Writer *self)
{
  while (self->bytes->len % STUB_ALIGNMENT)
    PUT (self, 0xcc);
}

static void
add_copy (Writer *self, guint64 address)
{
  g_hash_table_insert (self->copies, GSIZE_TO_POINTER (address),
                       GUINT_TO_POINTER (self->bytes->len));
}

static void
put_stub (Writer *self, const CalDetour *detour)
{
  const CalRoutine *routine = cal_routine (self->patcher, detour->routine);
  CalOp op = { .end = detour->start };
  gboolean runs_on = TRUE;

  align (self);
  if (detour->island)
    add_patch (self, CAL_PATCH_SHORT, detour->start, CAL_SHORT_JUMP_SIZE,
               detour->island - self->patcher->text);
  add_patch (self, detour->island ? CAL_PATCH_ISLAND : CAL_PATCH_JUMP,
             detour->island ? detour->island : detour->start, CAL_NEAR_JUMP_SIZE, self->bytes->len);
  self->original = detour->start;
  note (self, 0);
  if (detour->is_entry && cal_routine_finds_tables (routine)) {
    put_handler_call (self, CAL_PLAN_ON_UNWIND);
    PUT (self, 0x48, 0x85, 0xc0, 0x74, 1, 0xc3); /* test %rax, %rax; jz; ret */
  }
  if (detour->is_entry && routine->counter != CAL_NONE)
    put_count (self, detour, routine);
  if (detour->has_dependents)
    add_copy (self, routine->start);

  while (op.end < detour->end && cal_op_at (self->patcher, op.end, &op)) {
    self->original = op.address;
    if (op.address != detour->start)
      note (self, 0);
    add_copy (self, op.address);
    put_copy (self, detour, &op);
    if (op.kind != CAL_OP_FILLER)
      runs_on = !cal_op_ends_flow (&op) && !cal_op_is_call (&op);
  }
  self->original = detour->end;
  note (self, 0);
  if (detour->is_hook)
    put_hook (self);
  else if (runs_on)
    put_jump (self, detour->end);
}

static guint32
find_copy (const Writer *self, guint64 address)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (self->copies, GSIZE_TO_POINTER (address)));
}

static void
resolve_links (Writer *self)
{
  GHashTableIter iterator;
  const CalOp *op;

  for (guint i = 0; i < self->links->len; i++) {
    const Link *link = CAL_AT (self->links, Link, i);

    set_word (self, link->field, find_copy (self, link->target) - link->field - 4);
  }
  g_hash_table_iter_init (&iterator, self->redirects);
  while (g_hash_table_iter_next (&iterator, NULL, (gpointer *)&op))
    add_patch (self, CAL_PATCH_FIELD, op->address + op->field, 4, find_copy (self, op->target));
}

static int
compare_patches (gconstpointer a, gconstpointer b)
{
  guint32 left = ((const CalPatch *)a)->at, right = ((const CalPatch *)b)->at;

  return (left > right) - (left < right);
}

static void
put_table (Writer *self, GArray *table, guint32 *offset, guint32 *count)
{
  align (self);
  *offset = self->bytes->len;
  *count = table->len;
  g_byte_array_append (self->bytes, (const guint8 *)table->data,
                       table->len * g_array_get_element_size (table));
}

GByteArray *
cal_write_stubs (CalPatcher *self)
{
  static const guint8 blank[CAL_PLAN_STUBS];
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (CalStubRow));
  g_autoptr (GArray) patches = g_array_new (FALSE, FALSE, sizeof (CalPatch));
  g_autoptr (GArray) fields = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GArray) links = g_array_new (FALSE, FALSE, sizeof (Link));
  g_autoptr (GHashTable) copies = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) redirects = g_hash_table_new (NULL, NULL);
  Writer writer = { self, g_byte_array_new (), rows, patches, fields, links, copies, redirects };
  CalPlanHeader header = { .text_size = self->size };

  for (guint i = 0; i < self->redirects->len; i++) {
    CalOp *op = CAL_AT (self->redirects, CalOp, i);

    g_hash_table_insert (redirects, GSIZE_TO_POINTER (op->address), op);
  }
  g_byte_array_append (writer.bytes, blank, sizeof blank);
  for (CalId id = 0; id < self->detours->len; id++)
    put_stub (&writer, cal_detour (self, id));
  resolve_links (&writer);

  g_array_sort (patches, compare_patches);
  put_table (&writer, rows, &header.rows, &header.n_rows);
  put_table (&writer, patches, &header.patches, &header.n_patches);
  put_table (&writer, fields, &header.fields, &header.n_fields);
  memcpy (writer.bytes->data, &header, sizeof header);
  return writer.bytes;
}
