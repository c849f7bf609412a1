#include "codec/compression.h"
#include "codec/packed_ids.h"
#include "codec/protobuf.h"
#include "format/pprof/proto.h"
#include "format/pprof/proto_fields.h"
#include "format/pprof/proto_times.h"
#include "model/holder_stacks.h"

// So many frames and samples take about a megabyte.
enum { PIECE_ITEMS = 400000 };

// The file is made in pieces, each a run of samples. The last also has all that follows those.
// Only it numbers more strings, so several threads can make a piece each.
struct encoder {
	const struct profile *profile;
	struct buffer *out;
	struct buffer message, part; // Scratch, for a field of the profile and a field of that.
	uint32_t *string_numbers;    // By str_id; NO_INDEX until first used.
	index_vec used_strings;

	struct buffer sample_types, labels; // Encoded.
	struct encoded_set {
		size_t first, len; // In `labels`.
	} * label_sets;
	uint64_t *location_ids;
	u64_vec piece_ends;
};

static uint32_t number_string(struct encoder *encoder, str_id id)
{
	if (encoder->string_numbers[id] == NO_INDEX) {
		encoder->string_numbers[id] = (uint32_t)encoder->used_strings.len;
		vec_push(&encoder->used_strings, id);
	}
	return encoder->string_numbers[id];
}

static void add_string(struct encoder *encoder, struct buffer *out, unsigned field, str_id id)
{
	protobuf_add_number(out, field, number_string(encoder, id));
}

static void write_value_type(struct encoder *encoder, unsigned field, struct value_type type)
{
	add_string(encoder, &encoder->message, VALUE_TYPE_TYPE, type.type);
	add_string(encoder, &encoder->message, VALUE_TYPE_UNIT, type.unit);
	protobuf_add_message(encoder->out, field, &encoder->message);
}

static struct encoded_set encode_labels(struct encoder *encoder, uint32_t set)
{
	struct buffer *part = &encoder->part;
	size_t first = encoder->labels.len;
	struct label_list labels = labels_of(encoder->profile, set);
	vec_for_each (label, &labels) {
		add_string(encoder, part, LABEL_KEY, label->key);
		add_string(encoder, part, LABEL_TEXT, label->text);
		protobuf_add_number(part, LABEL_NUMBER, (uint64_t)label->number);
		add_string(encoder, part, LABEL_UNIT, label->unit);
		protobuf_add_message(&encoder->labels, SAMPLE_LABEL, part);
	}
	return (struct encoded_set){first, encoder->labels.len - first};
}

static void encode_stack(const struct encoder *encoder, const struct sample *sample,
			 struct buffer *out)
{
	const uint32_t *stack = profile_stack(encoder->profile, sample);
	const uint64_t *ids = encoder->location_ids;
	size_t depth = sample->depth;
	char *at = buffer_reserve(out, depth * MAX_VARINT_BYTES + PACKED_IDS_SLACK);
	if (ids)
		for (size_t i = 0; i < depth; i++)
			at = protobuf_put_id(at, ids[stack[i]]);
	else
		at = packed_ids_encode(cpu_level(), stack, depth, at);
	out->len = (size_t)(at - out->data);
}

static void write_samples(const struct encoder *encoder, size_t first, size_t end,
			  struct buffer *out)
{
	const struct profile *profile = encoder->profile;
	CLEANUP(buffer_deinit) struct buffer message = {0};
	CLEANUP(buffer_deinit) struct buffer part = {0};
	for (size_t index = first; index < end; index++) {
		const struct sample *sample = &profile->samples.items[index];
		profile_prefetch_beyond(profile, index);
		encode_stack(encoder, sample, &part);
		if (sample->depth)
			protobuf_add_message(&message, SAMPLE_LOCATION, &part);

		for (size_t i = 0; i < profile->sample_types.len; i++)
			protobuf_add_varint(&part, (uint64_t)profile_values(profile, index)[i]);
		protobuf_add_message(&message, SAMPLE_VALUE, &part);

		struct encoded_set set = encoder->label_sets[sample->label_set];
		if (set.len)
			buffer_add(&message,
				   (struct span){encoder->labels.data + set.first, set.len});
		protobuf_add_message(out, PROFILE_SAMPLE, &message);
	}
}

// A compact table of the locations' ids, or NULL if they simply count from 1 and are small.
static uint64_t *list_location_ids(const struct profile *profile)
{
	size_t count = profile->locations.len, counted = 0;
	while (counted < count && profile->locations.items[counted].id == counted + 1)
		counted++;
	if (counted == count && count <= PACKED_IDS_MAX)
		return NULL;
	uint64_t *ids = NEW_ARRAY(uint64_t, count);
	for (size_t i = 0; i < count; i++)
		ids[i] = profile->locations.items[i].id;
	return ids;
}

static void write_mapping(struct encoder *encoder, const struct mapping *mapping)
{
	struct buffer *message = &encoder->message;
	protobuf_add_number(message, MAPPING_ID, mapping->id);
	protobuf_add_number(message, MAPPING_START, mapping->start);
	protobuf_add_number(message, MAPPING_LIMIT, mapping->limit);
	protobuf_add_number(message, MAPPING_OFFSET, mapping->offset);
	add_string(encoder, message, MAPPING_FILE, mapping->file);
	add_string(encoder, message, MAPPING_BUILD_ID, mapping->build_id);
	protobuf_add_number(message, MAPPING_HAS_FUNCTIONS, mapping->has_functions);
	protobuf_add_number(message, MAPPING_HAS_FILENAMES, mapping->has_filenames);
	protobuf_add_number(message, MAPPING_HAS_LINE_NUMBERS, mapping->has_line_numbers);
	protobuf_add_number(message, MAPPING_HAS_INLINE_FRAMES, mapping->has_inline_frames);
	protobuf_add_message(encoder->out, PROFILE_MAPPING, message);
}

static void write_location(struct encoder *encoder, const struct location *location)
{
	const struct profile *profile = encoder->profile;
	struct buffer *message = &encoder->message, *part = &encoder->part;
	protobuf_add_number(message, LOCATION_ID, location->id);
	if (location->mapping != NO_INDEX)
		protobuf_add_number(message, LOCATION_MAPPING,
				    profile->mappings.items[location->mapping].id);
	protobuf_add_number(message, LOCATION_ADDRESS, location->address);
	for (size_t i = 0; i < location->line_count; i++) {
		const struct line *line = &profile_lines(profile, location)[i];
		protobuf_add_number(part, LINE_FUNCTION,
				    profile->functions.items[line->function].id);
		protobuf_add_number(part, LINE_NUMBER, (uint64_t)line->number);
		protobuf_add_number(part, LINE_COLUMN, (uint64_t)line->column);
		protobuf_add_message(message, LOCATION_LINE, part);
	}
	protobuf_add_number(message, LOCATION_IS_FOLDED, location->is_folded);
	protobuf_add_message(encoder->out, PROFILE_LOCATION, message);
}

static void write_function(struct encoder *encoder, const struct function *function)
{
	struct buffer *message = &encoder->message;
	protobuf_add_number(message, FUNCTION_ID, function->id);
	add_string(encoder, message, FUNCTION_NAME, function->name);
	add_string(encoder, message, FUNCTION_SYSTEM_NAME, function->system_name);
	add_string(encoder, message, FUNCTION_FILE, function->file);
	protobuf_add_number(message, FUNCTION_START_LINE, (uint64_t)function->start_line);
	protobuf_add_message(encoder->out, PROFILE_FUNCTION, message);
}

static void write_holder_stack(struct encoder *encoder, const struct holder_stack *stack)
{
	const struct profile *profile = encoder->profile;
	protobuf_add_number(&encoder->message, HOLDER_STACK_KEY, (uint64_t)stack->key);
	const uint32_t *frames = holder_stacks_frames(profile, stack);
	for (size_t i = 0; i < stack->depth; i++)
		protobuf_add_varint(&encoder->part, profile->locations.items[frames[i]].id);
	protobuf_add_message(&encoder->message, HOLDER_STACK_LOCATION, &encoder->part);
	protobuf_add_message(encoder->out, PROFILE_HOLDER_STACK, &encoder->message);
}

static void write_header(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	struct buffer *out = encoder->out;
	add_string(encoder, out, PROFILE_DROP_FRAMES, profile->drop_frames);
	add_string(encoder, out, PROFILE_KEEP_FRAMES, profile->keep_frames);
	protobuf_add_number(out, PROFILE_TIME, (uint64_t)profile->time_nanos);
	protobuf_add_number(out, PROFILE_DURATION, (uint64_t)profile->duration_nanos);
	if (profile->period_type.type || profile->period_type.unit)
		write_value_type(encoder, PROFILE_PERIOD_TYPE, profile->period_type);
	protobuf_add_number(out, PROFILE_PERIOD, (uint64_t)profile->period);
	vec_for_each (comment, &profile->comments)
		protobuf_add_varint(&encoder->message, number_string(encoder, *comment));
	if (profile->comments.len)
		protobuf_add_message(out, PROFILE_COMMENT, &encoder->message);
	add_string(encoder, out, PROFILE_DEFAULT_SAMPLE_TYPE, profile->default_sample_type);
	add_string(encoder, out, PROFILE_DOC_URL, profile->doc_url);
}

static void write_all_but_samples(struct encoder *encoder, struct buffer *out)
{
	const struct profile *profile = encoder->profile;
	encoder->out = out;
	vec_for_each (mapping, &profile->mappings)
		write_mapping(encoder, mapping);
	vec_for_each (location, &profile->locations)
		write_location(encoder, location);
	vec_for_each (function, &profile->functions)
		write_function(encoder, function);
	write_header(encoder);
	vec_for_each (id, &encoder->used_strings)
		protobuf_add_bytes(out, PROFILE_STRING, profile_text(profile, *id));
	vec_for_each (stack, &profile->holder_stacks)
		write_holder_stack(encoder, stack);
	proto_times_write(profile, out);
}

static void encoder_init(struct encoder *encoder, const struct profile *profile)
{
	*encoder = (struct encoder){
		.profile = profile,
		.out = &encoder->sample_types,
		.string_numbers = memory_no_indexes(strtab_count(profile->strings)),
		.label_sets = NEW_ARRAY(struct encoded_set, profile->label_sets.len + 1),
		.location_ids = list_location_ids(profile),
	};
	number_string(encoder, 0);
	vec_for_each (type, &profile->sample_types)
		write_value_type(encoder, PROFILE_SAMPLE_TYPE, *type);

	size_t items = 0;
	vec_for_each (sample, &profile->samples) {
		struct encoded_set *set = &encoder->label_sets[sample->label_set];
		if (sample->label_set && !set->len)
			*set = encode_labels(encoder, sample->label_set);
		if ((items += sample->depth + 1 + set->len / 2) > PIECE_ITEMS) {
			vec_push(&encoder->piece_ends, (size_t)(sample - profile->samples.items));
			items = 0;
		}
	}
	vec_push(&encoder->piece_ends, profile->samples.len);
}

static void encoder_deinit(struct encoder *encoder)
{
	buffer_deinit(&encoder->message);
	buffer_deinit(&encoder->part);
	free(encoder->string_numbers);
	vec_deinit(&encoder->used_strings);
	buffer_deinit(&encoder->sample_types);
	buffer_deinit(&encoder->labels);
	free(encoder->label_sets);
	free(encoder->location_ids);
	vec_deinit(&encoder->piece_ends);
}

static struct span write_piece(void *context, size_t piece, struct buffer *out)
{
	struct encoder *encoder = context;
	const uint64_t *ends = encoder->piece_ends.items;
	if (piece == 0)
		buffer_add(out, buffer_span(&encoder->sample_types));
	write_samples(encoder, piece ? ends[piece - 1] : 0, ends[piece], out);
	if (piece + 1 == encoder->piece_ends.len)
		write_all_but_samples(encoder, out);
	return buffer_span(out);
}

void proto_write(const struct profile *profile, struct buffer *out)
{
	CLEANUP(encoder_deinit) struct encoder encoder = {0};
	encoder_init(&encoder, profile);
	for (size_t i = 0; i < encoder.piece_ends.len; i++)
		write_piece(&encoder, i, out);
}

void proto_write_gzip(const struct profile *profile, struct buffer *out)
{
	CLEANUP(encoder_deinit) struct encoder encoder = {0};
	encoder_init(&encoder, profile);
	compression_add_gzip_pieces(
		out, (struct gzip_source){encoder.piece_ends.len, write_piece, &encoder});
}
