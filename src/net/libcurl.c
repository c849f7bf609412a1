#include "net/libcurl.h"

#include <pthread.h>
#include <sys/resource.h>

enum { WANTED_DESCRIPTORS = 16384 };

#define AS_SYMBOL(name) LIBRARY_SYMBOL(struct libcurl, name),

struct libcurl libcurl;
static struct error *load_failure;

static void load_library(void)
{
	static const struct library_symbol symbols[] = {LIBCURL_FUNCTIONS(AS_SYMBOL)};
	static const char *const files[] = {"libcurl.so.4", "libcurl-gnutls.so.4", NULL};
	load_failure = library_load(
		&(struct library){files, "libcurl4", symbols, ARRAY_LEN(symbols)}, &libcurl);
	if (!load_failure && libcurl.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		load_failure = error_new("libcurl does not start");

	// A transfer takes up to five descriptors, so a few hundred would pass the usual 1024.
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < WANTED_DESCRIPTORS) {
		limit.rlim_cur = MIN(limit.rlim_max, WANTED_DESCRIPTORS);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

struct error *libcurl_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_library);
	return load_failure ? error_new("%s", error_message(load_failure)) : NULL;
}
