#pragma once

/* Where a counted process asks the collector for what it needs. One file in memory holds the code
 * that runs in the process, this desk, and then plans and counter sets. The process maps parts of
 * it without a descriptor, so it has none that it would not have unmeasured. */

#define CAL_DESK_OFFSET 0x10000
#define CAL_DESK_SIZE 0x10000
#define CAL_DESK_SLOTS 512

/* The code starts with the bootstrap, which ends with the file's path. */
#define CAL_BOOTSTRAP_PATH 136
#define CAL_BOOTSTRAP_SIZE 176

#ifndef __ASSEMBLER__
#include <stdint.h>

/* While that code runs, %r15 points to these, so that a sample can be unwound past it. */
typedef struct {
  uint64_t rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11;
  uint64_t rbx, rbp, r12, r13, r14, r15;
  uint64_t flags, return_address;
} CalSavedRegisters;

typedef enum {
  CAL_ASK_FOR_PROGRAM, /* this and the next two get a counter set; this is the first after exec */
  CAL_ASK_FOR_FORK,
  CAL_ASK_FOR_THREAD,
  CAL_ASK_FOR_PLAN,  /* of the code that was mapped at the address */
  CAL_TELL_PATCHED,  /* the code at the address; the plan's place is 0 if that failed */
  CAL_ASK_FOR_TRACE, /* through the exec that follows */
  CAL_TELL_EXEC_FAILED,
  CAL_TELL_RETIRED,
} CalQuestionKind;

typedef enum {
  CAL_MAPPED_LIBRARY,
  CAL_MAPPED_PROGRAM,
  CAL_MAPPED_STATIC_PROGRAM,
  CAL_MAPPED_LOADER,
} CalMappedKind;

typedef struct {
  uint32_t kind, mapped;
  int32_t pid, tid;
  uint32_t space;   /* the collector's number for the address space; it answers with a new one */
  uint32_t retires; /* in an answer: the process must take all patches out */
  uint64_t address; /* in an answer: of the plan's text, or of a set that can be mapped over */
  uint64_t stubs;   /* where the plan is; with a first set, where the code of this file is */
  uint64_t offset, size; /* in an answer: the plan's or the set's place in the file, or 0 */

  /* The process has TOKEN at PROOF. In another PID namespace, its numbers lead to no such one. */
  uint64_t proof, token;
} CalQuestion;

typedef enum {
  CAL_SLOT_IDLE,
  CAL_SLOT_ASKED,
  CAL_SLOT_ANSWERED,
} CalSlotState;

typedef struct {
  int32_t owner;  /* a thread, or 0 */
  uint32_t state; /* a futex */
  CalQuestion question;
} CalSlot;

typedef struct {
  uint32_t presence[16]; /* a robust mutex, which the collector holds for as long as it answers */
  uint32_t bell;         /* a futex, and the number of questions */
  uint32_t n_setless;    /* threads that could not map their set */
  CalSlot slots[CAL_DESK_SLOTS];
} CalDesk;

_Static_assert(sizeof (CalDesk) <= CAL_DESK_SIZE, "the desk fits its place");
#endif
