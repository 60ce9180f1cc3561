#include "collect/images.h"

#include "pmu-event.h"
#include "symbols/elf-file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct CalImage {
  CalImages *owner;
  guint references;
  char *key; /* in the owner's table, or NULL */
  char *path;
  CalModuleKind kind;
  gboolean is_started;
  gint64 pid;
  int fd;
  struct stat status;
  CalId module;
  CalCfi *cfi;
  CalPmuMapping recorded; /* for the finder, but for its pointers */
  char *build_id;
};

struct CalImages {
  CalRun *run;
  GHashTable *by_key;
  GPtrArray *modules;  /* a reference to the image of each, or NULL */
  CalImageFinder find; /* NULL unless it is a recording */
  gpointer find_data;
};

CalImage *
cal_image_ref (CalImage *self)
{
  self->references++;
  return self;
}

static void
forget (CalImage *self)
{
  if (self->key)
    g_hash_table_remove (self->owner->by_key, self->key);
  g_clear_pointer (&self->key, g_free);
}

void
cal_image_unref (CalImage *self)
{
  if (!self || --self->references > 0)
    return;
  forget (self);
  g_clear_pointer (&self->cfi, cal_cfi_free);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->path);
  g_free (self->build_id);
  g_free (self);
}

CalImages *
cal_images_new (CalRun *run)
{
  CalImages *self = g_new0 (CalImages, 1);

  self->run = run;
  self->by_key = g_hash_table_new (g_str_hash, g_str_equal);
  self->modules = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_image_unref);
  return self;
}

CalImages *
cal_images_new_recorded (CalRun *run, CalImageFinder find, gpointer data)
{
  CalImages *self = cal_images_new (run);

  self->find = find;
  self->find_data = data;
  return self;
}

void
cal_images_free (CalImages *self)
{
  g_ptr_array_unref (self->modules);
  g_hash_table_unref (self->by_key);
  g_free (self);
}

static CalImage *
image_new (CalImages *owner, CalModuleKind kind, gint64 pid)
{
  CalImage *self = g_new (CalImage, 1);

  *self = (CalImage){ owner, 1, .kind = kind, .pid = pid, .fd = -1, .module = CAL_NONE };
  return self;
}

CalImage *
cal_images_new_anonymous (CalImages *self, gint64 pid)
{
  return image_new (self, CAL_MODULE_ANONYMOUS, pid);
}

static gint64
nanoseconds (struct timespec time)
{
  return time.tv_sec * CAL_SECOND + time.tv_nsec;
}

static gboolean
is_unchanged (const CalImage *self)
{
  struct stat now;

  return fstat (self->fd, &now) == 0 && now.st_size == self->status.st_size
         && nanoseconds (now.st_mtim) == nanoseconds (self->status.st_mtim);
}

static gboolean
is_mapped_file (const struct stat *status, const CalPmuRecord *record, gboolean in_its_root)
{
  const CalPmuMapping *mapping = &record->mapping;
  gint64 now = (g_get_real_time () + 1) * CAL_MICROSECOND;
  gint64 mapped = now - (cal_pmu_now () - (gint64)record->time);
  gint64 changed = nanoseconds (status->st_ctim);
  gboolean changed_since = changed > mapped && changed <= now;

  /* A new file can get the number of one just deleted. */
  if (status->st_ino == mapping->inode)
    return !changed_since || nanoseconds (status->st_mtim) <= mapped;

  /* A stacked file system can number its files otherwise than the one beneath it. */
  return in_its_root && !changed_since
         && status->st_dev != makedev (mapping->major, mapping->minor);
}

static gboolean
try_path (CalImage *self, const char *path, const CalPmuRecord *record, gboolean in_its_root)
{
  /* Opening a device or a pipe could have effects, or wait. */
  if (stat (path, &self->status) != 0 || !S_ISREG (self->status.st_mode))
    return FALSE;

  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0)
    return FALSE;
  if (fstat (fd, &self->status) == 0 && is_mapped_file (&self->status, record, in_its_root))
    self->fd = fd;
  else
    close (fd);
  return self->fd >= 0;
}

/* A library that is already deleted may still be among the process's open files. */
static gboolean
try_descriptors (CalImage *self, const CalPmuRecord *record)
{
  g_autofree char *folder = g_strdup_printf ("/proc/%u/fd", record->pid);
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name (entries));) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    g_autofree char *target = g_file_read_link (path, NULL);

    if (target && g_str_has_prefix (target, self->path) && try_path (self, path, record, FALSE))
      return TRUE;
  }
  return FALSE;
}

static gboolean
open_file (CalImage *self, const CalPmuRecord *record, gboolean is_deleted)
{
  const CalPmuMapping *mapping = &record->mapping;
  g_autofree char *rooted = g_strdup_printf ("/proc/%u/root%s", record->pid, self->path);
  g_autofree char *program = g_strdup_printf ("/proc/%u/exe", record->tid);
  g_autofree char *for_root
      = g_strdup_printf ("/proc/%u/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x",
                         record->pid, mapping->start, mapping->start + mapping->size);

  /* What has taken a deleted file's place is another file, however its file system numbers it. */
  return try_path (self, rooted, record, !is_deleted) || try_path (self, self->path, record, FALSE)
         || try_path (self, program, record, FALSE) || try_path (self, for_root, record, FALSE)
         || try_descriptors (self, record);
}

int
cal_copy_vdso (void)
{
  const Elf64_Ehdr *header = (gconstpointer)getauxval (AT_SYSINFO_EHDR);
  int fd = header ? memfd_create ("vdso", MFD_CLOEXEC) : -1;
  ssize_t size = header ? header->e_shoff + header->e_shnum * header->e_shentsize : 0;

  if (fd >= 0 && write (fd, header, size) != size)
    close (g_steal_fd (&fd));
  return fd;
}

static void
adopt_file (CalImage *self, int fd)
{
  self->fd = fd;
  if (fd >= 0 && fstat (fd, &self->status) != 0)
    close (g_steal_fd (&self->fd));
}

CalImageRole
cal_image_role_of (const char *path)
{
  const char *slash = strrchr (path, '/'), *name = slash ? slash + 1 : path;

  if (!strstr (name, ".so.") && !g_str_has_suffix (name, ".so"))
    return CAL_ROLE_PROGRAM;
  return g_str_has_prefix (name, "ld-") ? CAL_ROLE_LOADER : CAL_ROLE_LIBRARY;
}

gboolean
cal_mapping_is_file (const char *path)
{
  return path[0] == '/' && path[1] != '/' && !g_str_has_prefix (path, "/dev/zero")
         && !g_str_has_prefix (path, "/anon_hugepage") && !g_str_has_prefix (path, "/SYSV");
}

/* JIT compilers map memory files, and programs can be run from them too. */
static gboolean
is_generated_code (const CalImage *self)
{
  char magic[SELFMAG];

  return g_str_has_prefix (self->path, "/memfd:")
         && (pread (self->fd, magic, SELFMAG, 0) != SELFMAG
             || memcmp (magic, ELFMAG, SELFMAG) != 0);
}

char *
cal_mapping_build_id (const CalPmuMapping *mapping)
{
  return mapping->build_id ? cal_build_id_text (
             (CalCursor){ mapping->build_id, mapping->build_id + mapping->build_id_size })
                           : NULL;
}

static char *
plain_path (const CalPmuMapping *mapping)
{
  return g_strndup (
      mapping->path,
      strlen (mapping->path)
          - (g_str_has_suffix (mapping->path, CAL_DELETED) ? strlen (CAL_DELETED) : 0));
}

static CalImage *
open_recorded (CalImages *self, const CalPmuRecord *record)
{
  const CalPmuMapping *mapping = &record->mapping;
  gboolean is_vdso = g_str_equal (mapping->path, "[vdso]");

  if (!is_vdso
      && (!cal_mapping_is_file (mapping->path) || g_str_has_prefix (mapping->path, "/memfd:")))
    return NULL;

  g_autofree char *id = cal_mapping_build_id (mapping);
  g_autofree char *key
      = g_strdup_printf ("%s %" G_GINT64_MODIFIER "x %s", id ? id : "",
                         is_vdso ? mapping->start > G_MAXUINT32 : mapping->inode, mapping->path);
  CalImage *image = g_hash_table_lookup (self->by_key, key);

  if (image)
    return cal_image_ref (image);

  g_autofree char *path = is_vdso ? NULL : plain_path (mapping);
  CalImageRole role = is_vdso ? CAL_ROLE_LIBRARY : cal_image_role_of (path);

  image = image_new (self,
                     is_vdso                    ? CAL_MODULE_VDSO
                     : role == CAL_ROLE_PROGRAM ? CAL_MODULE_PROGRAM
                                                : CAL_MODULE_LIBRARY,
                     record->pid);
  image->path = g_steal_pointer (&path);
  image->is_started = role != CAL_ROLE_LIBRARY;
  image->recorded = *mapping;
  image->recorded.path = image->path ? image->path : "[vdso]";
  image->recorded.build_id = NULL;
  image->build_id = g_steal_pointer (&id);
  image->key = g_steal_pointer (&key);
  g_hash_table_insert (self->by_key, image->key, image);
  return image;
}

CalImage *
cal_images_open (CalImages *self, const CalPmuRecord *record, CalImageRole role)
{
  const CalPmuMapping *mapping = &record->mapping;
  gboolean is_vdso = g_str_equal (mapping->path, "[vdso]") && mapping->start > G_MAXUINT32;

  if (self->find)
    return open_recorded (self, record);
  if (!is_vdso && !cal_mapping_is_file (mapping->path))
    return NULL;

  g_autofree char *key = g_strdup_printf ("%x:%x:%" G_GINT64_MODIFIER "x", mapping->major,
                                          mapping->minor, mapping->inode);
  CalImage *image = g_hash_table_lookup (self->by_key, key);

  if (image && is_unchanged (image))
    return cal_image_ref (image);

  CalModuleKind kind = role == CAL_ROLE_PROGRAM ? CAL_MODULE_PROGRAM : CAL_MODULE_LIBRARY;
  CalImage *fresh = image_new (self, is_vdso ? CAL_MODULE_VDSO : kind, record->pid);

  if (is_vdso) {
    adopt_file (fresh, cal_copy_vdso ());
  } else {
    fresh->path = plain_path (mapping);
    fresh->is_started = role != CAL_ROLE_LIBRARY;
    open_file (fresh, record, g_str_has_suffix (mapping->path, CAL_DELETED));
    if (is_generated_code (fresh)) {
      cal_image_unref (fresh);
      return NULL;
    }
  }

  /* A file that still cannot be opened stays one module. */
  if (image && image->fd < 0 && fresh->fd < 0 && g_strcmp0 (image->path, fresh->path) == 0) {
    cal_image_unref (fresh);
    return cal_image_ref (image);
  }
  if (image)
    forget (image);
  fresh->key = g_steal_pointer (&key);
  g_hash_table_insert (self->by_key, fresh->key, fresh);
  return fresh;
}

static char *
module_name (const CalImage *self)
{
  if (self->path)
    return g_path_get_basename (self->path);
  return g_strdup (self->kind == CAL_MODULE_VDSO ? "[vdso]" : "[anonymous]");
}

CalId
cal_image_module (CalImage *self)
{
  if (self->module != CAL_NONE)
    return self->module;

  CalImages *owner = self->owner;
  g_autofree char *name = module_name (self);

  self->module = cal_run_add_module (owner->run, self->kind, name, self->path);
  g_ptr_array_set_size (owner->modules, self->module);
  g_ptr_array_add (owner->modules, cal_image_ref (self));

  if (owner->find && self->kind != CAL_MODULE_ANONYMOUS)
    adopt_file (self, owner->find (&self->recorded, &self->build_id, owner->find_data));
  if (self->fd < 0)
    CAL_AT (owner->run->modules, CalModule, self->module)->build_id = g_strdup (self->build_id);
  if (self->fd >= 0 && !is_unchanged (self))
    close (g_steal_fd (&self->fd));
  if (self->fd >= 0) {
    CalModule *module = CAL_AT (owner->run->modules, CalModule, self->module);
    const CalArch *arch = owner->find ? cal_arch_find (owner->run->info->architecture) : NULL;

    self->cfi = cal_cfi_new (self->fd, arch ? arch : CAL_NATIVE_ARCH, self->is_started);
    module->build_id = self->cfi ? cal_cfi_build_id (self->cfi) : NULL;
    module->modified = self->path ? nanoseconds (self->status.st_mtim) : CAL_ABSENT;
  }
  return self->module;
}

CalCfi *
cal_image_cfi (CalImage *self)
{
  cal_image_module (self);
  return self->cfi;
}

CalModuleOrigin
cal_images_origin (const CalImages *self, CalId module)
{
  const CalImage *image = module < self->modules->len ? self->modules->pdata[module] : NULL;

  return image ? (CalModuleOrigin){ image->fd, image->pid } : (CalModuleOrigin){ -1, CAL_ABSENT };
}
