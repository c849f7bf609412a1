#include "object/elf/elfutils.h"

#include <pthread.h>

#include "base/memory.h"

#define AS_SYMBOL(name) LIBRARY_SYMBOL(struct elfutils, name),

struct elfutils elfutils;

static struct error *load_library(void)
{
	static const struct library_symbol symbols[] = {ELFUTILS_FUNCTIONS(AS_SYMBOL)};
	static const char *const files[] = {"libdw.so.1", NULL}; // It brings libelf along.
	TRY(library_load(&(struct library){files, "libdw1", symbols, ARRAY_LEN(symbols)},
			 &elfutils));
	elfutils.elf_version(EV_CURRENT);
	return NULL;
}

// A failure is not kept, since a server may only have been short of descriptors.
struct error *elfutils_load(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static bool is_loaded;
	bool could_unwind = memory_allow_unwinding(false);
	pthread_mutex_lock(&lock);
	struct error *err = is_loaded ? NULL : load_library();
	is_loaded = !err;
	pthread_mutex_unlock(&lock);
	memory_allow_unwinding(could_unwind);
	return err;
}
