#include "format/reader.h"

#include "codec/compression.h"
#include "format/proto.h"

// Strictest first.
static const struct reader *const readers[] = {
	&proto_reader,
};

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

	for (size_t i = 0; i < ARRAY_LEN(readers); i++) {
		// No second guess: this reader's complaint is the one the user can act on.
		if (readers[i]->recognizes(input))
			return error_wrap(readers[i]->read(input, profile, diag), "reading %s",
					  readers[i]->name);
	}
	return error_new("unrecognized profile format");
}
