// store/settings.h: which store to open, and what for.
#pragma once

#include "net/http_settings.h"

enum store_access {
	STORE_READ,
	STORE_CHANGE,
	STORE_CREATE, // Like STORE_CHANGE, and the store is made if it is missing.
};

// The strings are borrowed for as long as the store is open.
struct store_settings {
	const char *location;		  // As -store gives it; NULL or "" is the default store.
	const struct http_settings *http; // Only its TLS files are used. It may be NULL.
	int64_t timeout_seconds;	  // For each request to a server; 0 or less is the default.
};
