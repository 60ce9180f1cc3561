#pragma once

#include "mailbox.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

/* The library that samples a program from inside, where the kernel denies perf events. It uses only
 * the C library. What the signal handler can reach makes its system calls directly, since other
 * preloaded libraries and sanitizers replace the usual functions. */

/* It is ignored by default, so a timer can never kill a program, and few programs use it. */
#define TIMER_SIGNAL SIGURG

#define EXPORT __attribute__ ((visibility ("default")))
#define PER_THREAD __thread __attribute__ ((tls_model ("initial-exec")))

/* clang-format off */
#define FOR_EACH_WRAPPED(DO) \
  DO (_exit) DO (dlclose) DO (execve) DO (execvpe) DO (fexecve) DO (popen) DO (posix_spawn) \
  DO (posix_spawnp) DO (pthread_create) DO (pthread_sigmask) DO (sigaction) DO (sigaltstack) \
  DO (signal) DO (sysv_signal) DO (system) DO (thrd_create)
/* clang-format on */

typedef struct {
#define DECLARE(name) __typeof__ (name) *(name);
  FOR_EACH_WRAPPED (DECLARE)
#undef DECLARE
} Originals;

/* process.c */

extern CalInjection injection;

/* The functions that this library stands in front of. */
const Originals *originals (void);

/* Starts sampling, unless that has been tried. Other libraries' constructors run before ours. */
void process_start (void);

/* Whether this process is sampled. The child of a vfork() is not, and must change no variable. */
bool process_is_sampled (void);

/* post.c */

/* NULL unless this process, or the one that it is a copy of, was sampled. */
extern CalMailbox *mailbox;
extern CalMailboxTerms terms;

bool post_open (const char *path);
bool post_is_closed (void);

/* Whether the collector knows this process by its own number. */
bool post_shares_numbers (void);

int64_t read_clock (clockid_t clock);

/* A letter from this thread, with room for post_room() bytes after it; or NULL if there is no
 * slot. It must be sent. */
CalLetter *post_begin (CalLetterType type);
size_t post_room (void);
void post_send (CalLetter *letter);

/* Like post_begin(), with the thread's counts and its parent. */
CalLetter *post_begin_task (CalLetterType type);

/* maps.c */

/* Tells the collector of the process's code if that may have changed. PC is known to be code. */
void maps_update (uintptr_t pc);
void maps_send (void);
void maps_after_fork (void);

/* memory.c */

bool memory_is_readable (uintptr_t address);

/* Copies the stack from SP up, as far as it can be read. TOP is where the thread's own ends. */
size_t memory_copy_stack (void *to, uintptr_t sp, uintptr_t top, size_t limit);

/* signals.c */

bool signals_start (void);

/* Unblocks the signal for a new thread, which goes on seeing it as blocked if it WAS_BLOCKED. */
void signals_start_thread (bool was_blocked);

/* Whether the thread believes that it blocks the signal, and does not. */
bool signals_hide_blocking (void);

/* Whether the program has replaced the handler or blocked the signal. */
bool signals_are_lost (void);

/* Changes the thread's true mask. */
void signals_set_blocked (bool blocked);

/* stacks.c */

/* A stack for the handler, as the thread's own may be nearly full; or NULL. */
void *signal_stack_new (void);
void signal_stack_free (void *stack);

/* These take and free the calling thread's. */
void signal_stack_install (void *stack);
void signal_stack_remove (void);

/* threads.c */

bool threads_start (void);

/* sampler.c */

/* For the calling thread. TOP is where its stack ends, or 0 if that is as before. */
void sampler_start (uintptr_t top);
void sampler_stop (void);
void sampler_set_running (bool running);
bool sampler_sent (const siginfo_t *info);
void sampler_take (const ucontext_t *context);
