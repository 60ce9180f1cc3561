#pragma once

#include "symbols/cursor.h"

/* What is particular to one processor's machine code. CODE is always the bytes at ADDRESS. */

typedef enum {
  CAL_TARGET_NONE,
  CAL_TARGET_CALL,
  CAL_TARGET_JUMP,
  CAL_TARGET_SLOT, /* a call or jump through the pointer at this address */
} CalTargetKind;

typedef struct {
  CalTargetKind kind;
  guint64 address;
} CalTarget;

typedef struct {
  guint size;
  char text[160];
  CalTarget target;
  guint target_column; /* where the text of the target starts; it runs to the end */
} CalDecoded;

typedef struct {
  const char *name; /* as uname spells it */
  guint elf_machine;
  guint alignment; /* of instructions */
  guint call_size; /* of a direct call */

  /* The target that CODE has, if an instruction starts there. */
  CalTarget (*peek_target) (CalCursor code, guint64 address);

  /* Adds to TARGETS (CalTarget) all that lie outside CODE. It may add false ones too: it tries each
   * offset, which is many times quicker than decoding. */
  void (*list_targets) (CalCursor code, guint64 address, GArray *targets);

  /* If a PLT stub starts at CODE, returns the size up to and including its jump; otherwise 0. */
  guint (*match_stub) (CalCursor code, guint64 address, guint64 *slot);

  /* A decoder belongs to one thread. */
  gpointer (*open_decoder) (GError **error);
  gboolean (*decode) (gpointer decoder, CalCursor code, guint64 address, CalDecoded *decoded);
  GDestroyNotify close_decoder;
} CalInstructionSet;

/* For list_targets, into which it is inlined with PEEK. */
static inline void
cal_list_targets (CalCursor code, guint64 address, guint step,
                  CalTarget (*peek) (CalCursor, guint64), GArray *targets)
{
  gsize size = cal_cursor_left (&code);

  for (gsize offset = 0; offset < size; offset += step) {
    CalTarget target = peek ((CalCursor){ code.at + offset, code.end }, address + offset);

    if (target.kind != CAL_TARGET_NONE && target.address - address >= size)
      g_array_append_val (targets, target);
  }
}

extern const CalInstructionSet cal_instruction_set_x86_64, cal_instruction_set_arm64;

/* The set that has either this ELF machine or this name, or NULL. */
const CalInstructionSet *cal_instruction_set_find (guint elf_machine, const char *name);
