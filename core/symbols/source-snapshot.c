#include "symbols/source-snapshot.h"

#include "symbols/elf-file.h"

#include <unistd.h>

static gboolean
has_source_name (const char *path)
{
  static const char extensions[]
      = " c h i cc hh ii cp cpp hpp cxx hxx c++ h++ cppm ixx tcc tpp txx ipp icc inl inc def tbl "
        "cu cuh hip cl ispc m mm s sx asm nasm rs go zig d di swift nim odin v vala gs cr jl "
        "f for ftn fpp f77 f90 f95 f03 f08 adb ads pas pp cob hs lhs ml mli mll mly pyx pxd pxi "
        "y yy ypp l ll lex re rl gperf pd ";
  const char *extension = strrchr (strrchr (path, '/'), '.');

  /* The C++ library's headers have none. */
  if (!extension)
    return strstr (path, "/include/") != NULL;

  g_autofree char *lower = g_ascii_strdown (extension + 1, -1);
  g_autofree char *word = g_strconcat (" ", lower, " ", NULL);

  return !strchr (lower, ' ') && strstr (extensions, word);
}

/* Judges the file that was opened, which a symbolic link may have chosen. */
static gboolean
is_source (int fd)
{
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autofree char *path = g_file_read_link (link, NULL);

  return path && g_path_is_absolute (path) && has_source_name (path);
}

static CalBlob *
read_text (int fd, gsize size)
{
  g_autofree char *text = g_malloc (size + 1);

  /* Asking for a byte more shows whether the file is growing. */
  if (read (fd, text, size + 1) != (gssize)size || memchr (text, '\0', size))
    return NULL;
  return cal_blob_new (text, size);
}

CalSourceSnapshot
cal_snapshot_source (CalId file, const char *path, gint64 built, gsize *budget)
{
  CalSourceSnapshot snapshot = { file, CAL_SOURCE_UNREADABLE };
  struct stat status;
  /* A relative path would find whatever has that name where we happen to run. */
  int fd = g_path_is_absolute (path) ? cal_open_regular (path, 0, &status) : -1;

  if (fd < 0)
    return snapshot;
  if (!is_source (fd))
    snapshot.state = CAL_SOURCE_UNREADABLE;
  else if ((guint64)status.st_size > MIN (*budget, CAL_MAX_SOURCE_SIZE))
    snapshot.state = CAL_SOURCE_TOO_LARGE;
  else if ((snapshot.text = read_text (fd, status.st_size))) {
    snapshot.state = cal_modification_time (&status) > built ? CAL_SOURCE_NEWER : CAL_SOURCE_KEPT;
    *budget -= status.st_size;
  }
  close (fd);
  return snapshot;
}

char *
cal_locate_source (const char *binary, const char *path)
{
  g_autofree char *whole
      = binary && g_path_is_absolute (path) ? g_canonicalize_filename (path, NULL) : NULL;
  g_autofree char *beside
      = whole ? g_strconcat (binary, CAL_SOURCE_FOLDER_SUFFIX, whole, NULL) : NULL;

  return g_strdup (beside && g_file_test (beside, G_FILE_TEST_IS_REGULAR) ? beside : path);
}
