#pragma once

#include "symbols/code.h"

/* What an instruction does, as far as advice needs to know. */

typedef enum {
  CAL_CLASS_OTHER,
  CAL_CLASS_MOVE,
  CAL_CLASS_CALL,
  CAL_CLASS_JUMP,
  CAL_CLASS_BRANCH, /* conditional */
  CAL_CLASS_RETURN,
  CAL_CLASS_DIVIDE,
  CAL_CLASS_ATOMIC,
  CAL_CLASS_PAUSE,
  CAL_CLASS_CLOCK,
  CAL_CLASS_SCALAR, /* arithmetic on one floating-point number */
  CAL_CLASS_VECTOR,
  CAL_N_CLASSES,
} CalInstructionClass;

extern const char *const cal_instruction_class_names[];

/* A bit for each register: the general ones from 0, and the floating-point ones from 32. */
typedef guint64 CalRegisters;

#define CAL_FLOAT_REGISTERS (G_MAXUINT64 << 32)

/* How a value changes from one turn of a loop to the next; each is less regular than the last. */
typedef enum {
  CAL_PATTERN_FIXED,
  CAL_PATTERN_STEPPED,  /* by a constant */
  CAL_PATTERN_STRIDING, /* by a whole row, whose length may not be known */
  CAL_PATTERN_COMPUTED,
  CAL_PATTERN_LOADED, /* it depends on what the loop reads */
} CalPattern;

typedef struct {
  const CalInstruction *instruction;
  CalInstructionClass class;
  gboolean loads, stores, on_stack;
  gboolean is_indirect; /* a call or jump through a pointer */
  gboolean adds;        /* it adds to what it reads, or takes away */
  gboolean multiplies;  /* by a variable or by much */
  gboolean is_linear;   /* it only copies, adds, scales or widens */
  gboolean in_frame;    /* it reaches the stack as unoptimised code does */
  CalRegisters reads, writes;
  CalRegisters base, index; /* of the address */
  guint scale;              /* of the index */
  CalRegisters stepped;     /* the register that it adds STEP to */
  gint64 step;

  CalPattern pattern; /* of its address, if it is in a loop */
  CalId loop;         /* the innermost one that it is in, or CAL_NONE */
  gint64 stride; /* how far its address moves in each turn of that loop; absent if that varies */
} CalOperation;

CalOperation cal_describe_instruction (const CalInstruction *instruction, const char *architecture);

/* The name of the function that a call goes to, or NULL. */
char *cal_operation_callee (const CalOperation *self);
