#include "collect/address-space.h"

struct CalAddressSpace {
  GArray *mappings; /* by address; none overlap */
};

static void
mapping_clear (gpointer mapping)
{
  cal_image_unref (((CalMapping *)mapping)->image);
}

CalAddressSpace *
cal_address_space_new (void)
{
  CalAddressSpace *self = g_rc_box_new (CalAddressSpace);

  self->mappings = g_array_new (FALSE, FALSE, sizeof (CalMapping));
  g_array_set_clear_func (self->mappings, mapping_clear);
  return self;
}

static void
insert (CalAddressSpace *self, guint index, CalMapping mapping)
{
  cal_image_ref (mapping.image);
  g_array_insert_val (self->mappings, index, mapping);
}

CalAddressSpace *
cal_address_space_copy (const CalAddressSpace *self)
{
  CalAddressSpace *copy = cal_address_space_new ();

  for (guint i = 0; i < self->mappings->len; i++)
    insert (copy, i, *CAL_AT (self->mappings, CalMapping, i));
  return copy;
}

CalAddressSpace *
cal_address_space_ref (CalAddressSpace *self)
{
  return g_rc_box_acquire (self);
}

static void
space_clear (gpointer self)
{
  g_array_unref (((CalAddressSpace *)self)->mappings);
}

void
cal_address_space_unref (CalAddressSpace *self)
{
  g_rc_box_release_full (self, space_clear);
}

/* The index of the first mapping that ends above ADDRESS. */
static guint
search (const CalAddressSpace *self, guint64 address)
{
  guint low = 0, high = self->mappings->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;

    if (CAL_AT (self->mappings, CalMapping, middle)->end <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

void
cal_address_space_map (CalAddressSpace *self, guint64 start, guint64 size, CalImage *image,
                       guint64 offset)
{
  guint64 end = start + size;
  guint index = search (self, start);

  while (index < self->mappings->len && CAL_AT (self->mappings, CalMapping, index)->start < end) {
    CalMapping *old = CAL_AT (self->mappings, CalMapping, index);
    CalMapping above = *old;

    above.offset += end - above.start;
    above.start = end;
    if (above.end > end)
      insert (self, index + 1, above);

    old = CAL_AT (self->mappings, CalMapping, index);
    if (old->start < start) {
      old->end = start;
      index++;
    } else {
      g_array_remove_index (self->mappings, index);
    }
  }
  insert (self, index, (CalMapping){ start, end, image, offset, .module = CAL_NONE });
}

const CalMapping *
cal_address_space_find (CalAddressSpace *self, guint64 address)
{
  guint index = search (self, address);

  if (index == self->mappings->len || CAL_AT (self->mappings, CalMapping, index)->start > address)
    return NULL;

  CalMapping *mapping = CAL_AT (self->mappings, CalMapping, index);
  if (G_UNLIKELY (mapping->module == CAL_NONE)) {
    guint64 size = mapping->end - mapping->start;

    mapping->module = cal_image_module (mapping->image);
    mapping->cfi = cal_image_cfi (mapping->image);
    mapping->bias = mapping->start
                    - (mapping->cfi ? cal_cfi_mapping_address (mapping->cfi, mapping->offset, size)
                                    : mapping->offset);
  }
  return mapping;
}

gboolean
cal_address_space_find_data (CalAddressSpace *self, guint64 address, CalFrame *place)
{
  guint above = search (self, address);

  /* A file's segments lie together, so its code is the nearest on one side or the other. */
  for (guint i = MAX (above, 1) - 1; i <= above && i < self->mappings->len; i++) {
    const CalMapping *code
        = cal_address_space_find (self, CAL_AT (self->mappings, CalMapping, i)->start);

    if (code && code->cfi && cal_cfi_spans (code->cfi, address - code->bias)) {
      *place = (CalFrame){ address - code->bias, code->module };
      return TRUE;
    }
  }
  return FALSE;
}
