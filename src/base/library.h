// base/library.h: shared libraries that are loaded on first use, so that a run which does not need
// them neither waits for them nor requires them.
#pragma once

#include "base/error.h"

struct library_symbol {
	const char *name;
	size_t offset; // Of its pointer in the caller's struct of functions.
};

// For a struct with one member per function, named like it: `__typeof__(&f) f;`.
#define LIBRARY_FUNCTION(name) __typeof__(&(name)) name
#define LIBRARY_SYMBOL(type, name)                                                                 \
	{                                                                                          \
#name, offsetof(type, name)                                                        \
	}

struct library {
	const char *const *files; // The first that loads is used; NULL ends the list.
	const char *package;	  // The Debian package to name when none does.
	const struct library_symbol *symbols;
	size_t symbol_count;
};

// Fills in `functions`. The library stays loaded, and loading it again is cheap.
struct error *library_load(const struct library *library, void *functions);
