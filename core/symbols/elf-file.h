#pragma once

#include "model/types.h"
#include "symbols/cursor.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

/* A mapped ELF file. What its functions return lives as long as it does. */
typedef struct {
  Elf *elf;
  GElf_Ehdr header;
  char *path;          /* or NULL */
  GPtrArray *inflated; /* the contents of compressed sections */
  Dwarf *dwarf;
  gboolean is_damaged; /* a section would not inflate */
} CalElfFile;

/* Opens a path that a binary names, and so may be a FIFO or a device. -1 unless it is a regular
 * file. FLAGS are added to open()'s. */
int cal_open_regular (const char *path, int flags, struct stat *status);

/* In nanoseconds since 1970. */
static inline gint64
cal_modification_time (const struct stat *status)
{
  return (guint64)status->st_mtim.tv_sec * CAL_SECOND + status->st_mtim.tv_nsec;
}

/* These give NULL for what is not little-endian ELF. FD is borrowed, and must outlive the file. */
CalElfFile *cal_elf_file_new (int fd, const char *path);
CalElfFile *cal_elf_file_open (const char *path);
CalElfFile *cal_elf_file_new_take (gpointer image, gsize size);
void cal_elf_file_free (CalElfFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalElfFile, cal_elf_file_free)

/* Steps *SECTION, which starts as NULL, to the next one that has a header and a name. */
gboolean cal_elf_file_next_section (CalElfFile *self, Elf_Scn **section, GElf_Shdr *header,
                                    const char **name);

/* NULL unless the file holds the section's contents. */
Elf_Scn *cal_elf_file_find_section (CalElfFile *self, const char *name, GElf_Shdr *header);

/* A section's contents, inflated; empty if there is none. ADDRESS may be NULL. */
CalCursor cal_elf_file_read_section (CalElfFile *self, const char *name, guint64 *address);

/* The bytes from ADDRESS to the end of its segment; empty if the file has none there. */
CalCursor cal_elf_file_read_at (CalElfFile *self, guint64 address);

/* The whole file. */
CalCursor cal_elf_file_read_all (CalElfFile *self);

/* Empty if there is none. */
CalCursor cal_elf_file_build_id (CalElfFile *self);

/* In hexadecimal; NULL for an empty one. */
char *cal_build_id_text (CalCursor id);

/* A project from elsewhere can hold any text in the place of one. */
static inline gboolean
cal_is_build_id (const char *text)
{
  return text && strlen (text) >= 2 && !text[strspn (text, "0123456789abcdef")];
}

/* NULL if there is no DWARF. It lacks the sections that say nothing of functions and lines. */
Dwarf *cal_elf_file_dwarf (CalElfFile *self);

/* Unmaps the pages read so far, if the file is large enough for that to pay. Pointers stay valid.
 */
void cal_elf_file_release_pages (CalElfFile *self);
