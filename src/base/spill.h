// base/spill.h: gathers input that is no plain file, and moves large text to an unnamed one.
//
// Text is many times the size of its profile, and its readers give back the pages of a mapped file.
// Where no file can be written, all stays in memory.
#pragma once

#include "base/buffer.h"
#include "base/file.h"

// Start from {.fd = -1}.
struct spill {
	struct buffer held; // Append to this, and then call spill_step().
	int fd;
	uint64_t written; // The bytes before those that are held.
	bool stays_in_memory;
};

void spill_deinit(struct spill *spill);

// Whether bytes that start so would be moved.
bool spill_is_text(struct span start);

// More than `max_bytes` in all is an error.
struct error *spill_step(struct spill *spill, uint64_t max_bytes);

// Hands all of the bytes over.
struct error *spill_finish(struct spill *spill, struct blob *blob_out);

// As blob_read_fd(), but a pipe is spilled.
struct error *spill_read_fd(struct blob *blob, int fd, uint64_t max_bytes);
