#pragma once

#include "unwind/unwind.h"

/* The unwind tables of one ELF file, and its layout. Use it on one thread at a time. */
typedef struct CalCfi CalCfi;

/* FD is borrowed for as long as the result lives. IS_STARTED says that processes start at the
 * file's entry point, as they do in a program or a loader. NULL if the file is not ELF. */
CalCfi *cal_cfi_new (int fd, const CalArch *arch, gboolean is_started);
void cal_cfi_free (CalCfi *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalCfi, cal_cfi_free)

/* In hexadecimal, or NULL. */
char *cal_cfi_build_id (CalCfi *self);

/* The ELF address of the start of an executable mapping of SIZE bytes from file offset OFFSET. */
guint64 cal_cfi_mapping_address (CalCfi *self, guint64 offset, guint64 size);

/* Whether an ELF address lies between the start of the first segment and the end of the last. */
gboolean cal_cfi_spans (const CalCfi *self, guint64 address);

/* The rule at an ELF address; never NULL. It lives as long as SELF. This takes microseconds, so
 * keep the result. */
const CalRule *cal_cfi_find_rule (CalCfi *self, guint64 address);

/* If RULE, the one at ADDRESS, needs a frame pointer that REGISTERS lack, works it out from the
 * stack pointer and the function's code. It stays unknown in a function that uses alloca(). */
void cal_cfi_recover_frame_pointer (CalCfi *self, guint64 address, const CalRule *rule,
                                    CalRegisters *registers);
