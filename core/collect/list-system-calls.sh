#!/bin/sh
# Prints a C initializer for each system call in the headers of the compiler in the arguments.
set -eu

macros=$(echo '#include <asm/unistd.h>' | "$@" -E -dM -x c -)
echo "$macros" | sed -n -e '/ __NR_syscalls /d' -e '/ __NR_arch_specific_syscall /d' \
  -e 's/^#define __NR_\([a-z0-9_]*\) .*/{ __NR_\1, "\1" },/p' | sort
