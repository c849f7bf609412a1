// symbolize/open_binaries.h: binaries that stay open from one profile to the next, so that their
// symbols and DWARF are read once. One thread at a time.
#pragma once

#include "object/binary.h"
#include "object/find/debuginfod.h"

// All zeros is empty. Do not move it once it is in use.
struct open_binaries {
	VEC(struct open_binary {
		char *key;
		struct binary *binary;
		int64_t used_at;
	}) items; // The one that was used last comes last.
	struct debuginfod servers;
};

// As binary_open(), but the result is borrowed until the next call.
struct error *open_binaries_get(struct open_binaries *open, struct binary_request request,
				struct binary **binary_out);

// Closes those that have not been asked for in so many nanoseconds.
void open_binaries_close_unused(struct open_binaries *open, int64_t nanos);
void open_binaries_deinit(struct open_binaries *open);
