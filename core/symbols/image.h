#pragma once

#include "symbols/debug-info.h"
#include "symbols/eh-frame.h"
#include "symbols/go-table.h"
#include "symbols/imports.h"

/* A program or library, with everything on this machine that names its code. */
typedef struct {
  char *name;
  CalElfFile *binary;
  const CalInstructionSet *set; /* NULL for another processor's code */
  CalDebugInfo *debug;          /* or NULL */
  CalImports *imports;
  gboolean has_all_symbols; /* not only the exported ones */
  char *mismatched_debug_file;

  CalElfFile *separate, *mini;
  CalSymbolTable *symbols;
  CalSymbolTable *variables; /* made on first use */
  CalEhFrame *eh_frame;
  CalGoTable go;
} CalImage;

/* One contiguous stretch of a function. */
typedef struct {
  guint64 start, end;
  const char *symbol; /* or NULL */
  gboolean is_stub;
} CalPiece;

/* FD is borrowed; PATH may be NULL. NULL if the file is not ELF. */
CalImage *cal_image_new (int fd, const char *name, const char *path, const CalSearch *search);
void cal_image_free (CalImage *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalImage, cal_image_free)

/* Every address is in some piece. */
CalPiece cal_image_find_piece (CalImage *self, guint64 address);

/* "memcpy@plt", or "cc1+0x8a1230..0x8a1480" if it has no symbol. */
char *cal_image_name_piece (const CalImage *self, const CalPiece *piece);

/* The variable that covers ADDRESS, or NULL. */
const CalSymbol *cal_image_find_variable (CalImage *self, guint64 address);

/* Whether ADDRESS is the last byte of a call to the part that was split off function NAME. */
gboolean cal_image_calls_part_of (CalImage *self, guint64 address, const char *name);

gboolean cal_image_is_damaged (const CalImage *self);
void cal_image_release_pages (CalImage *self);
