#include "preload.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* Gives each thread an alternate signal stack, for as long as the program gives it none that is
 * large enough. The program sees only its own. */

/* The program's handlers that ask for an alternate stack get this one too. */
#define STACK_SIZE ((size_t)256 * 1024)

#define HANDLER_NEEDS 2048
#define USUAL_SIGNAL_FRAME 4096 /* where the kernel does not tell */

static PER_THREAD void *own_stack;
static PER_THREAD stack_t programs_stack = { .ss_flags = SS_DISABLE };

void *
signal_stack_new (void)
{
  size_t guard = getpagesize ();
  char *memory = mmap (NULL, guard + STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);

  if (memory == MAP_FAILED)
    return NULL;
  mprotect (memory, guard, PROT_NONE);
  return memory + guard;
}

void
signal_stack_free (void *stack)
{
  if (stack)
    munmap ((char *)stack - getpagesize (), getpagesize () + STACK_SIZE);
}

static stack_t
current_stack (void)
{
  stack_t current = { 0 };

  syscall (SYS_sigaltstack, NULL, &current);
  return current;
}

static void
replace_if_small (void)
{
  stack_t current = current_stack ();
  size_t frame = getauxval (AT_MINSIGSTKSZ);

  if (current.ss_size >= (frame ? frame : USUAL_SIGNAL_FRAME) + HANDLER_NEEDS)
    return;
  programs_stack = current;
  syscall (SYS_sigaltstack, &(stack_t){ .ss_sp = own_stack, .ss_size = STACK_SIZE }, NULL);
}

void
signal_stack_install (void *stack)
{
  own_stack = stack;
  if (stack)
    replace_if_small ();
}

void
signal_stack_remove (void)
{
  if (current_stack ().ss_sp != own_stack || syscall (SYS_sigaltstack, &programs_stack, NULL) == 0)
    signal_stack_free (own_stack);
  own_stack = NULL;
}

EXPORT int
sigaltstack (const stack_t *stack, stack_t *old)
{
  if (originals ()->sigaltstack (stack, old) != 0)
    return -1;
  if (own_stack && old && old->ss_sp == own_stack)
    *old = programs_stack;
  if (own_stack && stack && process_is_sampled ())
    replace_if_small ();
  return 0;
}
