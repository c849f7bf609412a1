// format/perf/file.h: what perf.data says about a recording, apart from what happened in it.
// A file has this in sections around the records; a pipe has it in records of its own.
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/error.h"
#include "model/profile.h"

// The records that perf adds to the kernel's.
enum {
	PERF_USER_RECORDS = 64,
	PERF_USER_ATTR = 64,
	PERF_USER_TRACING_DATA = 66,
	PERF_USER_BUILD_ID = 67,
	PERF_USER_FINISHED_ROUND = 68,
	PERF_USER_AUXTRACE = 71,
	PERF_USER_EVENT_UPDATE = 78,
	PERF_USER_FEATURE = 80,
	PERF_USER_COMPRESSED = 81,
	PERF_USER_COMPRESSED_PADDED = 83,
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct span body;
};

struct perf_setup {
	struct perf_event_attr attr;
	str_id name;
};

struct perf_file {
	struct profile *profile; // Only its strings are used.
	struct span records;	 // Borrowed from the input.
	bool is_cut_off;

	VEC(struct perf_setup) events;
	struct number_map event_by_id;
	struct number_map build_id_by_path;
	str_id host, kernel_release, architecture;
};

// Start from {.profile = profile}.
struct error *perf_file_open(struct perf_file *file, struct span input);
void perf_file_deinit(struct perf_file *file);

// Takes in a record of perf's own. Those that say nothing of use are ignored.
struct error *perf_file_learn(struct perf_file *file, const struct perf_record *record);

// Takes the next whole record off `rest`. Returns false if there is none, and faults the cursor
// if there can never be one.
bool perf_record_take(struct cursor *rest, struct perf_record *record_out);

// Interns text that ends at a NUL, or with the bytes.
str_id perf_file_string(const struct perf_file *file, struct span bytes);

// Interns the bytes in hexadecimal.
str_id perf_file_build_id(const struct perf_file *file, struct span bytes);
