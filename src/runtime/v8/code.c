#include "runtime/v8/code.h"

#include "base/clock.h"
#include "runtime/v8/exits.h"

enum { INSTRUCTIONS_CODE = 8, INSTRUCTIONS_RELOCATIONS = 16, SAFEPOINT_HEADER_SIZE = 16 };
enum { CODE_ALIGNMENT = 32, KIND_MASK = 15, REGEXP_KIND = 3 };
enum { MAX_CODE_SIZE = 4 << 20, HINT_SPAN = 128 };
enum { WRAPPER_SHARED = 8, WEAK_BIT = 2, MAX_INLINING_DEPTH = 256 };

enum { FIRST_EXIT = 1 }; // In the deoptimization data, after the inlined calls.

struct inlining {
	uint64_t call_position;
	int32_t literal; // The index of the callee, or -1 for the outer function itself.
	int32_t padding;
};

static struct v8_cache_slot *slot_for(struct v8_cache *cache, uint64_t key)
{
	struct v8_cache_slot *slot = &cache->slots[hash_mix(0, key) % V8_CACHE_SLOTS];
	if (slot->key != key)
		*slot = (struct v8_cache_slot){key, 0};
	return slot;
}

static enum v8_code_kind kind_of(const struct v8_layout *layout, uint32_t number)
{
	if (number >= layout->baseline_kind)
		return V8_CODE_BASELINE + MIN(number - layout->baseline_kind, 2);
	return number == REGEXP_KIND ? V8_CODE_REGEXP : V8_CODE_STUB;
}

// Instructions follow a header, which points to the object that describes them, and that points
// back.
static bool read_code(struct v8_objects *objects, uint64_t header, struct v8_code *code_out)
{
	const struct v8_layout *layout = &objects->layout;
	uint64_t value = v8_field(objects, header, INSTRUCTIONS_CODE);
	if (!v8_is_pointer(value))
		return false;
	uint64_t object = v8_object_of_type(objects, value, layout->code_type);
	if (v8_field(objects, object, layout->code_instructions) != header + 1)
		return false;
	*code_out = (struct v8_code){
		.object = object,
		.start = v8_field(objects, object, layout->code_start),
		.size = (uint32_t)v8_field(objects, object, layout->code_size),
		.kind = kind_of(layout, v8_field(objects, object, layout->code_flags) & KIND_MASK),
	};
	return true;
}

static bool holds(const struct v8_code *code, uint64_t address)
{
	return address - code->start < MIN(code->size, MAX_CODE_SIZE);
}

bool v8_code_recall(struct v8_reader *reader, uint64_t address, struct v8_code *code_out)
{
	uint64_t header = slot_for(&reader->hints, address / HINT_SPAN)->value;
	return read_code(&reader->objects, header, code_out) && holds(code_out, address);
}

bool v8_code_search(struct v8_reader *reader, uint64_t address, uint64_t lowest,
		    struct v8_code *code_out)
{
	struct v8_objects *objects = &reader->objects;
	uint64_t header = address - address % CODE_ALIGNMENT - objects->layout.instructions_header;
	for (; header >= lowest && address - header < MAX_CODE_SIZE; header -= CODE_ALIGNMENT) {
		uint64_t map;
		if (objects->bytes_left < CODE_ALIGNMENT ||
		    !heap_read(&objects->heap, header, &map, sizeof(map)))
			return false;
		objects->bytes_left -= CODE_ALIGNMENT;
		if (v8_is_pointer(map) && read_code(objects, header, code_out)) {
			slot_for(&reader->hints, address / HINT_SPAN)->value = header;
			return holds(code_out, address);
		}
	}
	return false;
}

static uint64_t data_of(struct v8_objects *objects, const struct v8_code *code, uint32_t *type_out)
{
	return v8_object(objects, v8_field(objects, code->object, objects->layout.code_data),
			 type_out);
}

static uint64_t unwrap_shared(struct v8_objects *objects, uint64_t value)
{
	uint32_t type, wanted = objects->layout.shared_type;
	uint64_t object = v8_object(objects, value & ~(uint64_t)WEAK_BIT, &type);
	if (type == wanted)
		return object;
	return v8_object_of_type(objects, v8_field(objects, object, WRAPPER_SHARED), wanted);
}

uint64_t v8_code_shared(struct v8_reader *reader, const struct v8_code *code)
{
	struct v8_objects *objects = &reader->objects;
	uint32_t type;
	uint64_t data = data_of(objects, code, &type);
	return unwrap_shared(objects, v8_item(objects, data, objects->layout.deopt_shared));
}

uint64_t v8_code_bytecode(struct v8_reader *reader, const struct v8_code *code)
{
	struct v8_objects *objects = &reader->objects;
	return v8_bytecode_in(objects, v8_field(objects, code->object, objects->layout.code_data));
}

// A debugger runs a copy of the bytecode, which has the same positions.
static bool is_owner(struct v8_objects *objects, uint64_t shared, uint64_t bytecode)
{
	uint64_t own = v8_bytecode_of(objects, shared), at = objects->layout.bytecode_positions;
	if (own == bytecode || !own)
		return own != 0;
	return v8_field(objects, own, V8_ARRAY_LENGTH) ==
		       v8_field(objects, bytecode, V8_ARRAY_LENGTH) &&
	       v8_field(objects, own, at) == v8_field(objects, bytecode, at);
}

// Closures are young and soon move, while what they share seldom does.
uint64_t v8_code_find_shared(struct v8_reader *reader, uint64_t bytecode, uint64_t closure)
{
	struct v8_objects *objects = &reader->objects;
	struct v8_cache_slot *hint = slot_for(&reader->hints, bytecode);
	uint64_t shared = v8_object_of_type(objects, hint->value + 1, objects->layout.shared_type);
	if (!shared || v8_bytecode_of(objects, shared) != bytecode)
		shared = v8_shared_of(objects, closure);
	hint->value = is_owner(objects, shared, bytecode) ? shared : 0;
	return hint->value;
}

static bool find_position(struct v8_objects *objects, uint64_t table, int64_t offset,
			  struct v8_position *position_out)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	if (!v8_read_byte_array(objects, table, &bytes))
		return false;
	*position_out = v8_position_at(buffer_span(&bytes), offset);
	return true;
}

// A slot holds a frame plus one, which makes 0 of NO_INDEX.
static struct v8_cache_slot *frame_slot(struct v8_reader *reader, uint64_t identity, uint64_t place)
{
	return slot_for(&reader->frames, hash_mix(identity, place));
}

static void note_owner(struct v8_reader *reader, uint64_t address, uint64_t identity)
{
	struct v8_cache_slot *slot = slot_for(&reader->owners, address);
	if (slot->value && slot->value != identity)
		reader->reuse_seen_at = clock_monotonic();
	slot->value = identity;
}

uint32_t v8_code_interpreted_frame(struct v8_reader *reader, uint64_t shared, int64_t offset)
{
	struct v8_objects *objects = &reader->objects;
	uint64_t identity = v8_function_identity(objects, shared);
	uint64_t bytecode = v8_bytecode_of(objects, shared);
	uint64_t table = v8_field(objects, bytecode, objects->layout.bytecode_positions);
	struct v8_cache_slot *slot =
		frame_slot(reader, hash_mix(identity, table), (uint64_t)offset);
	if (bytecode)
		note_owner(reader, bytecode, identity);
	struct v8_position position;
	if (identity && !slot->value && find_position(objects, table, offset, &position))
		slot->value = 1 + v8_functions_frame(&reader->functions, objects, shared,
						     position.offset, NO_INDEX);
	return (uint32_t)slot->value - 1;
}

static uint32_t read_baseline_frame(struct v8_reader *reader, const struct v8_code *code,
				    uint64_t address, uint64_t shared)
{
	struct v8_objects *objects = &reader->objects;
	const struct v8_layout *layout = &objects->layout;
	CLEANUP(buffer_deinit) struct buffer table = {0};
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	uint64_t bytecode = v8_code_bytecode(reader, code);
	if (!v8_read_byte_array(objects, v8_field(objects, code->object, layout->code_positions),
				&table) ||
	    !v8_read_bytes(objects, bytecode + layout->bytecode_data,
			   v8_field(objects, bytecode, V8_ARRAY_LENGTH) >> 32, &bytes))
		return NO_INDEX;
	int64_t offset = v8_baseline_bytecode_offset(buffer_span(&table), buffer_span(&bytes),
						     layout->bytecode_sizes, address - code->start);
	return v8_code_interpreted_frame(reader, shared, offset);
}

uint32_t v8_code_baseline_frame(struct v8_reader *reader, const struct v8_code *code,
				uint64_t address, uint64_t closure)
{
	uint64_t shared = v8_code_find_shared(reader, v8_code_bytecode(reader, code), closure);
	uint64_t identity = v8_function_identity(&reader->objects, shared);
	if (!identity)
		return NO_INDEX;
	uint64_t place = hash_mix(hash_mix(0, code->start), address);
	uint32_t frame = (uint32_t)frame_slot(reader, identity, place)->value - 1;
	if (frame == NO_INDEX) {
		frame = read_baseline_frame(reader, code, address, shared);
		frame_slot(reader, identity, place)->value = frame + 1;
	}
	return frame;
}

static bool find_exit_position(struct v8_objects *objects, const struct v8_code *code,
			       uint64_t exit, struct v8_position *position_out)
{
	const struct v8_layout *layout = &objects->layout;
	uint64_t table = layout->code_relocations
				 ? v8_field(objects, code->object, layout->code_relocations)
				 : v8_field(objects, code->start - layout->instructions_header,
					    INSTRUCTIONS_RELOCATIONS);
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	if (!v8_read_byte_array(objects, table, &bytes))
		return false;
	*position_out = v8_exit_position(buffer_span(&bytes), exit);
	return true;
}

static bool find_maglev_position(struct v8_objects *objects, const struct v8_code *code,
				 uint64_t first_exit, uint64_t offset,
				 struct v8_position *position_out)
{
	const struct v8_layout *layout = &objects->layout;
	// The size of the tables that follow the instructions comes after the size of those.
	uint64_t tables_size = v8_field(objects, code->object, layout->code_size) >> 32;
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	if (first_exit > code->size ||
	    !v8_read_bytes(objects, code->start, code->size + tables_size, &bytes))
		return false;
	struct v8_exit_sources sources = {
		.code = span_head(buffer_span(&bytes), first_exit),
		.exits_size = code->size - first_exit,
		.safepoints = span_skip(buffer_span(&bytes), code->size + layout->safepoint_count),
		.header_size = SAFEPOINT_HEADER_SIZE - layout->safepoint_count,
	};
	return find_exit_position(objects, code, v8_exit_near(&sources, offset), position_out);
}

static uint32_t read_inlined_frames(struct v8_reader *reader, uint64_t data,
				    struct v8_position position)
{
	struct v8_objects *objects = &reader->objects;
	const struct v8_layout *layout = &objects->layout;
	uint32_t type;
	uint64_t literals =
		v8_object(objects, v8_item(objects, data, layout->deopt_literals), &type);
	uint64_t outer = unwrap_shared(objects, v8_item(objects, data, layout->deopt_shared));
	CLEANUP(buffer_deinit) struct buffer inlinings = {0};
	if (!v8_read_byte_array(objects, v8_item(objects, data, layout->deopt_inlinings),
				&inlinings))
		return NO_INDEX;

	struct {
		uint64_t shared;
		int32_t offset;
	} calls[MAX_INLINING_DEPTH];
	size_t depth = 0;
	for (struct inlining inlining; position.inlining >= 0; depth++) {
		size_t index = (size_t)position.inlining;
		if (depth == MAX_INLINING_DEPTH || index >= inlinings.len / sizeof(inlining))
			return NO_INDEX;
		memcpy(&inlining, inlinings.data + index * sizeof(inlining), sizeof(inlining));
		uint64_t callee = v8_item(objects, literals, (uint32_t)inlining.literal);
		calls[depth].shared = inlining.literal < 0 ? outer : unwrap_shared(objects, callee);
		calls[depth].offset = position.offset;
		position = v8_position_unpack(inlining.call_position);
	}
	uint32_t frame =
		v8_functions_frame(&reader->functions, objects, outer, position.offset, NO_INDEX);
	while (depth-- > 0 && frame != NO_INDEX)
		frame = v8_functions_frame(&reader->functions, objects, calls[depth].shared,
					   calls[depth].offset, frame);
	return frame;
}

static uint32_t read_optimized_frame(struct v8_reader *reader, const struct v8_code *code,
				     uint64_t data, uint64_t offset, bool is_caller)
{
	struct v8_objects *objects = &reader->objects;
	const struct v8_layout *layout = &objects->layout;
	uint64_t first_exit = v8_item(objects, data, layout->deopt_inlinings + FIRST_EXIT) >> 32;
	uint64_t table = v8_field(objects, code->object, layout->code_positions);
	struct v8_position position;
	bool is_found;
	if (offset + is_caller >= first_exit)
		is_found = find_exit_position(
			objects, code, (offset + is_caller - first_exit) / V8_EXIT_SIZE, &position);
	else if (code->kind == V8_CODE_MAGLEV)
		is_found = find_maglev_position(objects, code, first_exit, offset, &position);
	else
		is_found = find_position(objects, table, (int64_t)offset, &position);
	return is_found ? read_inlined_frames(reader, data, position) : NO_INDEX;
}

uint32_t v8_code_optimized_frame(struct v8_reader *reader, const struct v8_code *code,
				 uint64_t address, bool is_caller)
{
	struct v8_objects *objects = &reader->objects;
	uint32_t type;
	uint64_t data = data_of(objects, code, &type), offset = address - code->start;
	// An isolate numbers its compilations.
	uint64_t identity = hash_mix(hash_mix(hash_mix(0, code->object), data),
				     v8_item(objects, data, objects->layout.deopt_id));
	note_owner(reader, address - address % CODE_ALIGNMENT, identity);
	struct v8_cache_slot *slot = frame_slot(reader, identity, 2 * offset + is_caller);
	if (!slot->value)
		slot->value = 1 + read_optimized_frame(reader, code, data, offset, is_caller);
	return (uint32_t)slot->value - 1;
}
