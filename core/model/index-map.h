#pragma once

#include "model/types.h"

/* Maps a pair of numbers to an id. GHashTable would allocate a key for each of the millions of
 * stack nodes; this keeps them in one open-addressed array. A zeroed map is empty. */
typedef struct {
  guint64 wide;
  guint32 narrow;
  guint32 id_plus_one; /* 0 marks a free slot */
} CalIndexSlot;

typedef struct {
  CalIndexSlot *slots;
  gsize mask;
  gsize used;
} CalIndexMap;

void cal_index_map_clear (CalIndexMap *self);
void cal_index_map_grow (CalIndexMap *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalIndexMap, cal_index_map_clear)

static inline CalIndexSlot *
cal_index_map_slot (const CalIndexMap *self, guint64 wide, guint32 narrow)
{
  guint64 hash = (wide ^ (narrow * G_GUINT64_CONSTANT (0xC2B2AE3D27D4EB4F)))
                 * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15);

  for (gsize i = hash >> 32;; i++) {
    CalIndexSlot *slot = &self->slots[i & self->mask];

    if (slot->id_plus_one == 0 || (slot->wide == wide && slot->narrow == narrow))
      return slot;
  }
}

/* CAL_NONE if the pair is not there. */
static inline CalId
cal_index_map_find (const CalIndexMap *self, guint64 wide, guint32 narrow)
{
  return self->slots ? cal_index_map_slot (self, wide, narrow)->id_plus_one - 1 : CAL_NONE;
}

/* Returns the pair's id, which is FRESH if the pair is new. */
static inline CalId
cal_index_map_intern (CalIndexMap *self, guint64 wide, guint32 narrow, CalId fresh)
{
  if (G_UNLIKELY (self->used >= self->mask - self->mask / 4))
    cal_index_map_grow (self);

  CalIndexSlot *slot = cal_index_map_slot (self, wide, narrow);

  if (slot->id_plus_one == 0) {
    *slot = (CalIndexSlot){ wide, narrow, fresh + 1 };
    self->used++;
  }
  return slot->id_plus_one - 1;
}

static inline guint64
cal_id_pair (CalId high, CalId low)
{
  return (guint64)high << 32 | low;
}
