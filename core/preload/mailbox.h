#pragma once

#include "injection.h"

#include <stdatomic.h>

/* The memory that all measured processes share with the collector. It has slots of one size and no
 * lock, so a writer may be a signal handler, and one that is killed holds up nobody. */

#define CAL_MOST_SLOTS 8192
#define CAL_SMALLEST_ROOM ((size_t)16 * 1024) /* after a letter, which also has to hold paths */
#define CAL_CONTEXT_REGISTERS 33

/* A slot's state is one of these, or the pid of the process that is writing it. */
#define CAL_SLOT_FREE 0
#define CAL_SLOT_READY (-1)

typedef enum {
  CAL_LETTER_PROGRAM,  /* an exec is done. Data: the arguments, each with its terminator */
  CAL_LETTER_START,    /* of a thread, or of a forked process */
  CAL_LETTER_END,      /* of a thread */
  CAL_LETTER_EXIT,     /* the process is about to end */
  CAL_LETTER_MAPS,     /* data: lines of /proc/self/maps */
  CAL_LETTER_SAMPLE,   /* data: the stack */
  CAL_LETTER_UNSERVED, /* a program starts without the library. Data: its path */
} CalLetterType;

typedef struct {
  uint64_t sequence; /* a letter's causes have lower numbers */
  uint32_t type, size;
  int32_t pid, tid;
  int64_t time; /* CLOCK_MONOTONIC */
  int64_t cpu_time;
  char name[16];
  union {
    struct {
      int32_t parent_pid, parent_tid;
      int64_t delay;       /* the time spent ready to run; negative if it was not read */
      int32_t lost_signal; /* the program has taken or blocked the timer's signal */
      int32_t obstacle;    /* UNSERVED: a CalObstacle */
    } task;
    struct {
      uint64_t program, loader; /* an address in the code of each */
    } maps;
    struct {
      int64_t weight;
      uint32_t cpu;
      uint64_t registers[CAL_CONTEXT_REGISTERS]; /* in the order of a signal's context */
    } sample;
  };
} CalLetter;

/* The collector sets these before any program starts. Each process keeps a copy, out of the reach
 * of the others. */
typedef struct {
  int32_t collector;
  uint32_t n_slots, slot_size, stack_size;
  uint32_t wants_delays;
  int64_t period;
  CalFileId pid_namespace;
} CalMailboxTerms;

#define CAL_PID_NAMESPACE "/proc/self/ns/pid"

typedef struct {
  CalMailboxTerms terms;
  atomic_int is_closed;
  atomic_int timer_failure; /* an errno */
  atomic_uint_least64_t sequence;
  atomic_int_least64_t lost_samples, lost_time, lost_others;
  atomic_int states[CAL_MOST_SLOTS];
} CalMailbox;

static inline size_t
cal_mailbox_offset (size_t slot, size_t slot_size)
{
  return sizeof (CalMailbox) + slot * slot_size;
}
