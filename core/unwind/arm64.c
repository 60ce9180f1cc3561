#include "unwind/arch.h"

#include <elf.h>

enum {
  X19 = 19,
  FP = 29,
  LR,
  SP
};

/* Samples and signal contexts both have x0 to x30, sp and pc. */
static const guint8 order[]
    = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,    16,
        17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, CAL_PC };

/* svc #0 */
static const guint8 system_call[] = { 0x01, 0x00, 0x00, 0xd4 };

/* mov x8, #139; svc #0 */
static const guint8 signal_return[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };

/* Pointer authentication signs a return address in the bits above the address space. Stripping
 * leaves an unsigned address as it is, so there is no need to follow which ones are signed. */
static guint64
strip_signature (guint64 address)
{
#ifdef __aarch64__
  /* XPACLRI knows how large the address space is, and does nothing on older CPUs. */
  register guint64 link __asm__("x30") = address;

  __asm__("hint #7" : "+r"(link));
  address = link;
#endif
  return address & (CAL_REGISTER_BIT (48) - 1);
}

const CalArch cal_arch_arm64 = {
  .machine = EM_AARCH64,
  .sp = SP,
  .fp = FP,
  .return_column = LR,
  .preserved = CAL_REGISTER_BIT (LR) - CAL_REGISTER_BIT (X19),
  .perf_mask = CAL_REGISTER_BIT (G_N_ELEMENTS (order)) - 1,
  .perf_order = order,
  .system_call = system_call,
  .system_call_size = sizeof system_call,
  .call_arguments = { 0, 1, 2, 3, 4, 5 },
  .sigreturn = signal_return,
  .sigreturn_size = sizeof signal_return,
  .context_offset = 128 + 176 + 8, /* siginfo, the start of ucontext, the fault address */
  .context_order = order,
  .context_length = G_N_ELEMENTS (order),
  .strip = strip_signature,
};
