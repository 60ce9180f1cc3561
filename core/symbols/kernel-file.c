#include "symbols/kernel-file.h"

#include "model/error.h"
#include "symbols/elf-file.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#define LANDMARK "_stext"

guint64
cal_kernel_listed_address (const char *path, const char *symbol)
{
  g_autofree char *ending = g_strdup_printf (" %s\n", symbol);
  FILE *list = fopen (path, "re");
  guint64 address = 0;
  char line[1024];

  while (list && fgets (line, sizeof line, list))
    if (g_str_has_suffix (line, ending)) {
      address = g_ascii_strtoull (line, NULL, 16);
      break;
    }
  if (list)
    fclose (list);
  return address;
}

static guint64
linked_landmark (CalElfFile *file)
{
  GElf_Shdr header;
  Elf_Scn *section = cal_elf_file_find_section (file, ".symtab", &header);
  Elf_Data *data = section ? elf_getdata (section, NULL) : NULL;
  GElf_Sym symbol;

  for (int i = 0; data && gelf_getsym (data, i, &symbol); i++)
    if (g_strcmp0 (elf_strptr (file->elf, header.sh_link, symbol.st_name), LANDMARK) == 0)
      return symbol.st_value;
  return 0;
}

gboolean
cal_kernel_is_running (const char *build_id)
{
  g_autofree char *notes = NULL;
  gsize size;

  if (!build_id || strlen (build_id) < 16
      || !g_file_get_contents ("/sys/kernel/notes", &notes, &size, NULL))
    return FALSE;

  g_autofree char *all = cal_build_id_text ((CalCursor){ (guint8 *)notes, (guint8 *)notes + size });
  return all && strstr (all, build_id);
}

static gboolean
check_list (const char *path, const struct stat *status, GError **error)
{
  guint64 listed = cal_kernel_listed_address (path, LANDMARK),
          running = cal_kernel_listed_address ("/proc/kallsyms", LANDMARK);
  struct timespec up;

  clock_gettime (CLOCK_BOOTTIME, &up);
  if (!listed)
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("“%s” is neither an uncompressed vmlinux nor a copy of /proc/kallsyms that "
                        "has addresses"),
                     path);
  return (running ? listed == running : status->st_mtime >= time (NULL) - up.tv_sec)
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("“%s” is from before the kernel started, and its code has moved since"),
                      path);
}

static gboolean
check_image (CalKernelFile *self, CalElfFile *file, GError **error)
{
  guint64 linked = linked_landmark (file),
          running = cal_kernel_listed_address ("/proc/kallsyms", LANDMARK);
  g_autofree char *id = cal_build_id_text (cal_elf_file_build_id (file));

  if (!linked || !cal_kernel_is_running (id))
    return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not the running kernel with its symbols"),
                     file->path);
  self->slide = running - linked;
  return running
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("the kernel hides where it was loaded; in place of “%s”, give a copy of "
                         "/proc/kallsyms that root made"),
                      file->path);
}

gboolean
cal_kernel_file_open (CalKernelFile *self, const char *path, GError **error)
{
  struct stat status;
  int fd = cal_open_regular (path, 0, &status);

  *self = (CalKernelFile){ -1 };
  if (fd < 0)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not a file that you may read"), path);

  g_autoptr (CalElfFile) file = cal_elf_file_new (fd, path);
  gboolean ok = file ? check_image (self, file, error) : check_list (path, &status, error);

  if (ok && file)
    self->fd = fd;
  else
    close (fd);
  return ok;
}

gboolean
cal_check_kernel_path (const char *path, GError **error)
{
  CalKernelFile file;
  gboolean ok = cal_kernel_file_open (&file, path, error);

  if (file.fd >= 0)
    close (file.fd);
  return ok;
}
