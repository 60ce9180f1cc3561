#include "analyze/evidence/operation.h"

#include <stdlib.h>

/* Reads the disassembler's text, which is the same whatever machine shows a run. */

#define MAX_OPERANDS 5

const char *const cal_instruction_class_names[]
    = { "other",  "move",   "call",  "jump",  "branch", "return",
        "divide", "atomic", "pause", "clock", "scalar", "vector" };

typedef struct {
  char text[256];
  const char *mnemonic;
  const char *operands[MAX_OPERANDS];
  guint n_operands;
  gboolean is_locked;
} Words;

/* PATTERNS have spaces between them, and may start or end with a star. */
static gboolean
is_one_of (const char *word, const char *patterns)
{
  gsize length = strlen (word);

  for (gsize size; *patterns; patterns += size + (patterns[size] == ' ')) {
    size = strcspn (patterns, " ");
    if (*patterns == '*'
            ? length >= size - 1 && memcmp (word + length - (size - 1), patterns + 1, size - 1) == 0
        : patterns[size - 1] == '*' ? strncmp (word, patterns, size - 1) == 0
                                    : length == size && memcmp (word, patterns, size) == 0)
      return TRUE;
  }
  return FALSE;
}

static void
split (Words *self, const char *text)
{
  char *rest = self->text;
  int depth = 0;

  g_strlcpy (self->text, text, sizeof self->text);
  do {
    self->mnemonic = strsep (&rest, " ");
    self->is_locked |= g_str_equal (self->mnemonic, "lock");
  } while (rest && is_one_of (self->mnemonic, "lock notrack bnd"));
  for (guint i = 0; i < MAX_OPERANDS; i++)
    self->operands[i] = "";
  if (rest)
    self->operands[self->n_operands++] = rest;
  for (; rest && *rest && self->n_operands < MAX_OPERANDS; rest++) {
    depth += (*rest == '[' || *rest == '{') - (*rest == ']' || *rest == '}');
    if (*rest == ',' && depth == 0) {
      *rest = '\0';
      self->operands[self->n_operands++] = rest + 1 + (rest[1] == ' ');
    }
  }
}

static CalRegisters
numbered (const char *digits, guint first)
{
  return g_ascii_isdigit (*digits) ? (CalRegisters)1 << (first + strtoul (digits, NULL, 10) % 32)
                                   : 0;
}

/* These two give the register that TEXT starts with, or 0. */
static CalRegisters
x86_register (const char *text)
{
  static const char *const names[]
      = { "ax al ah", "cx cl ch", "dx dl dh", "bx bl bh", "sp spl", "bp bpl", "si sil", "di dil" };
  gsize length = strspn (text, G_CSET_a_2_z);

  if (length == 1 && *text == 'r')
    return numbered (text + 1, 0);
  if (length == 3 && text[1] == 'm' && text[2] == 'm')
    return numbered (text + 3, 32);
  if (length == 3 && (*text == 'r' || *text == 'e')) {
    text++;
    length--;
  }
  for (guint i = 0; (length == 2 || length == 3) && i < G_N_ELEMENTS (names); i++)
    if (memmem (names[i], strlen (names[i]), text, length))
      return 1U << i;
  return 0;
}

static CalRegisters
arm_register (const char *text)
{
  if (g_str_has_prefix (text, "sp"))
    return 1U << 31;
  if (*text == 'x' || *text == 'w')
    return numbered (text + 1, 0);
  return *text && strchr ("bhsdqvz", *text) ? numbered (text + 1, 32) : 0;
}

/* Whether the last operand is a variable, or a constant that makes a step leave its cache line. */
static gboolean
is_large_factor (const Words *words, gboolean is_shift)
{
  const char *last = words->operands[MAX (words->n_operands, 1) - 1];

  last += *last == '#';
  return !g_ascii_isdigit (*last) || strtoul (last, NULL, 0) >= (is_shift ? 6 : 64);
}

static CalInstructionClass
x86_class (const Words *words, gboolean has_memory)
{
  const char *name = words->mnemonic + (*words->mnemonic == 'v');
  gboolean is_wide = strstr (words->operands[0], "mm") || strstr (words->operands[1], "mm");

  if (words->is_locked || (has_memory && g_str_equal (name, "xchg")) || is_one_of (name, "mfence"))
    return CAL_CLASS_ATOMIC;
  if (*name == 'j')
    return g_str_equal (name, "jmp") ? CAL_CLASS_JUMP : CAL_CLASS_BRANCH;
  if (is_one_of (name, "div idiv divss divsd divps divpd"))
    return CAL_CLASS_DIVIDE;
  if (is_wide && is_one_of (name, "*ss *sd") && *name != 'p')
    return is_one_of (name, "mov*") ? CAL_CLASS_MOVE : CAL_CLASS_SCALAR;
  /* Scalar code too copies, clears and converts whole registers. */
  if (is_wide && (has_memory || !is_one_of (name, "mov* pxor xorp*"))
      && !is_one_of (name, "movd movq cvtss* cvtsd* cvttss* cvttsd* andp* xorp*"))
    return CAL_CLASS_VECTOR;
  return is_one_of (name, "mov*")          ? CAL_CLASS_MOVE
         : is_one_of (name, "call")        ? CAL_CLASS_CALL
         : is_one_of (name, "ret ud2 hlt") ? CAL_CLASS_RETURN
         : is_one_of (name, "pause")       ? CAL_CLASS_PAUSE
         : is_one_of (name, "rdtsc*")      ? CAL_CLASS_CLOCK
                                           : CAL_CLASS_OTHER;
}

static void
x86_address (CalOperation *self, const char *address)
{
  for (const char *term = address; term; term = strpbrk (term + 1, "+-")) {
    CalRegisters bit = x86_register (term + 1);
    const char *end = term + 1 + strcspn (term + 1, "+-*]");

    if (*end == '*' || (bit && self->base)) {
      self->index = bit;
      self->scale = *end == '*' ? strtoul (end + 1, NULL, 10) : 1;
    } else {
      self->base |= bit;
    }
  }
  self->in_frame = g_str_has_prefix (address, "[rbp-");
  self->on_stack = self->in_frame || g_str_has_prefix (address, "[rsp");
}

static void
describe_x86 (CalOperation *self, const Words *words)
{
  const char *name = words->mnemonic + (*words->mnemonic == 'v');
  CalRegisters first = x86_register (words->operands[0]);
  gboolean only_reads
      = is_one_of (name, "cmp test bt push call j* ucomi* comi* ptest div idiv mul");
  gboolean only_writes = is_one_of (name, "mov* lea pop set* cvt* sqrt*")
                         || (words->n_operands > 2 && !is_one_of (name, "fm* fnm*"));

  for (guint i = 0; i < words->n_operands; i++) {
    const char *address = strchr (words->operands[i], '[');

    if (address && !is_one_of (name, "nop prefetch*")) {
      x86_address (self, address);
      self->stores = i == 0 && !only_reads;
      self->loads = !g_str_equal (name, "lea") && (i > 0 || !only_writes);
    } else if (i > 0 || !only_writes) {
      self->reads |= x86_register (words->operands[i]);
    }
  }
  self->class = x86_class (words, self->loads || self->stores);
  self->writes = only_reads ? 0 : first;
  if (is_one_of (name, "div idiv mul cdq cqo")) {
    self->reads |= x86_register ("rax");
    self->writes = x86_register ("rax") | x86_register ("rdx");
  }
  if (is_one_of (name, "*xor xorp*") && self->reads == first)
    self->reads = self->loads ? first : 0;
  self->adds = is_one_of (name, "add* sub* inc dec fmadd231* fnmadd231*");
  self->multiplies = is_one_of (name, "imul shl") && is_large_factor (words, *name == 's');
  self->is_linear = is_one_of (name, "mov* lea add sub inc dec shl imul cdqe");
  self->is_indirect = (self->class == CAL_CLASS_CALL || self->class == CAL_CLASS_JUMP)
                      && (first || self->base || self->index);
  if (first && is_one_of (name, "inc dec add sub") && !self->loads
      && !x86_register (words->operands[1])) {
    self->stepped = first;
    self->step = words->n_operands == 1 ? 1 : strtoll (words->operands[1], NULL, 0);
  }
}

static CalInstructionClass
arm_class (const Words *words)
{
  static const struct {
    const char *names;
    CalInstructionClass class;
  } classes[] = {
    { "bl blr*", CAL_CLASS_CALL },
    { "b br", CAL_CLASS_JUMP },
    { "b.* cbz cbnz tbz tbnz", CAL_CLASS_BRANCH },
    { "ret* brk", CAL_CLASS_RETURN },
    { "sdiv udiv fdiv", CAL_CLASS_DIVIDE },
    { "ldax* ldx* stlx* stx* cas* swp* ldadd* ldset* ldclr* dmb", CAL_CLASS_ATOMIC },
    { "yield isb wfe", CAL_CLASS_PAUSE },
  };

  for (guint i = 0; i < G_N_ELEMENTS (classes); i++)
    if (is_one_of (words->mnemonic, classes[i].names))
      return classes[i].class;
  if (g_str_equal (words->operands[1], "cntvct_el0"))
    return CAL_CLASS_CLOCK;
  if (is_one_of (words->operands[0], "v* q* z* {*") && !is_one_of (words->mnemonic, "mov movi"))
    return CAL_CLASS_VECTOR;
  return is_one_of (words->mnemonic, "ld* st* mov* fmov") ? CAL_CLASS_MOVE
         : *words->mnemonic == 'f'                        ? CAL_CLASS_SCALAR
                                                          : CAL_CLASS_OTHER;
}

/* "[x0, x1, lsl #3]", "[x0, #8]!", or "[x0]" with an AFTER of "#8". */
static void
arm_address (CalOperation *self, const char *address, const char *after)
{
  const char *comma = strchr (address, ','), *number = strchr (address, '#');

  self->base = arm_register (address + 1);
  self->index = comma && comma[1] ? arm_register (comma + 2) : 0;
  self->scale = self->index && number ? 1U << strtoul (number + 1, NULL, 0) % 8 : 1;
  self->on_stack = self->in_frame
      = g_str_has_prefix (address, "[sp") || g_str_has_prefix (address, "[x29");
  if (*after == '#' || (number && g_str_has_suffix (address, "!"))) {
    self->stepped = self->base;
    self->step = strtoll ((*after == '#' ? after : number) + 1, NULL, 0);
  }
}

static void
describe_arm (CalOperation *self, const Words *words)
{
  const char *name = words->mnemonic;
  guint n_written = is_one_of (name, "st* cmp cmn tst ccmp fcmp* cb* tb* br blr* ret*") ? 0
                    : g_str_equal (name, "ldp")                                         ? 2
                                                                                        : 1;

  self->class = arm_class (words);
  for (guint i = 0; i < words->n_operands; i++)
    if (*words->operands[i] == '[') {
      arm_address (self, words->operands[i], i + 1 < MAX_OPERANDS ? words->operands[i + 1] : "");
      self->stores = is_one_of (name, "st*");
      self->loads = is_one_of (name, "ld*");
    } else {
      *(i < n_written ? &self->writes : &self->reads) |= arm_register (words->operands[i]);
    }
  self->adds = is_one_of (name, "fadd fsub add sub adds subs")
               || (is_one_of (name, "fmadd") && arm_register (words->operands[3]) == self->writes);
  self->multiplies = is_one_of (name, "mul madd lsl") && is_large_factor (words, *name == 'l');
  self->is_linear = is_one_of (name, "mov add sub adds subs lsl mul madd sxtw uxtw");
  self->is_indirect = is_one_of (name, "br blr*");
  if (is_one_of (name, "add sub adds subs") && self->reads == self->writes
      && *words->operands[2] == '#' && words->n_operands == 3) {
    self->stepped = self->writes;
    self->step = strtoll (words->operands[2] + 1, NULL, 0);
  }
}

CalOperation
cal_describe_instruction (const CalInstruction *instruction, const char *architecture)
{
  CalOperation self = { instruction, .loop = CAL_NONE, .stride = CAL_ABSENT };
  Words words = { 0 };

  split (&words, instruction->text);
  (g_str_equal (architecture, "aarch64") ? describe_arm : describe_x86) (&self, &words);
  self.step = CLAMP (self.step, -G_MAXINT32, G_MAXINT32);
  return self;
}

char *
cal_operation_callee (const CalOperation *self)
{
  const char *name = strchr (self->instruction->text, ' ');

  if (self->class != CAL_CLASS_CALL || self->is_indirect || !name)
    return NULL;
  name = strchr (name, '[') ? strchr (name, '[') + 1 : name + 1;
  return g_strndup (name, strcspn (name, "@"));
}
