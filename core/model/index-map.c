#include "model/index-map.h"

#include "model/bulk.h"

void
cal_index_map_clear (CalIndexMap *self)
{
  g_free (self->slots);
  *self = (CalIndexMap){ 0 };
}

void
cal_index_map_grow (CalIndexMap *self)
{
  CalIndexMap old = *self;
  gsize old_size = old.slots ? old.mask + 1 : 0;
  gsize size = MAX (old_size * 2, 256);

  self->slots = cal_bulk_new (CalIndexSlot, size);
  self->mask = size - 1;
  for (gsize i = 0; i < old_size; i++)
    if (old.slots[i].id_plus_one)
      *cal_index_map_slot (self, old.slots[i].wide, old.slots[i].narrow) = old.slots[i];
  g_free (old.slots);
}
