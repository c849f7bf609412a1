#include "object/elf/elfutils.h"

#include <pthread.h>

#define AS_SYMBOL(name) LIBRARY_SYMBOL(struct elfutils, name),

struct elfutils elfutils;
static struct error *load_failure;

static void load_library(void)
{
	static const struct library_symbol symbols[] = {ELFUTILS_FUNCTIONS(AS_SYMBOL)};
	static const char *const files[] = {"libdw.so.1", NULL}; // It brings libelf along.
	load_failure = library_load(&(struct library){files, "libdw1", symbols, ARRAY_LEN(symbols)},
				    &elfutils);
	if (!load_failure)
		elfutils.elf_version(EV_CURRENT);
}

struct error *elfutils_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_library);
	return load_failure ? error_new("%s", error_message(load_failure)) : NULL;
}
