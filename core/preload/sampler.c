#include "preload.h"

#include <errno.h>
#include <sys/syscall.h>

/* Each thread has a timer on its own CPU clock. The kernel looks at such timers once a tick and
 * signals on the way back to user mode, so a sample weighs all the time since the one before, and
 * time in the kernel goes to the code that entered it. */

#define SECOND 1000000000

/* A signal that is later than this has been blocked, unless a system call took the time. */
#define LONGEST_DELAY (SECOND / 20)

static PER_THREAD struct {
  bool has_timer;
  int timer;
  int64_t sampled_until;
  uintptr_t stack_top;
} self;

#ifdef __x86_64__

#define N_REGISTERS (REG_RIP + 1)
#define SP REG_RSP
#define PC REG_RIP

static const uint64_t *
registers_of (const ucontext_t *context)
{
  return (const uint64_t *)context->uc_mcontext.gregs;
}

/* The instruction leaves its return address in rcx. The call's number is gone, so rt_sigprocmask()
 * is known by its result and arguments. */
static bool
ends_long_call (const uint64_t *registers)
{
  return registers[REG_RCX] == registers[PC]
         && !(registers[REG_RAX] == 0 && registers[REG_RDI] <= SIG_SETMASK
              && registers[REG_R10] == sizeof (uint64_t));
}

#else

#define N_REGISTERS 33
#define SP 31
#define PC 32
#define SVC 0xd4000001

static const uint64_t *
registers_of (const ucontext_t *context)
{
  return (const uint64_t *)context->uc_mcontext.regs;
}

static bool
ends_long_call (const uint64_t *registers)
{
  return memory_is_readable (registers[PC] - 4) && *(const uint32_t *)(registers[PC] - 4) == SVC
         && registers[8] != SYS_rt_sigprocmask;
}

#endif

void
sampler_set_running (bool running)
{
  int64_t period = running ? terms.period : 0;
  struct timespec interval = { period / SECOND, period % SECOND };

  self.sampled_until = read_clock (CLOCK_THREAD_CPUTIME_ID);
  if (self.has_timer)
    syscall (SYS_timer_settime, self.timer, 0, &(struct itimerspec){ interval, interval }, NULL);
}

void
sampler_start (uintptr_t top)
{
  struct sigevent event = {
    .sigev_notify = SIGEV_THREAD_ID,
    .sigev_signo = TIMER_SIGNAL,
    .sigev_value.sival_ptr = &self,
  };

  self.has_timer = false;
  self.stack_top = top ? top : self.stack_top;
  if (post_is_closed ())
    return;
  event._sigev_un._tid = syscall (SYS_gettid);
  self.has_timer = syscall (SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &self.timer) == 0;
  if (!self.has_timer)
    mailbox->timer_failure = errno;
  sampler_set_running (true);
}

void
sampler_stop (void)
{
  if (self.has_timer)
    syscall (SYS_timer_delete, self.timer);
  self.has_timer = false;
}

bool
sampler_sent (const siginfo_t *info)
{
  return info->si_code == SI_TIMER && info->si_value.sival_ptr == &self;
}

void
sampler_take (const ucontext_t *context)
{
  const uint64_t *registers = registers_of (context);

  if (post_is_closed ()) {
    sampler_stop ();
    return;
  }
  maps_update (registers[PC]);

  CalLetter *letter = post_begin (CAL_LETTER_SAMPLE);
  int64_t now = letter ? letter->cpu_time : read_clock (CLOCK_THREAD_CPUTIME_ID);
  int64_t weight = now - self.sampled_until;

  self.sampled_until = now;
  if (!letter) {
    atomic_fetch_add (&mailbox->lost_time, weight);
    return;
  }
  if (weight > terms.period + LONGEST_DELAY && !ends_long_call (registers))
    weight = terms.period;

  letter->sample.weight = weight;
  syscall (SYS_getcpu, &letter->sample.cpu, NULL, NULL);
  for (int i = 0; i < N_REGISTERS; i++)
    letter->sample.registers[i] = registers[i];
  letter->size = memory_copy_stack (letter + 1, registers[SP], self.stack_top, terms.stack_size);
  post_send (letter);
}
