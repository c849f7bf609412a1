#include "format/reader.h"

#include "codec/compression.h"
#include "format/foreign.h"
#include "format/legacy/legacy.h"
#include "format/proto.h"

extern const struct reader folded_reader __attribute__((weak));
extern const struct reader jemalloc_reader __attribute__((weak));
extern const struct reader perf_data_reader __attribute__((weak));
extern const struct reader perf_script_reader __attribute__((weak));
extern const struct reader speedscope_reader __attribute__((weak));
extern const struct reader top_table_reader __attribute__((weak));
extern const struct reader v8_reader __attribute__((weak));

// Strictest first.
static const struct reader *const readers[] = {
	&perf_data_reader, &binary_cpu_reader,	    &proto_reader,	&speedscope_reader,
	&v8_reader,	   &heap_text_reader,	    &count_text_reader, &threadz_reader,
	&java_text_reader, &contention_text_reader, &jemalloc_reader,	&perf_script_reader,
	&top_table_reader, &folded_reader,
};

static struct error *refuse(const struct foreign_format *foreign)
{
	if (!foreign)
		return error_new("unrecognized profile format");
	return error_new("this is %s, not a profile that stacktop reads%s%s", foreign->name,
			 foreign->remedy ? ": " : "", foreign->remedy ? foreign->remedy : "");
}

struct error *reader_read_any(struct span input, uint64_t max_bytes, struct profile *profile,
			      struct diag *diag)
{
	CLEANUP(blob_deinit) struct blob unpacked = {0};
	if (compression_is_packed(input)) {
		TRY(compression_unpack(input, max_bytes, &unpacked));
		input = unpacked.bytes;
	}
	if (input.len == 0)
		return error_new("the input is empty");

	const struct foreign_format *foreign = foreign_format_of(input);
	if (foreign && !foreign->may_hold_stacks)
		return refuse(foreign);
	for (size_t i = 0; i < ARRAY_LEN(readers); i++) {
		if (!readers[i] || (foreign && readers[i] == &folded_reader))
			continue;
		// No second guess: this reader's complaint is the one the user can act on.
		if (readers[i]->recognizes(input))
			return error_wrap(readers[i]->read(input, profile, diag), "reading %s",
					  readers[i]->name);
	}
	return refuse(foreign);
}
