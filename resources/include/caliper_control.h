/* caliper_control.h: marks regions of a C or C++ program for OpenCaliper. There is nothing to link.
 *
 *   CALIPER_REGION ("parse");            from here to the end of the block
 *   CALIPER_REGION_BEGIN ("load"); ...   up to CALIPER_REGION_END ("load"), on the same thread
 *   CALIPER_PMU_ENABLE (); ...           with --user-regions, this thread is measured only up to
 *   CALIPER_PMU_DISABLE ();              here; these two do not nest
 *   CALIPER_PMU_TAKE_SAMPLE_1 ();        ends the region "TRG(1)", which began at the thread's last
 *                                        such mark; there are _0 to _8, and CALIPER_PMU_TAKE_SAMPLE
 * (n)
 *
 * Unmeasured, a mark is a load and a branch. Marks keep errno, and all but a program's first may be
 * made in signal handlers. Define CALIPER_NO_MARKS to compile them out.
 *
 * SPDX-License-Identifier: MIT
 * Copyright (c) The OpenCaliper authors
 *
 * Permission is hereby granted, free of charge, to any person obtaining a copy of this software and
 * associated documentation files (the "Software"), to deal in the Software without restriction,
 * including without limitation the rights to use, copy, modify, merge, publish, distribute,
 * sublicense, and/or sell copies of the Software, and to permit persons to whom the Software is
 * furnished to do so, subject to the following conditions:
 *
 * The above copyright notice and this permission notice shall be included in all copies or
 * substantial portions of the Software.
 *
 * THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT
 * NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND
 * NONINFRINGEMENT. IN NO EVENT SHALL THE AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM,
 * DAMAGES OR OTHER LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
 * OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE.
 */

#ifndef CALIPER_CONTROL_H
#define CALIPER_CONTROL_H

#if defined __linux__ && defined __GNUC__ && defined __LP64__ && !defined CALIPER_NO_MARKS

#include <errno.h>
#include <sys/syscall.h>

/* Names that end in an underscore are not for programs. */

#define CALIPER_VARIABLE_ "CALIPER_MARKS"
#define CALIPER_SECTION_ "caliper_marks"
#define CALIPER_MAGIC_ 0x3172616d6c6163UL
#define CALIPER_N_MARKS_ 262144UL

enum caliper_kind_ {
  CALIPER_BEGIN_,
  CALIPER_END_,
  CALIPER_ENABLE_,
  CALIPER_DISABLE_,
  CALIPER_TRIGGER_
};

struct caliper_mark_ {
  unsigned long number; /* counts from 1, and is written last */
  long time[2];
  int thread;
  unsigned short kind, trigger;
  char name[96];
};

struct caliper_ring_ {
  unsigned long magic, written, lost, padding[5];
  unsigned long read, more_padding[7];
  struct caliper_mark_ marks[CALIPER_N_MARKS_];
};

#ifndef CALIPER_ONLY_LAYOUT_

#ifdef __cplusplus
#define CALIPER_CAST_(type, value) reinterpret_cast<type> (value)
#define CALIPER_NARROW_(type, value) static_cast<type> (value)
extern "C" {
#else
#define CALIPER_CAST_(type, value) ((type)(value))
#define CALIPER_NARROW_(type, value) ((type)(value))
#endif

/* Under names of their own, these need no feature macros and clash with no header. */
extern long caliper_syscall_ (long, ...) __asm__("syscall");
extern int caliper_clock_ (int, long *) __asm__("clock_gettime");
extern char *caliper_getenv_ (const char *) __asm__("secure_getenv");

/* 0 until the first mark; then 1, or the address of the ring. caliper looks for the section. */
extern long caliper_state_ __attribute__ ((visibility ("hidden")));
long caliper_state_ __attribute__ ((weak, section (CALIPER_SECTION_))) = 0;

#ifdef __cplusplus
}
#endif

static __inline__ long
caliper_connect_ (void)
{
  const char *path = caliper_getenv_ (CALIPER_VARIABLE_);
  const long size = sizeof (struct caliper_ring_);
  /* AT_FDCWD; O_RDWR, O_NOCTTY, O_NONBLOCK and O_CLOEXEC */
  long fd = path ? caliper_syscall_ (SYS_openat, -100L, path, 02004402L) : -1;
  long ring = fd >= 0 && caliper_syscall_ (SYS_lseek, fd, 0L, 2L) == size
                  ? caliper_syscall_ (SYS_mmap, 0L, size, 3L, 1L, fd, 0L)
                  : -1;
  long state = ring != -1 && CALIPER_CAST_ (struct caliper_ring_ *, ring)->magic == CALIPER_MAGIC_
                   ? ring
                   : 1;

  if (fd >= 0)
    caliper_syscall_ (SYS_close, fd);
  if ((!__sync_bool_compare_and_swap (&caliper_state_, 0, state) || state == 1) && ring != -1)
    caliper_syscall_ (SYS_munmap, ring, size);
  return __atomic_load_n (&caliper_state_, __ATOMIC_ACQUIRE);
}

static __inline__ void
caliper_write_ (struct caliper_ring_ *ring, enum caliper_kind_ kind, const char *name, int trigger)
{
  unsigned long number, length = 0;
  struct caliper_mark_ *mark;

  do {
    unsigned long read_so_far = __atomic_load_n (&ring->read, __ATOMIC_ACQUIRE);

    number = __atomic_load_n (&ring->written, __ATOMIC_RELAXED);
    if (number - read_so_far >= CALIPER_N_MARKS_) {
      __atomic_add_fetch (&ring->lost, 1, __ATOMIC_RELAXED);
      return;
    }
  } while (!__sync_bool_compare_and_swap (&ring->written, number, number + 1));

  mark = &ring->marks[number % CALIPER_N_MARKS_];
  for (; name && name[length] && length < sizeof mark->name - 1; length++)
    mark->name[length] = name[length];
  mark->name[length] = 0;
  mark->kind = CALIPER_NARROW_ (unsigned short, kind);
  mark->trigger = CALIPER_NARROW_ (unsigned short, trigger);
  mark->thread = CALIPER_NARROW_ (int, caliper_syscall_ (SYS_gettid));
  caliper_clock_ (1, mark->time); /* CLOCK_MONOTONIC */
  __atomic_store_n (&mark->number, number + 1, __ATOMIC_RELEASE);
}

static __attribute__ ((noinline, unused)) void
caliper_send_ (enum caliper_kind_ kind, const char *name, int trigger)
{
  int old_errno = errno;
  long state = __atomic_load_n (&caliper_state_, __ATOMIC_ACQUIRE);

  if (state == 0)
    state = caliper_connect_ ();
  if (state != 1)
    caliper_write_ (CALIPER_CAST_ (struct caliper_ring_ *, state), kind, name, trigger);
  errno = old_errno;
}

static __inline__ __attribute__ ((always_inline)) const char *
caliper_mark_as_ (enum caliper_kind_ kind, const char *name, int trigger)
{
  if (__builtin_expect (__atomic_load_n (&caliper_state_, __ATOMIC_RELAXED) != 1, 0))
    caliper_send_ (kind, name, trigger);
  return name;
}

static __inline__ void
caliper_leave_ (const char *const *name)
{
  caliper_mark_as_ (CALIPER_END_, *name, 0);
}

#define CALIPER_MARK_(kind, name, trigger) ((void)caliper_mark_as_ (kind, name, trigger))
#define CALIPER_JOIN_(a, b) a##b
#define CALIPER_SCOPE_(name, number)                                                               \
  const char *const CALIPER_JOIN_ (caliper_region_, number)                                        \
      __attribute__ ((cleanup (caliper_leave_), unused))                                           \
      = caliper_mark_as_ (CALIPER_BEGIN_, name, 0)
#define CALIPER_REGION(name) CALIPER_SCOPE_ (name, __LINE__)

#endif
#else

#define CALIPER_MARK_(kind, name, trigger) ((void)(name), (void)(trigger))
#define CALIPER_REGION(name) (void)(name)

#endif

#define CALIPER_REGION_BEGIN(name) CALIPER_MARK_ (CALIPER_BEGIN_, name, 0)
#define CALIPER_REGION_END(name) CALIPER_MARK_ (CALIPER_END_, name, 0)
#define CALIPER_PMU_ENABLE() CALIPER_MARK_ (CALIPER_ENABLE_, "", 0)
#define CALIPER_PMU_DISABLE() CALIPER_MARK_ (CALIPER_DISABLE_, "", 0)
#define CALIPER_PMU_TAKE_SAMPLE(n) CALIPER_MARK_ (CALIPER_TRIGGER_, "", n)
#define CALIPER_PMU_TAKE_SAMPLE_0() CALIPER_PMU_TAKE_SAMPLE (0)
#define CALIPER_PMU_TAKE_SAMPLE_1() CALIPER_PMU_TAKE_SAMPLE (1)
#define CALIPER_PMU_TAKE_SAMPLE_2() CALIPER_PMU_TAKE_SAMPLE (2)
#define CALIPER_PMU_TAKE_SAMPLE_3() CALIPER_PMU_TAKE_SAMPLE (3)
#define CALIPER_PMU_TAKE_SAMPLE_4() CALIPER_PMU_TAKE_SAMPLE (4)
#define CALIPER_PMU_TAKE_SAMPLE_5() CALIPER_PMU_TAKE_SAMPLE (5)
#define CALIPER_PMU_TAKE_SAMPLE_6() CALIPER_PMU_TAKE_SAMPLE (6)
#define CALIPER_PMU_TAKE_SAMPLE_7() CALIPER_PMU_TAKE_SAMPLE (7)
#define CALIPER_PMU_TAKE_SAMPLE_8() CALIPER_PMU_TAKE_SAMPLE (8)

#endif
