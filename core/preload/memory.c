#include "preload.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* Reads this process's memory without the risk of a fault. */

#define SMALLEST_PAGE 4096

/* The kernel reads the set before it rejects the operation. */
bool
memory_is_readable (uintptr_t address)
{
  return syscall (SYS_rt_sigprocmask, -1, address, NULL, sizeof (uint64_t)) != 0 && errno == EINVAL
         && address != 0;
}

/* A sanitizer's memcpy() would object to reading a whole stack. */
static size_t
copy_pages (uint64_t *to, uintptr_t from, size_t size)
{
  size_t n_words = from % sizeof *to == 0 ? size / sizeof *to : 0;

  for (size_t i = 0; i < n_words; i++) {
    uintptr_t address = from + i * sizeof *to;

    if ((i == 0 || address % SMALLEST_PAGE == 0) && !memory_is_readable (address))
      return i * sizeof *to;
    to[i] = *(const volatile uint64_t *)address;
  }
  return n_words * sizeof *to;
}

size_t
memory_copy_stack (void *to, uintptr_t sp, uintptr_t top, size_t limit)
{
  if (top - sp <= limit)
    return copy_pages (to, sp, top - sp);

  /* This may be a coroutine's stack, beside memory that another thread is unmapping. */
  long copied = syscall (SYS_process_vm_readv, syscall (SYS_gettid), &(struct iovec){ to, limit },
                         1, &(struct iovec){ (void *)sp, limit }, 1, 0);
  return copied >= 0 ? (size_t)copied : copy_pages (to, sp, limit);
}
