// ingest/push.h: a request that brings profiles, and what its protocols share in reading it.
//
// Only readers that open no file may be used here, so a format is never guessed from the table.
#pragma once

#include "base/file.h"
#include "format/reader.h"
#include "store/selector.h"

#define SERVICE_LABEL "service_name"

// One profile of a push. Its taker may change all of it, and may TAKE the profile.
struct arrival {
	struct profile *profile;
	store_labels labels; // As they were sent, with those that start with __.
	bool is_cumulative;  // Its counters run from the start of its program.
	index_vec counters;  // If so, their columns.
};

void arrival_deinit(struct arrival *arrival);

// The texts are borrowed, and empty if they were not sent.
struct push {
	struct span content_type, content_encoding, body;
	struct span name, format, from, until, sample_rate, units, aggregation; // Those of /ingest.
	int64_t now;

	struct error *(*take)(void *context, struct arrival *arrival);
	void *context;

	uint64_t max_bytes; // For the body, and again for its profiles together, once unpacked.
	uint64_t profile_bytes;
	bool is_too_large; // Why reading failed, if it did.
};

// Undoes the content encoding. The new body lies in `holder`.
struct error *push_decode_body(struct push *push, struct blob *holder);

// Unpacks a profile if need be, and counts it against the limit. The result may lie in `holder`.
struct error *push_unpack(struct push *push, struct span *bytes, struct blob *holder);

// Unpacks and reads into an empty profile. Without any bytes it stays empty.
struct error *push_read(struct push *push, const struct reader *reader, struct span bytes,
			struct profile *profile);

struct error *push_too_large(struct push *push);

// Whether the content type is this one, whatever its parameters.
bool push_has_type(const struct push *push, const char *type);
