#include "patch/patcher.h"

/* Finds all that leads into the first bytes of functions. Decoding a large program takes too long,
 * so every offset is tried as a branch, and only those that would matter are checked by decoding.
 */

#define LONGEST_INSTRUCTION 15
#define RUN_UP 40
#define BLOCK 1024

typedef struct {
  CalPatcher *patcher;
  CalId id;
  const CalRoutine *routine;
  CalOp op; /* the last one decoded */
  gboolean makes_system_calls;
} Scan;

static gint32
read_distance (const guint8 *bytes)
{
  gint32 distance;

  memcpy (&distance, bytes, sizeof distance);
  return distance;
}

static void
mark_entered (CalPatcher *self, guint64 address)
{
  cal_mark (self, CAL_MARK_ENTERED, address, address + 1);
}

static gboolean
is_inside (const CalRoutine *routine, guint64 address)
{
  return address >= routine->start && address < routine->end;
}

/* Decodes up to the instruction that holds ADDRESS. */
static gboolean
decode_until (Scan *self, guint64 address)
{
  while (self->op.end <= address)
    if (!cal_op_at (self->patcher, self->op.end, &self->op))
      return FALSE;
  return TRUE;
}

/* Saves decoding a long way. An instruction starts in any 15 bytes, and from wherever that is,
 * decoding would lead to a real branch. */
static gboolean
may_be_branch (const Scan *self, guint64 field)
{
  guint64 first = field - RUN_UP, seen = 0;
  CalOp op;

  if (field < self->op.end + 4UL * RUN_UP)
    return TRUE;
  for (guint64 start = first; start < first + LONGEST_INSTRUCTION; start++)
    for (op.end = start; op.end < field && !(seen >> (op.end - first) & 1);) {
      seen |= (guint64)1 << (op.end - first);
      if (!cal_op_at (self->patcher, op.end, &op))
        break;
      if (op.field && op.address + op.field == field)
        return TRUE;
    }
  return FALSE;
}

static void
check_arrival (Scan *self, guint64 field, guint64 target)
{
  if (!may_be_branch (self, field))
    return;
  if (!decode_until (self, field))
    mark_entered (self->patcher, target);
  else if (self->op.target == target && self->op.address + self->op.field == field)
    g_array_append_vals (self->patcher->arrivals, &(CalArrival){ self->op, self->id }, 1);
}

/* KIND is the mark that it leaves at the start of a function. */
static inline void
try_branch (Scan *self, guint64 field, guint64 target, CalMark kind, gboolean is_short)
{
  CalPatcher *patcher = self->patcher;

  if (target - patcher->text >= patcher->size)
    return;
  if (!cal_is_marked (patcher, CAL_MARK_WATCHED, target)) {
    if (!is_short && !is_inside (self->routine, target))
      mark_entered (patcher, target);
    return;
  }
  if (cal_is_marked (patcher, CAL_MARK_START, target)) {
    gboolean is_own = target == self->routine->start && kind != CAL_MARK_CALLED;

    if (!is_short && !is_own)
      cal_mark (patcher, kind, target, target + 1);
    if (!is_own && !self->routine->is_fragment && !cal_is_marked (patcher, CAL_MARK_PART, target))
      return;
  }
  check_arrival (self, field, target);
}

/* A switch in position-independent code has a table of distances from the table's start. */
static void
follow_table (Scan *self, guint64 table)
{
  CalPatcher *patcher = self->patcher;
  CalCursor entries = cal_elf_file_read_at (patcher->file, table);

  while (cal_cursor_left (&entries) >= 4) {
    guint64 target = table + (gint32)cal_cursor_unsigned (&entries, 4);

    if (target - patcher->text >= patcher->size)
      return;

    const CalRoutine *routine = cal_routine (patcher, cal_routine_near (patcher, target));

    /* A case that can never be is put at the end of the function. */
    if (target == self->routine->end)
      continue;
    if (!is_inside (routine, target)
        || (routine != self->routine && !routine->is_fragment && !self->routine->is_fragment))
      return;
    if (routine == self->routine || target != routine->start)
      mark_entered (patcher, target);
  }
}

static void
try_address (Scan *self, guint64 target)
{
  CalPatcher *patcher = self->patcher;

  if (target - patcher->text < patcher->size && !cal_is_marked (patcher, CAL_MARK_START, target))
    mark_entered (patcher, target);
  if (target % 4 == 0)
    follow_table (self, target);
}

/* AT has the first byte of a two-byte opcode. */
static inline void
try_escape (Scan *self, const guint8 *at, guint64 address)
{
  if (at[1] >> 4 == 8)
    try_branch (self, address + 2, address + 6 + read_distance (at + 2), CAL_MARK_BRANCHED, FALSE);
  else if (at[1] == 0x05)
    self->makes_system_calls = TRUE;
  else if (at[1] == 0xae && at[2] >> 3 == 0x1b && decode_until (self, address))
    self->patcher->takes_segment
        |= *self->op.bytes == 0xf3 && self->op.bytes + self->op.modrm == at + 2;
}

static inline void
try_opcode (Scan *self, const guint8 *at, guint64 address)
{
  if (*at == 0x0f)
    try_escape (self, at, address);
  else if (*at == 0xe8 || *at == 0xe9)
    try_branch (self, address + 1, address + 5 + read_distance (at + 1),
                *at == 0xe8 ? CAL_MARK_CALLED : CAL_MARK_JUMPED, FALSE);
  else if (*at != 0x8d)
    try_branch (self, address + 1, address + 2 + (gint8)at[1], CAL_MARK_BRANCHED, TRUE);
  else if ((at[1] & 0xc7) == 5)
    try_address (self, address + 6 + read_distance (at + 2));
}

/* Lists the offsets that are worth a look first, which takes no branch that could be mispredicted.
 */
static void
scan_block (Scan *self, guint64 start, guint size, gboolean with_short_branches)
{
  enum {
    SHORT = 1,
    LONG = 2,
    ESCAPE = 4,
    LOAD = 8
  };
  static const guint8 firsts[256]
      = { [0x0f] = ESCAPE, [0x70 ... 0x7f] = SHORT, [0x8d] = LOAD, [0xe0 ... 0xe3] = SHORT,
          [0xe8] = LONG,   [0xe9] = LONG,           [0xeb] = SHORT };
  static const guint8 seconds[256]
      = { [0x05] = ESCAPE | LOAD, [0x0d] = LOAD, [0x15] = LOAD,
          [0x1d] = LOAD,          [0x25] = LOAD, [0x2d] = LOAD,
          [0x35] = LOAD,          [0x3d] = LOAD, [0x80 ... 0x8f] = ESCAPE,
          [0xae] = ESCAPE };
  CalCursor code = cal_code_at (self->patcher, start);
  guint always = LONG | (with_short_branches ? SHORT : 0), count = 0;
  guint8 padded[BLOCK + 8];
  guint16 offsets[BLOCK + 1];

  if (cal_cursor_left (&code) < size + 8)
    code.at = memcpy (memset (padded, 0, sizeof padded), code.at, cal_cursor_left (&code));
  for (guint i = 0; i < size; i++) {
    offsets[count] = i;
    count += (firsts[code.at[i]] & (seconds[code.at[i + 1]] | always)) != 0;
  }
  for (guint i = 0; i < count; i++)
    try_opcode (self, code.at + offsets[i], start + offsets[i]);
}

static void
scan_routine (CalPatcher *self, CalId id)
{
  const CalRoutine *routine = cal_routine (self, id);
  Scan scan = { self, id, routine, { .end = routine->start } };
  guint reach = CAL_SHORT_REACH + CAL_WATCHED_BYTES;

  /* Short branches reach the first bytes of a routine only from near its ends. */
  guint64 head = MIN (routine->start + reach, routine->limit);
  guint64 tail = routine->limit - MIN (routine->limit - head, reach);

  scan_block (&scan, routine->start, head - routine->start, TRUE);
  for (guint64 start = head; start < tail; start += BLOCK)
    scan_block (&scan, start, MIN (tail - start, BLOCK), FALSE);
  scan_block (&scan, tail, routine->limit - tail, TRUE);
  if (scan.makes_system_calls)
    g_array_append_val (self->system_calls, id);
}

/* A pointer to a function is a case of a switch if the one beside it leads into that function. */
static void
check_neighbours (CalPatcher *self, guint64 a, guint64 b)
{
  guint64 low = MIN (a, b), high = MAX (a, b);

  if (cal_is_marked (self, CAL_MARK_START, low) && !cal_is_marked (self, CAL_MARK_START, high)
      && high - self->text < self->size
      && is_inside (cal_routine (self, cal_routine_near (self, low)), high))
    mark_entered (self, low);
}

/* WORDS has a pointer at every STRIDE bytes, perhaps. */
static void
scan_pointers (CalPatcher *self, CalCursor words, guint stride)
{
  for (guint64 last = 0; cal_cursor_left (&words) >= 8;) {
    guint64 pointer = cal_cursor_unsigned (&words, 8);

    if (pointer - self->text < self->size) {
      if (!cal_is_marked (self, CAL_MARK_START, pointer))
        mark_entered (self, pointer);
      check_neighbours (self, last, pointer);
    }
    last = pointer;
    cal_cursor_take (&words, stride - 8);
  }
}

static void
scan_data (CalPatcher *self)
{
  gboolean is_fixed = self->file->header.e_type == ET_EXEC;
  GElf_Shdr header;
  const char *name;

  for (Elf_Scn *section = NULL; cal_elf_file_next_section (self->file, &section, &header, &name);) {
    CalCursor rest = cal_elf_file_read_at (self->file, header.sh_addr);
    CalCursor bytes = cal_cursor_take (&rest, header.sh_size);

    if (!(header.sh_flags & SHF_ALLOC))
      continue;
    if (header.sh_type == SHT_RELA)
      scan_pointers (self, cal_cursor_from (bytes, offsetof (Elf64_Rela, r_addend)),
                     sizeof (Elf64_Rela));
    else if (g_str_has_prefix (name, ".data.rel") || (is_fixed && strstr (name, "data")))
      scan_pointers (self, cal_cursor_from (bytes, -header.sh_addr % 8), 8);
  }
}

static int
compare_arrivals (gconstpointer a, gconstpointer b)
{
  guint64 left = ((const CalArrival *)a)->op.target, right = ((const CalArrival *)b)->op.target;

  return (left > right) - (left < right);
}

void
cal_find_references (CalPatcher *self)
{
  for (CalId id = 0; id < self->routines->len; id++)
    scan_routine (self, id);
  scan_data (self);
  g_array_sort (self->arrivals, compare_arrivals);

  /* Without names, the cold part of a function that has no frame shows only in how it is reached.
   */
  for (CalId id = 0; id < self->routines->len; id++) {
    CalRoutine *routine = cal_routine (self, id);

    routine->is_fragment |= !routine->name
                            && cal_is_marked (self, CAL_MARK_BRANCHED, routine->start)
                            && !cal_is_marked (self, CAL_MARK_CALLED, routine->start);
  }
}
