#include "model/error.h"
#include "symbols/code-format.h"
#include "symbols/code.h"
#include "symbols/demangle.h"
#include "symbols/kernel-symbols.h"
#include "symbols/namer.h"
#include "symbols/ranges.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* NULL stands for no change. */
static void
assert_rewrites (char *(*rewrite) (const char *), const char *const cases[][2], guint n_cases)
{
  for (guint i = 0; i < n_cases; i++) {
    g_autofree char *result = rewrite (cases[i][0]);

    g_assert_cmpstr (result, ==, cases[i][1] ? cases[i][1] : cases[i][0]);
  }
}

static void
test_demangle (void)
{
  static const char *const cases[][2] = {
    { "" },
    { "_Znonsense" },
    { "memcpy@plt" },
    { "main._omp_fn.0" },
    { "net/http.(*conn).serve.func1" },
    { "memcpy@@GLIBC_2.14", "memcpy" },
    { "parse.constprop.0.isra.0.cold", "parse" },
    { "_ZN4Grid2atEi.part.0", "Grid::at(int)" },
    { "_Z3maxIiET_S0_S0_", "max<int>(int, int)" },
    { "_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write" },
    { "_RNvCs1234_7mycrate4main", "mycrate::main" },
  };

  assert_rewrites (cal_demangle, cases, G_N_ELEMENTS (cases));
}

/* Each level of pair<T, T> doubles the name. */
static char *
doubling_symbol (guint depth)
{
  GString *symbol = g_string_new ("_Z1f1PIiiE");

  for (guint i = 0; i < depth; i++) {
    char earlier = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];

    g_string_append_printf (symbol, "S_IS%c_S%c_E", earlier, earlier);
  }
  return g_string_free (symbol, FALSE);
}

static void
test_huge_names (void)
{
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint depth = 0; depth < 36; depth++) {
    g_autofree char *symbol = doubling_symbol (depth);
    char *name = cal_demangle (symbol);

    g_assert_cmpuint (strlen (name), <, 9000);
    g_assert_true (depth > 14 || *name == 'f');
    g_assert_true (g_hash_table_add (names, name));
  }
}

static void
test_shorten (void)
{
  static const char *const cases[][2] = {
    { "" },
    { "main" },
    { "[kernel, not sampled]" },
    { "cc1+0x10..0x20" },
    { "net/http.(*conn).serve" },
    { "slices.Sort[go.shape.int]" },
    { "JS:*fib (app.js:3)" },
    { "py::<module>:/srv/app.py" },
    { "broken<(name" },
    { "std::vector<int, std::allocator<int> >::at(unsigned long) const", "std::vector<…>::at" },
    { "unsigned long std::max<long>(long const&, long const&)", "std::max<…>" },
    { "std::map<int, int>* make<int>(int)", "make<…>" },
    { "decltype ({parm#1}+{parm#2}) add<int>(int, int)", "add<…>" },
    { "Box<int>::operator<(Box<int> const&) const", "Box<…>::operator<" },
    { "Box<int>::operator>(Box<int> const&) const", "Box<…>::operator>" },
    { "Box<int>::operator->() &&", "Box<…>::operator->" },
    { "bool operator< <int>(Box<int>, Box<int>)", "operator< <…>" },
    { "std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<< <…>" },
    { "Less::operator()<int>(int, int)", "Less::operator()<…>" },
    { "operator new[](unsigned long)", "operator new[]" },
    { "Box<int>::operator unsigned long() const", "Box<…>::operator unsigned long" },
    { "call<&Box::operator<>(int)", "call<…>" },
    { "check<((1)>(2))>(int)", "check<…>" },
    { "(anonymous namespace)::run(void (*)(int))", "(anonymous namespace)::run" },
    { "void (anonymous namespace)::run<int>(int)", "(anonymous namespace)::run<…>" },
    { "f(int) const::{lambda(Box<int>)#2}::operator()(int) const", "f::{lambda#2}::operator()" },
    { "main::{lambda at line 3}::operator()<int>(int)", "main::{lambda at line 3}::operator()<…>" },
    { "name[abi:cxx11](int)", "name" },
    { "free(void*)@plt", "free@plt" },
    { "non-virtual thunk to A<int>::f<int>()", "non-virtual thunk to A<…>::f<…>" },
    { "<alloc::vec::Vec<T,A> as core::ops::Drop>::drop",
      "<alloc::vec::Vec<…> as core::ops::Drop>::drop" },
    { "core::ptr::drop_in_place<fn(u8) -> [u8; 2]>", "core::ptr::drop_in_place<…>" },
    { "core::slice::<impl [T]>::sort::{{closure}}" },
  };

  assert_rewrites (cal_shorten_name, cases, G_N_ELEMENTS (cases));
}

static void
test_shorten_any_text (void)
{
  static const char *const words[]
      = { "<", ">", "(", ")", "{", "}", "[", "]", "operator", " ", ":", "::", "é", "f", " const" };

  for (guint i = 0; i < 20000; i++) {
    g_autoptr (GString) name = g_string_new (NULL);

    for (guint length = 0; length <= i % 12; length++)
      g_string_append (name, words[g_test_rand_int_range (0, G_N_ELEMENTS (words))]);

    g_autofree char *brief = cal_shorten_name (name->str);

    g_assert_true (*brief && g_utf8_validate (brief, -1, NULL));
  }
}

static void
test_ranges (void)
{
  for (guint round = 0; round < 100; round++) {
    g_autoptr (GArray) ranges = cal_ranges_new ();
    CalRange winners[700] = { 0 };

    for (guint32 value = 1; value <= round; value++) {
      CalRange range = { g_test_rand_int_range (0, 600), g_test_rand_int_range (0, 100), value };

      cal_ranges_add (ranges, range.start, cal_range_end (&range), value);
      for (guint64 at = range.start; at < cal_range_end (&range); at++)
        if (range.start >= winners[at].start)
          winners[at] = range;
    }
    cal_ranges_flatten (ranges);
    for (guint at = 0; at < G_N_ELEMENTS (winners); at++) {
      const CalRange *found = cal_ranges_find (ranges, at, NULL);

      g_assert_cmpuint (found ? found->value : 0, ==, winners[at].value);
    }
  }
}

/* Returns the path of a new file. */
static char *
write_temporary (const char *content, gssize size)
{
  char *path;

  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  g_assert_true (g_file_set_contents (path, content, size, NULL));
  return path;
}

static void
test_kernel (void)
{
  g_autofree char *shown = write_temporary ("0000000000000000 A fixed_percpu_data\n"
                                            "ffffffff81000000 T __do_read\n"
                                            "ffffffff81000000 T do_read\n"
                                            "ffffffff81000100 T _etext\n"
                                            "ffffffffc0000000 t mount\t[ext4]\n",
                                            -1);
  g_autofree char *hidden = write_temporary ("0000000000000000 T do_read\n", -1);
  g_autoptr (CalKernelSymbols) symbols = cal_kernel_symbols_new (shown);
  g_autoptr (CalKernelSymbols) none = cal_kernel_symbols_new (hidden);
  CalSymbol symbol;

  g_unlink (shown);
  g_unlink (hidden);
  g_assert_true (cal_kernel_symbols_find (symbols, 0xffffffff810000ff, &symbol));
  g_assert_cmpstr (symbol.name, ==, "do_read");
  g_assert_true (cal_kernel_symbols_find (symbols, 0xffffffffc0000010, &symbol));
  g_assert_cmpstr (symbol.name, ==, "mount");
  g_assert_false (cal_kernel_symbols_find (symbols, 0xffffffff81000110, &symbol));
  g_assert_false (cal_kernel_symbols_find (symbols, 0xffffffffc1000000, &symbol));
  g_assert_false (cal_kernel_symbols_find (none, 0x10, &symbol));
}

typedef struct {
  CalRun *run;
  CalNamer *namer;
  CalId module;
} Naming;

static void
naming_clear (Naming *self)
{
  cal_namer_free (self->namer);
  cal_run_unref (self->run);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Naming, naming_clear)

static Naming
start_naming (CalModuleKind kind, int fd)
{
  Naming self = { cal_run_new () };

  self.namer = cal_namer_new (self.run->names, cal_search_new (NULL, NULL, NULL), TRUE);
  self.module = cal_run_add_module (self.run, kind, "code", NULL);
  cal_namer_add_module (self.namer, self.module, CAL_AT (self.run->modules, CalModule, self.module),
                        fd, getpid ());
  return self;
}

static const char *
name_address (Naming *self, guint64 address)
{
  CalNames *names = self->run->names;
  CalId frame = names->frame_locations->len;

  cal_namer_name_frames (self->namer, &(CalFrame){ address, self->module }, 1);
  cal_namer_add_weight (self->namer, frame, 1, 1);

  CalId location = *CAL_AT (names->frame_locations, CalId, frame);

  return cal_names_function (names, cal_names_location (names, location)->function)->name;
}

static void
assert_diagnosis (Naming *self, const char *code)
{
  cal_namer_diagnose (self->namer, self->run->diagnostics);
  g_assert_cmpuint (self->run->diagnostics->len, >, 0);
  g_assert_cmpstr (CAL_AT (self->run->diagnostics, CalDiagnostic, 0)->code, ==, code);
}

static void
append_text (int fd, const char *text)
{
  g_assert_cmpint (write (fd, text, strlen (text)), ==, strlen (text));
}

static void
test_jit_map (void)
{
  g_autofree char *path = g_strdup_printf ("/tmp/perf-%d.map", getpid ());
  int fd = open (path, O_WRONLY | O_CREAT | O_EXCL, 0600);

  if (fd < 0) {
    g_test_skip ("an earlier process left its map behind");
    return;
  }

  g_auto (Naming) naming = start_naming (CAL_MODULE_ANONYMOUS, -1);

  if (geteuid () == 0 && fchown (fd, 1, 1) == 0) {
    g_auto (Naming) wary = start_naming (CAL_MODULE_ANONYMOUS, -1);

    append_text (fd, "10 10 planted\n");
    g_assert_cmpstr (name_address (&wary, 0x10), ==, "[unnamed generated code]");
  }
  g_unlink (path);
  append_text (fd, "1000 100 JS:*fib app.js:3\nrubbish\n2000 10 ha");
  g_assert_cmpstr (name_address (&naming, 0x10ff), ==, "JS:*fib app.js:3");
  g_assert_cmpstr (name_address (&naming, 0x2000), ==, "[unnamed generated code]");
  append_text (fd, "lf\n0xf00 0x180 newer\n");
  g_assert_cmpstr (name_address (&naming, 0x2001), ==, "half");
  g_assert_cmpstr (name_address (&naming, 0x1000), ==, "newer");
  g_assert_cmpstr (name_address (&naming, 0x1090), ==, "[unnamed generated code]");
  assert_diagnosis (&naming, "missing-jit-symbols");
  close (fd);
}

static void
test_overwritten_module (void)
{
  g_autoptr (GMappedFile) own = g_mapped_file_new ("/proc/self/exe", FALSE, NULL);
  const char *image = g_mapped_file_get_contents (own);
  g_autofree char *path = write_temporary (image, g_mapped_file_get_length (own));
  g_auto (Naming) naming = start_naming (CAL_MODULE_PROGRAM, open (path, O_RDONLY));
  guint64 entry = ((const Elf64_Ehdr *)image)->e_entry;

  g_assert_cmpstr (name_address (&naming, entry), ==, "_start");
  g_assert_no_errno (truncate (path, 0));
  g_unlink (path);
  g_assert_cmpstr (name_address (&naming, entry + 1), ==, "[unnamed code in code]");
  cal_namer_snapshot_code (naming.namer);
  g_assert_cmpuint (naming.run->names->code->len, ==, 0);
  assert_diagnosis (&naming, "unreadable-module");
}

static CalDisassembly *
disassemble (gconstpointer data, gsize size, GError **error)
{
  g_autoptr (CalBlob) blob = cal_blob_new (data, size);

  return cal_disassemble (&(CalCodeSnapshot){ 0, 0x1000, 0, blob }, error);
}

static GVariant *
stored_code (guint version, guint inlined_at)
{
  return g_variant_ref_sink (g_variant_new_parsed (
      "(%u, {'architecture': <'x86_64'>, 'name': <'f(int)'>, 'yet to come': <1>,"
      " 'bytes': <[byte 0xe8, 0x0f, 0, 0, 0, 0xeb, 0xf9]>, 'targets': <[(@x 16, @t 8, "
      "'g<int>()')]>,"
      " 'files': <['/a.c']>, 'lines': <[(@u 0, @u 7, @u 0xffffffff), (0, 3, %u)]>,"
      " 'rows': <[(@u 0, @u 1), (5, 0)]>})",
      version, inlined_at));
}

static void
test_stored_code (void)
{
  g_autoptr (GVariant) good = stored_code (CAL_CODE_VERSION, 0);
  g_autoptr (CalDisassembly) code
      = disassemble (g_variant_get_data (good), g_variant_get_size (good), NULL);
  const CalInstruction *all = (const CalInstruction *)code->instructions->data;

  g_assert_cmpuint (code->instructions->len, ==, 2);
  g_assert_cmpstr (all[0].text, ==, "call g<…>+0x4");
  g_assert_true (all[0].is_jump_target && all[0].n_lines == 2 && all[0].lines[1].line == 7);
  g_assert_true (all[1].jump_target == 0x1000 && all[1].n_lines == 1);
}

static void
assert_refused (GVariant *stored, CalError code)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (disassemble (g_variant_get_data (stored), g_variant_get_size (stored), &error));
  g_assert_error (error, CAL_ERROR, (int)code);
  g_variant_unref (stored);
}

static void
test_damaged_code (void)
{
  g_autoptr (GVariant) good = stored_code (CAL_CODE_VERSION, 0);
  gsize size = g_variant_get_size (good);

  assert_refused (stored_code (CAL_CODE_VERSION + 1, 0), CAL_ERROR_NEWER);
  assert_refused (stored_code (CAL_CODE_VERSION, 1), CAL_ERROR_FORMAT);
  for (gsize i = 0; i < 9 * size; i++) {
    g_autofree guint8 *bytes = g_memdup2 (g_variant_get_data (good), size);
    g_autoptr (GError) error = NULL;

    bytes[i / 9] ^= 1 << i % 9;

    g_autoptr (CalDisassembly) code = disassemble (bytes, i % 9 == 8 ? i / 9 : size, &error);

    g_assert_true ((code == NULL) != (error == NULL));
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/symbols/demangle", test_demangle);
  g_test_add_func ("/symbols/huge-names", test_huge_names);
  g_test_add_func ("/symbols/shorten", test_shorten);
  g_test_add_func ("/symbols/shorten-any-text", test_shorten_any_text);
  g_test_add_func ("/symbols/ranges", test_ranges);
  g_test_add_func ("/symbols/kernel", test_kernel);
  g_test_add_func ("/symbols/jit-map", test_jit_map);
  g_test_add_func ("/symbols/overwritten-module", test_overwritten_module);
  g_test_add_func ("/symbols/stored-code", test_stored_code);
  g_test_add_func ("/symbols/damaged-code", test_damaged_code);
  return g_test_run ();
}
