#include "collect/valgrind/stand-in.h"

#include "symbols/elf-file.h"

#include <glib/gstdio.h>
#include <unistd.h>

static gboolean
is_valgrind_old (void)
{
  const char *argv[] = { "valgrind", "--command-line-only=yes", "--version", NULL };
  g_autofree char *version = NULL;

  return g_spawn_sync (NULL, (GStrv)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &version, NULL,
                       NULL, NULL)
         && g_regex_match_simple ("^valgrind-3\\.1?\\d\\.", version, G_REGEX_RAW, 0);
}

/* Fills MIRROR with links to all in FOLDER but one entry. */
static void
link_neighbours (const char *folder, const char *but, const char *mirror)
{
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name (entries));) {
    g_autofree char *target = g_build_filename (folder, name, NULL);
    g_autofree char *path = g_build_filename (mirror, name, NULL);

    if (!g_str_equal (name, but) && symlink (target, path) != 0)
      return;
  }
}

static gboolean
write_copy (CalElfFile *file, const char *path)
{
  CalCursor whole = cal_elf_file_read_all (file);
  gsize size = cal_cursor_left (&whole), index;
  g_autofree char *copy = g_memdup2 (whole.at, size);
  GElf_Shdr names, header;
  Elf_Scn *section = NULL;
  const char *name;

  if (elf_getshdrstrndx (file->elf, &index) != 0
      || !gelf_getshdr (elf_getscn (file->elf, index), &names))
    return FALSE;
  while (cal_elf_file_next_section (file, &section, &header, &name))
    if (g_str_has_prefix (name, ".debug_") && names.sh_offset + header.sh_name < size)
      copy[names.sh_offset + header.sh_name] = '_';
  return g_file_set_contents_full (path, copy, size, G_FILE_SET_CONTENTS_NONE, 0700, NULL);
}

char *
cal_make_stand_in (const char *program, const char *folder)
{
  g_autoptr (CalElfFile) file = cal_elf_file_open (program);

  if (!file || !cal_elf_file_find_section (file, ".debug_str_offsets", &(GElf_Shdr){ 0 })
      || !is_valgrind_old ())
    return NULL;

  g_autofree char *name = g_path_get_basename (program), *home = g_path_get_dirname (program);
  g_autofree char *home_name = g_path_get_basename (home), *above = g_path_get_dirname (home);
  g_autofree char *new_above = g_build_filename (folder, "mirror", NULL);
  g_autofree char *new_home = g_build_filename (new_above, home_name, NULL);
  g_autofree char *copy = g_build_filename (new_home, name, NULL);

  if (g_mkdir_with_parents (new_home, 0700) != 0 || !write_copy (file, copy))
    return NULL;
  link_neighbours (home, name, new_home);
  link_neighbours (above, home_name, new_above);
  return g_steal_pointer (&copy);
}
