#include "runtime/python/functions.h"

#include "object/demangle/python_name.h"
#include "runtime/python/lines.h"

enum { MAX_CODES = 1 << 16, MAX_BYTECODE = 64 << 20, INSTRUCTION_SIZE = 2, WORD = 8 };

static void forget_codes(struct python_functions *functions)
{
	vec_for_each (code, &functions->codes)
		buffer_deinit(&code->lines);
	vec_deinit(&functions->codes);
	number_map_deinit(&functions->code_by_address);
	functions->code_by_address = (struct number_map){0};
}

void python_functions_deinit(struct python_functions *functions)
{
	forget_codes(functions);
	python_qualified_names_deinit(&functions->qualified_names);
	hash_index_deinit(&functions->index);
	vec_deinit(&functions->items);
	arena_deinit(&functions->texts);
}

static uint32_t intern_function(struct python_functions *functions, struct python_function wanted)
{
	struct hash_probe probe = hash_index_probe(
		&functions->index, hash_mix(hash_bytes(wanted.name.data, wanted.name.len),
					    (uint64_t)wanted.first_line));
	for (uint32_t i; hash_index_next(&functions->index, &probe, &i);) {
		const struct python_function *known = &functions->items.items[i];
		if (known->first_line == wanted.first_line &&
		    span_equal(known->name, wanted.name) && span_equal(known->file, wanted.file))
			return i;
	}
	wanted.name = arena_copy(&functions->texts, wanted.name);
	wanted.file = arena_copy(&functions->texts, wanted.file);
	vec_push(&functions->items, wanted);
	hash_index_insert(&functions->index, &probe, (uint32_t)functions->items.len - 1);
	return (uint32_t)functions->items.len - 1;
}

static bool read_code(struct python_functions *functions, struct python_heap *python,
		      const struct python_frame *frame, struct python_code *code)
{
	CLEANUP(buffer_deinit) struct buffer own_name = {0}, file = {0}, name = {0};
	if (!python_read_text(python, code->identity.name, &own_name) ||
	    !python_read_text(python, code->identity.file, &file) ||
	    !python_read_bytes(python, code->identity.lines, &code->lines))
		return false;
	if (frame->globals)
		python_qualify_name(&functions->qualified_names, python, frame->code,
				    frame->globals, &own_name);
	python_name_add(&name, buffer_span(&file), buffer_span(&own_name));
	code->function = intern_function(
		functions, (struct python_function){buffer_span(&name), buffer_span(&file),
						    (int64_t)code->identity.first_line});
	return true;
}

static const struct python_code *find_code(struct python_functions *functions,
					   struct python_heap *python,
					   const struct python_frame *frame,
					   struct python_code_identity identity)
{
	if (functions->codes.len == MAX_CODES)
		forget_codes(functions);
	uint32_t index = number_map_intern(&functions->code_by_address, frame->code,
					   (uint32_t)functions->codes.len);
	if (index == functions->codes.len)
		vec_push(&functions->codes, (struct python_code){0});
	struct python_code *code = &functions->codes.items[index];
	if (memcmp(&code->identity, &identity, sizeof(identity)) == 0)
		return code;
	code->identity = identity;
	if (read_code(functions, python, frame, code))
		return code;
	code->identity = (struct python_code_identity){0};
	return NULL;
}

static bool is_code(struct python_functions *functions, struct python_heap *python, uint64_t object)
{
	if (!functions->code_type && python_is(python, object, "code"))
		functions->code_type = python_type(python, object);
	return functions->code_type && python_type(python, object) == functions->code_type;
}

// In bytes. It is negative for a frame that has not begun.
static int64_t instruction_offset(struct python_heap *python, const struct python_frame *frame)
{
	const struct python_layout *layout = &python->layout;
	if (layout->minor < 11)
		return (int64_t)(int32_t)frame->instruction *
		       (layout->minor == 9 ? 1 : INSTRUCTION_SIZE);
	uint64_t bytecode = frame->code + layout->at.code_bytecode;
	if (frame->bytecode_copy) {
		uint64_t copies = python_word(python, frame->code + layout->at.code_copies);
		bytecode = python_word(python, copies + WORD + frame->bytecode_copy * WORD);
	}
	return (int64_t)(frame->instruction - bytecode);
}

enum python_place python_functions_place(struct python_functions *functions,
					 struct python_heap *python,
					 const struct python_frame *frame, uint64_t *key_out)
{
	const struct python_offsets *at = &python->layout.at;
	if (!is_code(functions, python, frame->code))
		return PYTHON_PLACE_INVALID;
	struct python_code_identity identity = {
		.name = python_word(python, frame->code + at->code_name),
		.file = python_word(python, frame->code + at->code_file),
		.lines = python_word(python, frame->code + at->code_lines),
		.first_line = heap_number(&python->heap, frame->code + at->code_first_line, 4),
	};
	if (!identity.first_line) // The interpreter's own, such as the one that follows __init__.
		return PYTHON_PLACE_HIDDEN;
	const struct python_code *code = find_code(functions, python, frame, identity);
	int64_t offset = instruction_offset(python, frame);
	if (!code || offset < -INSTRUCTION_SIZE || offset > MAX_BYTECODE)
		return PYTHON_PLACE_INVALID;
	int64_t line = python_line_at(python->layout.minor, buffer_span(&code->lines),
				      (int64_t)identity.first_line, offset);
	*key_out = number_pair(code->function, (uint32_t)line);
	return PYTHON_PLACE_FOUND;
}

struct script_line python_functions_line(const struct python_functions *functions, uint64_t key)
{
	const struct python_function *function = &functions->items.items[key >> 32];
	return (struct script_line){function->name, function->file, (uint32_t)key,
				    function->first_line};
}
