// net/libcurl.h: libcurl, which is loaded on first use. For the files of net/ alone.
#pragma once

#define CURL_DISABLE_TYPECHECK // Its macros would call the library directly.
#include <curl/curl.h>

#include "base/library.h"

#define LIBCURL_FUNCTIONS(DO)                                                                      \
	DO(curl_global_init)                                                                       \
	DO(curl_easy_init)                                                                         \
	DO(curl_easy_setopt)                                                                       \
	DO(curl_easy_getinfo)                                                                      \
	DO(curl_easy_strerror)                                                                     \
	DO(curl_easy_cleanup)                                                                      \
	DO(curl_easy_unescape)                                                                     \
	DO(curl_multi_init)                                                                        \
	DO(curl_multi_add_handle)                                                                  \
	DO(curl_multi_perform)                                                                     \
	DO(curl_multi_poll)                                                                        \
	DO(curl_multi_info_read)                                                                   \
	DO(curl_multi_remove_handle)                                                               \
	DO(curl_multi_cleanup)                                                                     \
	DO(curl_slist_append)                                                                      \
	DO(curl_slist_free_all)                                                                    \
	DO(curl_url)                                                                               \
	DO(curl_url_set)                                                                           \
	DO(curl_url_get)                                                                           \
	DO(curl_url_cleanup)                                                                       \
	DO(curl_free)
#define LIBCURL_MEMBER(name) LIBRARY_FUNCTION(name);

// Valid once libcurl_load() has succeeded.
extern struct libcurl {
	LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} libcurl;

// Any thread may call it, any number of times.
struct error *libcurl_load(void);
