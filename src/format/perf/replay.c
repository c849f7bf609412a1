#include "format/perf/replay.h"

#include "codec/zstd_stream.h"
#include "format/perf/sample.h"

// Without marks, unpacked records would pile up. Beyond this they go out as they are sorted so far.
enum { MOST_HELD_BYTES = 512 << 20 };

struct waiting {
	uint64_t time, order;
	struct perf_record record;
	char *copy; // Of the body, if it was unpacked.
};

struct replay {
	struct perf_file *file;
	perf_record_handler *handle;
	void *context;

	VEC(struct waiting) queue;
	size_t held_bytes;
	uint64_t arrivals, earliest, latest;
	uint64_t settled; // The latest time of the round before. Nothing earlier comes after this
			  // one.

	struct zstd_stream stream;
	struct buffer unpacked; // Between calls, the start of a record.
};

static void replay_deinit(struct replay *replay)
{
	vec_for_each (waiting, &replay->queue)
		free(waiting->copy);
	vec_deinit(&replay->queue);
	zstd_stream_deinit(&replay->stream);
	buffer_deinit(&replay->unpacked);
}

static int compare_waiting(const void *left, const void *right, UNUSED void *context)
{
	const struct waiting *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static struct error *release_until(struct replay *replay, uint64_t time)
{
	if (!replay->queue.len || replay->earliest > time)
		return NULL;
	vec_sort(&replay->queue, compare_waiting, NULL);
	struct waiting *next = replay->queue.items, *end = next + replay->queue.len;
	for (; next < end && next->time <= time; next++) {
		TRY(replay->handle(replay->context, &next->record));
		replay->held_bytes -= next->copy ? next->record.body.len + sizeof(*next) : 0;
		free(TAKE(next->copy));
	}
	replay->earliest = next < end ? next->time : UINT64_MAX;
	replay->queue.len = (size_t)(end - next);
	memmove(replay->queue.items, next, replay->queue.len * sizeof(*next));
	return NULL;
}

static struct error *accept_record(struct replay *replay, struct perf_record record,
				   bool is_fleeting)
{
	if (record.type == PERF_USER_FINISHED_ROUND) {
		TRY(release_until(replay, replay->settled));
		replay->settled = replay->latest;
		return NULL;
	}
	if (record.type == PERF_USER_AUXTRACE)
		return replay->handle(replay->context, &record);
	if (record.type >= PERF_USER_RECORDS)
		return perf_file_learn(replay->file, &record);

	struct waiting waiting = {perf_record_time(replay->file, &record), replay->arrivals++,
				  record};
	if (waiting.time == 0) // So is all that perf says about the state at its start.
		return replay->handle(replay->context, &record);
	if (is_fleeting) {
		waiting.record.body.data = waiting.copy = span_to_string(record.body);
		replay->held_bytes += record.body.len + sizeof(waiting);
	}
	vec_push(&replay->queue, waiting);
	replay->earliest = MIN(replay->earliest, waiting.time);
	replay->latest = MAX(replay->latest, waiting.time);
	return replay->held_bytes > MOST_HELD_BYTES ? release_until(replay, UINT64_MAX) : NULL;
}

// All compressed records form one stream, which is split without regard to the records in it.
static struct error *unpack(struct replay *replay, const struct perf_record *packed)
{
	struct cursor body = cursor_over(packed->body);
	replay->stream.input = packed->type == PERF_USER_COMPRESSED
				       ? packed->body
				       : cursor_take(&body, cursor_u64(&body));
	do {
		TRY(zstd_stream_unpack(&replay->stream, &replay->unpacked));
		struct cursor cur = cursor_over(buffer_span(&replay->unpacked));
		for (struct perf_record record; perf_record_take(&cur, &record);)
			TRY(accept_record(replay, record, true));
		if (cur.fault || body.fault)
			return error_new("corrupt: a compressed record has an impossible size");
		replay->unpacked.len = cursor_left(&cur);
		memmove(replay->unpacked.data, cur.pos, replay->unpacked.len);
	} while (replay->stream.has_more);
	return NULL;
}

// The size of the data that follows some records without being counted in them.
static uint64_t size_of_trailer(const struct perf_record *record)
{
	struct cursor cur = cursor_over(record->body);
	if (record->type == PERF_USER_TRACING_DATA)
		return cursor_u32(&cur);
	return record->type == PERF_USER_AUXTRACE ? cursor_u64(&cur) : 0;
}

struct error *perf_replay(struct perf_file *file, perf_record_handler *handle, void *context)
{
	CLEANUP(replay_deinit)
	struct replay replay = {file, handle, context, .earliest = UINT64_MAX};
	struct cursor cur = cursor_over(file->records);
	for (struct perf_record record; perf_record_take(&cur, &record);) {
		bool is_packed = record.type == PERF_USER_COMPRESSED ||
				 record.type == PERF_USER_COMPRESSED_PADDED;
		TRY(is_packed ? unpack(&replay, &record) : accept_record(&replay, record, false));
		file->is_cut_off |= size_of_trailer(&record) > cursor_left(&cur);
		cursor_take(&cur, MIN(size_of_trailer(&record), cursor_left(&cur)));
	}
	// What a perf that was killed leaves behind its last record can be anything.
	if (cur.fault && !file->is_cut_off)
		return error_new("corrupt: %s, %zu bytes into the data", cur.fault,
				 cur.fault_offset);
	file->is_cut_off |= cursor_left(&cur) || replay.unpacked.len;
	return release_until(&replay, UINT64_MAX);
}
