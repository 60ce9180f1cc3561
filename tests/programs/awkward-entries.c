/* Functions that no compiler would write, each with an entry that is a trap for patching. It prints
 * what they return, which must not change, and calls each of them 10,000 times. */

#include <stdio.h>

#define FUNCTION(name, code)                                                                       \
  long name (long);                                                                                \
  __asm__(".text\n.type " #name ", @function\n" #name ":\n" code "\n.size " #name ", .-" #name)

#define FILL ".rept 60\n inc %rax\n.endr\n"

FUNCTION (short_loop, "1: dec %edi; jg 1b; mov %rdi, %rax; ret");
FUNCTION (far_loop, "1: mov %rdi, %rax;" FILL "dec %edi; jg 1b; ret");
FUNCTION (loop_into_entry, "xor %eax, %eax; 1: inc %eax; dec %edi; jg 1b; ret");
FUNCTION (loop_with_call,
          "push %rbx; 1: mov %edi, %ebx; call plain; lea -1(%rbx), %edi; test %edi, %edi;"
          "jg 1b; pop %rbx; ret");
FUNCTION (plain, "lea 7(%rdi), %rax; add %rdi, %rax; ret");
FUNCTION (marked_loop, "endbr64; 1: dec %edi; jg 1b; mov %rdi, %rax; ret");
FUNCTION (compares_global, "cmpl $5, five(%rip); sete %al; movzbl %al, %eax; ret");
FUNCTION (jumps_at_once, "jmp tail_called");
FUNCTION (tail_called, "mov %rdi, %rax; shl $3, %rax; ret");

/* The callee gets its argument in the flags and below the stack pointer. */
FUNCTION (passes_flags, "mov %rdi, -8(%rsp); cmp $3, %rdi; jmp takes_flags");
FUNCTION (takes_flags, "mov -8(%rsp), %rax; jne 1f; neg %rax; 1: adc $0, %rax; ret");

FUNCTION (comes_back, "xor %eax, %eax; .Lback: inc %eax; dec %edi; jg comes_back.cold; ret");
__asm__(
    ".pushsection .text.unlikely; .type comes_back.cold, @function; comes_back.cold: add $9, %eax;"
    "jmp .Lback; .size comes_back.cold, .-comes_back.cold; .popsection");

/* These two cannot be counted. */
FUNCTION (table_to_entry, ".Lagain: dec %edi; setle %al; movzbl %al, %eax; lea .Ltable(%rip), %rdx;"
                          "movslq (%rdx, %rax, 4), %rax; add %rdx, %rax; jmp *%rax;"
                          ".Lout: mov %rdi, %rax; ret");
FUNCTION (one_byte, "ret");
FUNCTION (last, "mov $1, %eax; ret");

__asm__(".section .rodata; .balign 4; .Ltable: .long .Lagain - .Ltable, .Lout - .Ltable; five: "
        ".long 5; .text");

int
main (void)
{
  long (*const functions[]) (long)
      = { short_loop,      far_loop,      loop_into_entry, loop_with_call, marked_loop,   last,
          compares_global, jumps_at_once, passes_flags,    comes_back,     table_to_entry };

  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    long sum = 0;

    for (int n = 0; n < 10000; n++)
      sum += functions[i](1 + n % 4);
    printf ("%ld\n", sum);
  }
  one_byte (0);
  return 0;
}
