#include "runtime/python/layout.h"

#include "object/elf/symbol_table.h"

enum { OLDEST = 9, FIRST_SELF_DESCRIBED = 13, NEWEST = 14 };

// clang-format off
#define HEAP_FRAMES \
	.runtime_interpreters = 32, .runtime_gil = 352, \
	.interpreter_next = 0, .interpreter_threads = 8, .interpreter_modules = 856, \
	.thread_next = 8, .thread_interpreter = 16, .thread_pthread = 176, .thread_frame = 24, \
	.frame_previous = 24, .frame_code = 32, .frame_globals = 48, \
	.code_name = 112, .code_file = 104, .code_first_line = 40, .code_lines = 120, \
	.object_type = 8

// From 3.13, _PyRuntime starts with a table of offsets. Those rows say where in it each one is.
static const struct python_offsets versions[NEWEST + 1] = {
	[9] = {HEAP_FRAMES, .frame_instruction = 104},
	[10] = {HEAP_FRAMES, .frame_instruction = 96},
	[11] = {
		.runtime_interpreters = 40, .runtime_gil = 360,
		.interpreter_next = 0, .interpreter_threads = 16, .interpreter_modules = 888,
		.thread_next = 8, .thread_interpreter = 16, .thread_pthread = 152, .thread_frame = 56,
		.cframe_frame = 8, .cframe_previous = 16,
		.frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_role = 68,
		.code_name = 128, .code_file = 112, .code_first_line = 72, .code_lines = 136,
		.code_bytecode = 184, .object_type = 8,
	},
	[12] = {
		.runtime_interpreters = 40,
		.interpreter_next = 0, .interpreter_threads = 72, .interpreter_modules = 944,
		.interpreter_gil = 384,
		.thread_next = 8, .thread_interpreter = 16, .thread_pthread = 136, .thread_frame = 56,
		.cframe_frame = 0, .cframe_previous = 8,
		.frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_role = 70,
		.code_name = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
		.code_bytecode = 192, .object_type = 8,
	},
	[13] = {
		.runtime_interpreters = 40,
		.interpreter_next = 64, .interpreter_threads = 72, .interpreter_modules = 88,
		.interpreter_gil = 112,
		.thread_next = 168, .thread_interpreter = 176, .thread_pthread = 192,
		.thread_frame = 184,
		.frame_previous = 232, .frame_code = 240, .frame_instruction = 248, .frame_role = 264,
		.code_name = 296, .code_file = 280, .code_first_line = 312, .code_lines = 304,
		.code_bytecode = 344, .object_type = 360,
	},
	[14] = {
		.runtime_interpreters = 40,
		.interpreter_next = 64, .interpreter_threads = 72, .interpreter_modules = 96,
		.interpreter_gil = 120,
		.thread_next = 192, .thread_interpreter = 200, .thread_pthread = 216,
		.thread_frame = 208,
		.frame_previous = 256, .frame_code = 264, .frame_instruction = 272, .frame_role = 288,
		.frame_copy = 304,
		.code_name = 336, .code_file = 320, .code_first_line = 352, .code_lines = 344,
		.code_bytecode = 384, .code_copies = 392, .object_type = 408,
	},
};
// clang-format on

static uint64_t read_word(struct span bytes, size_t offset)
{
	struct cursor cur = cursor_over(span_skip(bytes, offset));
	return cursor_u64(&cur);
}

// Before 3.11 no variable holds the version, but each one brought a function.
static unsigned find_minor(const struct elf_file *file)
{
	uint64_t version = symbol_table_look_up(file, "Py_Version");
	if (version)
		return read_word(elf_file_bytes_at(file, version), 0) >> 16 & 0xff;
	if (symbol_table_look_up(file, "Py_NewRef"))
		return 10;
	return symbol_table_look_up(file, "PyInterpreterState_Get") ? 9 : 0;
}

static bool read_own_offsets(struct span table, struct python_layout *layout)
{
	enum { FREE_THREADED_AT = 16, LARGEST_OFFSET = 1 << 20 };
	uint32_t fields[sizeof(layout->at) / sizeof(uint32_t)];
	memcpy(fields, &layout->at, sizeof(fields));
	for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
		uint64_t offset = fields[i] ? read_word(table, fields[i]) : 0;
		if (offset > LARGEST_OFFSET)
			return false;
		fields[i] = (uint32_t)offset;
	}
	memcpy(&layout->at, fields, sizeof(fields));
	layout->is_free_threaded = read_word(table, FREE_THREADED_AT);
	return span_starts_with(table, "xdebugpy") &&
	       layout->at.object_type == (layout->is_free_threaded ? 24 : 8);
}

struct error *python_layout_find(const struct runtime_image *image, struct python_layout *layout)
{
	unsigned minor = find_minor(image->file);
	uint64_t runtime = symbol_table_look_up(image->file, "_PyRuntime");
	if (minor < OLDEST)
		return error_new("%s is a Python older than 3.%d, so only its native frames show",
				 image->file->path, OLDEST);
	if (minor > NEWEST)
		return error_new(
			"Python 3.%u is newer than the 3.%d that stacktop knows, so only its "
			"native frames show",
			minor, NEWEST);
	*layout = (struct python_layout){
		.minor = minor, .runtime = image->bias + runtime, .at = versions[minor]};
	if (!runtime || (minor >= FIRST_SELF_DESCRIBED &&
			 !read_own_offsets(elf_file_bytes_at(image->file, runtime), layout)))
		return error_new("the Python 3.%u in %s has an unknown layout, so only its native "
				 "frames show",
				 minor, image->file->path);
	return NULL;
}
