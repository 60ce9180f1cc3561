#include "analyze/evidence/parts.h"

static void
test_instructions (void)
{
  static const struct {
    const char *architecture, *text, *class;
    gboolean loads, stores;
    gint64 step;
  } cases[] = {
    { "x86_64", "div rsi", "divide" },
    { "x86_64", "vdivsd xmm0, xmm1, [rax]", "divide", TRUE },
    { "x86_64", "lock add qword ptr [0x51c0], 0x1", "atomic", TRUE, TRUE },
    { "x86_64", "xchg ax, ax", "other" },
    { "x86_64", "xchg [rbp-0x2fd], al", "atomic", TRUE, TRUE },
    { "x86_64", "addss xmm0, [rsi+rax*1]", "scalar", TRUE },
    { "x86_64", "vaddps ymm0, ymm1, ymm2", "vector" },
    { "x86_64", "movups [rdi+rax*1], xmm0", "vector", FALSE, TRUE },
    { "x86_64", "pxor xmm0, xmm0", "other" },
    { "x86_64", "lea rax, [rdi+rdi*4]", "other" },
    { "x86_64", "cmp [rbx], ebp", "other", TRUE },
    { "x86_64", "nop [rax+rax*1], eax", "other" },
    { "x86_64", "add rbx, 0x28", "other", .step = 40 },
    { "x86_64", "notrack jmp rax", "jump" },
    { "x86_64", "jnz 0x14a0", "branch" },
    { "x86_64", "(bad)", "other" },
    { "x86_64", "", "other" },
    { "aarch64", "udiv x2, x0, x1", "divide" },
    { "aarch64", "ldaxr w0, [x1]", "atomic", TRUE },
    { "aarch64", "fmadd s0, s1, s2, s0", "scalar" },
    { "aarch64", "fadd v0.4s, v0.4s, v1.4s", "vector" },
    { "aarch64", "ldr s0, [x1], #4", "move", TRUE, .step = 4 },
    { "aarch64", "str x2, [x0, #0x10]!", "move", FALSE, TRUE, 16 },
    { "aarch64", "add x3, x3, #0x1", "other", .step = 1 },
    { "aarch64", "b.ne #0x740", "branch" },
    { "aarch64", "blr x8", "call" },
    { "aarch64", "yield", "pause" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    CalInstruction instruction = { .text = cases[i].text };
    CalOperation operation = cal_describe_instruction (&instruction, cases[i].architecture);

    g_test_message ("%s", cases[i].text);
    g_assert_cmpstr (cal_instruction_class_names[operation.class], ==, cases[i].class);
    g_assert_cmpint (operation.loads, ==, cases[i].loads);
    g_assert_cmpint (operation.stores, ==, cases[i].stores);
    g_assert_cmpint (operation.step, ==, cases[i].step);
  }
}

static void
test_families (void)
{
  static const char *const cases[][2] = {
    { "__memmove_avx_unaligned_erms", "copy" },
    { "__libc_write", "write" },
    { "__isoc99_sscanf", "format" },
    { "__sin_fma", "math" },
    { "strlen@plt", "plt" },
    { "operator new(unsigned long)", "allocator" },
    { "__asan_report_load4", "sanitizer" },
    { "std::vector<long, std::allocator<long> >::vector(std::vector<long, std::allocator<long> > "
      "const&)",
      "copy" },
    { "std::vector<long, std::allocator<long> >::vector(std::allocator<long> const&)", NULL },
    { "std::vector<long, std::allocator<long> >::vector(unsigned long, long const&)", NULL },
    { "std::chrono::_V2::steady_clock::now()", "clock" },
    { "Parser::read(int)", NULL },
    { "writer", NULL },
    { "", NULL },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_cmpstr (cal_function_family (cases[i][0]), ==, cases[i][1]);
  g_assert_true (cal_is_allocator_wrapper ("sqlite3Malloc"));
  g_assert_false (cal_is_allocator_wrapper ("allocate_buffers"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/evidence/instructions", test_instructions);
  g_test_add_func ("/evidence/families", test_families);
  return g_test_run ();
}
