#pragma once

#include "symbols/symbol-table.h"

/* The running kernel's symbols. */
typedef struct CalKernelSymbols CalKernelSymbols;

/* PATH is in the format of /proc/kallsyms. */
CalKernelSymbols *cal_kernel_symbols_new (const char *path);
void cal_kernel_symbols_free (CalKernelSymbols *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalKernelSymbols, cal_kernel_symbols_free)

/* FALSE also if the kernel hides its addresses from this user. */
gboolean cal_kernel_symbols_find (CalKernelSymbols *self, guint64 address, CalSymbol *symbol);
