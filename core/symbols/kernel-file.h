#pragma once

#include <glib.h>

/* A file that names the running kernel's code: its vmlinux, or a copy of /proc/kallsyms. */
typedef struct {
  int fd;        /* of a vmlinux, and the caller's to close; else -1 */
  guint64 slide; /* how far the kernel was moved from the addresses in that */
} CalKernelFile;

/* Fails if the file is of another kernel, or of an earlier boot. */
gboolean cal_kernel_file_open (CalKernelFile *self, const char *path, GError **error);

gboolean cal_check_kernel_path (const char *path, GError **error);

/* The address of a symbol in a list like /proc/kallsyms; 0 if the list hides or lacks it. */
guint64 cal_kernel_listed_address (const char *path, const char *symbol);

/* BUILD_ID is in hexadecimal. */
gboolean cal_kernel_is_running (const char *build_id);
