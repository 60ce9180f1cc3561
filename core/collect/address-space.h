#pragma once

#include "collect/images.h"

/* The executable mappings of one process. Use it with the run's lock held. */
typedef struct CalAddressSpace CalAddressSpace;

typedef struct {
  guint64 start, end;
  CalImage *image;
  guint64 offset; /* of START in the file; START itself for anonymous code */

  /* Filled when the mapping is first found. */
  CalId module;
  CalCfi *cfi;  /* or NULL */
  guint64 bias; /* a run-time address less this is the frame's */
} CalMapping;

CalAddressSpace *cal_address_space_new (void);
CalAddressSpace *cal_address_space_copy (const CalAddressSpace *self);
CalAddressSpace *cal_address_space_ref (CalAddressSpace *self);
void cal_address_space_unref (CalAddressSpace *self);

/* Replaces whatever was mapped there. Takes a reference to IMAGE. */
void cal_address_space_map (CalAddressSpace *self, guint64 start, guint64 size, CalImage *image,
                            guint64 offset);

/* NULL if no code is there. The mapping is good until the next change. */
const CalMapping *cal_address_space_find (CalAddressSpace *self, guint64 address);

/* Whether ADDRESS is among the segments of a program or library, .bss included. If so, gives its
 * module and its address in the ELF file. */
gboolean cal_address_space_find_data (CalAddressSpace *self, guint64 address, CalFrame *place);
