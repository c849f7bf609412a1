#include "format/jfr/chunk.h"

#include "model/times.h"

enum { HEADER_SIZE = 68, DEEPEST_NESTING = 8 };
// The JDK's metadata is 200 KB, and takes many times its size in memory.
enum { LARGEST_METADATA = 8 << 20 };
// A constant is read anew for each that refers to it. None refers to a stack, which may be larger.
enum { LARGEST_CONSTANT = 16 << 10 };

static const struct jfr_type no_type;

static int64_t take_big_endian(struct cursor *cur)
{
	return (int64_t)__builtin_bswap64(cursor_u64(cur));
}

bool jfr_header_read(struct span input, struct jfr_header *header)
{
	struct cursor cur = cursor_over(input);
	bool has_magic = span_equal(cursor_take(&cur, JFR_MAGIC.len), JFR_MAGIC);
	header->major = __builtin_bswap16(cursor_u16(&cur));
	header->minor = __builtin_bswap16(cursor_u16(&cur));
	header->size = (uint64_t)take_big_endian(&cur);
	take_big_endian(&cur); // The offset of the last checkpoint.
	header->metadata_offset = (uint64_t)take_big_endian(&cur);
	header->start_nanos = take_big_endian(&cur);
	header->duration_nanos = take_big_endian(&cur);
	header->start_ticks = take_big_endian(&cur);
	header->ticks_per_second = take_big_endian(&cur);
	header->is_finished = cursor_u8(&cur) == 0;
	return has_magic && !cur.fault && header->size <= input.len &&
	       header->metadata_offset >= HEADER_SIZE && header->metadata_offset < header->size;
}

void jfr_chunk_deinit(struct jfr_chunk *chunk)
{
	for (size_t i = 0; chunk->pools && i < chunk->metadata.types.len; i++)
		number_map_deinit(&chunk->pools[i]);
	free(chunk->pools);
	jfr_metadata_deinit(&chunk->metadata);
}

struct error *jfr_chunk_error(const struct cursor *cur)
{
	return cur->fault ? error_new("byte %zu: %s", cur->fault_offset, cur->fault) : NULL;
}

int64_t jfr_chunk_nanos(const struct jfr_chunk *chunk, int64_t ticks)
{
	int64_t rate = chunk->header.ticks_per_second;
	__int128_t nanos = rate == 1000000000 ? ticks : (__int128_t)ticks * 1000000000 / rate;
	return (int64_t)MAX(-TIMES_MAX, MIN(nanos, TIMES_MAX));
}

static struct cursor cursor_at(const struct jfr_chunk *chunk, uint64_t offset)
{
	struct cursor cur = chunk->events;
	cur.pos = cur.start;
	cursor_take(&cur, offset);
	return cur;
}

static void read_fields(const struct jfr_chunk *chunk, const struct jfr_type *type,
			struct cursor *cur, unsigned depth, int64_t *values_out);

// Each value takes a byte at least, so the work is bounded by the bytes times the nesting.
static ALWAYS_INLINE int64_t take_value(const struct jfr_chunk *chunk, const struct jfr_type *type,
					bool is_pooled, struct cursor *cur, unsigned depth)
{
	int64_t offset = (int64_t)cursor_offset(cur);
	switch (is_pooled ? JFR_LONG : type->kind) {
	case JFR_LONG:
		return (int64_t)jfr_take_number(cur);
	case JFR_INT:
		return (int32_t)jfr_take_number(cur);
	case JFR_BYTE:
		return cursor_u8(cur);
	case JFR_FLOAT:
		cursor_take(cur, sizeof(float));
		break;
	case JFR_DOUBLE:
		cursor_take(cur, sizeof(double));
		break;
	case JFR_STRING:
		jfr_skip_string(cur);
		break;
	case JFR_RECORD:
		read_fields(chunk, type, cur, depth + 1, NULL);
		break;
	}
	return offset;
}

// Without `values_out` they are skipped.
static void read_fields(const struct jfr_chunk *chunk, const struct jfr_type *type,
			struct cursor *cur, unsigned depth, int64_t *values_out)
{
	if (!type->field_count || depth > DEEPEST_NESTING)
		cursor_fail(cur, "a type has no fields, or holds itself");
	for (uint32_t i = 0; i < type->field_count && !cur->fault; i++) {
		const struct jfr_field *field =
			&chunk->metadata.fields.items[type->first_field + i];
		int64_t value = (int64_t)cursor_offset(cur);
		if (!field->is_array)
			value = take_value(chunk, field->type, field->is_pooled, cur, depth);
		else
			for (size_t left = jfr_take_count(cur); left && !cur->fault; left--)
				take_value(chunk, field->type, field->is_pooled, cur, depth);
		if (values_out)
			values_out[field->name] = value;
	}
}

static struct number_map *pool_of(const struct jfr_chunk *chunk, const struct jfr_type *type)
{
	return &chunk->pools[type - chunk->metadata.types.items];
}

// Of two constants with one key the earlier counts, as it does for the JDK.
static void index_checkpoint(struct jfr_chunk *chunk, struct cursor *cur)
{
	enum { TIME_DURATION_AND_LINK = 3 };
	for (size_t i = 0; i < TIME_DURATION_AND_LINK; i++)
		jfr_take_number(cur);
	cursor_u8(cur); // Why it was written.
	for (size_t pools = jfr_take_count(cur); pools && !cur->fault; pools--) {
		const struct jfr_type *type =
			jfr_metadata_type(&chunk->metadata, jfr_take_number(cur));
		if (!type) {
			cursor_fail(cur, "a constant's type is not in the metadata");
			return;
		}
		for (size_t left = jfr_take_count(cur); left && !cur->fault; left--) {
			uint64_t key = jfr_take_number(cur);
			number_map_intern(pool_of(chunk, type), key, (uint32_t)cursor_offset(cur));
			take_value(chunk, type, false, cur, 0);
		}
	}
}

static struct error *read_metadata(struct jfr_chunk *chunk)
{
	struct cursor cur = cursor_at(chunk, chunk->header.metadata_offset), event;
	uint64_t type;
	if (!jfr_take_event(&cur, &type, &event) || type != JFR_METADATA_EVENT)
		return error_new("the metadata is not where the header says");
	if (cursor_left(&event) > LARGEST_METADATA)
		return error_new("its metadata is larger than %d MB", LARGEST_METADATA >> 20);
	jfr_metadata_read(&chunk->metadata, &event);
	return jfr_chunk_error(&event);
}

struct error *jfr_chunk_open(struct jfr_chunk *chunk, struct span input, struct jfr_header header)
{
	if (header.size >= NO_INDEX)
		return error_new("it is larger than 4 GB");
	if (header.ticks_per_second <= 0 || header.start_nanos < 0 ||
	    header.start_nanos > INT64_MAX - 2 * TIMES_MAX || header.duration_nanos > TIMES_MAX)
		return error_new("the times in its header are impossible");
	chunk->header = header;
	chunk->events = cursor_over(span_head(input, header.size));
	cursor_take(&chunk->events, HEADER_SIZE);
	TRY(read_metadata(chunk));

	chunk->pools = NEW_ARRAY(struct number_map, chunk->metadata.types.len);
	struct cursor cur = chunk->events, event;
	for (uint64_t type; jfr_take_event(&cur, &type, &event);) {
		if (type != JFR_CHECKPOINT_EVENT)
			continue;
		index_checkpoint(chunk, &event);
		TRY(jfr_chunk_error(&event));
	}
	return jfr_chunk_error(&cur);
}

void jfr_record_read(const struct jfr_chunk *chunk, const struct jfr_type *type, struct cursor *cur,
		     struct jfr_record *record_out)
{
	*record_out = (struct jfr_record){type};
	read_fields(chunk, type, cur, 0, record_out->values);
}

// The cursor is empty if the pool lacks the key.
static struct cursor find_constant(const struct jfr_chunk *chunk, const struct jfr_type *type,
				   uint64_t key)
{
	return cursor_at(chunk, number_map_get(pool_of(chunk, type), key));
}

bool jfr_record_follow(const struct jfr_chunk *chunk, const struct jfr_record *record,
		       enum jfr_name name, struct jfr_record *constant_out)
{
	const struct jfr_field *field = record->type->field_by_name[name];
	if (field && field->is_pooled && !field->is_array && field->type->kind == JFR_RECORD) {
		struct cursor cur =
			find_constant(chunk, field->type, (uint64_t)record->values[name]);
		if (name != JFR_STACK)
			cur.end = cur.pos + MIN(cursor_left(&cur), LARGEST_CONSTANT);
		jfr_record_read(chunk, field->type, &cur, constant_out);
		if (!cur.fault)
			return true;
	}
	*constant_out = (struct jfr_record){&no_type};
	return false;
}

static void add_string_field(const struct jfr_chunk *chunk, const struct jfr_field *field,
			     uint64_t value, struct buffer *out)
{
	struct cursor cur = field->is_pooled ? find_constant(chunk, field->type, value)
					     : cursor_at(chunk, value);
	struct cursor reference = cur;
	if (cursor_u8(&reference) == JFR_POOLED)
		cur = find_constant(chunk, field->type, jfr_take_number(&reference));
	jfr_add_string(out, cur);
}

void jfr_record_add_text(const struct jfr_chunk *chunk, const struct jfr_record *record,
			 enum jfr_name name, struct buffer *out)
{
	struct jfr_record inner;
	for (unsigned depth = 0; depth < DEEPEST_NESTING; depth++) {
		const struct jfr_field *field = record->type->field_by_name[name];
		if (field && field->type->kind == JFR_STRING && !field->is_array) {
			add_string_field(chunk, field, (uint64_t)record->values[name], out);
			return;
		}
		struct jfr_record constant;
		if (!jfr_record_follow(chunk, record, name, &constant))
			return;
		inner = constant;
		record = &inner;
		name = inner.type->field_by_name[JFR_VALUE] ? JFR_VALUE : JFR_NAME;
	}
}

struct jfr_array jfr_record_array(const struct jfr_chunk *chunk, const struct jfr_record *record,
				  enum jfr_name name)
{
	const struct jfr_field *field = record->type->field_by_name[name];
	if (!field || !field->is_array || field->is_pooled || field->type->kind != JFR_RECORD)
		return (struct jfr_array){&no_type};
	struct jfr_array array = {field->type, cursor_at(chunk, (uint64_t)record->values[name])};
	array.count = jfr_take_count(&array.items);
	return array;
}
