#include "formats/import/perf-parts.h"
#include "symbols/debug-files.h"
#include "symbols/kernel-file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#define KERNEL_NAME "[kernel.kallsyms]"

/* Whether the recording says that it was made on this machine, under this kernel. UNTOLD is the
 * answer if it says nothing. */
static gboolean
is_from_here (const CalPerfRun *self, gboolean untold)
{
  const CalRunInfo *info = self->run->info;
  struct utsname here;

  if (!info->host || !info->kernel)
    return untold;
  return uname (&here) == 0 && g_str_equal (info->host, here.nodename)
         && g_str_equal (info->kernel, here.release);
}

/* Takes FD, and returns it only if it is that build. */
static int
keep_build (int fd, const char *wanted)
{
  CalElfFile *file = fd >= 0 ? cal_elf_file_new (fd, NULL) : NULL;
  g_autofree char *id = file ? cal_build_id_text (cal_elf_file_build_id (file)) : NULL;

  g_clear_pointer (&file, cal_elf_file_free);
  if (fd >= 0 && g_strcmp0 (id, wanted) != 0)
    close (g_steal_fd (&fd));
  return fd;
}

static int
open_build (const char *path, const char *id)
{
  return keep_build (cal_open_regular (path, 0, &(struct stat){ 0 }), id);
}

/* perf keeps a copy of each binary that it has recorded. */
static char *
cached_path (const char *id, const char *name)
{
  return g_strdup_printf ("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir (), id, id + 2, name);
}

static int
find_build (const CalPerfRun *self, const char *path, const char *id)
{
  gboolean is_vdso = g_str_equal (path, "[vdso]");
  g_autofree char *cached = cached_path (id, is_vdso ? "vdso" : "elf");
  int fd = is_vdso ? keep_build (cal_copy_vdso (), id) : open_build (path, id);

  if (fd >= 0)
    return fd;

  g_autoptr (CalElfFile) copy = cal_find_build (self->search, id, path, CAL_BUILD_CODE);
  return open_build (copy ? copy->path : cached, id);
}

/* Without a build ID, only the very file will do, untouched since the recording was written. A new
 * file can get an old one's number, but then has another generation. */
static gboolean
is_recorded_file (const CalPerfRun *self, int fd, const struct stat *status,
                  const CalPmuMapping *mapping)
{
  struct statfs system;
  long generation = 0;
  gboolean is_stacked
      = fstatfs (fd, &system) == 0
        && (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC);
  gint64 changed = status->st_ctim.tv_sec * CAL_SECOND + status->st_ctim.tv_nsec;

  return status->st_ino == mapping->inode && changed <= self->header->input->modified
         && (is_stacked || status->st_dev == makedev (mapping->major, mapping->minor))
         && (mapping->generation == 0 || ioctl (fd, FS_IOC_GETVERSION, &generation) != 0
             || (guint32)generation == (guint32)mapping->generation);
}

int
cal_perf_find_binary (const CalPmuMapping *mapping, char **build_id, gpointer data)
{
  const CalPerfRun *self = data;
  struct stat status;

  if (!*build_id)
    *build_id = g_strdup (g_hash_table_lookup (self->header->build_ids, mapping->path));
  if (cal_is_build_id (*build_id))
    return find_build (self, mapping->path, *build_id);
  if (g_str_equal (mapping->path, "[vdso]"))
    return is_from_here (self, FALSE) && mapping->start > G_MAXUINT32 ? cal_copy_vdso () : -1;

  int fd = mapping->inode && is_from_here (self, TRUE)
               ? cal_open_regular (mapping->path, 0, &status)
               : -1;
  if (fd >= 0 && !is_recorded_file (self, fd, &status, mapping))
    close (g_steal_fd (&fd));
  return fd;
}

void
cal_perf_take_kernel_mapping (CalPerfRun *self, const CalPmuMapping *mapping)
{
  if (g_str_has_prefix (mapping->path, KERNEL_NAME) && !self->landmark) {
    self->landmark = g_strdup (mapping->path + strlen (KERNEL_NAME));
    self->landmark_address = mapping->offset;
    self->kernel_build_id = cal_mapping_build_id (mapping);
  } else if (!self->kernel_is_settled && !g_str_has_prefix (mapping->path, "[kernel")
             && !g_str_has_prefix (mapping->path, "__entry")) {
    CalPerfKernelModule module
        = { mapping->start, mapping->start + mapping->size, g_strdup (mapping->path), CAL_NONE };

    g_array_append_val (self->kernel_modules, module);
  }
}

/* A list of the same build holds for another boot too, once it is shifted. */
static gboolean
try_kernel_list (CalPerfRun *self, const char *path, gboolean is_same_build)
{
  guint64 listed = cal_kernel_listed_address (path, self->landmark);

  if (listed == 0 || (listed != self->landmark_address && !is_same_build))
    return FALSE;
  self->kernel_list = g_strdup (path);
  self->kernel_shift = listed - self->landmark_address;
  return TRUE;
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  guint64 left = ((const CalPerfKernelModule *)a)->start,
          right = ((const CalPerfKernelModule *)b)->start;

  return (left > right) - (left < right);
}

static void
settle_kernel (CalPerfRun *self)
{
  const char *id = self->kernel_build_id
                       ? self->kernel_build_id
                       : g_hash_table_lookup (self->header->build_ids, KERNEL_NAME);
  gboolean has_id = cal_is_build_id (id);
  g_autofree char *cached = has_id ? cached_path (id, "kallsyms") : NULL;

  self->kernel_is_settled = TRUE;
  g_array_sort (self->kernel_modules, compare_starts);
  if (!self->landmark || !self->landmark_address)
    return;
  if (has_id ? cal_kernel_is_running (id) : is_from_here (self, FALSE))
    if (try_kernel_list (self, "/proc/kallsyms", has_id))
      return;
  if (has_id && g_file_test (cached, G_FILE_TEST_IS_REGULAR))
    try_kernel_list (self, cached, TRUE);
}

static int
compare_place (gconstpointer address, gconstpointer data)
{
  const CalPerfKernelModule *module = data;

  return *(const guint64 *)address < module->start ? -1 : *(const guint64 *)address >= module->end;
}

/* "/lib/modules/…/snd-pcm.ko.xz" is "[snd_pcm]". */
static CalId
add_kernel_module (CalPerfRun *self, const char *path)
{
  g_autofree char *base = g_path_get_basename (path);
  char *suffix = strstr (base, ".ko");

  if (suffix)
    *suffix = '\0';

  g_autofree char *name
      = *base == '[' ? g_strdup (base) : g_strdup_printf ("[%s]", g_strdelimit (base, "-", '_'));
  return cal_run_add_module (self->run, CAL_MODULE_KERNEL, name, *path == '/' ? path : NULL);
}

CalId
cal_perf_kernel_frame (CalPerfRun *self, guint64 address)
{
  if (G_UNLIKELY (!self->kernel_is_settled))
    settle_kernel (self);

  CalPerfKernelModule *module
      = self->kernel_modules->len == 0
            ? NULL
            : bsearch (&address, self->kernel_modules->data, self->kernel_modules->len,
                       sizeof *module, compare_place);

  /* A precise event can give a user's instruction for a sample that the kernel's mode took. */
  if (!module && (gint64)address >= 0 && address < self->landmark_address)
    return cal_run_add_frame (self->run, CAL_NO_MODULE, address);
  if (!module)
    return cal_run_add_frame (self->run, CAL_KERNEL_MODULE, address + self->kernel_shift);
  if (module->module == CAL_NONE)
    module->module = add_kernel_module (self, module->path);

  /* Another boot's list has other modules at these addresses, and must not find this one. */
  return cal_run_add_frame (self->run, module->module,
                            self->kernel_shift ? address - module->start : address);
}

CalNamer *
cal_perf_namer (CalPerfRun *self)
{
  for (; self->n_introduced < self->run->modules->len; self->n_introduced++) {
    CalId id = self->n_introduced;
    CalModuleOrigin origin = cal_images_origin (self->images, id);

    /* A JIT compiler's list of names goes by pid, which means nothing on another machine. */
    cal_namer_add_module (self->namer, id, CAL_AT (self->run->modules, CalModule, id),
                          origin.fd < 0 ? -1 : fcntl (origin.fd, F_DUPFD_CLOEXEC, 0),
                          is_from_here (self, FALSE) ? origin.pid : -1);
  }
  return self->namer;
}
