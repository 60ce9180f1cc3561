#pragma once

#include "collect/counts/desk.h"
#include "patch/plan-format.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The code that counting keeps in a process. It is loaded before any library and uses none, leaves
 * errno and the vector registers alone, and is not relocated, so it has no initialised pointers. */

#pragma GCC visibility push(hidden)

/* See CalSavedRegisters. */
#ifndef __clang__
register uint64_t saved_registers __asm__("r15");
#endif

#define PAGE 4096UL

typedef CalSavedRegisters Registers;

static inline long
call_kernel (long number, long a, long b, long c, long d, long e, long f)
{
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

#define KERNEL_6(name, a, b, c, d, e, f, ...)                                                      \
  call_kernel (SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL(...) KERNEL_6 (__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline int
has_failed (long result)
{
  return (unsigned long)result > -PAGE;
}

static inline void
copy_bytes (void *to, const void *from, size_t size)
{
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* asking.c */
int open_desk (long fd);

/* Fills in the asker, and waits for the answer. 0 if the collector is gone. Block signals first. */
int ask (CalQuestion *question);

/* Maps a part of the collector's file, over PLACE unless that is 0. NULL on failure. */
void *map_part (uint64_t offset, uint64_t size, uint64_t place);

/* Gives this thread a counter set of its own, and says whether it did. */
int take_set (void);

/* modules.c */
void patch_module (uint64_t address, CalMappedKind kind);
void forget_modules (uint64_t start, uint64_t size);
void retire (void);
const CalStubRow *find_row (uint64_t pc, uint64_t *text, int *is_counting_arc);

/* Called from entries.S, and defined there. */
void on_start (Registers *registers);
void on_system_call (Registers *registers);
void on_child (Registers *registers);
void on_hot (Registers *registers);
void on_unwind (Registers *registers);
extern const char enter_system_call[], enter_child[], enter_hot[], enter_unwind[];
extern const char count_arc[], count_arc_end[];
