#include "symbols/elf-file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define MAX_INFLATED_SIZE G_MAXUINT32
#define LARGE_FILE_SIZE (64 << 20)

int
cal_open_regular (const char *path, int flags, struct stat *status)
{
  /* Merely opening a device can set it off, so look first. */
  if (stat (path, status) != 0 || !S_ISREG (status->st_mode))
    return -1;

  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);

  if (fd >= 0 && (fstat (fd, status) != 0 || !S_ISREG (status->st_mode))) {
    close (fd);
    return -1;
  }
  return fd;
}

static CalElfFile *
wrap (Elf *elf, const char *path)
{
  GElf_Ehdr header;

  if (!gelf_getehdr (elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    elf_end (elf);
    return NULL;
  }

  CalElfFile *self = g_new (CalElfFile, 1);

  *self = (CalElfFile){ elf, header, g_strdup (path), g_ptr_array_new_with_free_func (g_free) };
  return self;
}

CalElfFile *
cal_elf_file_new (int fd, const char *path)
{
  elf_version (EV_CURRENT);
  /* Private, so that section headers can be changed. */
  return wrap (elf_begin (fd, ELF_C_READ_MMAP_PRIVATE, NULL), path);
}

CalElfFile *
cal_elf_file_open (const char *path)
{
  struct stat status;
  int fd = cal_open_regular (path, 0, &status);

  if (fd < 0)
    return NULL;

  CalElfFile *self = cal_elf_file_new (fd, path);

  if (self)
    elf_cntl (self->elf, ELF_C_FDREAD);
  close (fd);
  return self;
}

CalElfFile *
cal_elf_file_new_take (gpointer image, gsize size)
{
  CalElfFile *self = wrap (elf_memory (image, size), NULL);

  if (self)
    g_ptr_array_add (self->inflated, image);
  else
    g_free (image);
  return self;
}

void
cal_elf_file_free (CalElfFile *self)
{
  dwarf_end (self->dwarf);
  elf_end (self->elf);
  g_ptr_array_unref (self->inflated);
  g_free (self->path);
  g_free (self);
}

gboolean
cal_elf_file_next_section (CalElfFile *self, Elf_Scn **section, GElf_Shdr *header,
                           const char **name)
{
  size_t names;

  if (elf_getshdrstrndx (self->elf, &names) != 0)
    return FALSE;
  while ((*section = elf_nextscn (self->elf, *section)))
    if (gelf_getshdr (*section, header) && (*name = elf_strptr (self->elf, names, header->sh_name)))
      return TRUE;
  return FALSE;
}

Elf_Scn *
cal_elf_file_find_section (CalElfFile *self, const char *name, GElf_Shdr *header)
{
  const char *found;

  /* An older kind of compression turns .debug_line into .zdebug_line; libdw undoes that one. */
  for (Elf_Scn *section = NULL; cal_elf_file_next_section (self, &section, header, &found);)
    if (header->sh_type != SHT_NOBITS
        && (g_str_equal (found, name)
            || (g_str_has_prefix (found, ".zdebug") && g_str_equal (found + 2, name + 1))))
      return section;
  return NULL;
}

static gboolean
inflate_bytes (guint method, const guint8 *packed, gsize packed_size, gpointer content, gsize size)
{
  if (method == COMPRESSED_WITH_ZSTD)
    return ZSTD_decompress (content, size, packed, packed_size) == size;

  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor ();
  gboolean done
      = inflater && method == ELFCOMPRESS_ZLIB
        && libdeflate_zlib_decompress (inflater, packed, packed_size, content, size, NULL) == 0;

  libdeflate_free_decompressor (inflater);
  return done;
}

/* libelf would do this with zlib, which is slower, and does not know zstd everywhere. */
static gboolean
inflate_section (CalElfFile *self, Elf_Scn *section, GElf_Shdr *header)
{
  Elf_Data *data = elf_getdata (section, NULL);
  gsize skip = gelf_fsize (self->elf, ELF_T_CHDR, 1, EV_CURRENT);
  g_autofree gpointer content = NULL;
  GElf_Chdr packing;

  if (!(header->sh_flags & SHF_COMPRESSED))
    return TRUE;
  if (!data || !gelf_getchdr (section, &packing) || packing.ch_size > MAX_INFLATED_SIZE
      || !(content = g_try_malloc (packing.ch_size))
      || !inflate_bytes (packing.ch_type, (guint8 *)data->d_buf + skip, data->d_size - skip,
                         content, packing.ch_size)) {
    self->is_damaged = TRUE;
    return FALSE;
  }
  data->d_buf = content;
  data->d_size = packing.ch_size;
  data->d_type = ELF_T_BYTE;
  g_ptr_array_add (self->inflated, g_steal_pointer (&content));
  header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
  return gelf_update_shdr (section, header);
}

static CalCursor
cursor_over (gconstpointer data, gsize size)
{
  return data ? (CalCursor){ data, (const guint8 *)data + size } : (CalCursor){ 0 };
}

CalCursor
cal_elf_file_read_section (CalElfFile *self, const char *name, guint64 *address)
{
  GElf_Shdr header;
  Elf_Scn *section = cal_elf_file_find_section (self, name, &header);
  Elf_Data *data;

  if (!section || !inflate_section (self, section, &header)
      || !(data = elf_getdata (section, NULL)))
    return (CalCursor){ 0 };
  if (address)
    *address = header.sh_addr;
  return cursor_over (data->d_buf, data->d_size);
}

CalCursor
cal_elf_file_read_all (CalElfFile *self)
{
  size_t size = 0;
  const char *image = elf_rawfile (self->elf, &size);

  return cursor_over (image, size);
}

CalCursor
cal_elf_file_read_at (CalElfFile *self, guint64 address)
{
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (self->elf, i, &segment); i++)
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
      CalCursor rest = cal_cursor_from (cal_elf_file_read_all (self), segment.p_offset);

      return cal_cursor_from (cal_cursor_take (&rest, segment.p_filesz), address - segment.p_vaddr);
    }
  return (CalCursor){ 0 };
}

CalCursor
cal_elf_file_build_id (CalElfFile *self)
{
  const void *id = NULL;
  gssize size = dwelf_elf_gnu_build_id (self->elf, &id);

  return cursor_over (size > 0 ? id : NULL, size);
}

static gboolean
is_needed_by_libdw (const char *name)
{
  static const char *const needed[] = {
    "info", "abbrev",   "str",   "str_offsets", "addr",   "aranges",
    "line", "line_str", "types", "rnglists",    "ranges", NULL,
  };

  return g_strv_contains (needed, strchr (name, '_') + 1);
}

Dwarf *
cal_elf_file_dwarf (CalElfFile *self)
{
  GElf_Shdr header;
  const char *name;

  if (self->dwarf)
    return self->dwarf;

  /* libdw inflates every section that it knows, and opens the file in the dwz link unchecked. */
  for (Elf_Scn *section = NULL; cal_elf_file_next_section (self, &section, &header, &name);) {
    gboolean is_dwarf = g_str_has_prefix (name, ".debug_") || g_str_has_prefix (name, ".zdebug_");

    if (is_dwarf ? !is_needed_by_libdw (name) || !inflate_section (self, section, &header)
                 : g_str_equal (name, ".gnu_debugaltlink")) {
      header.sh_type = SHT_NOBITS;
      gelf_update_shdr (section, &header);
    }
  }
  self->dwarf = dwarf_begin_elf (self->elf, DWARF_C_READ, NULL);
  return self->dwarf;
}

void
cal_elf_file_release_pages (CalElfFile *self)
{
  CalCursor image = cal_elf_file_read_all (self);
  gsize page = sysconf (_SC_PAGESIZE);

  /* The section headers, at the end, hold our changes. An image that starts no page is no map. */
  if (self->path && cal_cursor_left (&image) > LARGE_FILE_SIZE
      && GPOINTER_TO_SIZE (image.at) % page == 0)
    madvise ((gpointer)image.at, MIN (self->header.e_shoff, cal_cursor_left (&image)) / page * page,
             MADV_DONTNEED);
}

char *
cal_build_id_text (CalCursor id)
{
  if (cal_cursor_left (&id) == 0)
    return NULL;

  GString *text = g_string_new (NULL);
  for (; id.at < id.end; id.at++)
    g_string_append_printf (text, "%02x", *id.at);
  return g_string_free (text, FALSE);
}
