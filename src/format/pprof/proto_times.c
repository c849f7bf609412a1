#include "format/pprof/proto_times.h"

#include "base/sort.h"
#include "codec/compression.h"
#include "codec/protobuf.h"
#include "format/pprof/proto_fields.h"
#include "model/times.h"

enum { MAX_COLUMN_BYTES = 64 << 20 };

// The message has a few numbers (proto_fields.h), and then these columns, each a zstd frame of
// varints. All but the first go by sample, and then by start.
//   MOMENTS     every time at which an interval starts or ends, less the one before
//   COUNTS      how many intervals each sample has
//   STARTS      an interval's place among the moments, less that of its sample's last
//   LENGTHS     how many moments later it ends
//   SHORTFALLS  its duration, or 0 if events are counted, less its weight; zigzag
enum { MOMENTS, COUNTS, STARTS, LENGTHS, SHORTFALLS, COLUMN_COUNT };

static uint64_t zigzag(int64_t number)
{
	return (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
}

static int64_t unzigzag(uint64_t code)
{
	return (int64_t)(code >> 1 ^ -(code & 1));
}

static uint64_t by_moment(const void *moment, UNUSED void *context)
{
	return sort_signed(*(const int64_t *)moment);
}

static uint64_t by_sample(const void *interval, UNUSED void *context)
{
	return ((const struct interval *)interval)->sample;
}

static uint64_t by_start(const void *interval, UNUSED void *context)
{
	return sort_signed(((const struct interval *)interval)->start);
}

// All threads are looked at in the same ticks, so a few moments serve as the ends of all intervals.
static void list_moments(const struct profile *profile, struct number_map *places,
			 struct buffer *column)
{
	CLEANUP(number_map_deinit) struct number_map seen = {0};
	CLEANUP(vec_deinit) i64_vec moments = {0};
	vec_for_each (interval, &profile->intervals) {
		const int64_t ends[] = {interval->start, interval_end(interval)};
		for (size_t i = 0; i < ARRAY_LEN(ends); i++)
			if (number_map_intern(&seen, (uint64_t)ends[i], (uint32_t)moments.len) ==
			    moments.len)
				vec_push(&moments, ends[i]);
	}
	vec_sort_by(&moments, NULL, {.number = by_moment});
	for (uint32_t i = 0; i < moments.len; i++) {
		int64_t before = i ? moments.items[i - 1] : profile->axis.from;
		protobuf_add_varint(column, (uint64_t)(moments.items[i] - before));
		number_map_intern(places, (uint64_t)moments.items[i], i);
	}
}

static void fill_columns(const struct profile *profile, struct buffer *columns)
{
	CLEANUP(number_map_deinit) struct number_map places = {0};
	list_moments(profile, &places, &columns[MOMENTS]);
	CLEANUP(vec_deinit) interval_vec sorted = {0};
	vec_append(&sorted, profile->intervals.items, profile->intervals.len);
	vec_sort_by(&sorted, NULL, {.number = by_sample}, {.number = by_start});
	for (size_t sample = 0, next = 0; sample < profile->samples.len; sample++) {
		size_t first = next;
		for (uint32_t previous = 0;
		     next < sorted.len && sorted.items[next].sample == sample; next++) {
			const struct interval *interval = &sorted.items[next];
			uint32_t start = number_map_get(&places, (uint64_t)interval->start);
			uint32_t end = number_map_get(&places, (uint64_t)interval_end(interval));
			int64_t usual = profile->axis.counts_events ? 0 : interval->duration;
			protobuf_add_varint(&columns[STARTS], start - previous);
			protobuf_add_varint(&columns[LENGTHS], end - start);
			protobuf_add_varint(&columns[SHORTFALLS], zigzag(usual - interval->weight));
			previous = start;
		}
		protobuf_add_varint(&columns[COUNTS], next - first);
	}
}

void proto_times_write(const struct profile *profile, struct buffer *out)
{
	if (!times_are_known(profile))
		return;
	const struct time_axis *axis = &profile->axis;
	CLEANUP(buffer_deinit) struct buffer message = {0}, packed = {0};
	protobuf_add_number(&message, TIMES_ORIGIN,
			    axis->origin ? (uint64_t)(axis->origin + axis->from) : 0);
	protobuf_add_number(&message, TIMES_LENGTH, (uint64_t)(axis->until - axis->from));
	protobuf_add_number(&message, TIMES_RESOLUTION, (uint64_t)axis->resolution);
	protobuf_add_number(&message, TIMES_COUNTS_EVENTS, axis->counts_events);
	protobuf_add_number(&message, TIMES_SAMPLE_COUNT, profile->samples.len);
	struct buffer columns[COLUMN_COUNT] = {0};
	fill_columns(profile, columns);
	for (unsigned i = 0; i < COLUMN_COUNT; i++) {
		compression_add_zstd(&packed, buffer_span(&columns[i]));
		protobuf_add_message(&message, TIMES_FIRST_COLUMN + i, &packed);
		buffer_deinit(&columns[i]);
	}
	protobuf_add_message(out, PROFILE_TIMES, &message);
}

struct times_decoder {
	uint64_t numbers[TIMES_FIRST_COLUMN];
	struct blob bytes[COLUMN_COUNT];
	struct cursor columns[COLUMN_COUNT];
	i64_vec moments;
};

static void times_decoder_deinit(struct times_decoder *decoder)
{
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		blob_deinit(&decoder->bytes[i]);
	vec_deinit(&decoder->moments);
}

static struct error *read_fields(struct times_decoder *decoder, struct span message)
{
	struct span packed[COLUMN_COUNT] = {0};
	struct cursor cur = cursor_over(message);
	for (struct field field; protobuf_next(&cur, &field);) {
		if (field.number < TIMES_FIRST_COLUMN)
			decoder->numbers[field.number] = protobuf_number(&cur, &field);
		else if (field.number < TIMES_FIRST_COLUMN + COLUMN_COUNT)
			packed[field.number - TIMES_FIRST_COLUMN] = protobuf_bytes(&cur, &field);
	}
	if (cur.fault)
		return error_new("%s", cur.fault);
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (!compression_is_packed(packed[i]))
			return error_new("a column is missing");
		TRY(compression_unpack(packed[i], MAX_COLUMN_BYTES, &decoder->bytes[i]));
		decoder->columns[i] = cursor_over(decoder->bytes[i].bytes);
	}
	return NULL;
}

static bool read_moments(struct times_decoder *decoder)
{
	struct cursor *column = &decoder->columns[MOMENTS];
	for (uint64_t moment = 0; cursor_left(column);) {
		uint64_t step = cursor_varint(column);
		if (step > decoder->numbers[TIMES_LENGTH] - moment ||
		    (!step && decoder->moments.len))
			return false;
		vec_push(&decoder->moments, (int64_t)(moment += step));
	}
	return !column->fault;
}

static bool read_intervals(struct times_decoder *decoder, uint32_t sample, interval_vec *intervals)
{
	struct cursor *columns = decoder->columns;
	const i64_vec *moments = &decoder->moments;
	for (uint64_t left = cursor_varint(&columns[COUNTS]), start = 0; left > 0; left--) {
		uint64_t step = cursor_varint(&columns[STARTS]);
		uint64_t length = cursor_varint(&columns[LENGTHS]);
		if (step >= moments->len - start || !length ||
		    length >= moments->len - start - step)
			return false;
		start += step;
		int64_t duration = moments->items[start + length] - moments->items[start];
		int64_t usual = decoder->numbers[TIMES_COUNTS_EVENTS] ? 0 : duration;
		int64_t shortfall = unzigzag(cursor_varint(&columns[SHORTFALLS]));
		if (shortfall >= usual || shortfall < usual - TIMES_MAX)
			return false;
		vec_push(intervals, {moments->items[start], duration, usual - shortfall, sample});
	}
	return !columns[COUNTS].fault && !columns[STARTS].fault && !columns[SHORTFALLS].fault;
}

static struct error *read_times(struct span message, struct profile *profile)
{
	CLEANUP(times_decoder_deinit) struct times_decoder decoder = {0};
	TRY(read_fields(&decoder, message));
	const uint64_t *n = decoder.numbers;
	if (n[TIMES_SAMPLE_COUNT] != profile->samples.len)
		return error_new("another program has changed the samples");
	bool is_sound = n[TIMES_ORIGIN] <= INT64_MAX - 2 * TIMES_MAX &&
			n[TIMES_LENGTH] <= TIMES_MAX && n[TIMES_RESOLUTION] - 1 < TIMES_MAX &&
			read_moments(&decoder);
	for (uint32_t i = 0; is_sound && i < profile->samples.len; i++)
		is_sound = read_intervals(&decoder, i, &profile->intervals);
	if (!is_sound)
		return error_new("they are corrupt");
	profile->axis = (struct time_axis){(int64_t)n[TIMES_ORIGIN], 0, (int64_t)n[TIMES_LENGTH],
					   (int64_t)n[TIMES_RESOLUTION], n[TIMES_COUNTS_EVENTS]};
	return NULL;
}

void proto_times_read(struct span message, struct profile *profile, struct diag *diag)
{
	CLEANUP(error_destroyp) struct error *err = read_times(message, profile);
	if (!err)
		return;
	times_drop(profile);
	diag_warn(diag, "ignoring the times: %s", error_message(err));
}
