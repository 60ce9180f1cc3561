#include "analyze/evidence/parts.h"
#include "symbols/demangle.h"

/* Names have no leading underscores, template arguments or inline namespaces, and a dash stands for
 * a space. A name that ends in * is a prefix. docs/advisor.md lists the families. */
static const struct {
  const char *family, *names;
} families[] = {
  { "allocator",
    "malloc calloc realloc reallocarray free cfree posix_memalign aligned_alloc memalign strdup "
    "strndup int_malloc "
    "int_free int_realloc malloc_consolidate operator-new operator-new[] operator-delete "
    "operator-delete[] je_* tc_* mi_* g_malloc g_malloc0 g_realloc g_free rust_alloc rust_dealloc "
    "runtime.mallocgc" },
  { "growth", "std::vector::_M_realloc_insert std::vector::_M_realloc_append "
              "std::vector::__push_back_slow_path std::vector::__emplace_back_slow_path "
              "std::basic_string::_M_mutate std::basic_string::__grow_by* "
              "std::_Hashtable::_M_rehash* std::__hash_table::__rehash* "
              "alloc::raw_vec::finish_grow runtime.growslice" },
  { "shifting", "std::vector::erase std::vector::_M_erase std::vector::_M_insert_aux" },
  { "copy", "memcpy memmove mempcpy wmemcpy std::operator+ std::vector::vector(copy) "
            "std::vector::operator=(copy) "
            "std::basic_string::basic_string(copy) std::basic_string::operator=(copy) "
            "std::basic_string::_M_assign std::map::map(copy) std::set::set(copy) "
            "std::_Rb_tree::_M_copy std::_Hashtable::_Hashtable(copy)" },
  { "fill", "memset bzero explicit_bzero" },
  { "length", "strlen wcslen strcat strncat" },
  { "compare", "strcmp strncmp strcasecmp strncasecmp strcasecmp_l memcmp bcmp memcmpeq" },
  { "search", "std::find std::find_if std::any_of lfind lsearch" },
  { "tree", "std::map::find std::map::operator[] std::map::at std::map::count std::map::contains "
            "std::set::find std::set::count std::set::contains" },
  { "math", "sin cos tan sincos asin acos atan atan2 sinh cosh tanh exp exp2 exp10 expm1 log log2 "
            "log10 log1p pow cbrt hypot fmod erf lgamma tgamma sinf cosf tanf sincosf asinf acosf "
            "atanf atan2f tanhf expf exp2f logf log2f log10f powf cbrtf hypotf fmodf" },
  { "exception", "cxa_throw cxa_rethrow cxa_allocate_exception cxa_begin_catch cxa_end_catch "
                 "Unwind_RaiseException Unwind_Resume gxx_personality_v0 std::__throw_*" },
  { "cast", "dynamic_cast" },
  { "pattern", "regcomp pcre_compile pcre2_compile_8 g_regex_new std::basic_regex::basic_regex "
               "std::basic_regex::_M_compile" },
  { "format",
    "printf fprintf sprintf snprintf vfprintf vsnprintf vsprintf sscanf fscanf "
    "std::basic_ostringstream::* std::basic_stringstream::* std::basic_istringstream::*" },
  { "clock", "clock_gettime gettimeofday time clock vdso_clock_gettime vdso_gettimeofday vdso_time "
             "std::chrono::steady_clock::now std::chrono::system_clock::now" },
  { "lock", "pthread_mutex_lock pthread_mutex_unlock pthread_mutex_unlock_usercnt "
            "pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock" },
  { "spin", "pthread_spin_lock pthread_spin_trylock pthread_mutex_trylock sched_yield" },
  { "atomic", "aarch64_ldadd* aarch64_cas* aarch64_swp* aarch64_ldset* aarch64_ldclr*" },
  { "barrier", "pthread_barrier_wait" },
  { "sleep", "sleep usleep nanosleep clock_nanosleep thrd_sleep" },
  { "read", "read pread pread64 readv preadv preadv64" },
  { "write", "write pwrite pwrite64 writev pwritev pwritev64" },
  { "network", "recv recvfrom recvmsg send sendto sendmsg connect getaddrinfo" },
  { "sync", "fsync fdatasync msync sync syncfs sync_file_range" },
  { "path", "open open64 openat openat64 close stat stat64 lstat lstat64 fstatat fstatat64 statx "
            "access faccessat readlink realpath fopen fopen64 fclose" },
  { "mapping", "mmap mmap64 munmap madvise mremap brk sbrk" },
  { "thread", "pthread_create pthread_join pthread_clockjoin_ex thrd_create thrd_join "
              "std::thread::_M_start_thread std::thread::join" },
  { "process",
    "fork Fork vfork system do_system popen pclose posix_spawn posix_spawnp wait waitpid "
    "wait4 waitid" },
  { "loader", "dl_start dl_main dl_sysdep_start dl_relocate_object dl_runtime_resolve* dl_fixup" },
  { "sanitizer", "asan* tsan* msan* ubsan* hwasan* lsan* sanitizer* interceptor_*" },
  { "profiling", "mcount mcount_internal fentry__ cyg_profile_func_* gcov_*" },
};

typedef struct {
  GHashTable *names;
  GPtrArray *prefixes[256]; /* by first byte: a prefix, then its family */
} Index;

static gpointer
make_index (gpointer unused)
{
  Index *index = g_new0 (Index, 1);

  index->names = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < G_N_ELEMENTS (families); i++) {
    g_autofree char **names = g_strsplit (families[i].names, " ", -1);

    for (char **name = names; *name; name++) {
      GPtrArray **prefixes = &index->prefixes[(guchar)name[0][0]];

      if (!g_str_has_suffix (g_strdelimit (*name, "-", ' '), "*")) {
        g_hash_table_insert (index->names, *name, (gpointer)families[i].family);
        continue;
      }
      if (!*prefixes)
        *prefixes = g_ptr_array_new ();
      g_ptr_array_add (*prefixes, g_strdelimit (*name, "*", '\0'));
      g_ptr_array_add (*prefixes, (gpointer)families[i].family);
    }
  }
  return index;
}

static const char *
look_up (const char *name)
{
  static GOnce once = G_ONCE_INIT;
  const Index *index = g_once (&once, make_index, NULL);
  const GPtrArray *prefixes = index->prefixes[(guchar)*name];

  for (guint i = 0; prefixes && i < prefixes->len; i += 2)
    if (g_str_has_prefix (name, prefixes->pdata[i]))
      return prefixes->pdata[i + 1];
  return g_hash_table_lookup (index->names, name);
}

/* "__memmove_avx_unaligned" is "memmove", and "__libc_write" is "write". */
static const char *
c_family (const char *name)
{
  static const char *const prefixes[] = { "libc_", "ieee754_", "isoc99_", "isoc23_", "IO_new_" };
  static const char *const endings[] = { "_avx", "_sse",      "_ssse",  "_evex",    "_fma", "_erms",
                                         "_chk", "_nocancel", "_asimd", "_generic", "_sve", "@" };
  g_autofree char *plain = g_strdup (name + strspn (name, "_"));
  char *start = plain;

  for (guint i = 0; i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (start, prefixes[i]))
      start += strlen (prefixes[i]);
  for (guint i = 0; i < G_N_ELEMENTS (endings); i++) {
    char *ending = strstr (start, endings[i]);

    if (ending)
      *ending = '\0';
  }
  return look_up (start);
}

/* Whether the only parameter is a constant reference to a standard class, and no allocator. */
static gboolean
takes_its_like (const char *name)
{
  const char *parameters = strrchr (name, '(');
  int depth = 0;

  if (!parameters || !g_str_has_prefix (parameters, "(std::") || !g_str_has_suffix (name, "const&)")
      || g_str_has_prefix (parameters, "(std::allocator"))
    return FALSE;
  for (; *parameters && (depth > 0 || *parameters != ','); parameters++)
    depth += (*parameters == '<') - (*parameters == '>');
  return !*parameters;
}

static const char *
cpp_family (const char *name)
{
  static const char *const noise[] = { "<…>", "__cxx11::", "__1::", "_V2::" };
  g_autofree char *brief = cal_shorten_name (name);
  g_autoptr (GString) plain = g_string_new (brief + strspn (brief, "_"));

  for (guint i = 0; i < G_N_ELEMENTS (noise); i++)
    g_string_replace (plain, noise[i], "", 0);

  const char *family = look_up (plain->str);
  return family || !takes_its_like (name) ? family
                                          : look_up (g_string_append (plain, "(copy)")->str);
}

const char *
cal_function_family (const char *name)
{
  static const char *const spaces[] = { "std::", "alloc::", "operator ", "__", "void std::" };

  if (g_str_has_suffix (name, "@plt"))
    return "plt";
  if (!strpbrk (name, ":("))
    return c_family (name);
  for (guint i = 0; i < G_N_ELEMENTS (spaces); i++)
    if (g_str_has_prefix (name, spaces[i]))
      return cpp_family (name);
  return NULL;
}

gboolean
cal_is_allocator_wrapper (const char *name)
{
  static const char *const words[]
      = { "malloc", "calloc", "realloc", "Malloc", "Calloc", "Realloc" };
  static const char *const releases[] = { "xfree", "zfree", "pfree", "efree", NULL };

  if (!strstr (name, "alloc") || strchr (name, ':'))
    return g_strv_contains (releases, name);
  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    if (strstr (name, words[i]))
      return TRUE;
  return FALSE;
}
