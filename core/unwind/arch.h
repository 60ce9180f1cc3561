#pragma once

#include <glib.h>

/* What the unwinder needs to know of an architecture. Registers have their DWARF numbers, and the
 * program counter has CAL_PC. */

#define CAL_PC 32
#define CAL_N_REGISTERS 33
#define CAL_REGISTER_BIT(number) (G_GUINT64_CONSTANT (1) << (number))

typedef struct {
  guint machine; /* EM_* */
  guint sp, fp;
  guint return_column;
  guint64 preserved; /* a bit for each register that a call keeps, the stack pointer apart */

  /* What a call leaves on the stack: 8 bytes, or none if the return address is in a register. */
  guint call_push;

  /* Whether the caller's stack starts right above the record that a frame pointer points to. */
  gboolean record_ends_frame;

  /* The value for sample_regs_user, and the register that each of its bits stands for. */
  guint64 perf_mask;
  const guint8 *perf_order;

  /* The instruction that enters the kernel. */
  const guint8 *system_call;
  gsize system_call_size;
  guint8 call_arguments[6]; /* the registers of a system call */

  /* The code that a signal handler returns to; and the registers that the kernel saved, from
   * CONTEXT_OFFSET above the stack pointer there. */
  const guint8 *sigreturn;
  gsize sigreturn_size;
  guint context_offset;
  const guint8 *context_order;
  guint context_length;

  /* Takes a signature off a return address; NULL if they have none. */
  guint64 (*strip) (guint64 address);

  /* How far the stack has grown since a function's entry when it gets to the instruction that
   * covers OFFSET; negative if that depends on more than the code. May be NULL. */
  gint64 (*frame_size) (const guint8 *function, gsize size, gsize offset);
} CalArch;

gint64 cal_frame_size_x86_64 (const guint8 *function, gsize size, gsize offset);

extern const CalArch cal_arch_x86_64, cal_arch_arm64;

/* By what uname calls it, or this machine's for NULL. NULL for any other. */
const CalArch *cal_arch_find (const char *name);

#if defined __x86_64__
#define CAL_NATIVE_ARCH (&cal_arch_x86_64)
#elif defined __aarch64__
#define CAL_NATIVE_ARCH (&cal_arch_arm64)
#else
#error "Only x86-64 and arm64 are supported"
#endif
