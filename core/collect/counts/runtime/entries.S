#include "collect/counts/desk.h"
#include "patch/plan-format.h"

#include <sys/syscall.h>

/* The collector copies this to the unused end of the vdso, and has a new program start there, with
 * its true entry in %r12. If anything fails, the program starts unmeasured. */
        .section .bootstrap, "ax"
bootstrap:
        push    %r12
        lea     path(%rip), %rdi
        mov     $0x80002, %esi                  /* O_RDWR | O_CLOEXEC */
        mov     $SYS_open, %eax
        syscall
        mov     %eax, %r12d
        test    %eax, %eax
        js      2f
        xor     %edi, %edi
        mov     $CAL_DESK_OFFSET, %esi
        mov     $5, %edx                        /* PROT_READ | PROT_EXEC */
        mov     $2, %r10d                       /* MAP_PRIVATE */
        mov     %eax, %r8d
        xor     %r9d, %r9d
        mov     $SYS_mmap, %eax
        syscall
        test    %rax, %rax
        js      1f
        mov     %r12d, %edi
        mov     %rsp, %rsi
        add     $CAL_BOOTSTRAP_SIZE, %rax
        call    *%rax
1:      mov     %r12d, %edi
        mov     $SYS_close, %eax
        syscall
2:      .irp    name, eax, ecx, edx, esi, edi, r8d, r9d, r10d, r11d, r12d
        xor     %\name, %\name
        .endr
        ret
        .org    CAL_BOOTSTRAP_PATH
path:   .org    CAL_BOOTSTRAP_SIZE
        jmp     enter_start

/* Calls a function with the CalSavedRegisters, and takes them back. */
.macro  handler name, function, skip
        .globl  \name
        .hidden \name
\name:  pushf
        .irp    saved, r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
        push    %\saved
        .endr
        mov     %rsp, %r15
        mov     %rsp, %rdi
        call    \function
        .irp    saved, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15
        pop     %\saved
        .endr
        popf
        ret     $\skip
.endm

        .text
        handler enter_start, on_start, 0
        handler enter_system_call, on_system_call, CAL_RED_ZONE
        handler enter_child, on_child, CAL_RED_ZONE
        handler enter_hot, on_hot, 0
        handler enter_unwind, on_unwind, 0

/* Each plan gets a copy of this. Above its return address are the callee's counter and the callee's
 * own return address. It never moves the stack pointer, which makes it easy to unwind. A signal
 * handler that adds an arc meanwhile can only cause a second entry for one arc. */
        .globl  count_arc, count_arc_end
        .hidden count_arc, count_arc_end
count_arc:
        mov     %rax, -8(%rsp)
        mov     %rcx, -16(%rsp)
        mov     %rdx, -24(%rsp)
        mov     16(%rsp), %rcx
        mov     8(%rsp), %edx
        lea     (%rcx, %rdx, 8), %eax
        movzwl  %ax, %eax
        mov     %gs:CAL_SET_CHAINS(, %rax, 4), %eax
1:      cmp     %gs:(%rax), %rcx
        jne     3f
        cmp     %gs:8(%rax), %edx
        jne     3f
        incq    %gs:16(%rax)
2:      mov     -8(%rsp), %rax
        mov     -16(%rsp), %rcx
        mov     -24(%rsp), %rdx
        ret     $8
3:      mov     %gs:12(%rax), %eax
        test    %eax, %eax
        jnz     1b

        cmpl    $CAL_MOST_ARCS, %gs:CAL_SET_N_ARCS
        jae     4f
        inc     %eax
        /* Threads share a set once the collector is gone, and a chain must never be a loop. */
        lock xadd %eax, %gs:CAL_SET_N_ARCS
        lea     (%rax, %rax, 2), %eax
        lea     CAL_SET_ARCS(, %rax, 8), %eax
        mov     %rcx, %gs:(%rax)
        mov     %edx, %gs:8(%rax)
        incq    %gs:16(%rax)
        lea     (%rcx, %rdx, 8), %ecx
        movzwl  %cx, %ecx
        mov     %gs:CAL_SET_CHAINS(, %rcx, 4), %edx
        mov     %edx, %gs:12(%rax)
        mov     %eax, %gs:CAL_SET_CHAINS(, %rcx, 4)
        jmp     2b
4:      incq    %gs:CAL_SET_COUNTERS(, %rdx, 8)
        jmp     2b
count_arc_end:
        .org    count_arc + CAL_PLAN_STUBS - CAL_PLAN_COUNT_ARC  /* fails if it does not fit */

        .section .note.GNU-stack, "", @progbits
