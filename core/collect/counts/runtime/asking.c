#include "runtime.h"

#include <asm/prctl.h>
#include <linux/futex.h>
#include <time.h>

#define TOKEN_MARK 0xca11be7000000000UL

extern const char image[];

static CalDesk *desk;
static uint32_t space;

/* It is in a page that a fork leaves empty, so it tells a new process from a new thread. */
static int *has_space;

int
open_desk (long fd)
{
  long place
      = KERNEL (mmap, 0, CAL_DESK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, CAL_DESK_OFFSET);
  long page = KERNEL (mmap, 0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

  desk = (CalDesk *)place;
  has_space = (int *)page;
  return !has_failed (place) && !has_failed (page)
         && KERNEL (madvise, page, PAGE, MADV_WIPEONFORK) == 0;
}

/* The kernel takes the owner out of a robust mutex when that dies. */
static int
is_staffed (void)
{
  return (__atomic_load_n (desk->presence, __ATOMIC_ACQUIRE) & FUTEX_TID_MASK) != 0;
}

static CalSlot *
take_slot (int32_t tid)
{
  while (is_staffed ()) {
    for (CalSlot *slot = desk->slots; slot < desk->slots + CAL_DESK_SLOTS; slot++)
      if (!slot->owner && __sync_bool_compare_and_swap (&slot->owner, 0, tid))
        return slot;
    KERNEL (nanosleep, &((struct timespec){ 0, 1000000 }));
  }
  return NULL;
}

int
ask (CalQuestion *question)
{
  question->tid = KERNEL (gettid);
  question->pid = KERNEL (getpid);

  CalSlot *slot = take_slot (question->tid);

  if (!slot)
    return 0;
  question->space = space;
  question->token = TOKEN_MARK ^ (uint64_t)(slot - desk->slots) << 24 ^ desk->bell;
  question->proof = (uint64_t)&question->token;
  copy_bytes (&slot->question, question, sizeof *question);
  __atomic_store_n (&slot->state, CAL_SLOT_ASKED, __ATOMIC_RELEASE);
  __atomic_add_fetch (&desk->bell, 1, __ATOMIC_SEQ_CST);
  KERNEL (futex, &desk->bell, FUTEX_WAKE, 1);

  while (__atomic_load_n (&slot->state, __ATOMIC_ACQUIRE) == CAL_SLOT_ASKED) {
    if (!is_staffed ())
      return 0;
    KERNEL (futex, &slot->state, FUTEX_WAIT, CAL_SLOT_ASKED, &((struct timespec){ 0, 100000000 }));
  }
  copy_bytes (question, &slot->question, sizeof *question);
  slot->state = CAL_SLOT_IDLE;
  __atomic_store_n (&slot->owner, 0, __ATOMIC_RELEASE);
  return 1;
}

void *
map_part (uint64_t offset, uint64_t size, uint64_t place)
{
  /* An old size of 0 makes a second mapping of the same file. */
  long start = place ? (long)place : KERNEL (mremap, desk, 0, size, MREMAP_MAYMOVE);

  if (has_failed (start))
    return NULL;
  if (KERNEL (remap_file_pages, start, size, 0, offset / PAGE, MAP_NONBLOCK) != 0) {
    if (!place)
      KERNEL (munmap, start, size);
    return NULL;
  }
  KERNEL (madvise, start, size, MADV_DONTDUMP);
  return (void *)start;
}

int
take_set (void)
{
  CalQuestion question = { !space       ? CAL_ASK_FOR_PROGRAM
                           : *has_space ? CAL_ASK_FOR_THREAD
                                        : CAL_ASK_FOR_FORK,
                           .stubs = (uint64_t)image };

  if (!ask (&question))
    return 0;
  space = question.space;
  *has_space = 1;

  char *set = question.size ? map_part (question.offset, CAL_SET_SIZE, question.address) : NULL;

  if (!set || KERNEL (arch_prctl, ARCH_SET_GS, set) != 0) {
    __atomic_add_fetch (&desk->n_setless, 1, __ATOMIC_RELAXED);
    return 0;
  }
  *(char **)(set + CAL_SET_ADDRESS) = set;
  return 1;
}
