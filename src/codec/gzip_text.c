#include "codec/gzip_text.h"

#include <isa-l/igzip_lib.h>

#include "base/spill.h"

enum { LEAST_PACKED_BYTES = 1 << 20, FIRST_STEP_BYTES = 4096, STEP_BYTES = 256 << 10 };

struct inflating {
	struct inflate_state state;
	struct span rest;
	bool is_in_member;
};

// Appends at most `room` bytes. Returns false if the data is damaged or cut off.
static bool inflate_step(struct inflating *job, struct buffer *out, uint32_t room)
{
	struct inflate_state *state = &job->state;
	if (!job->is_in_member) {
		isal_inflate_init(state);
		state->crc_flag = ISAL_GZIP;
	}
	uint32_t offered = (uint32_t)MIN(job->rest.len, STEP_BYTES);
	state->next_in = (uint8_t *)job->rest.data;
	state->avail_in = offered;
	state->next_out = (uint8_t *)buffer_reserve(out, room);
	state->avail_out = room;
	if (isal_inflate(state) != ISAL_DECOMP_OK)
		return false;
	job->rest = span_skip(job->rest, offered - state->avail_in);
	out->len += room - state->avail_out;
	job->is_in_member = state->block_state != ISAL_BLOCK_FINISH;
	return state->avail_in < offered || state->avail_out < room;
}

struct error *gzip_text_unpack(struct blob *content, uint64_t max_bytes)
{
	size_t len = content->bytes.len;
	if (len < LEAST_PACKED_BYTES || !span_starts_with(content->bytes, "\x1f\x8b"))
		return NULL;
	AUTO_FREE struct inflating *job = NEW(struct inflating);
	job->rest = content->bytes;
	CLEANUP(spill_deinit) struct spill spill = {.fd = -1};
	if (!inflate_step(job, &spill.held, FIRST_STEP_BYTES) ||
	    !spill_is_text(buffer_span(&spill.held)))
		return NULL;
	do {
		size_t offset = len - job->rest.len;
		if (!inflate_step(job, &spill.held, STEP_BYTES))
			return NULL;
		TRY(spill_step(&spill, max_bytes));
		blob_release(*content, offset, len - job->rest.len);
	} while (job->rest.len || job->is_in_member);
	blob_deinit(content);
	return spill_finish(&spill, content);
}
