#include "symbols/search.h"

#include "model/error.h"

#include <glib/gi18n.h>

static GStrv
split_list (const char *list)
{
  g_autoptr (GStrvBuilder) all = g_strv_builder_new ();
  g_auto (GStrv) words = g_strsplit (list ? list : "", ":", -1);

  for (char **word = words; *word; word++)
    if (**word)
      g_strv_builder_add (all, *word);
  return g_strv_builder_end (all);
}

/* Where libdebuginfod keeps what it has fetched. */
static void
add_caches (GStrvBuilder *folders)
{
  g_autofree char *old = g_build_filename (g_get_home_dir (), ".debuginfod_client_cache", NULL);
  g_autofree char *usual = g_build_filename (g_get_user_cache_dir (), "debuginfod_client", NULL);

  g_strv_builder_add_many (folders, old, usual, g_getenv ("DEBUGINFOD_CACHE_PATH"), NULL);
}

static GStrv
split_map (const char *map)
{
  return g_strsplit (map, strchr (map, '=') ? "=" : ",", 2);
}

CalSearch *
cal_search_new (const char *folders, const char *maps, const char *kernel_path)
{
  g_auto (GStrv) own_folders = split_list (folders);
  g_auto (GStrv) own_maps = split_list (maps);
  g_autoptr (GStrvBuilder) all_folders = g_strv_builder_new ();
  g_autoptr (GStrvBuilder) pairs = g_strv_builder_new ();
  CalSearch *self = g_new (CalSearch, 1);

  g_strv_builder_addv (all_folders, (const char **)own_folders);
  g_strv_builder_add (all_folders, CAL_SYSTEM_DEBUG_FOLDER);
  add_caches (all_folders);
  for (char **map = own_maps; *map; map++) {
    g_auto (GStrv) sides = split_map (*map);
    g_autofree char *from = g_build_filename (sides[0], "/", NULL);
    g_autofree char *to = g_canonicalize_filename (sides[1], NULL);

    g_strv_builder_add_many (pairs, from, to, NULL);
  }
  *self = (CalSearch){ g_strv_builder_end (all_folders), g_strv_builder_end (pairs),
                       g_strdup (kernel_path) };
  return self;
}

void
cal_search_free (CalSearch *self)
{
  g_strfreev (self->folders);
  g_strfreev (self->source_map);
  g_free (self->kernel_path);
  g_free (self);
}

gboolean
cal_check_folders (const char *text, GError **error)
{
  g_auto (GStrv) folders = split_list (text);

  for (char **folder = folders; *folder; folder++)
    if (!g_file_test (*folder, G_FILE_TEST_IS_DIR))
      return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not a folder"), *folder);
  return TRUE;
}

gboolean
cal_check_source_map (const char *text, GError **error)
{
  g_auto (GStrv) maps = split_list (text);

  for (char **map = maps; *map; map++) {
    g_auto (GStrv) sides = split_map (*map);

    if (!*sides[0] || !sides[1] || !*sides[1])
      return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not of the form FROM=TO"), *map);
  }
  return TRUE;
}

static const char *
skip_dot (const char *path)
{
  return g_str_has_prefix (path, "./") ? path + 2 : path;
}

char *
cal_search_map_source (const CalSearch *self, const char *path)
{
  path = skip_dot (path);
  for (char **map = self->source_map; *map; map += 2) {
    const char *from = skip_dot (map[0]);

    if (g_path_is_absolute (from) == g_path_is_absolute (path) && g_str_has_prefix (path, from))
      return g_canonicalize_filename (path + strlen (from), map[1]);
  }
  return NULL;
}
