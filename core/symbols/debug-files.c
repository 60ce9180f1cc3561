#include "symbols/debug-files.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <lzma.h>

#define SYSTEM_FOLDER "/usr/lib/debug"
#define MAX_MINI_DEBUG_SIZE (256 << 20)

/* The system's folder of debug files comes last. */
static GStrv
debug_folders (void)
{
  const char *own = g_getenv ("CALIPER_DEBUG_PATH");
  g_autofree char *all = g_strconcat (own ? own : "", own && *own ? ":" : "", SYSTEM_FOLDER, NULL);

  return g_strsplit (all, ":", -1);
}

static gboolean
has_build_id (CalElfFile *file, CalCursor wanted)
{
  CalCursor id = cal_elf_file_build_id (file);

  return id.at && wanted.at && cal_cursor_left (&id) == cal_cursor_left (&wanted)
         && memcmp (id.at, wanted.at, cal_cursor_left (&id)) == 0;
}

static CalElfFile *
open_by_build_id (CalCursor id)
{
  g_auto (GStrv) folders = debug_folders ();

  for (guint i = 0; folders[i] && id.at; i++) {
    g_autoptr (GString) path = g_string_new (folders[i]);

    g_string_append_printf (path, "/.build-id/%02x/", *id.at);
    for (const guint8 *byte = id.at + 1; byte < id.end; byte++)
      g_string_append_printf (path, "%02x", *byte);
    g_string_append (path, ".debug");

    g_autoptr (CalElfFile) file = cal_elf_file_open (path->str);

    if (file && has_build_id (file, id))
      return g_steal_pointer (&file);
  }
  return NULL;
}

/* A build ID can be fixed by hand, so the link's checksum decides. Only where tools have rewritten
 * the file since, as packaging does in the system's folder, must the ID do. */
static gboolean
matches_link (CalElfFile *file, CalElfFile *binary, guint32 checksum)
{
  CalCursor all = cal_elf_file_read_all (file);
  GElf_Shdr header;

  if (g_str_has_prefix (file->path, SYSTEM_FOLDER "/")
      || cal_elf_file_find_section (file, ".gnu_debugaltlink", &header))
    if (has_build_id (file, cal_elf_file_build_id (binary)))
      return TRUE;
  return libdeflate_crc32 (0, all.at, cal_cursor_left (&all)) == checksum;
}

static CalElfFile *
open_by_link (CalElfFile *binary, char **mismatch)
{
  GElf_Word checksum;
  const char *name = dwelf_elf_gnu_debuglink (binary->elf, &checksum);

  if (!name || !binary->path)
    return NULL;

  g_autofree char *folder = g_path_get_dirname (binary->path);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_auto (GStrv) roots = debug_folders ();

  g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  g_ptr_array_add (paths, g_build_filename (folder, ".debug", name, NULL));
  for (guint i = 0; roots[i]; i++)
    g_ptr_array_add (paths, g_build_filename (roots[i], folder, name, NULL));

  for (guint i = 0; i < paths->len; i++) {
    g_autoptr (CalElfFile) file = cal_elf_file_open (paths->pdata[i]);

    if (!file || g_str_equal (file->path, binary->path))
      continue;
    if (matches_link (file, binary, checksum))
      return g_steal_pointer (&file);
    if (!*mismatch)
      *mismatch = g_strdup (file->path);
  }
  return NULL;
}

CalElfFile *
cal_find_debug_file (CalElfFile *binary, char **mismatch)
{
  CalElfFile *file = open_by_build_id (cal_elf_file_build_id (binary));

  return file ? file : open_by_link (binary, mismatch);
}

CalElfFile *
cal_find_shared_debug_file (CalElfFile *debug, CalCursor link)
{
  const char *name = cal_cursor_string (&link); /* the build ID follows */
  g_autofree char *real = debug->path ? realpath (debug->path, NULL) : NULL;
  g_autofree char *folder = g_path_get_dirname (real ? real : "/");
  g_autofree char *path = g_canonicalize_filename (name, folder);
  g_autoptr (CalElfFile) file = cal_elf_file_open (path);

  return file && has_build_id (file, link) ? g_steal_pointer (&file) : open_by_build_id (link);
}

CalElfFile *
cal_unpack_mini_debug_file (CalElfFile *binary)
{
  CalCursor packed = cal_elf_file_read_section (binary, ".gnu_debugdata", NULL);
  lzma_stream stream = { .next_in = packed.at, .avail_in = cal_cursor_left (&packed) };
  g_autofree guint8 *image = NULL;

  if (!packed.at)
    return NULL;

  lzma_ret result = lzma_stream_decoder (&stream, MAX_MINI_DEBUG_SIZE, 0);

  for (gsize room = 1 << 16; result == LZMA_OK && room <= MAX_MINI_DEBUG_SIZE; room *= 2) {
    image = g_realloc (image, room);
    stream.next_out = image + stream.total_out;
    stream.avail_out = room - stream.total_out;
    result = lzma_code (&stream, LZMA_FINISH);
  }

  gsize size = stream.total_out;

  lzma_end (&stream);
  return result == LZMA_STREAM_END ? cal_elf_file_new_take (g_steal_pointer (&image), size) : NULL;
}
