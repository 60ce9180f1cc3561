#pragma once

#include "model/run.h"

/* A run's bulk data is stored in chunks: some rows of one section, as tagged columns. */

typedef enum {
  CAL_SECTION_FRAMES,
  CAL_SECTION_NODES,
  CAL_SECTION_SAMPLES,
  CAL_SECTION_SUBJECTS,
  CAL_SECTION_READINGS,
  CAL_SECTION_ARCS,
  CAL_SECTION_BRANCHES,
  CAL_SECTION_REGIONS,
  CAL_SECTION_FILES, /* this and the following belong to the names */
  CAL_SECTION_FUNCTIONS,
  CAL_SECTION_LOCATIONS,
  CAL_SECTION_FRAME_LOCATIONS,
  CAL_N_SECTIONS,
} CalSection;

#define CAL_MAX_CHUNK_ROWS (1u << 18)

const char *cal_section_name (CalSection section);

/* CAL_N_SECTIONS if there is none of that name. */
CalSection cal_section_find (const char *name);

/* OWNER is the CalRun or the CalNames that the section belongs to. */
guint cal_section_length (CalSection section, gconstpointer owner);

/* Not yet compressed. */
GBytes *cal_chunk_encode (CalSection section, gconstpointer owner, guint first_row, guint n_rows);

/* Appends a chunk's rows. FALSE if it is damaged. Ids are not checked. */
gboolean cal_chunk_decode (CalSection section, CalRun *run, GBytes *chunk);
