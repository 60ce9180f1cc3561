#include "collect/waits/primitives.h"

#include "symbols/eh-frame.h"
#include "symbols/instruction-set.h"

/* How many tail calls are followed from an exported function. */
#define MOST_JUMPS 2

typedef struct {
  guint64 start, end;
  CalObjectKind kind;
  guint jumps;
} Function;

struct CalPrimitives {
  GArray *functions;
  gboolean has_mutex;
};

static const struct {
  const char *name;
  CalObjectKind kind;
} known[] = {
  { "pthread_mutex_lock", CAL_OBJECT_MUTEX },
  { "pthread_mutex_timedlock", CAL_OBJECT_MUTEX },
  { "pthread_mutex_clocklock", CAL_OBJECT_MUTEX },
  { "pthread_cond_wait", CAL_OBJECT_CONDITION },
  { "pthread_cond_timedwait", CAL_OBJECT_CONDITION },
  { "pthread_cond_clockwait", CAL_OBJECT_CONDITION },
  { "pthread_rwlock_rdlock", CAL_OBJECT_RWLOCK },
  { "pthread_rwlock_wrlock", CAL_OBJECT_RWLOCK },
  { "pthread_rwlock_timedrdlock", CAL_OBJECT_RWLOCK },
  { "pthread_rwlock_timedwrlock", CAL_OBJECT_RWLOCK },
  { "pthread_rwlock_clockrdlock", CAL_OBJECT_RWLOCK },
  { "pthread_rwlock_clockwrlock", CAL_OBJECT_RWLOCK },
  { "sem_wait", CAL_OBJECT_SEMAPHORE },
  { "sem_timedwait", CAL_OBJECT_SEMAPHORE },
  { "sem_clockwait", CAL_OBJECT_SEMAPHORE },
  { "pthread_barrier_wait", CAL_OBJECT_BARRIER },
  { "pthread_join", CAL_OBJECT_JOIN },
  { "pthread_timedjoin_np", CAL_OBJECT_JOIN },
  { "pthread_clockjoin_np", CAL_OBJECT_JOIN },
  { "syscall", CAL_OBJECT_FUTEX },
};

static void
add_symbols (CalPrimitives *self, CalElfFile *file, const char *section_name)
{
  GElf_Shdr header;
  Elf_Data *data = elf_getdata (cal_elf_file_find_section (file, section_name, &header), NULL);
  GElf_Sym symbol;

  for (int i = 0; data && gelf_getsym (data, i, &symbol); i++) {
    const char *name = GELF_ST_TYPE (symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF
                           ? elf_strptr (file->elf, header.sh_link, symbol.st_name)
                           : NULL;

    /* A static program may have only an internal alias. */
    if (name)
      name += strspn (name, "_");
    for (guint j = 0; name && j < G_N_ELEMENTS (known); j++)
      if (name[0] == known[j].name[0] && g_str_equal (name, known[j].name)) {
        Function function = { symbol.st_value, symbol.st_value + symbol.st_size, known[j].kind };

        g_array_append_val (self->functions, function);
        self->has_mutex |= function.kind == CAL_OBJECT_MUTEX;
      }
  }
}

/* Several of the functions end by jumping to one that has no symbol, and so are on no stack. */
static void
follow_tail_calls (CalPrimitives *self, CalElfFile *file)
{
  const CalInstructionSet *set = cal_instruction_set_find (file->header.e_machine, NULL);
  g_autoptr (GArray) targets = g_array_new (FALSE, FALSE, sizeof (CalTarget));
  CalEhFrame *bounds = cal_eh_frame_new (file);

  for (guint i = 0; set && i < self->functions->len; i++) {
    Function from = *CAL_AT (self->functions, Function, i);
    CalCursor code = cal_elf_file_read_at (file, from.start);

    g_array_set_size (targets, 0);
    if (from.jumps < MOST_JUMPS)
      set->list_targets (cal_cursor_take (&code, from.end - from.start), from.start, targets);
    for (guint j = 0; j < targets->len; j++) {
      const CalTarget *target = CAL_AT (targets, CalTarget, j);
      CalSymbol to;

      if (target->kind == CAL_TARGET_JUMP && cal_eh_frame_find (bounds, target->address, &to)
          && to.start == target->address
          && cal_primitives_find (self, to.start) == CAL_OBJECT_UNKNOWN)
        g_array_append_vals (self->functions,
                             &(Function){ to.start, to.end, from.kind, from.jumps + 1 }, 1);
    }
  }
  cal_eh_frame_free (bounds);
}

CalPrimitives *
cal_primitives_new (int fd)
{
  CalPrimitives *self = g_new0 (CalPrimitives, 1);
  g_autoptr (CalElfFile) file = cal_elf_file_new (fd, NULL);

  self->functions = g_array_new (FALSE, FALSE, sizeof (Function));
  if (!file)
    return self;
  add_symbols (self, file, ".dynsym");
  if (!self->has_mutex)
    add_symbols (self, file, ".symtab");
  if (self->functions->len > 0)
    follow_tail_calls (self, file);
  return self;
}

void
cal_primitives_free (CalPrimitives *self)
{
  if (self)
    g_array_unref (self->functions);
  g_free (self);
}

CalObjectKind
cal_primitives_find (const CalPrimitives *self, guint64 address)
{
  for (guint i = 0; i < self->functions->len; i++) {
    const Function *function = CAL_AT (self->functions, Function, i);

    if (address >= function->start && address < function->end)
      return function->kind;
  }
  return CAL_OBJECT_UNKNOWN;
}

gboolean
cal_primitives_exist (const CalPrimitives *self)
{
  return self->has_mutex;
}
