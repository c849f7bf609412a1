#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

struct error *library_load(const struct library *library, void *functions)
{
	void *handle = NULL;
	for (const char *const *file = library->files; *file && !handle; file++)
		handle = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
	if (!handle)
		return error_new("cannot load %s; install the package %s", library->files[0],
				 library->package);

	for (size_t i = 0; i < library->symbol_count; i++) {
		const struct library_symbol *symbol = &library->symbols[i];
		void *address = dlsym(handle, symbol->name);
		if (!address)
			return error_new("%s lacks %s; install a newer package %s",
					 library->files[0], symbol->name, library->package);
		memcpy((char *)functions + symbol->offset, &address, sizeof(address));
	}
	return NULL;
}

// AddressSanitizer guesses where a loaded library's thread-local data lies. For some addresses it
// guesses wrong, and its search for leaks then crashes.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "intercept_tls_get_addr=0";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
