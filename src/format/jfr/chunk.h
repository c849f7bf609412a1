// format/jfr/chunk.h: one chunk of a recording. A chunk stands alone: it has a header, events, the
// metadata that describes them, and checkpoints with the constants that they refer to by key.
#pragma once

#include "base/error.h"
#include "format/jfr/metadata.h"
#include "format/jfr/wire.h"

#define JFR_MAGIC SPAN("FLR\0")

struct jfr_header {
	unsigned major, minor;
	uint64_t size, metadata_offset;
	int64_t start_nanos, duration_nanos; // The start is since 1970.
	int64_t start_ticks, ticks_per_second;
	bool is_finished; // If not, `size` is how far its writer has flushed it.
};

// False unless the input starts with a chunk that is all there, as far as its header tells.
bool jfr_header_read(struct span input, struct jfr_header *header_out);

// All zeros is empty. It borrows the input.
struct jfr_chunk {
	struct jfr_header header;
	struct cursor events;
	struct jfr_metadata metadata;
	struct number_map *pools; // For each type, the offsets of its constants by key.
};

void jfr_chunk_deinit(struct jfr_chunk *chunk);

struct error *jfr_chunk_open(struct jfr_chunk *chunk, struct span input, struct jfr_header header);

// A length of time. Absurd ones are clamped to TIMES_MAX either way.
int64_t jfr_chunk_nanos(const struct jfr_chunk *chunk, int64_t ticks);

// NULL if the cursor has no fault.
struct error *jfr_chunk_error(const struct cursor *cur);

// An event, a constant or an item of an array.
struct jfr_record {
	const struct jfr_type *type;
	// Numbers and keys as they are, and else the offset in the chunk. 0 for what it lacks.
	int64_t values[JFR_NAME_COUNT];
};

void jfr_record_read(const struct jfr_chunk *chunk, const struct jfr_type *type, struct cursor *cur,
		     struct jfr_record *record_out);

// The constant that a field refers to. If there is none, the result is false and has no fields.
bool jfr_record_follow(const struct jfr_chunk *chunk, const struct jfr_record *record,
		       enum jfr_name name, struct jfr_record *constant_out);

// Appends the text of a field: a string, or a constant with a value or a name, as a class has.
void jfr_record_add_text(const struct jfr_chunk *chunk, const struct jfr_record *record,
			 enum jfr_name name, struct buffer *out);

struct jfr_array {
	const struct jfr_type *type;
	struct cursor items; // For jfr_record_read().
	size_t count;
};

// It is empty unless the field is an array of records.
struct jfr_array jfr_record_array(const struct jfr_chunk *chunk, const struct jfr_record *record,
				  enum jfr_name name);
