#include "runtime.h"

#include <asm/prctl.h>
#include <elf.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>

/* Follows a process from its start into its threads, children, libraries and next program. */

/* What a stub does after on_system_call(). */
typedef enum {
  AS_USUAL,
  DONE,
  MAKES_CHILD,
} Verdict;

#define CLONE_ARGUMENTS_SIZE 64
#define CLONE_ARGUMENTS_STACK 5

extern char variables[], variables_end[];

static uint64_t
mask_signals (uint64_t mask)
{
  uint64_t old = 0;

  KERNEL (rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
  return old;
}

static void
restore_signals (const uint64_t *mask)
{
  mask_signals (*mask);
}

/* Until the end of the block. No handler may leave a question half asked. */
#define BLOCK_SIGNALS                                                                              \
  const uint64_t old_mask __attribute__ ((cleanup (restore_signals), unused)) = mask_signals (~0UL)

/* The arguments are a descriptor, and a stack that has the entry and then what the kernel gives a
 * new program. */
void
on_start (Registers *registers)
{
  const uint64_t *stack = (const uint64_t *)registers->rsi;
  const uint64_t *word = stack + stack[1] + 3;
  uint64_t program = 0;

  while (*word++)
    continue;
  for (; word[0] != AT_NULL; word += 2)
    if (word[0] == AT_ENTRY)
      program = word[1];

  BLOCK_SIGNALS;
  if (KERNEL (mprotect, variables, variables_end - variables, PROT_READ | PROT_WRITE) != 0
      || !open_desk (registers->rdi) || !take_set ())
    return;
  patch_module (program, program == stack[0] ? CAL_MAPPED_STATIC_PROGRAM : CAL_MAPPED_PROGRAM);
  if (program != stack[0])
    patch_module (stack[0], CAL_MAPPED_LOADER);
}

static long
make_call (Registers *r)
{
  r->rax = call_kernel (r->rax, r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9);
  return r->rax;
}

void
on_child (Registers *registers)
{
  BLOCK_SIGNALS;
  take_set ();
}

/* A fork is made here, so that no signal reaches the child while it has its parent's counters. */
static Verdict
on_clone (Registers *registers, uint64_t flags, uint64_t stack)
{
  if (flags & CLONE_VM || stack)
    return MAKES_CHILD;

  BLOCK_SIGNALS;
  if (make_call (registers) == 0)
    take_set ();
  return DONE;
}

/* Being traced would keep a program from gaining privileges. */
static int
is_plain_program (long folder, const char *path, long flags)
{
  struct stat status;

  status.st_mode = 0;
  return KERNEL (newfstatat, folder, path, &status, flags) == 0
         && !(status.st_mode & (S_ISUID | S_ISGID))
         && KERNEL (getxattr, path, "security.capability") <= 0;
}

static int
tell (CalQuestionKind kind)
{
  BLOCK_SIGNALS;
  return ask (&(CalQuestion){ kind });
}

static Verdict
on_exec (Registers *registers, long folder, uint64_t path, long flags)
{
  if (!is_plain_program (folder, (const char *)path, flags) || !tell (CAL_ASK_FOR_TRACE))
    return AS_USUAL;
  make_call (registers);
  tell (CAL_TELL_EXEC_FAILED);
  return DONE;
}

/* A library is patched before it is relocated, so its IFUNCs and constructors are counted. */
static Verdict
on_mmap (Registers *registers)
{
  if (registers->rdx != (PROT_READ | PROT_EXEC) || registers->r10 & (MAP_ANONYMOUS | MAP_SHARED))
    return AS_USUAL;

  BLOCK_SIGNALS;
  if (!has_failed (make_call (registers))) {
    forget_modules (registers->rax, registers->rsi);
    patch_module (registers->rax, CAL_MAPPED_LIBRARY);
  }
  return DONE;
}

static Verdict
on_munmap (Registers *registers)
{
  if (make_call (registers) == 0)
    forget_modules (registers->rdi, registers->rsi);
  return DONE;
}

static Verdict
judge (Registers *r)
{
  const uint64_t *arguments = (const uint64_t *)r->rdi;

  switch ((uint32_t)r->rax) {
  case SYS_fork:
    return on_clone (r, 0, 0);
  case SYS_vfork:
    return MAKES_CHILD;
  case SYS_clone:
    return on_clone (r, r->rdi, r->rsi);
  case SYS_clone3: /* programs probe for it with no arguments */
    return r->rdi < PAGE || r->rsi < CLONE_ARGUMENTS_SIZE
               ? AS_USUAL
               : on_clone (r, arguments[0], arguments[CLONE_ARGUMENTS_STACK]);
  case SYS_execve:
    return on_exec (r, AT_FDCWD, r->rdi, 0);
  case SYS_execveat:
    return on_exec (r, r->rdi, r->rsi, r->r8);
  case SYS_mmap:
    return on_mmap (r);
  case SYS_munmap:
    return on_munmap (r);
  case SYS_arch_prctl:
    if (r->rdi == ARCH_SET_GS) {
      BLOCK_SIGNALS;
      retire ();
    }
    return AS_USUAL;
  default:
    return AS_USUAL;
  }
}

void
on_system_call (Registers *registers)
{
  registers->rcx = judge (registers);
}
