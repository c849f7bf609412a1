// Fields come in any order and refer to each other, so one pass sorts them by kind, and the kinds
// are then decoded in the order in which they depend on each other.
#include <inttypes.h>

#include "base/parallel.h"
#include "codec/protobuf.h"
#include "format/pprof/proto.h"
#include "format/pprof/proto_fields.h"
#include "format/pprof/proto_samples.h"
#include "format/pprof/proto_times.h"
#include "model/holder_stacks.h"

typedef VEC(struct span) span_vec;

// From the ids of a file to indexes. Most writers count from 1, which needs no table.
struct id_map {
	size_t expected;
	uint32_t count;
	uint32_t counted; // Ids 1 to `counted` are indexes 0 to `counted` - 1.
	struct number_map others;
};

struct decoder {
	struct profile *profile;
	span_vec messages[PROFILE_FIELDS_END]; // But for the samples.
	struct proto_samples samples;
	uint64_t numbers[PROFILE_FIELDS_END];
	u64_vec comments;
	struct span times;
	span_vec holder_stacks;

	index_vec strings;
	struct id_map mappings, functions, locations;
	label_vec labels;
	u64_vec ids;
	struct error *err; // The first one.
};

static void decoder_deinit(struct decoder *decoder)
{
	for (size_t i = 0; i < PROFILE_FIELDS_END; i++)
		vec_deinit(&decoder->messages[i]);
	proto_samples_deinit(&decoder->samples);
	vec_deinit(&decoder->comments);
	vec_deinit(&decoder->holder_stacks);
	vec_deinit(&decoder->strings);
	vec_deinit(&decoder->labels);
	vec_deinit(&decoder->ids);
	number_map_deinit(&decoder->mappings.others);
	number_map_deinit(&decoder->functions.others);
	number_map_deinit(&decoder->locations.others);
}

#define FAIL(decoder, ...) ((decoder)->err ? NULL : ((decoder)->err = error_new(__VA_ARGS__)))

static inline void check_cursor(struct decoder *decoder, const struct cursor *cur)
{
	if (UNLIKELY(cur->fault))
		FAIL(decoder, "%s", cur->fault);
}

static void add_other_id(struct decoder *decoder, struct id_map *map, uint64_t id, const char *kind)
{
	number_map_reserve(&map->others, map->expected - map->counted);
	if (id == 0)
		FAIL(decoder, "a %s has the reserved id 0", kind);
	else if (id <= map->counted ||
		 number_map_intern(&map->others, id, map->count) != map->count)
		FAIL(decoder, "more than one %s has the id %" PRIu64, kind, id);
}

static inline void add_id(struct decoder *decoder, struct id_map *map, uint64_t id,
			  const char *kind)
{
	if (LIKELY(id == map->count + 1ULL && map->count == map->counted))
		map->counted++;
	else
		add_other_id(decoder, map, id, kind);
	map->count++;
}

static inline uint32_t find_id(const struct id_map *map, uint64_t id)
{
	return LIKELY(id - 1 < map->counted) ? (uint32_t)(id - 1)
					     : number_map_get(&map->others, id);
}

static inline str_id find_string(struct decoder *decoder, uint64_t index)
{
	if (LIKELY(index < decoder->strings.len))
		return decoder->strings.items[index];
	FAIL(decoder, "string index %" PRId64 " is outside the string table of %zu", (int64_t)index,
	     decoder->strings.len);
	return 0;
}

static void read_numbers_in_any_order(struct decoder *decoder, struct span message,
				      uint64_t *numbers, unsigned fields_end)
{
	struct cursor cur = cursor_over(message);
	for (struct field field; protobuf_next(&cur, &field);)
		if (field.number && field.number < fields_end)
			numbers[field.number] = protobuf_number(&cur, &field);
	check_cursor(decoder, &cur);
}

// Reads a message whose known fields are all numbers, into numbers[field].
static ALWAYS_INLINE void read_numbers(struct decoder *decoder, struct span message,
				       uint64_t *numbers, unsigned fields_end)
{
	struct cursor cur = cursor_over(message);
#pragma GCC unroll 16
	for (unsigned number = 1; number < fields_end; number++)
		numbers[number] = protobuf_expect(&cur, number, WIRE_VARINT)
					  ? protobuf_small_varint(&cur)
					  : 0;
	check_cursor(decoder, &cur);
	if (UNLIKELY(cursor_left(&cur)))
		read_numbers_in_any_order(decoder, cursor_rest(&cur), numbers, fields_end);
}

// Appends one element of a repeated number, or all of a packed one, to a vector of 64-bit items.
#define READ_REPEATED(decoder, cur, field, vec)                                                    \
	do {                                                                                       \
		struct cursor packed_ = cursor_over((field)->bytes);                               \
		if ((field)->type != WIRE_BYTES)                                                   \
			vec_push(vec, protobuf_number(cur, field));                                \
		while (cursor_left(&packed_))                                                      \
			vec_push(vec, cursor_varint(&packed_));                                    \
		check_cursor(decoder, &packed_);                                                   \
	} while (0)

static bool holds_bytes(uint64_t field)
{
	return (field >= PROFILE_SAMPLE_TYPE && field <= PROFILE_STRING) ||
	       field == PROFILE_PERIOD_TYPE;
}

static void sort_fields(struct decoder *decoder, struct span input)
{
	// Growing step by step is a notable part of reading a small profile.
	enum { BYTES_PER_MESSAGE = 80, MOST_MESSAGES = 8192 };
	for (size_t kind = PROFILE_LOCATION; kind <= PROFILE_STRING; kind++)
		vec_reserve(&decoder->messages[kind],
			    MIN(input.len / BYTES_PER_MESSAGE, MOST_MESSAGES));
	struct cursor cur = cursor_over(input);
	size_t start = 0;
	for (struct field field; protobuf_next(&cur, &field); start = cursor_offset(&cur)) {
		// Each field's place follows from the last one's, so nothing else loads ahead.
		prefetch_at(cur.pos, 16 * CACHE_LINE_BYTES);
		if (field.number == PROFILE_SAMPLE && field.type == WIRE_BYTES)
			proto_samples_note(&decoder->samples,
					   span_skip(span_head(input, cursor_offset(&cur)), start));
		else if (holds_bytes(field.number))
			vec_push(&decoder->messages[field.number], protobuf_bytes(&cur, &field));
		else if (field.number == PROFILE_COMMENT)
			READ_REPEATED(decoder, &cur, &field, &decoder->comments);
		else if (field.number == PROFILE_HOLDER_STACK)
			vec_push(&decoder->holder_stacks, field.bytes);
		else if (field.number == PROFILE_TIMES)
			decoder->times = field.bytes;
		else if (field.number == PROFILE_TIME && decoder->numbers[PROFILE_TIME])
			FAIL(decoder, "several profiles are concatenated; name each as a source");
		else if (field.number && field.number < PROFILE_FIELDS_END)
			decoder->numbers[field.number] = protobuf_number(&cur, &field);
	}
	if (cur.fault)
		FAIL(decoder, "%s (at byte %zu of %zu)", cur.fault, cur.fault_offset, input.len);
}

static void read_strings(struct decoder *decoder)
{
	span_vec *texts = &decoder->messages[PROFILE_STRING];
	if (texts->len == 0)
		FAIL(decoder, "truncated: the string table is missing");
	else if (texts->items[0].len)
		FAIL(decoder, "the string table does not start with the empty string");

	vec_reserve(&decoder->strings, texts->len);
	decoder->strings.len = texts->len;
	strtab_intern_all(decoder->profile->strings, texts->items, texts->len,
			  decoder->strings.items);
}

static struct value_type read_value_type(struct decoder *decoder, struct span message)
{
	uint64_t n[VALUE_TYPE_FIELDS_END];
	read_numbers(decoder, message, n, ARRAY_LEN(n));
	return (struct value_type){find_string(decoder, n[VALUE_TYPE_TYPE]),
				   find_string(decoder, n[VALUE_TYPE_UNIT])};
}

static void read_header(struct decoder *decoder)
{
	struct profile *profile = decoder->profile;
	const uint64_t *n = decoder->numbers;
	vec_for_each (message, &decoder->messages[PROFILE_SAMPLE_TYPE])
		vec_push(&profile->sample_types, read_value_type(decoder, *message));
	vec_for_each (message, &decoder->messages[PROFILE_PERIOD_TYPE])
		profile->period_type = read_value_type(decoder, *message);
	vec_for_each (comment, &decoder->comments)
		vec_push(&profile->comments, find_string(decoder, *comment));
	profile->drop_frames = find_string(decoder, n[PROFILE_DROP_FRAMES]);
	profile->keep_frames = find_string(decoder, n[PROFILE_KEEP_FRAMES]);
	profile->default_sample_type = find_string(decoder, n[PROFILE_DEFAULT_SAMPLE_TYPE]);
	profile->doc_url = find_string(decoder, n[PROFILE_DOC_URL]);
	profile->time_nanos = (int64_t)n[PROFILE_TIME];
	profile->duration_nanos = (int64_t)n[PROFILE_DURATION];
	profile->period = (int64_t)n[PROFILE_PERIOD];
}

static void read_mapping(struct decoder *decoder, struct span message)
{
	uint64_t n[MAPPING_FIELDS_END];
	read_numbers(decoder, message, n, ARRAY_LEN(n));
	add_id(decoder, &decoder->mappings, n[MAPPING_ID], "mapping");
	struct mapping mapping = {
		.id = n[MAPPING_ID],
		.start = n[MAPPING_START],
		.limit = n[MAPPING_LIMIT],
		.offset = n[MAPPING_OFFSET],
		.file = find_string(decoder, n[MAPPING_FILE]),
		.build_id = find_string(decoder, n[MAPPING_BUILD_ID]),
		.has_functions = n[MAPPING_HAS_FUNCTIONS],
		.has_filenames = n[MAPPING_HAS_FILENAMES],
		.has_line_numbers = n[MAPPING_HAS_LINE_NUMBERS],
		.has_inline_frames = n[MAPPING_HAS_INLINE_FRAMES],
	};
	vec_push(&decoder->profile->mappings, mapping);
}

static void read_function(struct decoder *decoder, struct span message)
{
	uint64_t n[FUNCTION_FIELDS_END];
	read_numbers(decoder, message, n, ARRAY_LEN(n));
	add_id(decoder, &decoder->functions, n[FUNCTION_ID], "function");
	struct function function = {
		.id = n[FUNCTION_ID],
		.name = find_string(decoder, n[FUNCTION_NAME]),
		.system_name = find_string(decoder, n[FUNCTION_SYSTEM_NAME]),
		.file = find_string(decoder, n[FUNCTION_FILE]),
		.start_line = (int64_t)n[FUNCTION_START_LINE],
	};
	vec_push(&decoder->profile->functions, function);
}

static ALWAYS_INLINE void read_line(struct decoder *decoder, struct span message)
{
	uint64_t n[LINE_FIELDS_END];
	read_numbers(decoder, message, n, ARRAY_LEN(n));
	uint32_t function = find_id(&decoder->functions, n[LINE_FUNCTION]);
	if (function == NO_INDEX)
		FAIL(decoder, "a line refers to the unknown function id %" PRIu64,
		     n[LINE_FUNCTION]);
	vec_push(&decoder->profile->lines,
		 {function, (int64_t)n[LINE_NUMBER], (int64_t)n[LINE_COLUMN]});
}

static void read_location(struct decoder *decoder, struct span message)
{
	struct profile *profile = decoder->profile;
	struct location location = {.mapping = NO_INDEX,
				    .first_line = (uint32_t)profile->lines.len};
	struct cursor cur = cursor_over(message);
	if (protobuf_expect(&cur, LOCATION_ID, WIRE_VARINT))
		location.id = cursor_varint(&cur);
	if (protobuf_expect(&cur, LOCATION_MAPPING, WIRE_VARINT))
		location.mapping = find_id(&decoder->mappings, cursor_varint(&cur));
	if (protobuf_expect(&cur, LOCATION_ADDRESS, WIRE_VARINT))
		location.address = cursor_varint(&cur);
	for (struct field field; protobuf_next(&cur, &field);) {
		if (field.number == LOCATION_ID)
			location.id = protobuf_number(&cur, &field);
		else if (field.number == LOCATION_MAPPING)
			location.mapping =
				find_id(&decoder->mappings, protobuf_number(&cur, &field));
		else if (field.number == LOCATION_ADDRESS)
			location.address = protobuf_number(&cur, &field);
		else if (field.number == LOCATION_LINE)
			read_line(decoder, protobuf_bytes(&cur, &field));
		else if (field.number == LOCATION_IS_FOLDED)
			location.is_folded = protobuf_number(&cur, &field);
	}
	check_cursor(decoder, &cur);
	location.line_count = (uint32_t)profile->lines.len - location.first_line;
	add_id(decoder, &decoder->locations, location.id, "location");
	vec_push(&profile->locations, location);
}

static void read_label(struct decoder *decoder, struct span message)
{
	uint64_t n[LABEL_FIELDS_END];
	read_numbers(decoder, message, n, ARRAY_LEN(n));
	struct label label = {.key = find_string(decoder, n[LABEL_KEY])};
	if (n[LABEL_TEXT]) {
		label.text = find_string(decoder, n[LABEL_TEXT]);
	} else {
		label.number = (int64_t)n[LABEL_NUMBER];
		label.unit = find_string(decoder, n[LABEL_UNIT]);
	}
	// pprof: a label that says nothing vanishes.
	if (label.text || label.number || label.unit)
		vec_push(&decoder->labels, label);
}

// Other fields are passed over.
static uint32_t read_labels(struct decoder *decoder, struct span fields)
{
	decoder->labels.len = 0;
	struct cursor cur = cursor_over(fields);
	for (struct field field; protobuf_next(&cur, &field);)
		if (field.number == SAMPLE_LABEL)
			read_label(decoder, protobuf_bytes(&cur, &field));
	check_cursor(decoder, &cur);
	return labels_intern(decoder->profile, decoder->labels.items, decoder->labels.len);
}

static uint32_t find_location(struct decoder *decoder, uint64_t id)
{
	uint32_t location = find_id(&decoder->locations, id);
	if (location == NO_INDEX)
		FAIL(decoder, "a sample refers to the unknown location id %" PRIu64, id);
	return location;
}

// The plain way. proto_samples.h has the fast one.
static void read_sample(struct decoder *decoder, struct span message)
{
	struct profile *profile = decoder->profile;
	size_t first_value = profile->values.len;
	decoder->ids.len = 0;
	struct cursor cur = cursor_over(message);
	for (struct field field; protobuf_next(&cur, &field);) {
		if (field.number == SAMPLE_LOCATION)
			READ_REPEATED(decoder, &cur, &field, &decoder->ids);
		else if (field.number == SAMPLE_VALUE)
			READ_REPEATED(decoder, &cur, &field, &profile->values);
	}
	check_cursor(decoder, &cur);

	struct sample sample = {profile->frames.len, (uint32_t)decoder->ids.len,
				read_labels(decoder, message)};
	vec_for_each (id, &decoder->ids)
		vec_push(&profile->frames, find_location(decoder, *id));
	size_t value_count = profile->values.len - first_value;
	if (value_count != profile->sample_types.len || value_count == 0)
		FAIL(decoder, "sample %zu has %zu values for %zu sample types",
		     profile->samples.len + 1, value_count, profile->sample_types.len);
	vec_push(&profile->samples, sample);
}

static void read_holder_stack(struct decoder *decoder, struct span message,
			      struct number_map *index)
{
	int64_t key = 0;
	CLEANUP(vec_deinit) u64_vec ids = {0};
	struct cursor cur = cursor_over(message);
	for (struct field field; protobuf_next(&cur, &field);) {
		if (field.number == HOLDER_STACK_KEY)
			key = (int64_t)protobuf_number(&cur, &field);
		else if (field.number == HOLDER_STACK_LOCATION)
			READ_REPEATED(decoder, &cur, &field, &ids);
	}
	check_cursor(decoder, &cur);
	CLEANUP(vec_deinit) index_vec frames = {0};
	vec_for_each (id, &ids)
		vec_push(&frames, find_location(decoder, *id));
	if (holder_stacks_find(decoder->profile, index, key))
		FAIL(decoder, "more than one holder's stack has the key %" PRId64, key);
	holder_stacks_add(decoder->profile, key, frames.items, frames.len);
}

static void read_samples_plainly(struct decoder *decoder)
{
	vec_for_each (batch, &decoder->samples.batches) {
		struct cursor cur = cursor_over(batch->fields);
		for (struct field field; !decoder->err && protobuf_next(&cur, &field);)
			if (field.number == PROFILE_SAMPLE)
				read_sample(decoder, field.bytes);
	}
}

// Most samples repeat the labels of a recent one, byte for byte.
static void read_pending_labels(struct decoder *decoder)
{
	enum { RECENT = 1024, AHEAD = 8 };
	struct recent_labels {
		struct span fields;
		uint32_t set;
	} recent[RECENT] = {0};
	vec_for_each (batch, &decoder->samples.batches) {
		vec_for_each (labels, &batch->labels) {
			if (&vec_last(&batch->labels) - labels >= AHEAD)
				prefetch(labels[AHEAD].fields.data);
			struct recent_labels *known =
				&recent[hash_bytes(labels->fields.data, labels->fields.len) %
					RECENT];
			if (!span_equal(known->fields, labels->fields))
				*known = (struct recent_labels){
					labels->fields, read_labels(decoder, labels->fields)};
			decoder->profile->samples.items[labels->sample].label_set = known->set;
		}
	}
}

static inline void read_each(struct decoder *decoder, size_t field,
			     void (*read)(struct decoder *decoder, struct span message))
{
	span_vec *messages = &decoder->messages[field];
	for (size_t i = 0; i < messages->len && !decoder->err; i++) {
		prefetch_at(messages->items[i].data, 16 * CACHE_LINE_BYTES);
		read(decoder, messages->items[i]);
	}
	vec_deinit(messages);
}

static struct error *read_all_but_samples(void *context)
{
	struct decoder *decoder = context;
	struct profile *profile = decoder->profile;
	read_strings(decoder);
	read_header(decoder);
	// Growing large arrays step by step costs page faults.
	vec_reserve(&profile->functions, decoder->messages[PROFILE_FUNCTION].len);
	vec_reserve(&profile->locations, decoder->messages[PROFILE_LOCATION].len);
	vec_reserve(&profile->lines, decoder->messages[PROFILE_LOCATION].len * 3 / 2);
	decoder->mappings.expected = decoder->messages[PROFILE_MAPPING].len;
	decoder->functions.expected = decoder->messages[PROFILE_FUNCTION].len;
	decoder->locations.expected = decoder->messages[PROFILE_LOCATION].len;
	read_each(decoder, PROFILE_MAPPING, read_mapping);
	read_each(decoder, PROFILE_FUNCTION, read_function);
	read_each(decoder, PROFILE_LOCATION, read_location);
	return TAKE(decoder->err);
}

static void read_part(void *context, size_t part)
{
	struct decoder *decoder = context;
	if (part == 0)
		decoder->err = memory_try(read_all_but_samples, decoder);
	else
		proto_samples_decode(&decoder->samples, part - 1);
}

static size_t count_threads(struct span input)
{
	enum { BYTES_PER_THREAD = 512 << 10, MAX_THREADS = 8 };
	size_t threads = MIN(input.len / BYTES_PER_THREAD, MAX_THREADS);
	return threads > 1 ? MIN(threads, parallel_cores()) : 1;
}

static void read_batch(void *samples, size_t batch)
{
	proto_samples_decode(samples, batch);
}

// For ids that have gaps or are out of order, as long as a table of them is small.
static bool read_samples_by_table(struct decoder *decoder, struct span input)
{
	enum { IDS_PER_LOCATION = 16 };
	struct profile *profile = decoder->profile;
	uint64_t highest = 0;
	vec_for_each (location, &profile->locations)
		highest = MAX(highest, location->id);
	if (highest / IDS_PER_LOCATION > profile->locations.len)
		return false;
	AUTO_FREE uint32_t *indexes = memory_no_indexes(highest);
	for (uint32_t i = 0; i < profile->locations.len; i++)
		indexes[profile->locations.items[i].id - 1] = i;
	struct proto_samples *samples = &decoder->samples;
	proto_samples_begin(samples, profile, input, (struct location_ids){highest, indexes},
			    profile->sample_types.len);
	parallel_for(samples->batches.len, count_threads(input), read_batch, samples);
	return proto_samples_end(samples);
}

// Nearly all writers count from 1, so the samples are decoded as if, beside the locations.
static void read_body(struct decoder *decoder, struct span input)
{
	size_t location_count = decoder->messages[PROFILE_LOCATION].len;
	proto_samples_begin(&decoder->samples, decoder->profile, input,
			    (struct location_ids){location_count},
			    decoder->messages[PROFILE_SAMPLE_TYPE].len);
	parallel_for(1 + decoder->samples.batches.len, count_threads(input), read_part, decoder);
	if (decoder->err)
		return;
	if (decoder->locations.counted == location_count ? proto_samples_end(&decoder->samples)
							 : read_samples_by_table(decoder, input))
		read_pending_labels(decoder);
	else
		read_samples_plainly(decoder);
}

static struct error *read_proto(struct span input, struct profile *profile, struct diag *diag)
{
	CLEANUP(decoder_deinit) struct decoder decoder = {.profile = profile};
	sort_fields(&decoder, input);
	if (decoder.err)
		return decoder.err;
	read_body(&decoder, input);
	CLEANUP(number_map_deinit) struct number_map holder_index = {0};
	for (size_t i = 0; i < decoder.holder_stacks.len && !decoder.err; i++)
		read_holder_stack(&decoder, decoder.holder_stacks.items[i], &holder_index);
	if (decoder.times.len && !profile->ignores_times && !decoder.err)
		proto_times_read(decoder.times, profile, diag);
	return decoder.err;
}

// Every profile has the bytes 32 00, its empty string, and most start with low bytes too.
static bool looks_binary(struct span input)
{
	for (size_t i = 0; i < input.len; i++)
		if ((uint8_t)input.data[i] < '\b')
			return true;
	return false;
}

// The format has no magic number. It is taken to be one if it starts with well-formed fields of the
// right types, so that a file which was cut off is reported as that.
static bool recognizes_proto(struct span input)
{
	enum { FIELDS_TO_TRY = 8, BYTES_TO_TRY = 4096 };
	struct cursor cur = cursor_over(input);
	size_t known = 0;
	for (struct field field; known < FIELDS_TO_TRY && protobuf_next(&cur, &field);) {
		if (field.number == 0)
			return false;
		if (field.number >= PROFILE_FIELDS_END)
			continue;
		if (field.number != PROFILE_COMMENT &&
		    field.type != (holds_bytes(field.number) ? WIRE_BYTES : WIRE_VARINT))
			return false;
		known++;
	}
	bool is_sound = !cur.fault || (known >= 2 && span_starts_with(span_of(cur.fault), "trunc"));
	return known && is_sound &&
	       looks_binary(span_head(input, MAX(cursor_offset(&cur), BYTES_TO_TRY)));
}

const struct reader proto_reader = {"profile.proto", recognizes_proto, read_proto};
