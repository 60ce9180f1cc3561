#pragma once

#include "model/run.h"
#include "pmu-record.h"
#include "unwind/cfi.h"

/* The code that processes map. A file is opened as soon as it is mapped, before it can be deleted
 * or replaced, and is read once however many processes use it. It becomes a module of the run
 * when a frame first lies in it. Use these with the run's lock held. */
typedef struct CalImages CalImages;
typedef struct CalImage CalImage;

/* What the kernel appends to the path of a file that is gone. */
#define CAL_DELETED " (deleted)"

typedef enum {
  CAL_ROLE_PROGRAM,
  CAL_ROLE_LOADER,
  CAL_ROLE_LIBRARY,
} CalImageRole;

/* What the namer needs besides the CalModule. */
typedef struct {
  int fd; /* borrowed for as long as the CalImages live; or -1 */
  gint64 pid;
} CalModuleOrigin;

CalImages *cal_images_new (CalRun *run);

/* Opens the file that a recording's MAPPING was of, or gives -1. BUILD_ID is that of the record or
 * NULL, and may be set. */
typedef int (*CalImageFinder) (const CalPmuMapping *mapping, char **build_id, gpointer data);

/* For a recording. FIND is asked for each file when a frame first lies in it. The frames of a file
 * that is not found have their offsets in it for addresses. */
CalImages *cal_images_new_recorded (CalRun *run, CalImageFinder find, gpointer data);

void cal_images_free (CalImages *self);

/* A reference to the image that a mapping record tells of; NULL if it is not a file or the vdso. */
CalImage *cal_images_open (CalImages *self, const CalPmuRecord *record, CalImageRole role);

/* A reference to a new image for the code that a process has outside any file. */
CalImage *cal_images_new_anonymous (CalImages *self, gint64 pid);

CalModuleOrigin cal_images_origin (const CalImages *self, CalId module);

CalImage *cal_image_ref (CalImage *self);
void cal_image_unref (CalImage *self);

/* These add the image to the run. The tables are NULL if it cannot be read as ELF. */
CalId cal_image_module (CalImage *self);
CalCfi *cal_image_cfi (CalImage *self);

/* The role that a file has by its name, for when the order of the mappings does not tell. */
CalImageRole cal_image_role_of (const char *path);

/* Whether the path in a mapping record is that of a file. */
gboolean cal_mapping_is_file (const char *path);

/* In hexadecimal; NULL if the record has none. */
char *cal_mapping_build_id (const CalPmuMapping *mapping);

/* A descriptor for a copy of this process's vdso, which every 64-bit one has; or -1. */
int cal_copy_vdso (void);
