#pragma once

#include "unwind/unwind.h"

#include <elfutils/libdw.h>

/* Private to this folder. */

typedef enum {
  CAL_RULE_OFFSETS, /* nearly every rule: the frame and its saved registers are at fixed offsets */
  CAL_RULE_GENERAL,
  CAL_RULE_ROOT,
  CAL_RULE_FRAME_POINTER,
  CAL_RULE_SIGRETURN,
} CalRuleKind;

#define CAL_MAX_SAVED 12

/* It has no padding, so equal rules have equal bytes. */
struct CalRule {
  Dwarf_Frame *row; /* for a general rule */
  gint32 offset;    /* of the canonical frame address (CFA), from register BASE */
  guint8 base;
  guint8 kind;
  guint8 is_signal;
  guint8 n_saved;
  struct {
    gint16 number;
    gint16 offset; /* from the CFA */
  } saved[CAL_MAX_SAVED];
};

typedef struct {
  const CalRegisters *registers;
  const CalMemory *memory;
  guint64 cfa;
  gboolean beyond_memory; /* set when that is why an expression failed */
} CalExpressionScope;

/* Evaluates a DWARF expression from libdw. If IS_LOCATION, yields what is at the place it names. */
gboolean cal_evaluate (const Dwarf_Op *ops, gsize n_ops, gboolean is_location,
                       CalExpressionScope *scope, guint64 *result);
