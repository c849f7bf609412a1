// format/perf/sample.h: the fields of the kernel's records. Their event's attributes say which of
// them are present; perf_event_open(2) has the layout.
#pragma once

#include "format/perf/file.h"

// The spans are borrowed from the record, and empty where it lacks the field.
struct perf_sample {
	uint32_t event;
	unsigned mode; // PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_USER and so on.
	int32_t pid, tid;
	uint64_t address, time, period;

	struct span counters; // Each has a value and an id, in `counter_size` bytes.
	size_t counter_size, counter_id_offset;

	struct span chain;
	struct span calls; // The processor's own record of open calls, as branch entries.
	uint64_t register_abi;
	struct span registers, stack;
	bool wants_unwinding;
};

struct error *perf_sample_parse(const struct perf_file *file, const struct perf_record *record,
				struct perf_sample *sample_out);

// Of any record from the kernel. 0 if it has none.
uint64_t perf_record_time(const struct perf_file *file, const struct perf_record *record);
