#include "codec/compression.h"
#include "codec/protobuf.h"
#include "format/pprof/proto.h"
#include "format/pprof/proto_fields.h"
#include "format/pprof/proto_times.h"
#include "model/holder_stacks.h"

struct encoder {
	const struct profile *profile;
	struct buffer *out;
	struct buffer message, part; // Scratch, for a field of the profile and a field of that.
	uint32_t *string_numbers;    // By str_id; NO_INDEX until first used.
	index_vec used_strings;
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

static void write_sample(struct encoder *encoder, size_t index, const uint64_t *location_ids)
{
	const struct profile *profile = encoder->profile;
	const struct sample *sample = &profile->samples.items[index];
	struct buffer *message = &encoder->message, *part = &encoder->part;

	const uint32_t *stack = profile_stack(profile, sample);
	char *end = buffer_reserve(part, (size_t)sample->depth * MAX_VARINT_BYTES);
	for (size_t i = 0, depth = sample->depth; i < depth; i++)
		end = protobuf_put_id(end, location_ids ? location_ids[stack[i]] : stack[i] + 1U);
	part->len = (size_t)(end - part->data);
	if (sample->depth)
		protobuf_add_message(message, SAMPLE_LOCATION, part);

	for (size_t i = 0; i < profile->sample_types.len; i++)
		protobuf_add_varint(part, (uint64_t)profile_values(profile, index)[i]);
	protobuf_add_message(message, SAMPLE_VALUE, part);

	struct label_list labels = labels_of(profile, sample->label_set);
	vec_for_each (label, &labels) {
		add_string(encoder, part, LABEL_KEY, label->key);
		add_string(encoder, part, LABEL_TEXT, label->text);
		protobuf_add_number(part, LABEL_NUMBER, (uint64_t)label->number);
		add_string(encoder, part, LABEL_UNIT, label->unit);
		protobuf_add_message(message, SAMPLE_LABEL, part);
	}
	protobuf_add_message(encoder->out, PROFILE_SAMPLE, message);
}

// A compact table of the locations' ids, or NULL if they simply count from 1.
static uint64_t *list_location_ids(const struct profile *profile)
{
	size_t count = profile->locations.len, counted = 0;
	while (counted < count && profile->locations.items[counted].id == counted + 1)
		counted++;
	if (counted == count)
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

void proto_write(const struct profile *profile, struct buffer *out)
{
	struct encoder encoder = {.profile = profile, .out = out};
	encoder.string_numbers = memory_no_indexes(strtab_count(profile->strings));
	number_string(&encoder, 0);

	vec_for_each (type, &profile->sample_types)
		write_value_type(&encoder, PROFILE_SAMPLE_TYPE, *type);
	AUTO_FREE uint64_t *location_ids = list_location_ids(profile);
	for (size_t i = 0; i < profile->samples.len; i++)
		write_sample(&encoder, i, location_ids);
	vec_for_each (mapping, &profile->mappings)
		write_mapping(&encoder, mapping);
	vec_for_each (location, &profile->locations)
		write_location(&encoder, location);
	vec_for_each (function, &profile->functions)
		write_function(&encoder, function);
	write_header(&encoder);
	vec_for_each (id, &encoder.used_strings)
		protobuf_add_bytes(out, PROFILE_STRING, profile_text(profile, *id));
	vec_for_each (stack, &profile->holder_stacks)
		write_holder_stack(&encoder, stack);
	proto_times_write(profile, out);

	buffer_deinit(&encoder.message);
	buffer_deinit(&encoder.part);
	free(encoder.string_numbers);
	vec_deinit(&encoder.used_strings);
}

void proto_write_gzip(const struct profile *profile, struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer plain = {0};
	proto_write(profile, &plain);
	compression_add_gzip(out, buffer_span(&plain));
}
