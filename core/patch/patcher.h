#pragma once

#include "patch/instruction.h"
#include "patch/plan.h"
#include "symbols/elf-file.h"

/* What the steps of making a plan share. Private to this folder. */

/* How far into a routine every branch is known: an endbr64 and a jump. */
#define CAL_WATCHED_BYTES 9
#define CAL_SHORT_REACH 128

/* A function, or a part that the compiler moved out of one. */
typedef struct {
  guint64 start, end;
  guint64 limit;    /* the start of the next one */
  const char *name; /* or NULL */
  guint is_sized : 1;
  guint has_plain_entry : 1; /* its unwind table says that it starts as after a call */
  guint is_fragment : 1;     /* no function */
  guint is_examined : 1;     /* it has been seen whether the next field holds */
  guint ends_flow : 1;
  CalId entry; /* its detour, or CAL_NONE */
  CalId counter;
} CalRoutine;

/* A direct jump or call into the watched bytes of a routine. */
typedef struct {
  CalOp op;
  CalId from; /* a routine */
} CalArrival;

/* Whole instructions that a stub runs in their place. */
typedef struct {
  guint64 start, end;
  guint64 island; /* where the long jump is, if only a short one fits at the start; else 0 */
  guint64 spare;  /* the first of its bytes that no jump has taken */
  CalId routine;
  guint is_entry : 1;
  guint is_hook : 1;        /* it ends before a system call that the process must look at */
  guint has_call : 1;       /* as its last instruction */
  guint has_dependents : 1; /* branches are sent into its stub */
} CalDetour;

typedef enum {
  CAL_MARK_START,
  CAL_MARK_WATCHED,
  CAL_MARK_PART,   /* the start of what GCC split off a function and calls from it */
  CAL_MARK_CALLED, /* this and the next two are set at starts */
  CAL_MARK_JUMPED,
  CAL_MARK_BRANCHED,
  CAL_MARK_ENTERED, /* reached by a table, a pointer or a far jump, none of which is redirected */
  CAL_MARK_TAKEN,   /* in a detour or an island */
  CAL_N_MARKS,
} CalMark;

typedef struct {
  const CalPlanRequest *request;
  CalElfFile *file;
  guint64 text, size;
  const guint8 *code;
  guint8 *
      marks; /* for each eight bytes of the text, a byte of each mark, so they share a cache line */

  GArray *routines;     /* CalRoutine, by address */
  GArray *arrivals;     /* CalArrival, by target */
  GArray *system_calls; /* CalId: the routines that may make any */
  gboolean takes_segment;

  GArray *detours;   /* CalDetour */
  GArray *redirects; /* CalOp: the branches that go to the stub's copy of their target */
} CalPatcher;

static inline gboolean
cal_is_marked (const CalPatcher *self, CalMark mark, guint64 address)
{
  guint64 offset = address - self->text;

  return offset < self->size && self->marks[offset / 8 * CAL_N_MARKS + mark] >> offset % 8 & 1;
}

static inline void
cal_mark (CalPatcher *self, CalMark mark, guint64 start, guint64 end)
{
  for (guint64 offset = start - self->text; offset < MIN (end - self->text, self->size); offset++)
    self->marks[offset / 8 * CAL_N_MARKS + mark] |= 1 << offset % 8;
}

static inline gboolean
cal_any_marked (const CalPatcher *self, CalMark mark, guint64 start, guint64 end)
{
  while (start < end && !cal_is_marked (self, mark, start))
    start++;
  return start < end;
}

static inline CalCursor
cal_code_at (const CalPatcher *self, guint64 address)
{
  return cal_cursor_from ((CalCursor){ self->code, self->code + self->size }, address - self->text);
}

static inline gboolean
cal_op_at (const CalPatcher *self, guint64 address, CalOp *op)
{
  return cal_op_decode (cal_code_at (self, address), address, op);
}

static inline CalRoutine *
cal_routine (const CalPatcher *self, CalId id)
{
  return CAL_AT (self->routines, CalRoutine, id);
}

static inline CalDetour *
cal_detour (const CalPatcher *self, CalId id)
{
  return CAL_AT (self->detours, CalDetour, id);
}

/* routines.c. The symbols may be in any of three files, of which two may be NULL. */
void cal_find_routines (CalPatcher *self, CalElfFile *separate, CalElfFile *mini);

/* The last routine that starts at or before ADDRESS, or the first of all. */
CalId cal_routine_near (const CalPatcher *self, guint64 address);

/* The instructions of a routine, as far as they can be decoded. */
GArray *cal_routine_decode (const CalPatcher *self, const CalRoutine *routine);

/* Its start, or what follows the endbr64 there. */
guint64 cal_routine_body (const CalPatcher *self, const CalRoutine *routine);

/* Whether it starts by saving a register, as compiled functions with a frame do. */
gboolean cal_routine_starts_with_push (const CalPatcher *self, const CalRoutine *routine);

/* Whether it is the function that unwinders find their tables by. */
gboolean cal_routine_finds_tables (const CalRoutine *routine);

/* references.c */
void cal_find_references (CalPatcher *self);

/* windows.c. Makes DETOUR reach from its start to LEAST_END or just beyond, if that much can be
 * moved and is free. */
gboolean cal_window_fit (const CalPatcher *self, CalDetour *detour, guint64 least_end);

/* Whether nothing leads into the detour from outside, to places after AFTER. */
gboolean cal_window_is_sealed (const CalPatcher *self, const CalDetour *detour, guint64 after);

/* Lengthens a detour that has been added, if that can be done safely. */
gboolean cal_window_grow (CalPatcher *self, CalDetour *detour, guint64 least_end);

CalId cal_window_add (CalPatcher *self, CalDetour detour);

/* islands.c. Dead bytes that a short jump at ADDRESS reaches, which are now taken; or 0. MAY_DIG
 * lets it lengthen a neighbour's detour to get some. */
guint64 cal_take_island (CalPatcher *self, guint64 address, gboolean may_dig);

/* system-calls.c */
void cal_hook_system_calls (CalPatcher *self);

/* detours.c */
void cal_place_detours (CalPatcher *self);

/* stubs.c */
GByteArray *cal_write_stubs (CalPatcher *self);
