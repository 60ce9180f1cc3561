#include "symbols/linkage.h"

#include "symbols/elf-file.h"

#define MOST_LIBRARIES 1000

char *
cal_file_build_id (const char *path)
{
  g_autoptr (CalElfFile) file = cal_elf_file_open (path);

  return file ? cal_build_id_text (cal_elf_file_build_id (file)) : NULL;
}

/* The texts of the dynamic section's entries that have one of two tags. */
static GStrv
dynamic_texts (CalElfFile *file, gint64 tag, gint64 other_tag)
{
  g_autoptr (GStrvBuilder) texts = g_strv_builder_new ();
  GElf_Shdr header;
  Elf_Scn *section = file ? cal_elf_file_find_section (file, ".dynamic", &header) : NULL;
  Elf_Data *data = section ? elf_getdata (section, NULL) : NULL;
  GElf_Dyn entry;

  for (int i = 0; data && gelf_getdyn (data, i, &entry); i++) {
    const char *text = entry.d_tag == tag || entry.d_tag == other_tag
                           ? elf_strptr (file->elf, header.sh_link, entry.d_un.d_val)
                           : NULL;

    if (text)
      g_strv_builder_add (texts, text);
  }
  return g_strv_builder_end (texts);
}

/* Returns whether FOLDER has the library. */
static gboolean
look_in (const char *folder, const char *origin, const char *name, GPtrArray *relative,
         GPtrArray *absolute)
{
  g_autoptr (GString) place = g_string_new (folder);
  guint n_origins = g_string_replace (place, "$ORIGIN", origin, 0)
                    + g_string_replace (place, "${ORIGIN}", origin, 0);
  GPtrArray *found = n_origins ? relative : absolute;
  g_autofree char *path
      = g_path_is_absolute (place->str) ? g_canonicalize_filename (name, place->str) : NULL;

  if (!path || !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return FALSE;
  if (found->len < MOST_LIBRARIES
      && !g_ptr_array_find_with_equal_func (found, path, g_str_equal, NULL)) {
    g_ptr_array_add (found, g_strdup (path));
    cal_find_own_libraries (path, n_origins ? relative : absolute, absolute);
  }
  return TRUE;
}

void
cal_find_own_libraries (const char *path, GPtrArray *relative, GPtrArray *absolute)
{
  g_autoptr (CalElfFile) file = cal_elf_file_open (path);
  g_auto (GStrv) needed = dynamic_texts (file, DT_NEEDED, DT_NEEDED);
  g_auto (GStrv) run_paths = dynamic_texts (file, DT_RUNPATH, DT_RPATH);
  g_auto (GStrv) folders = g_strsplit (run_paths[0] ? run_paths[0] : "", ":", -1);
  g_autofree char *origin = g_path_get_dirname (path);

  for (char **name = needed; *name; name++)
    for (char **folder = folders; *folder; folder++)
      if (look_in (*folder, origin, *name, relative, absolute))
        break;
}
