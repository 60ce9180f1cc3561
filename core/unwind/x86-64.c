#include "unwind/arch.h"

#include <elf.h>

enum {
  RAX,
  RDX,
  RCX,
  RBX,
  RSI,
  RDI,
  RBP,
  RSP,
  R8,
  R9,
  R10,
  R11,
  R12,
  R13,
  R14,
  R15,
  RETURN
};

/* Bits 9 to 15 are the flags and the segment registers. */
#define PERF_MASK 0xff01ff

static const guint8 perf_order[]
    = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, CAL_PC, R8, R9, R10, R11, R12, R13, R14, R15 };

static const guint8 system_call[] = { 0x0f, 0x05 };

/* mov $15, %rax; syscall */
static const guint8 signal_return[] = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 };

static const guint8 context_order[]
    = { R8, R9, R10, R11, R12, R13, R14, R15, RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP, CAL_PC };

const CalArch cal_arch_x86_64 = {
  .machine = EM_X86_64,
  .sp = RSP,
  .fp = RBP,
  .return_column = RETURN,
  .preserved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
  .call_push = 8,
  .record_ends_frame = TRUE,
  .perf_mask = PERF_MASK,
  .perf_order = perf_order,
  .system_call = system_call,
  .system_call_size = sizeof system_call,
  .call_arguments = { RDI, RSI, RDX, R10, R8, R9 },
  .sigreturn = signal_return,
  .sigreturn_size = sizeof signal_return,
  .context_offset = 40, /* of uc_mcontext */
  .context_order = context_order,
  .context_length = G_N_ELEMENTS (context_order),
  .frame_size = cal_frame_size_x86_64,
};
