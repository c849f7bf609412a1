#include "runtime/v8/functions.h"

#include "object/demangle/js_name.h"

enum { SCRIPT_SOURCE = 8, SCRIPT_NAME = 16, SCRIPT_FIRST_LINE = 24, SCRIPT_ID = 64 };
enum { INTERPRETER_DATA_BYTECODE = 8, DEBUG_INFO_SCRIPT = 24 };
enum { SCOPE_LOCAL_COUNT = 24, MAX_LISTED_LOCALS = 75 };
enum { HAS_CLASS_VARIABLE = 1 << 10, HAS_NAME = 3 << 12, HAS_INFERRED_NAME = 1 << 14 };
enum { MAX_SOURCE_UNITS = 100 << 20, CHUNK_UNITS = 32 << 10 };
enum { MAX_SCRIPTS = 16 << 10, MAX_LINE_ENDS = 4 << 20 };

struct v8_frame {
	uint32_t name, file; // Indexes of texts.
	uint32_t line, start_line;
	uint32_t caller;
};

struct v8_script {
	uint32_t file, first_line;
	size_t first_end, end_count; // Its part of `line_ends`. It is empty without a source.
};

static void drop_scripts(struct v8_functions *functions)
{
	vec_deinit(&functions->scripts);
	vec_deinit(&functions->line_ends);
	number_map_deinit(&functions->script_by_identity);
	functions->script_by_identity = (struct number_map){0};
}

void v8_functions_deinit(struct v8_functions *functions)
{
	drop_scripts(functions);
	vec_deinit(&functions->frames);
	number_map_deinit(&functions->frame_by_hash);
	vec_deinit(&functions->texts);
	number_map_deinit(&functions->text_by_hash);
	arena_deinit(&functions->arena);
}

uint64_t v8_shared_of(struct v8_objects *objects, uint64_t closure)
{
	enum { FUNCTION_TYPES = 17 }; // Classes and some constructors have types of their own.
	uint32_t type;
	uint64_t function = v8_object(objects, closure, &type);
	const struct v8_layout *layout = &objects->layout;
	if (type - layout->function_type >= FUNCTION_TYPES)
		return 0;
	return v8_object_of_type(objects, v8_field(objects, function, layout->function_shared),
				 layout->shared_type);
}

uint64_t v8_bytecode_in(struct v8_objects *objects, uint64_t value)
{
	const struct v8_layout *layout = &objects->layout;
	uint32_t type;
	uint64_t data = v8_object(objects, value, &type);
	if (type == layout->code_type) // Baseline code has taken its place, and holds it.
		data = v8_object(objects, v8_field(objects, data, layout->code_data), &type);
	if (type == layout->interpreter_data_type)
		data = v8_object(objects, v8_field(objects, data, INTERPRETER_DATA_BYTECODE),
				 &type);
	return type == layout->bytecode_type ? data : 0;
}

static uint64_t script_of(struct v8_objects *objects, uint64_t shared)
{
	const struct v8_layout *layout = &objects->layout;
	uint32_t type;
	uint64_t found =
		v8_object(objects, v8_field(objects, shared, layout->shared_script), &type);
	if (type == layout->debug_info_type) // Under a debugger or a coverage tool, in Node 20.
		found = v8_object(objects, v8_field(objects, found, DEBUG_INFO_SCRIPT), &type);
	return type == layout->script_type ? found : 0;
}

// An isolate never gives an id twice, and the addresses tell isolates apart.
static uint64_t script_identity(struct v8_objects *objects, uint64_t script)
{
	uint64_t hash = hash_mix(hash_mix(0, script), v8_field(objects, script, SCRIPT_ID));
	return hash_mix(hash, v8_field(objects, script, SCRIPT_SOURCE));
}

uint64_t v8_function_identity(struct v8_objects *objects, uint64_t shared)
{
	uint64_t script = script_of(objects, shared);
	uint64_t scope = v8_field(objects, shared, objects->layout.shared_name);
	return script ? hash_mix(hash_mix(script_identity(objects, script), shared), scope) : 0;
}

static uint32_t intern_text(struct v8_functions *functions, struct span text)
{
	uint32_t index =
		number_map_intern(&functions->text_by_hash, hash_bytes(text.data, text.len),
				  (uint32_t)functions->texts.len);
	if (index == functions->texts.len)
		vec_push(&functions->texts, arena_copy(&functions->arena, text));
	return index;
}

static uint32_t intern_frame(struct v8_functions *functions, struct v8_frame frame)
{
	uint32_t index =
		number_map_intern(&functions->frame_by_hash, hash_bytes(&frame, sizeof(frame)),
				  (uint32_t)functions->frames.len);
	if (index == functions->frames.len)
		vec_push(&functions->frames, frame);
	return index;
}

// V8 finds them itself only when it needs a line number. The end of the source is the last.
static bool add_line_ends(struct v8_objects *objects, uint64_t source, index_vec *ends)
{
	enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
	uint32_t length = v8_string_length(objects, source);
	if (!length || length > MAX_SOURCE_UNITS)
		return true;
	AUTO_FREE uint16_t *units = memory_array(CHUNK_UNITS, sizeof(*units));
	uint16_t previous = 0;
	for (uint32_t from = 0; from < length; from += CHUNK_UNITS) {
		uint32_t count = MIN(length - from, CHUNK_UNITS);
		if (!v8_read_units(objects, source, from, count, units))
			return false;
		for (uint32_t i = 0; i < count; previous = units[i++]) {
			if (units[i] == '\n' && previous == '\r')
				vec_last(ends)++;
			else if (units[i] == '\n' || units[i] == '\r' ||
				 units[i] == LINE_SEPARATOR || units[i] == PARAGRAPH_SEPARATOR)
				vec_push(ends, from + i);
		}
	}
	vec_push(ends, length);
	return true;
}

static bool read_script(struct v8_functions *functions, struct v8_objects *objects, uint64_t object,
			struct v8_script *script)
{
	CLEANUP(buffer_deinit) struct buffer url = {0};
	CLEANUP(buffer_deinit) struct buffer file = {0};
	script->first_end = functions->line_ends.len;
	if (!v8_add_text(objects, v8_field(objects, object, SCRIPT_NAME), &url) ||
	    !add_line_ends(objects, v8_field(objects, object, SCRIPT_SOURCE),
			   &functions->line_ends))
		return false;
	js_name_add_file(&file, buffer_span(&url));
	script->file = intern_text(functions, buffer_span(&file));
	script->first_line = 1 + (uint32_t)v8_integer(v8_field(objects, object, SCRIPT_FIRST_LINE));
	script->end_count = functions->line_ends.len - script->first_end;
	return true;
}

static bool find_script(struct v8_functions *functions, struct v8_objects *objects, uint64_t object,
			struct v8_script *script_out)
{
	uint64_t identity = script_identity(objects, object);
	uint32_t index = number_map_get(&functions->script_by_identity, identity);
	if (index != NO_INDEX) {
		*script_out = functions->scripts.items[index];
		return true;
	}
	if (functions->scripts.len >= MAX_SCRIPTS || functions->line_ends.len >= MAX_LINE_ENDS)
		drop_scripts(functions);
	if (!read_script(functions, objects, object, script_out))
		return false;
	number_map_intern(&functions->script_by_identity, identity,
			  (uint32_t)functions->scripts.len);
	vec_push(&functions->scripts, *script_out);
	return true;
}

static uint32_t line_at(const struct v8_functions *functions, const struct v8_script *script,
			int32_t position)
{
	size_t low = 0, high = script->end_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (functions->line_ends.items[script->first_end + middle] < (uint32_t)position)
			low = middle + 1;
		else
			high = middle;
	}
	int32_t line = (int32_t)(script->first_line + low); // A script can start before line 1.
	return low < script->end_count ? (uint32_t)MAX(line, 0) : 0;
}

// A compiled function has its name in its scope, after the local variables. One without a name may
// have that of the variable that it was assigned to.
static bool read_name(struct v8_objects *objects, uint64_t shared, struct buffer *name,
		      int32_t *start_out)
{
	const struct v8_layout *layout = &objects->layout;
	uint64_t value = v8_field(objects, shared, layout->shared_name);
	uint64_t scope = v8_object_of_type(objects, value, layout->scope_type);
	*start_out = V8_NO_POSITION;
	if (!scope)
		return v8_add_text(objects, value, name);
	uint32_t flags = (uint32_t)v8_field(objects, scope, layout->scope_flags);
	*start_out = 0;
	if (!(flags & HAS_INFERRED_NAME)) // It is the top level of a script or module.
		return true;
	uint64_t locals = v8_field(objects, scope, SCOPE_LOCAL_COUNT) >> 32;
	uint64_t slots = locals + (locals < MAX_LISTED_LOCALS ? locals : 1);
	uint64_t own = layout->scope_locals + V8_WORD * (slots + !!(flags & HAS_CLASS_VARIABLE));
	uint64_t inferred = own + (flags & HAS_NAME ? 2 * V8_WORD : 0);
	uint64_t start = layout->scope_start ? layout->scope_start : inferred + V8_WORD;
	*start_out = v8_integer(v8_field(objects, scope, start));
	if (flags & HAS_NAME && !v8_add_text(objects, v8_field(objects, scope, own), name))
		return false;
	return name->len || v8_add_text(objects, v8_field(objects, scope, inferred), name);
}

uint32_t v8_functions_frame(struct v8_functions *functions, struct v8_objects *objects,
			    uint64_t shared, int32_t position, uint32_t caller)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	int32_t start;
	uint64_t object = script_of(objects, shared);
	struct v8_script script = {.file = intern_text(functions, SPAN(""))};
	if (!shared || !read_name(objects, shared, &name, &start) ||
	    (object && !find_script(functions, objects, object, &script)))
		return NO_INDEX;
	struct v8_frame frame = {
		.name = intern_text(functions, js_name_of(buffer_span(&name))),
		.file = script.file,
		.line = line_at(functions, &script, position == V8_NO_POSITION ? start : position),
		.start_line = line_at(functions, &script, start),
		.caller = caller,
	};
	return intern_frame(functions, frame);
}

uint32_t v8_functions_named_frame(struct v8_functions *functions, struct span name)
{
	return intern_frame(functions, (struct v8_frame){.name = intern_text(functions, name),
							 .file = intern_text(functions, SPAN("")),
							 .caller = NO_INDEX});
}

void v8_functions_add_lines(const struct v8_functions *functions, uint32_t frame,
			    script_line_vec *lines)
{
	while (frame != NO_INDEX) {
		const struct v8_frame *known = &functions->frames.items[frame];
		vec_push(lines,
			 {functions->texts.items[known->name], functions->texts.items[known->file],
			  known->line, known->start_line});
		frame = known->caller;
	}
}
