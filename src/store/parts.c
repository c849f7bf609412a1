#include "store/parts.h"

#include "codec/protobuf.h"

// Field numbers. One is never reused, and fields are written in a fixed order: ids depend on both.
enum { FRAME_MAPPING = 1, FRAME_ADDRESS, FRAME_IS_FOLDED, FRAME_LINE };
enum { LINE_NAME = 1, LINE_SYSTEM_NAME, LINE_FILE, LINE_START, LINE_NUMBER, LINE_COLUMN };
enum { LABELS_LABEL = 1 };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT };
enum {
	HEADER_MAPPING = 1,
	HEADER_PERIOD_TYPE,
	HEADER_PERIOD_UNIT,
	HEADER_PERIOD,
	HEADER_DROP_FRAMES,
	HEADER_KEEP_FRAMES,
	HEADER_DOC_URL,
	HEADER_COMMENT,
};
enum { MAP_START = 1, MAP_LIMIT, MAP_OFFSET, MAP_FILE, MAP_BUILD_ID, MAP_FLAGS };
enum { HAS_FUNCTIONS = 1, HAS_FILENAMES = 2, HAS_LINE_NUMBERS = 4, HAS_INLINE_FRAMES = 8 };

enum { PAGE_BYTES = 4096 };

uint64_t parts_key(struct span bytes)
{
	uint64_t hash = hash_bytes(bytes.data, bytes.len);
	return hash ? hash : 1;
}

static void add_text(struct buffer *out, unsigned number, const struct profile *profile, str_id id)
{
	if (id)
		protobuf_add_bytes(out, number, profile_text(profile, id));
}

// It tells mappings apart as transform/merge/merge.c does, but must stay as it is whatever that
// does.
uint64_t parts_mapping_key(const struct profile *profile, const struct mapping *mapping)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	protobuf_add_varint(&bytes,
			    (mapping->limit - mapping->start + PAGE_BYTES - 1) / PAGE_BYTES);
	protobuf_add_varint(&bytes, mapping->offset);
	buffer_add(&bytes,
		   profile_text(profile, mapping->build_id ? mapping->build_id : mapping->file));
	return parts_key(buffer_span(&bytes));
}

// Turns what was added since `start` into a field. That saves a buffer for each nested message.
static void enclose(struct buffer *out, size_t start, unsigned number)
{
	char head[2 * MAX_VARINT_BYTES];
	size_t len = out->len - start;
	char *end = protobuf_put_varint(protobuf_put_varint(head, number << 3 | WIRE_BYTES), len);
	size_t head_len = (size_t)(end - head);
	buffer_reserve(out, head_len);
	memmove(out->data + start + head_len, out->data + start, len);
	memcpy(out->data + start, head, head_len);
	out->len += head_len;
}

void parts_write_frame(const struct profile *profile, const struct location *location,
		       const uint64_t *mapping_keys, struct buffer *out)
{
	uint64_t address = location->address;
	if (location->mapping != NO_INDEX) {
		protobuf_add_number(out, FRAME_MAPPING, mapping_keys[location->mapping]);
		address -= profile->mappings.items[location->mapping].start;
	}
	protobuf_add_number(out, FRAME_ADDRESS, address);
	protobuf_add_number(out, FRAME_IS_FOLDED, location->is_folded);
	for (size_t i = 0; i < location->line_count; i++) {
		const struct line *line = &profile_lines(profile, location)[i];
		const struct function *function = &profile->functions.items[line->function];
		size_t start = out->len;
		add_text(out, LINE_NAME, profile, function->name);
		if (function->system_name != function->name)
			protobuf_add_bytes(out, LINE_SYSTEM_NAME,
					   profile_text(profile, function->system_name));
		add_text(out, LINE_FILE, profile, function->file);
		protobuf_add_number(out, LINE_START, (uint64_t)function->start_line);
		protobuf_add_number(out, LINE_NUMBER, (uint64_t)line->number);
		protobuf_add_number(out, LINE_COLUMN, (uint64_t)line->column);
		enclose(out, start, FRAME_LINE);
	}
}

void parts_write_labels(const struct profile *profile, uint32_t label_set, struct buffer *out)
{
	struct label_list labels = labels_of(profile, label_set);
	vec_for_each (label, &labels) {
		size_t start = out->len;
		add_text(out, LABEL_KEY, profile, label->key);
		add_text(out, LABEL_TEXT, profile, label->text);
		protobuf_add_number(out, LABEL_NUMBER, (uint64_t)label->number);
		add_text(out, LABEL_UNIT, profile, label->unit);
		enclose(out, start, LABELS_LABEL);
	}
}

void parts_write_header(const struct profile *profile, struct buffer *out)
{
	vec_for_each (mapping, &profile->mappings) {
		size_t start = out->len;
		protobuf_add_number(out, MAP_START, mapping->start);
		protobuf_add_number(out, MAP_LIMIT, mapping->limit);
		protobuf_add_number(out, MAP_OFFSET, mapping->offset);
		add_text(out, MAP_FILE, profile, mapping->file);
		add_text(out, MAP_BUILD_ID, profile, mapping->build_id);
		protobuf_add_number(out, MAP_FLAGS,
				    mapping->has_functions * HAS_FUNCTIONS |
					    mapping->has_filenames * HAS_FILENAMES |
					    mapping->has_line_numbers * HAS_LINE_NUMBERS |
					    mapping->has_inline_frames * HAS_INLINE_FRAMES);
		enclose(out, start, HEADER_MAPPING);
	}
	add_text(out, HEADER_PERIOD_TYPE, profile, profile->period_type.type);
	add_text(out, HEADER_PERIOD_UNIT, profile, profile->period_type.unit);
	protobuf_add_number(out, HEADER_PERIOD, (uint64_t)profile->period);
	add_text(out, HEADER_DROP_FRAMES, profile, profile->drop_frames);
	add_text(out, HEADER_KEEP_FRAMES, profile, profile->keep_frames);
	add_text(out, HEADER_DOC_URL, profile, profile->doc_url);
	vec_for_each (comment, &profile->comments)
		protobuf_add_bytes(out, HEADER_COMMENT, profile_text(profile, *comment));
}

enum { MAX_FIELD = HEADER_COMMENT };

// The last value of each field of a message. Fields that a later release adds are skipped.
struct message {
	uint64_t numbers[MAX_FIELD + 1];
	struct span texts[MAX_FIELD + 1]; // With NULL data if it is absent.
};

static bool read_message(struct span bytes, struct message *message)
{
	*message = (struct message){0};
	struct cursor cur = cursor_over(bytes);
	for (struct field field; protobuf_next(&cur, &field);)
		if (field.number <= MAX_FIELD) {
			message->numbers[field.number] = field.value;
			message->texts[field.number] = field.bytes;
		}
	return !cur.fault;
}

static bool next_repeated(struct cursor *cur, unsigned number, struct span *bytes_out)
{
	for (struct field field; protobuf_next(cur, &field);)
		if (field.number == number) {
			*bytes_out = protobuf_bytes(cur, &field);
			return true;
		}
	return false;
}

static bool next_message(struct cursor *cur, unsigned number, struct message *message)
{
	struct span bytes;
	if (!next_repeated(cur, number, &bytes))
		return false;
	if (!read_message(bytes, message))
		cursor_fail(cur, "a message is damaged");
	return true;
}

static str_id text_of(struct profile *profile, const struct message *message, unsigned number)
{
	return message->texts[number].len ? profile_intern(profile, message->texts[number]) : 0;
}

bool parts_read_frame(struct span bytes, struct builder *builder, struct stored_frame *frame)
{
	struct message message;
	read_message(bytes, &message);
	frame->mapping_key = message.numbers[FRAME_MAPPING];
	frame->address = message.numbers[FRAME_ADDRESS];
	frame->is_folded = message.numbers[FRAME_IS_FOLDED];
	frame->lines.len = 0;

	struct profile *profile = builder->profile;
	struct cursor cur = cursor_over(bytes);
	while (next_message(&cur, FRAME_LINE, &message)) {
		struct function function = {.name = text_of(profile, &message, LINE_NAME)};
		function.system_name = message.texts[LINE_SYSTEM_NAME].data
					       ? text_of(profile, &message, LINE_SYSTEM_NAME)
					       : function.name;
		function.file = text_of(profile, &message, LINE_FILE);
		function.start_line = (int64_t)message.numbers[LINE_START];
		vec_push(&frame->lines, {builder_function(builder, function),
					 (int64_t)message.numbers[LINE_NUMBER],
					 (int64_t)message.numbers[LINE_COLUMN]});
	}
	return !cur.fault;
}

bool parts_read_labels(struct span bytes, struct profile *profile, label_vec *labels)
{
	struct cursor cur = cursor_over(bytes);
	for (struct message message; next_message(&cur, LABELS_LABEL, &message);) {
		struct label label = {.number = (int64_t)message.numbers[LABEL_NUMBER]};
		label.key = text_of(profile, &message, LABEL_KEY);
		label.text = text_of(profile, &message, LABEL_TEXT);
		label.unit = text_of(profile, &message, LABEL_UNIT);
		vec_push(labels, label);
	}
	return !cur.fault;
}

static struct mapping mapping_from(struct profile *profile, const struct message *message)
{
	uint64_t flags = message->numbers[MAP_FLAGS];
	struct mapping mapping = {
		.start = message->numbers[MAP_START],
		.limit = message->numbers[MAP_LIMIT],
		.offset = message->numbers[MAP_OFFSET],
		.has_functions = flags & HAS_FUNCTIONS,
		.has_filenames = flags & HAS_FILENAMES,
		.has_line_numbers = flags & HAS_LINE_NUMBERS,
		.has_inline_frames = flags & HAS_INLINE_FRAMES,
	};
	mapping.file = text_of(profile, message, MAP_FILE);
	mapping.build_id = text_of(profile, message, MAP_BUILD_ID);
	return mapping;
}

bool parts_read_header(struct span bytes, struct profile *profile)
{
	struct message message;
	read_message(bytes, &message);
	profile->period_type.type = text_of(profile, &message, HEADER_PERIOD_TYPE);
	profile->period_type.unit = text_of(profile, &message, HEADER_PERIOD_UNIT);
	profile->period = (int64_t)message.numbers[HEADER_PERIOD];
	profile->drop_frames = text_of(profile, &message, HEADER_DROP_FRAMES);
	profile->keep_frames = text_of(profile, &message, HEADER_KEEP_FRAMES);
	profile->doc_url = text_of(profile, &message, HEADER_DOC_URL);

	struct cursor comments = cursor_over(bytes), mappings = comments;
	for (struct span comment; next_repeated(&comments, HEADER_COMMENT, &comment);)
		vec_push(&profile->comments, profile_intern(profile, comment));
	while (next_message(&mappings, HEADER_MAPPING, &message))
		profile_add_mapping(profile, mapping_from(profile, &message));
	return !comments.fault && !mappings.fault;
}
