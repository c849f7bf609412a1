// symbolize/settings.h: what the user has said about finding names.
#pragma once

#include "net/http_settings.h"

// The strings are borrowed; NULL or "" means unset.
struct symbolize_settings {
	const char *mode; // -symbolize: words joined by colons.
	const char *skip; // -symbolize_skip: a regex for the files to leave alone.
	const struct http_settings *http;
	int64_t timeout_seconds;	// For requests to servers; 0 or less means the default.
	bool is_brief;			// Stripped files take one line between them.
	struct open_binaries *binaries; // Optional: see symbolize/open_binaries.h.
};
