#include "symbols/debug-files.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <lzma.h>

#define MAX_MINI_DEBUG_SIZE (256 << 20)

static gboolean
has_build_id (CalElfFile *file, const char *wanted)
{
  g_autofree char *id = cal_build_id_text (cal_elf_file_build_id (file));

  return id && g_strcmp0 (id, wanted) == 0;
}

static gboolean
has_section (CalElfFile *file, const char *name)
{
  return cal_elf_file_find_section (file, name, &(GElf_Shdr){ 0 }) != NULL;
}

CalElfFile *
cal_find_build (const CalSearch *search, const char *id, const char *name, CalBuildPart part)
{
  gboolean is_code = part == CAL_BUILD_CODE;

  if (!cal_is_build_id (id))
    return NULL;

  g_autofree char *base = g_path_get_basename (name ? name : "");
  g_auto (GStrv) places = g_new0 (char *, 5);

  places[0] = g_strdup_printf (".build-id/%.2s/%s%s", id, id + 2, is_code ? "" : ".debug");
  places[1] = g_build_filename (id, is_code ? "executable" : "debuginfo", NULL);
  places[2] = g_strconcat (base, ".debug", NULL);
  places[3] = g_strdup (base);
  for (char **folder = search->folders; *folder; folder++)
    for (char **place = places; *place; place++) {
      g_autofree char *path = g_build_filename (*folder, *place, NULL);
      g_autoptr (CalElfFile) file = cal_elf_file_open (path);

      if (file && has_build_id (file, id)
          && (is_code ? has_section (file, ".text")
                      : has_section (file, ".debug_info") || has_section (file, ".debug_str")
                            || has_section (file, ".symtab")))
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
  g_autofree char *id = cal_build_id_text (cal_elf_file_build_id (binary));

  if (g_str_has_prefix (file->path, CAL_SYSTEM_DEBUG_FOLDER "/")
      || has_section (file, ".gnu_debugaltlink"))
    if (has_build_id (file, id))
      return TRUE;
  return libdeflate_crc32 (0, all.at, cal_cursor_left (&all)) == checksum;
}

static CalElfFile *
open_by_link (const CalSearch *search, CalElfFile *binary, char **mismatch)
{
  GElf_Word checksum;
  const char *name = dwelf_elf_gnu_debuglink (binary->elf, &checksum);

  if (!name || !binary->path)
    return NULL;

  g_autofree char *folder = g_path_get_dirname (binary->path);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  g_ptr_array_add (paths, g_build_filename (folder, ".debug", name, NULL));
  for (char **root = search->folders; *root; root++) {
    g_ptr_array_add (paths, g_build_filename (*root, folder, name, NULL));
    g_ptr_array_add (paths, g_build_filename (*root, name, NULL));
  }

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
cal_find_debug_file (const CalSearch *search, CalElfFile *binary, char **mismatch)
{
  g_autofree char *id = cal_build_id_text (cal_elf_file_build_id (binary));
  CalElfFile *file = cal_find_build (search, id, NULL, CAL_BUILD_DEBUG);

  if (!file)
    file = open_by_link (search, binary, mismatch);
  return file || *mismatch ? file : cal_find_build (search, id, binary->path, CAL_BUILD_DEBUG);
}

CalElfFile *
cal_find_shared_debug_file (const CalSearch *search, CalElfFile *debug, CalCursor link)
{
  const char *name = cal_cursor_string (&link);
  g_autofree char *id = cal_build_id_text (link);
  g_autofree char *real = debug->path ? realpath (debug->path, NULL) : NULL;
  g_autofree char *folder = g_path_get_dirname (real ? real : "/");
  g_autofree char *path = g_canonicalize_filename (name, folder);
  g_autoptr (CalElfFile) file = cal_elf_file_open (path);

  return file && has_build_id (file, id) ? g_steal_pointer (&file)
                                         : cal_find_build (search, id, name, CAL_BUILD_DEBUG);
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
