#pragma once

#include <glib.h>

/* The name in the source, for a C, C++ or Rust symbol. The suffixes of compiler-made pieces and
 * copies (.cold, .isra.0, .llvm.123) and Rust's hashes are dropped, so a function has one name. */
char *cal_demangle (const char *symbol);

/* A demangled name without return type, template arguments and parameters: "std::vector<…>::at".
 * Other names come back unchanged. */
char *cal_shorten_name (const char *name);

/* Whether NAME was made up from the address of code that has no symbol. */
gboolean cal_is_address_name (const char *name);
